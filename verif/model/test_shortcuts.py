"""The fast paths for floating point, against SoftFloat."""

import random

import numpy as np
import pytest

from eddy.model.shortcuts import SHORTCUTS
from eddy.verify.stimulus.values import operands
from eddy_arch.operations import Rounding
from eddy_arch.table import ISA
from verif.execute import reference

LANES = 32
FAST = [each for each in ISA if (type(each.op), each.op) in SHORTCUTS]


def trusted_lanes(instruction, rows):
    """Checks the lanes that the shortcut vouches for, and counts them."""
    count = sum(source is not None for source in instruction.sources)
    columns = np.array(rows, np.uint32).T[:count].copy()
    with np.errstate(all="ignore"):
        values, flags, doubtful = SHORTCUTS[type(instruction.op), instruction.op](*columns)
    for lane, row in enumerate(rows):
        if not doubtful >> lane & 1:
            expected = reference.answer(instruction.op, Rounding.RNE, *row)
            assert (values[lane], flags[lane]) == expected, [hex(each) for each in row]
    return len(rows) - doubtful.bit_count()


@pytest.mark.parametrize("instruction", FAST, ids=lambda each: each.name)
def test_a_shortcut_agrees_with_softfloat_wherever_it_is_sure(instruction, seed):
    rng, batches = random.Random(seed), 150
    floats = "fs1" in instruction.operands
    rows = ([operands(rng, floats) for _ in range(LANES)] for _ in range(batches))
    assert sum(trusted_lanes(instruction, each) for each in rows) > batches * LANES // 3


def test_a_fused_sum_that_rounds_onto_a_tie_is_left_to_the_slow_path():
    # (1 + 2**-12)**2 is exactly a tie, which an addend too small for a float64 must break.
    a, c = np.array([1 + 2**-12, 2**-80], np.float32).view(np.uint32).tolist()
    assert trusted_lanes(ISA["fmadd.s"], [(a, a, c), (a, a, 0)]) == 1


def test_a_fused_sum_with_bits_to_spare_in_every_lane_is_rounded_rightly(seed):
    rows = np.random.default_rng(seed).normal(size=(300, 3)).astype(np.float32).view(np.uint32)
    assert all(trusted_lanes(ISA["fmadd.s"], [row]) for row in rows.tolist())
