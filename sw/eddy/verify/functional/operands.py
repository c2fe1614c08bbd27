"""Classes of operands. Each combination of them is a bin of each instruction that computes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from eddy.model.decode import Decoded
from eddy.model.lanes import WORD, Words, truths_of
from eddy.model.warp import Warp
from eddy_arch.isa import FLOAT_BASE, Instruction, Register
from eddy_arch.operations import Unit

INTEGERS = "0", "1", "positive", "max", "min", "negative", "-1"
FLOATS = "+0", "subnormal", "normal", "infinity", "NaN", "-0"
_INTEGER_STARTS = np.array([1, 2, 2**31 - 1, 2**31, 2**31 + 1, WORD], np.uint64)
"""The least word of each class but the first."""
_COMPUTING = (Unit.ALU, Unit.MULTIPLY, Unit.DIVIDE, Unit.FPU, Unit.SFU, Unit.DOUBLE, Unit.WIDEN)
_KEPT = 4096
"""Executions of an instruction that are classified at once."""


@cache
def _sources(instruction: Instruction) -> list[Register]:
    """None, unless they are numbers that it computes with or branches on."""
    computes = instruction.unit in _COMPUTING or "imm_b" in instruction.operands
    return [each for each in instruction.sources if each and computes]


def _classes(source: Register) -> tuple[str, ...]:
    return FLOATS if source.base == FLOAT_BASE else INTEGERS


@cache
def bins_of(instruction: Instruction) -> list[str]:
    """Such as `add(max, 1)`."""
    classes = [_classes(each) for each in _sources(instruction)]
    return [f"{instruction.name}({', '.join(each)})" for each in product(*classes) if each]


def _classify(source: Register, values: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Each value's place among the `_classes` of its source."""
    if source.base != FLOAT_BASE:
        return np.searchsorted(_INTEGER_STARTS, values, side="right")
    sign, least_normal = (2**63, 2**52) if source.is_double else (2**31, 2**23)
    starts = np.array([1, least_normal, sign - least_normal, sign - least_normal + 1], np.uint64)
    by_size = np.searchsorted(starts, values % np.uint64(sign), side="right")
    return np.where(values == np.uint64(sign), FLOATS.index("-0"), by_size)


class OperandSampler:
    """Is told of each instruction before it executes."""

    def __init__(self) -> None:
        self._waiting: defaultdict[Instruction, list[list[Words]]] = defaultdict(list)
        self._bins: set[str] = set()

    def note(self, warp: Warp, mask: int, decoded: Decoded) -> None:
        if not _sources(instruction := decoded.instruction):
            return
        row = [truths_of(mask, warp.lanes), *map(warp.registers.__getitem__, decoded.sources)]
        if decoded.doubles:
            row += map(warp.high_half, decoded.sources)
        (rows := self._waiting[instruction]).append(row)
        if len(rows) >= _KEPT:
            self._bins.update(self._found(instruction, self._waiting.pop(instruction)))

    def bins(self) -> set[str]:
        return self._bins.union(*(self._found(*each) for each in self._waiting.items()))

    def _found(self, instruction: Instruction, rows: list[list[Words]]) -> Iterator[str]:
        is_active, *columns = (np.concatenate(column) for column in zip(*rows, strict=True))
        sources, numbers = _sources(instruction), np.zeros(len(is_active), np.intp)
        for place, source in enumerate(sources):
            values = columns[place].astype(np.uint64)
            if source.is_double:
                values |= columns[len(sources) + place].astype(np.uint64) << np.uint64(32)
            numbers = numbers * len(_classes(source)) + _classify(source, values)
        names = bins_of(instruction)
        return (f"operands: {names[number]}" for number in np.unique(numbers[is_active]))
