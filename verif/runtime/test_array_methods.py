"""An array's truth, conversions and copies, against NumPy's."""

import copy
import itertools

import numpy as np
import pytest

import eddy
from eddy.base.dtypes import to_dtype

HOST = np.arange(6, dtype=np.int32).reshape(2, 3)
SMALL_FLOATS = ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"]


def test_only_an_array_of_one_element_has_a_truth_or_a_value(model):
    assert [bool(model.asarray(x)) for x in ([0], [[3]], -0.0, np.nan)] == [0, 1, 0, 1]
    half = model.asarray(np.float32(2.5))
    assert (int(half), float(half), complex(half), half.item()) == (2, 2.5, 2.5, 2.5)
    for size, ask in itertools.product((0, 2), (bool, int, float)):
        with pytest.raises(ValueError, match=f"{size} elements"):
            ask(model.zeros(size, np.int32))


def test_get_takes_an_order_or_an_array_to_fill(model):
    x, out = model.asarray(HOST), np.zeros((3, 2), np.int32).T
    assert x.get(order="C").flags.c_contiguous and x.get(order="A").flags.c_contiguous
    assert x.get(order="F").flags.f_contiguous
    assert x.flags["C_CONTIGUOUS"] and not x.flags["F_CONTIGUOUS"]
    assert x.get(None, out) is out
    assert x.get(order="F").tolist() == out.tolist() == x.tolist() == HOST.tolist()
    assert (x.data.ptr, x.strides) == (x.ptr, HOST.strides)


def test_copies_have_memory_of_their_own_and_views_do_not(model):
    x = model.asarray(HOST)
    copies, views = [x.copy(), x.flatten(), x.astype("i4")], [x.ravel(), x.view()]
    copies += [copy.copy(x), *copy.deepcopy([x])]
    assert x.astype("i4", copy=False) is x
    x.fill(7)
    assert [each.ravel().tolist() for each in copies] == [list(range(6))] * 5
    assert [each.ravel().tolist() for each in views] == [[7] * 6] * 2


def converts_as_numpy(device, host, dtype):
    before = device.counters["instructions"]
    found = device.asarray(host).astype(dtype).get()
    assert device.counters["instructions"] > before
    with np.errstate(all="ignore"):
        expected = host.astype(to_dtype(dtype))
    assert found.dtype == expected.dtype
    np.testing.assert_array_equal(found.astype(complex), expected.astype(complex))


@pytest.mark.parametrize(
    ("host", "dtype"),
    [
        (np.int32([[-1, 300], [2**31 - 1, 0]]), "uint8"),
        (np.float32([-2.9, 0.5, 1e9]), "int64"),
        (np.float64([1 + 2**-11 + 2**-40, 1e5, -1e-7, np.nan]), "float16"),
        (np.float16([0, -0.0, np.nan, 0.1]), "bool"),
        (np.int16([257, -3]), "complex64"),
    ],
)
def test_astype_converts_on_the_device(model, host, dtype):
    converts_as_numpy(model, host, dtype)


@pytest.mark.slow
@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_astype_knows_every_code_of_a_small_float_and_every_tie_between_two(model, name):
    codes = np.arange(16 if "float4" in name else 256, dtype=np.uint8).view(to_dtype(name))
    converts_as_numpy(model, codes, "float32")
    values = np.unique(codes.astype(np.float32))
    values = values[np.isfinite(values)]
    ties = (values[1:] + values[:-1]) / 2
    beyond = values[-1] * np.float32([1.03, 1.04, 1.07, 1.08, 4, np.inf, -np.inf])
    near = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
    converts_as_numpy(model, np.concatenate([values, ties, *near, beyond]), name)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*imaginary part")
def test_astype_goes_between_any_two_kinds_of_number(model):
    kinds = ["bool", "uint64", "float64", "complex64", "bfloat16", "float8_e5m2"]
    for source, target in itertools.permutations(kinds, 2):
        converts_as_numpy(model, np.float32([0, 1, 2.5, 96]).astype(to_dtype(source)), target)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.get(order="Z"), "order must be"),
        (lambda x: x.get(blocking="no"), "blocking must be"),
        (lambda x: x.T.get(stream=5), "stream must be"),
        (lambda x: x.astype("i2,i2"), "cannot convert int32"),
        (lambda x: x.fill([1, 2]), "one value"),
        (lambda x: x.fill("many"), "cannot make"),
        (lambda x: x.reshape(10**5000), "cannot reshape"),
        (lambda x: x.set(np.broadcast_to(np.array(1, ">i4"), (10**6, 10**6))), "cannot copy"),
        (lambda x: x.set(range(10**10)), "cannot copy"),
        (lambda x: x.device.asarray(np.broadcast_to(1, (10**6, 10**6)), "f4"), "out of device"),
        (lambda x: x.device.asarray([np.broadcast_to(1.0, 10**5)] * 10**5), "out of device"),
        (lambda x: x.device.asarray(np.broadcast_to(True, 10**8), "c16"), "1600000000 bytes"),
        (lambda x: x.device.asarray(range(10**30)), "out of device"),
        (lambda x: x.device.empty((0, 2**62, 2**62)), "too large"),
        (lambda x: x.device.empty(10**5000), "too large"),
        (lambda x: x.device.empty(itertools.repeat(1)), "at most 64 sides"),
        (lambda x: x.device.empty(1, "i4,(,"), "dtype must be"),
        (lambda x: eddy.Stream(non_blocking="no"), "non_blocking must be"),
    ],
)
def test_what_cannot_be_done_is_refused_at_once_with_its_cause(model, call, message):
    with pytest.raises(eddy.LaunchError, match=message):
        call(model.asarray(HOST))


@pytest.mark.parametrize("type_name", ["int", "float"])
def test_a_duration_is_no_number_for_a_kernel(model, type_name):
    kernel = model.compile(f"__global__ void k({type_name} x) {{}}").get_function("k")
    with pytest.raises(eddy.LaunchError, match=r"timedelta64.*must be a"):
        kernel.check(1, 1, (np.timedelta64(1, "s"),))


def test_a_module_too_large_for_the_device_is_refused_and_others_still_load():
    source = "__device__ char big[{}]; __global__ void k(int i) {{ big[i] = 1; }}"
    with eddy.Device("model", eddy.Config.preset("tiny", memory_mib=2)) as device:
        with pytest.raises(eddy.Error, match="memory_mib"):
            device.compile(source.format(300 << 20))
        assert device.compile(source.format(300)).get_global("big").shape == (300,)
