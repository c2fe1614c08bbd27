"""What makes the array faster changes its cycles, and no bit of a result."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import eddy
from eddy import nn, ops
from eddy_rtl import Components
from eddy_rtl.matrix.array import SystolicArray
from verif.matrix.reference import FAST_ARRAY
from verif.ops.products import assert_product, draw, exact

PLAIN = eddy.Config.preset("tiny")
FAST = replace(PLAIN, **FAST_ARRAY)
COUNTERS = "matrix_rows", "paired_rows", "sparse_rows", "skipped_sweeps"
M, K, N = 9, 32, 16
ROWS = M * (K // 4) * (N // 4)
"""Of the plain array."""


def product(device, a, b):
    before = dict(device.counters)
    found = ops.matmul(device.asarray(a), device.asarray(b), mixed=True).get()
    return found, tuple(device.counters[name] - before.get(name, 0) for name in COUNTERS)


def cases(rng):
    """Operands, and the counters that docs/matrix.md promises for them."""
    k, n = np.indices((K, N))
    sparse, empty_slices = (k + n) % 4 < 2, (k < 4) | (k >= 20)
    (a8, b8), (a16, b16) = (
        (draw(rng, dtype, M, K), rng.integers(1, 100, (K, N)).astype(dtype))
        for dtype in (np.int8, np.float16)
    )
    with_infinity = a16.copy()
    with_infinity[3, 9] = np.inf
    half, quarter = ROWS // 2, ROWS // 4
    return [
        (a16, b16, (ROWS, 0, 0, 0)),
        (a8, b8, (half, half, 0, 0)),
        (a16, b8, (ROWS, 0, 0, 0)),
        (a16, b16 * sparse, (half, 0, half, 0)),
        (a8, b8 * sparse, (quarter, quarter, quarter, 0)),
        # Four slices are zeros, and so sparse: two sweeps of each are skipped.
        (a16, b16 * empty_slices, (half, 0, 0, 8)),
        # Zero times infinity is NaN, so one of those slices is multiplied in full.
        (with_infinity, b16 * empty_slices, (half + 4 * M, 0, 0, 6)),
    ]


@pytest.mark.parametrize(
    "backend", ["model", *(pytest.param(each, marks=pytest.mark.slow) for each in ("fast", "rtl"))]
)
def test_pairs_and_zeros_save_rows_and_give_the_bits_of_the_plain_array(backend, seed):
    with (
        eddy.Device("model", PLAIN) as plain,
        eddy.Device(backend, FAST, check=backend == "rtl") as fast,
    ):
        for a, b, expected in cases(np.random.default_rng(seed)):
            (found, counts), (slowly, slow_counts) = product(fast, a, b), product(plain, a, b)
            assert (counts, slow_counts) == (expected, (ROWS, 0, 0, 0))
            assert found.tobytes() == slowly.tobytes()
            with np.errstate(invalid="ignore"):
                assert_array_equal(np.isnan(found), np.isnan(exact(a) @ exact(b)))
            if np.isfinite(a).all():
                assert_product(found, exact(a), exact(b))


@pytest.mark.slow
@pytest.mark.parametrize("matrix_dim", [4, 8, 16])
def test_fast_counts_what_the_model_counts_for_ragged_shapes_with_zeros(matrix_dim, seed):
    rng, config = np.random.default_rng(seed), replace(FAST, matrix_dim=matrix_dim)
    with eddy.Device("model", config) as model, eddy.Device("fast", config) as fast:
        for dtype in [np.int8, np.float16] * 2:
            k, n = rng.integers(20, 70, 2)
            density = rng.choice([0, 0, 0.05, 1], (k, n)).repeat(16, 0).repeat(16, 1)[:k, :n]
            a, b = draw(rng, dtype, 17, k), draw(rng, dtype, k, n) * (rng.random((k, n)) < density)
            (one, counts), (other, other_counts) = product(model, a, b), product(fast, a, b)
            assert (one.tobytes(), counts) == (other.tobytes(), other_counts)


@pytest.mark.large
def test_a_users_plain_array_runs_at_the_plain_rate_in_lockstep(seed):
    class Mine(SystolicArray):
        pass

    with eddy.Device("rtl", FAST, check=True, components=Components(array=Mine)) as device:
        for a, b, _ in cases(np.random.default_rng(seed))[:-1]:
            found, counts = product(device, a, b)
            assert counts == (ROWS, 0, 0, 0)
            assert_product(found, exact(a), exact(b))


@pytest.mark.slow
def test_a_profile_follows_sweeps_of_several_tiles(seed):
    a, b, _ = cases(np.random.default_rng(seed))[4]
    with eddy.Device("rtl", FAST, profile=True) as device:
        x, w = (nn.placeholder(each.shape, each.dtype) for each in (a, b))
        plan = nn.Plan(device, [x, w], [nn.matmul(x, w, np.int32)])
        plan.run(a, b)
        trace = plan.steps[0].launch().profile().recording.array
    assert trace.agrees and len(trace.rows) == ROWS // 4
