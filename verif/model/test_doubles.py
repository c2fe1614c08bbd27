"""The model's operations on doubles, against SoftFloat."""

import itertools
import random

import pytest

from eddy.model.decode import function_of
from eddy_arch.operations import Unit
from eddy_arch.table import ISA
from verif.execute import doubles
from verif.execute.checks import MODES

ROWS = [each for each in ISA if each.unit in (Unit.DOUBLE, Unit.WIDEN)]


@pytest.mark.parametrize("count", [1500, pytest.param(100_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("instruction", ROWS, ids=lambda each: each.name)
def test_an_operation_on_doubles_gives_softfloats_bits_and_flags(instruction, count, seed):
    rng, op, function = random.Random(seed), instruction.op, function_of(instruction)
    sizes = [2 ** (64 if each.is_double else 32) for each in instruction.sources if each]
    rows = [*doubles.corners(op), *(doubles.operands(rng, op) for _ in range(count))]
    for mode, row in zip(itertools.cycle(MODES), rows):
        sources = [bits % size for bits, size in zip(row, sizes, strict=False)]
        assert function(mode, *sources) == doubles.answer(op, mode, *row), (mode, *map(hex, row))
