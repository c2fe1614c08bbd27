"""Products of a few rows by a large matrix, and of floats by integers, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest

import eddy
from eddy import nn, ops
from eddy.ops.launches import Launch
from verif.matrix.reference import FAST_ARRAY
from verif.ops.products import CONFIGS, assert_product, draw, exact, poison

FAST = eddy.Config.preset("tiny", **FAST_ARRAY)
TYPES = [(np.float16, np.float16), (np.float16, np.int8), (np.uint8, np.int8)]


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture
def kernels(monkeypatch):
    """The names of those that have been launched."""
    names, launch = [], Launch.__call__
    monkeypatch.setattr(Launch, "__call__", lambda it: names.append(it.name) or launch(it))
    return names


def check(device, rng, types, batch, m, n, k, flips):
    a, b = draw(rng, types[0], batch, m, k), draw(rng, types[1], batch, k, n)
    bias = draw(rng, np.int32 if a.dtype.kind != "f" != b.dtype.kind else np.float32, n)
    stored = (device.asarray(x.mT if flip else x) for x, flip in zip((a, b), flips, strict=True))
    options = dict(zip(("transpose_a", "transpose_b"), flips, strict=True))
    found = ops.matmul(*stored, bias=device.asarray(bias), mixed=True, **options).get()
    assert_product(found, exact(a), exact(b), exact(bias))


def check_at_random(device, rng, rounds, most):
    """The narrow operand is A or B."""
    for _ in range(rounds):
        types, flips = TYPES[rng.integers(len(TYPES))], rng.integers(2, size=2).tolist()
        sides = int(rng.integers(1, 5)), int(rng.integers(70, most))
        order = rng.choice([1, -1])
        batch, k = rng.choice([1, 1, 3]), rng.choice([1, 37, most // 2])
        check(device, rng, types[::order], batch, *sides[::order], k, flips)


def test_few_rows_or_few_columns_are_streamed(rng, kernels):
    with eddy.Device("model", FAST) as device:
        check(device, rng, TYPES[1], 2, 3, 37, 70, (False, False))
        check(device, rng, TYPES[0], 1, 50, 1, 21, (False, True))
    assert kernels == ["matmul_streamed"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["default", "warp32", "three cores", "least memory"])
def test_any_shape_streams_on_any_configuration(rng, name):
    with eddy.Device("fast", replace(CONFIGS[name], **FAST_ARRAY)) as device:
        check_at_random(device, rng, 3, most=1500)


@pytest.mark.slow
@pytest.mark.parametrize("latency", [1, 200])
def test_no_step_overtakes_another_on_the_rtl(rng, latency, kernels):
    with eddy.Device("rtl", FAST, mem_latency=latency) as device:
        poison(device)
        check_at_random(device, rng, 4, most=900)
    assert "matmul_streamed" in kernels


@pytest.mark.slow
@pytest.mark.parametrize("transpose", [False, True])
def test_gemv_takes_mx_weights_in_lockstep(rng, transpose, kernels):
    w = ops.quantize_mx(rng.normal(size=(70, 70)), "mxfp4", axis=int(not transpose))
    x = draw(rng, np.float16, 70)
    with eddy.Device("rtl", FAST, check=True) as device:
        found = ops.gemv(w.to(device), device.asarray(x), transpose=transpose, mixed=True).get()
    matrix = exact(w.dequantize())
    assert_product(found[:, None], matrix.T if transpose else matrix, exact(x)[:, None])
    assert kernels == ["matmul_streamed"]


@pytest.mark.parametrize("columns", [1, 3])
def test_an_odd_number_of_columns_of_half_bytes_is_streamed(rng, columns, kernels):
    a, b = (
        draw(rng, np.float16, 20, 70),
        ops.quantize_mx(rng.normal(size=(70, columns)), "mxfp4", 0),
    )
    with eddy.Device("model", FAST) as device:
        found = ops.matmul(device.asarray(a), b.to(device), mixed=True).get()
    assert_product(found, exact(a), exact(b.dequantize()))
    assert kernels == ["matmul_streamed"]


@pytest.mark.parametrize("codes", [np.int8, np.uint8])
def test_every_integer_becomes_a_float_exactly(dev, codes):
    values = np.arange(256).astype(codes).reshape(4, 64)
    found = ops.matmul(dev.asarray(np.eye(4, dtype=np.float16)), dev.asarray(values), mixed=True)
    np.testing.assert_array_equal(found.get(), values.astype(np.float32), strict=True)


def test_a_device_without_mixed_products_says_so_and_a_graph_converts_first(rng):
    x, w = draw(rng, np.float16, 3, 8), draw(rng, np.int8, 8, 5)
    with eddy.Device("model", eddy.Config.preset("tiny", mixed_products=False)) as device:
        with pytest.raises(eddy.LaunchError, match="mixed_products=False"):
            ops.matmul(device.asarray(x), device.asarray(w), mixed=True)
        y = nn.matmul(nn.constant(x), nn.constant(w), np.float32)
        assert_product(nn.evaluate(device, y).get(), exact(x), exact(w))
        assert device.counters["matrix_rows"]
