"""The model's special functions against float64."""

import numpy as np
import pytest

from eddy_arch.operations import SfuOp
from verif.execute import special_vectors
from verif.execute.test_sfu import MODEL

ULPS = {
    SfuOp.RCP: 0.95,
    SfuOp.RSQRT: 0.7,
    SfuOp.EXP2: 0.6,
    SfuOp.LOG2: 0.72,
    SfuOp.SINPI: 0.72,
    SfuOp.COSPI: 0.72,
}
"""As docs/isa.md states them: from the exact result."""

each_function = pytest.mark.parametrize("op", SfuOp, ids=lambda op: op.name)


def assert_within_bound(op, bits):
    got = MODEL[op](bits)
    with np.errstate(all="ignore"):
        exact = special_vectors.EXACT[op](np.float64(bits.view(np.float32)))
        rounded = np.float32(exact)
        ulp = np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 24, -149))
        error = np.abs(got.view(np.float32) - exact) / ulp
    # A result that is a float, an infinity or no number must be just that, with its sign.
    settled = (rounded == exact) | ~np.isfinite(rounded)
    wanted = np.where(np.isnan(rounded), 0x7FC0_0000, rounded.view(np.uint32))
    wrong = np.where(settled, got != wanted, ~(error <= ULPS[op]))
    assert not wrong.any(), f"{bits[wrong][0]:#010x} gave {got[wrong][0]:#010x}"


@each_function
def test_a_function_is_within_its_bound_and_exact_where_it_can_be(op, seed):
    drawn = special_vectors.drawn(np.random.default_rng(seed), 1 << 16)
    assert_within_bound(op, np.concatenate([special_vectors.corners(), drawn]))


@pytest.mark.large
@each_function
def test_every_argument_from_a_sixteenth_to_four_is_within_the_bound(op):
    for start in range(123 << 23, 129 << 23, 1 << 14):
        bits = np.arange(start, start + (1 << 14), dtype=np.uint32)
        assert_within_bound(op, bits)
        if op is SfuOp.EXP2:
            assert_within_bound(op, bits | 1 << 31)


def test_sines_and_cosines_never_exceed_one():
    near = np.arange(-(1 << 14), 1 << 14)
    assert MODEL[SfuOp.SINPI](np.uint32((126 << 23) + near)).view(np.float32).max() == 1
    assert (
        MODEL[SfuOp.COSPI](np.float32(near * 2.0**-26).view(np.uint32)).view(np.float32).max() == 1
    )
