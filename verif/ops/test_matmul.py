"""`eddy.ops.matmul` against NumPy."""

import itertools
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import eddy
from eddy import ops
from eddy.runtime.control import Control
from eddy_arch.counters import COUNTERS
from verif.ops.products import CONFIGS, FORMATS, MX_FORMATS, assert_product, draw, exact, poison


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


def check(device, rng, dtype, m, n, k, with_c=False, tf32=False):
    a, b = draw(rng, dtype, m, k), draw(rng, dtype, k, n)
    sums = np.int32 if np.issubdtype(dtype, np.integer) else np.float32
    c = draw(rng, sums, m, n) if with_c else np.zeros((m, n), sums)
    on_device = [device.asarray(each) for each in (a, b, c)]
    found = ops.matmul(*on_device[: 2 + with_c], tf32=tf32).get()
    assert found.dtype == sums
    assert_product(found, exact(a, tf32), exact(b, tf32), exact(c))
    np.testing.assert_array_equal(on_device[2].get(), c)
    return found


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_multiplies_on_the_array(model, rng, name):
    check(model, rng, FORMATS[name], 17, 3, 33, tf32=name == "tf32")
    assert model.counters["matrix_rows"] > 0


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_any_shape_works_and_c_is_added(model, rng, dtype):
    shapes = [(1, 1, 1), (17, 3, 33), (7, 17, 1), (1, 70, 9), (0, 3, 4), (3, 0, 4), (1, 3, 0)]
    for shape in shapes if dtype is np.float32 else [*shapes, (37, 67, 70), (1, 2, 9000)]:
        check(model, rng, dtype, *shape, with_c=True)


@pytest.mark.parametrize("name", CONFIGS)
def test_tiles_suit_every_configuration(rng, name):
    with eddy.Device("model", CONFIGS[name]) as device:
        check(device, rng, np.float16, 35, 67, 70)


def test_float32_keeps_its_precision_and_needs_neither_array_nor_fpu(rng):
    with eddy.Device("model", "nano") as device:
        check(device, rng, np.float32, 3, 1, 5)


@pytest.mark.parametrize("latency", [1, 20, 200])
def test_the_rtl_gives_the_models_bits_at_any_latency(model, seed, latency):
    with eddy.Device("rtl", "tiny", check=True, mem_latency=latency) as rtl:
        on_rtl, on_model = (
            check(each, np.random.default_rng(seed), np.float16, 35, 67, 40, with_c=True)
            for each in (rtl, model)
        )
        assert rtl.counters["matrix_rows"] == 35 * 17 * 10
    assert on_rtl.tobytes() == on_model.tobytes()


def test_two_cores_share_the_tiles(two_cores, rng):
    check(two_cores, rng, np.int8, 70, 20, 9, with_c=True)
    control = Control(two_cores.driver.transport, two_cores.config)
    assert all(control.core_counters(core, COUNTERS)["matrix_rows"] for core in range(2))
    check(two_cores, rng, np.float32, 12, 16, 9, with_c=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_stale_nans_stay_out_and_nothing_is_written_around_the_result(rtl, rng, dtype):
    check(rtl, rng, dtype, 17, 3, 33, with_c=True)  # Loads the kernel.
    poison(rtl)
    a, b, c = draw(rng, dtype, 17, 33), draw(rng, dtype, 33, 3), draw(rng, np.float32, 17, 3)
    out = ops.matmul(rtl.asarray(a), rtl.asarray(b), rtl.asarray(c))
    assert_product(out.get(), exact(a), exact(b), c)
    before, after = rtl.driver.read(out.ptr - 256, 256), rtl.driver.read(out.ptr + out.nbytes, 52)
    assert set(before + after) == {0xFF}


def test_nan_and_infinity_reach_only_their_own_results(model):
    a, b = np.ones((3, 5), np.float16), np.ones((5, 3), np.float16)
    a[0, 4], b[1, 2] = np.nan, -np.inf
    found = ops.matmul(model.asarray(a), model.asarray(b), relu=True).get()
    np.testing.assert_array_equal(found, [[np.nan] * 3, [5, 5, 0], [5, 5, 0]])


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
@pytest.mark.parametrize(("flip_a", "flip_b"), [(True, False), (False, True), (True, True)])
def test_either_operand_may_be_transposed(model, rng, dtype, flip_a, flip_b):
    a, b = draw(rng, dtype, 2, 13, 11), draw(rng, dtype, 2, 11, 18)
    stored = [model.asarray(x.mT if flip else x) for x, flip in ((a, flip_a), (b, flip_b))]
    found = ops.matmul(*stored, transpose_a=flip_a, transpose_b=flip_b).get()
    assert_product(found, exact(a), exact(b))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_single_matrix_serves_a_whole_batch(model, rng, dtype):
    for a_batch, b_batch, c_batch in [((2, 3), (), (2, 3)), ((1,), (3,), ()), ((0,), (), ())]:
        a, b = draw(rng, dtype, *a_batch, 1, 7), draw(rng, dtype, *b_batch, 7, 3)
        c = draw(rng, np.float32, *c_batch, 1, 3)
        found = ops.matmul(*map(model.asarray, (a, b, c))).get()
        assert_product(found, exact(a), exact(b), c)


@pytest.mark.parametrize(
    ("name", "flip"), [*itertools.product(MX_FORMATS, [False]), ("mxfp4", True)]
)
def test_mx_operands_bring_their_scales(dev, rng, name, flip):
    k = 301 if name == "mxfp4" else 45
    a = rng.normal(size=(2, 35, k)) * 2.0 ** rng.integers(-20, 20, (2, 35, 1))
    b = rng.normal(size=(k, 7)) * 2.0 ** (np.arange(k)[:, None] // 32)
    x = ops.quantize_mx(a.mT, name, -2) if flip else ops.quantize_mx(a, name)
    y = ops.quantize_mx(b.T, name) if flip else ops.quantize_mx(b, name, 0)
    found = ops.matmul(x.to(dev), y.to(dev), transpose_a=flip, transpose_b=flip).get()
    assert_product(found, *(each.dequantize().mT if flip else each.dequantize() for each in (x, y)))


def test_types_mix_on_request(model, rng):
    a, b = draw(rng, np.uint8, 5, 40), draw(rng, np.int8, 40, 6)
    found = ops.matmul(model.asarray(a), model.asarray(b), mixed=True).get()
    assert_product(found, exact(a), exact(b))
    x, w = draw(rng, ml_dtypes.bfloat16, 5, 40), ops.quantize_mx(b, "mxfp4", 0)
    found = ops.matmul(model.asarray(x), w.to(model), mixed=True).get()
    assert_product(found, exact(x), w.dequantize())


@pytest.mark.parametrize(("dtype", "relu"), [(np.int8, False), (np.uint8, True)])
def test_bias_relu_and_requantisation_are_fused(dev, rng, dtype, relu):
    a, b = draw(rng, np.int8, 9, 20), draw(rng, np.int8, 20, 11)
    bias, scales = rng.integers(-9999, 9999, 11, np.int32), np.float32(2.0 ** -np.arange(1, 12))
    sums = a.astype(np.int32) @ b + bias
    for scale in (scales, np.float32(0.013)):
        rounded = np.rint((np.maximum(sums, 0) if relu else sums).astype(np.float32) * scale)
        options = {"bias": dev.asarray(bias), "relu": relu, "zero_point": 3, "dtype": dtype}
        given = dev.asarray(scale) if scale.ndim else scale
        found = ops.matmul(dev.asarray(a), dev.asarray(b), scale=given, **options).get()
        assert found.dtype == dtype
        limits = np.iinfo(dtype)
        np.testing.assert_array_equal(found, (rounded + 3).clip(limits.min, limits.max))


@pytest.mark.parametrize(
    ("given", "dtype"),
    [(np.float32, np.float16), (np.float16, ml_dtypes.bfloat16), (np.int8, None)],
)
def test_a_float_result_is_scaled_and_rounded_once(model, rng, given, dtype):
    a, b = (rng.integers(-99, 99, shape).astype(given) for shape in ((4, 6), (6, 5)))
    found = ops.matmul(model.asarray(a), model.asarray(b), scale=0.25, dtype=dtype).get()
    expected = (exact(a) @ exact(b) / 4).astype(dtype or np.float32)
    assert (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())


@pytest.mark.parametrize(
    ("a", "b", "options", "words"),
    [
        (((3, 4), "f2"), ((5, 6), "f2"), {}, r"\(3, 4\).*\(5, 6\)"),
        (((3, 4), "f2"), ((4, 6), "f2"), {"transpose_b": True}, "4 columns.*transposed.*6 rows"),
        (((4,), "f2"), ((4, 6), "f2"), {}, r"\(4,\).*\(4, 6\).*2 sides"),
        (((2, 3, 4), "f2"), ((3, 4, 6), "f2"), {}, r"\(2, 3, 4\).*\(3, 4, 6\)"),
        (((3, 4), "f2"), ((4, 6), "i1"), {}, "float16.*int8.*mixed=True"),
        (((3, 4), "u1"), ((4, 6), "i1"), {}, "uint8.*int8.*mixed=True"),
        (((3, 4), "f2"), ((4, 6), "f4"), {"mixed": True}, "float16.*float32.*tf32=True"),
        (((3, 4), "f8"), ((4, 6), "f4"), {}, "a is float64 and b is float32"),
        (((3, 4), "i1"), ((4, 6), "i1"), {"c": ((3, 6), "f4")}, "float32.*int32"),
        (((3, 4), "f2"), ((4, 6), "f2"), {"c": ((6, 3), "f4")}, r"\(6, 3\).*\(3, 6\)"),
        (((3, 4), "f2"), ((4, 6), "f2"), {"bias": ((3,), "f4")}, r"\(3,\).*\(6,\)"),
        (((3, 4), "f2"), ((4, 6), "f2"), {"bias": np.zeros(6)}, "bias must be a device array"),
        (((3, 4), "f2"), ((4, 6), "f2"), {"scale": np.nan}, "scale must be"),
        (((3, 4), "f2"), ((4, 6), "f2"), {"dtype": "i4"}, "not int32"),
        (((3, 4), "i1"), ((4, 6), "i1"), {"zero_point": 1}, "int8 or uint8"),
        (((3, 4), "i1"), ((4, 6), "i1"), {"zero_point": 128, "dtype": "i1"}, "-128 to 127"),
    ],
)
def test_a_mismatch_is_refused_with_both_sides_named(model, a, b, options, words):
    options = {name: model.zeros(*x) if isinstance(x, tuple) else x for name, x in options.items()}
    with pytest.raises(eddy.LaunchError, match=words):
        ops.matmul(model.zeros(*a), model.zeros(*b), **options)
    assert not model.counters["instructions"]


def test_operands_must_be_on_one_device_with_their_scales_along_k(model):
    x, mx = model.zeros((4, 4), np.float16), ops.quantize_mx(np.ones((4, 4)))
    with eddy.Device("model", "tiny") as other:
        for a, b, words in [
            (x, x.get(), "b must be a device array"),
            (x, other.asarray(x.get()), "different devices"),
            (mx, mx, r"a\.to\(dev\)"),
            (mx.to(model), mx.to(model), "b .* along axis 1.*axis=-2"),
        ]:
            with pytest.raises(eddy.LaunchError, match=words):
                ops.matmul(a, b)


@pytest.mark.parametrize(
    ("config", "dtype", "words"),
    [
        ("nano", np.int8, "no matrix unit"),
        ("ulx3s", ml_dtypes.bfloat16, "bf16.*uint8,int8,fp16"),
        ("ulx3s", np.float32, "tf32.*uint8,int8,fp16"),
    ],
)
def test_a_missing_unit_or_format_is_an_error_and_no_fallback(config, dtype, words):
    with eddy.Device("model", config) as device, pytest.raises(eddy.LaunchError, match=words):
        ops.matmul(device.zeros((4, 4), dtype), device.zeros((4, 4), dtype), tf32=True)


def test_a_kernel_is_loaded_once_for_all_shapes(model, rng):
    check(model, rng, np.float16, 3, 4, 5)
    free = model.mem_info
    check(model, rng, np.float16, 9, 2, 40)
    assert model.mem_info == free


def test_ops_is_imported_on_first_use():
    code = "import sys, eddy; assert 'numpy' not in sys.modules; eddy.ops.matmul"
    subprocess.run([sys.executable, "-c", code], check=True)
