"""How an instruction is described: its encoding, its operands and its operation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import combinations

from .config import Config
from .errors import ConfigError
from .operations import OPERATION_BITS, UNITS, FpuOp, MatrixOp, MemoryOp, Unit

FLOAT_BASE = 32
"""Registers have one numbering: x0 to x31 are 0 to 31, and f0 to f31 follow."""
HIGH_HALF = 32
"""Added to the number of a float register, it names the upper 32 bits of the double there."""


@dataclass(frozen=True)
class Field:
    """Bits of an instruction word that make one number.

    Each piece is (first bit in the word, width, first bit in the number).
    """

    pieces: tuple[tuple[int, int, int], ...]
    signed: bool = False

    @property
    def bits(self) -> int:
        return sum(((1 << width) - 1) << start for start, width, _ in self.pieces)

    @property
    def width(self) -> int:
        return max(width + place for _, width, place in self.pieces)

    def extract(self, word: int) -> int:
        value = sum((word >> at & (1 << width) - 1) << place for at, width, place in self.pieces)
        return value - (value >> self.width - 1 << self.width) if self.signed else value

    def insert(self, value: int) -> int:
        return sum((value >> place & (1 << width) - 1) << at for at, width, place in self.pieces)


RD, RS1, RS2, RS3 = (Field(((start, 5, 0),)) for start in (7, 15, 20, 27))

IMMEDIATES = {
    "imm_i": Field(((20, 12, 0),), signed=True),
    "imm_s": Field(((7, 5, 0), (25, 7, 5)), signed=True),
    "imm_b": Field(((8, 4, 1), (25, 6, 5), (7, 1, 11), (31, 1, 12)), signed=True),
    "imm_u": Field(((12, 20, 12),), signed=True),
    "imm_j": Field(((21, 10, 1), (20, 1, 11), (12, 8, 12), (31, 1, 20)), signed=True),
    "shamt": RS2,
    "uimm": RS1,
}

OPERANDS = {
    **{"xd": RD, "xs1": RS1, "xs2": RS2, "xs3": RS3},
    **{"fd": RD, "fs1": RS1, "fs2": RS2, "fs3": RS3},
    **IMMEDIATES,
    "csr": Field(((20, 12, 0),)),
    "rm": Field(((12, 3, 0),)),
}
"""The words that an instruction's syntax may use."""


@dataclass(frozen=True)
class Register:
    """A register operand: `base + field.extract(word)` is its number."""

    field: Field
    base: int
    is_double: bool = False


@dataclass(frozen=True, eq=False)
class Instruction:
    """One row of the instruction table.

    Every bit that is not an operand or `ignored` must equal its bit of `match`. `op` belongs to
    one of the enums in `operations`, or to an enum of your own for a new ALU operation.
    `doubles` are the float operands that have 64 bits.
    """

    name: str
    syntax: str
    match: int
    op: IntEnum
    extension: str
    meaning: str = ""
    ignored: int = 0
    reads_rd: bool = False
    doubles: tuple[str, ...] = ()

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", self.syntax))

    @cached_property
    def mask(self) -> int:
        """The bits that identify the instruction."""
        return 0xFFFFFFFF & ~self.ignored & ~sum(OPERANDS[name].bits for name in self.operands)

    @cached_property
    def unit(self) -> Unit:
        return UNITS.get(type(self.op), Unit.ALU)

    @cached_property
    def destination(self) -> Register | None:
        return self._register("d")

    @cached_property
    def sources(self) -> tuple[Register | None, Register | None, Register | None]:
        third = self.destination if self.reads_rd else self._register("s3")
        return self._register("s1"), self._register("s2"), third

    @cached_property
    def immediate(self) -> Field | None:
        return next((IMMEDIATES[name] for name in self.operands if name in IMMEDIATES), None)

    @cached_property
    def unboxed(self) -> tuple[bool, ...]:
        """For each of `sources`: whether it is a float, which is a NaN if a double is there.

        Stores and moves take a register's low half, whatever the high one is.
        """
        moves = self.op is FpuOp.MOVE or self.op is FpuOp.UNBOX_HALF
        computes = not moves and self.unit not in (Unit.LOAD_STORE, Unit.ACCUMULATOR)
        return tuple(
            computes and each is not None and each.base == FLOAT_BASE and not each.is_double
            for each in self.sources
        )

    @cached_property
    def access_bytes(self) -> int:
        """What each lane of a load, store or atomic touches."""
        return 8 if self.doubles else MemoryOp(self.op).size

    @property
    def needs_fpu(self) -> bool:
        return any(name.startswith("f") for name in self.operands)

    @property
    def needs_sfu(self) -> bool:
        return self.unit is Unit.SFU

    @property
    def needs_fp64(self) -> bool:
        return bool(self.doubles)

    @property
    def needs_long_atomics(self) -> bool:
        return self.needs_fp64 and isinstance(self.op, MemoryOp) and self.op.is_atomic

    @property
    def needs_matrix_unit(self) -> bool:
        return self.unit in (Unit.MATRIX, Unit.ACCUMULATOR)

    @property
    def needs_texture_unit(self) -> bool:
        return self.unit is Unit.TEXTURE or self.op is MatrixOp.COPY_TEXELS

    def encode(self, **operands: int) -> int:
        """The instruction word. Operands that are left out are zero."""
        return self.match | sum(OPERANDS[name].insert(value) for name, value in operands.items())

    def _register(self, role: str) -> Register | None:
        for prefix, base in (("x", 0), ("f", FLOAT_BASE)):
            if prefix + role in self.operands:
                return Register(OPERANDS[prefix + role], base, prefix + role in self.doubles)
        return None


class InstructionSet:
    """A table of instructions whose encodings do not overlap."""

    def __init__(self, instructions: Iterable[Instruction]) -> None:
        self._instructions = tuple(instructions)
        self._by_name = {each.name: each for each in self._instructions}
        for each in self._instructions:
            if unknown := set(each.operands) - set(OPERANDS):
                raise ConfigError(f"{each.name} has unknown operands: {', '.join(sorted(unknown))}")
            if each.op not in range(1 << OPERATION_BITS):
                raise ConfigError(f"the op of {each.name} must be 0 to {(1 << OPERATION_BITS) - 1}")
        for one, other in combinations(self._instructions, 2):
            if one.name == other.name or not (one.match ^ other.match) & one.mask & other.mask:
                raise ConfigError(f"{other.name} has the name or the encoding of {one.name}")
            if (one.unit, one.op) == (other.unit, other.op) and one.op is not other.op:
                raise ConfigError(f"the op of {other.name} has the number of {one.op.name}")

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self._instructions)

    def __getitem__(self, name: str) -> Instruction:
        return self._by_name[name]

    def find(self, word: int) -> Instruction | None:
        """The instruction that `word` encodes, if any."""
        return next((each for each in self if word & each.mask == each.match), None)

    def extended(self, *instructions: Instruction) -> "InstructionSet":
        return InstructionSet((*self, *instructions))

    def built_for(self, config: Config) -> "InstructionSet":
        """The instructions that a device of this configuration has."""
        return InstructionSet(
            each
            for each in self
            if (config.fpu or not each.needs_fpu)
            and (config.sfu or not each.needs_sfu)
            and (config.has_fp64 or not each.needs_fp64)
            and (config.has_long_atomics or not each.needs_long_atomics)
            and (config.matrix_dim or not each.needs_matrix_unit)
            and (config.has_textures or not each.needs_texture_unit)
            and (config.has_rasteriser or each.unit is not Unit.RASTER)
        )


def encoding(opcode: int, funct3: int = 0, funct7: int = 0, rs2: int = 0, rd: int = 0) -> int:
    """The fixed bits of an instruction."""
    return opcode | rd << 7 | funct3 << 12 | rs2 << 20 | funct7 << 25
