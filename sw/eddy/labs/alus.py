"""For labs that change the ALU: its ports, operands that tell, and what the model makes of them."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import NDArray

from eddy.model.decode import function_of
from eddy_arch.isa import InstructionSet
from eddy_arch.operations import OPERATION_BITS, AluOp
from eddy_arch.table import ISA

from .hardware import simulate

PORTS = {"op": In(OPERATION_BITS), "a": In(32), "b": In(32), "pc": In(32), "result": Out(32)}
OPERATIONS = tuple(op for op in AluOp if op is not AluOp.NOP)
CORNERS = (0, 1, 31, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF)
_PC = 0x8000_1234

Words = NDArray[np.uint32]


class Mistake(NamedTuple):
    op: IntEnum
    a: int
    b: int
    got: int
    expected: int

    def __str__(self) -> str:
        return (
            f"{self.op.name} of a = {self.a:#010x} and b = {self.b:#010x} gives {self.got:#010x}, "
            f"but should give {self.expected:#010x}."
        )


def operands(rng: np.random.Generator, count: int) -> Words:
    """Rows `a` and `b`: every pair of corners, and `count` random pairs of all magnitudes."""
    drawn = rng.integers(0, 1 << 32, (count, 2), np.uint32)
    drawn[::3] >>= rng.integers(0, 32, drawn[::3].shape, np.uint32)
    pairs = np.vstack([np.array(list(product(CORNERS, CORNERS)), np.uint32), drawn])
    return np.ascontiguousarray(pairs.T)


def _modelled(op: IntEnum, pairs: Words, isa: InstructionSet) -> Words:
    """What the model says that the ALU gives."""
    a, b = pairs
    row = next(each for each in isa if each.op is op)
    if op is AluOp.LUI:
        given = [b]
    elif op is AluOp.AUIPC:
        given = [b, np.full_like(b, _PC)]
    else:
        given = [a, b] if row.sources[1] or row.immediate else [a]
    return np.asarray(function_of(row)(*given)).astype(np.uint32)


def mistakes(
    alu: wiring.Component, ops: Iterable[IntEnum], pairs: Words, isa: InstructionSet = ISA
) -> Iterator[Mistake]:
    """Where the ALU and the model disagree."""
    cases = [
        (op, a, b, expected)
        for op in ops
        for a, b, expected in np.vstack([pairs, _modelled(op, pairs, isa)]).T.tolist()
    ]
    inputs = ({"op": op, "a": a, "b": b, "pc": _PC} for op, a, b, _ in cases)
    for (op, a, b, expected), seen in zip(cases, simulate(alu, inputs, ["result"]), strict=True):
        if seen["result"] != expected:
            yield Mistake(op, a, b, seen["result"], expected)
