"""Which rows of the table a name stands for, and which kinds of statement can have them."""

import difflib
from collections.abc import Mapping, Sequence
from enum import IntEnum

from eddy.base.errors import ConfigError
from eddy_arch.isa import Instruction, InstructionSet
from eddy_arch.operations import ControlOp, MatrixOp, MemoryOp, Unit

_OF_UNITS = {
    **{Unit.ALU: "alu", Unit.CSR: "csr", Unit.CROSS_LANE: "cross_lane", Unit.MULTIPLY: "math"},
    **{Unit.FPU: "math", Unit.DIVIDE: "divide", Unit.SFU: "special", Unit.DOUBLE: "double"},
    **{Unit.WIDEN: "double", Unit.ACCUMULATOR: "move"},
    **{Unit.TEXTURE: "texture", Unit.RASTER: "raster"},
}
_OF_CONTROL = {
    **{ControlOp.JAL: "call", ControlOp.JALR: "switch", ControlOp.TRAP: "trap"},
    **{ControlOp.TMC: "mask", ControlOp.PRED: "mask", ControlOp.PRED_NOT: "mask"},
    **{ControlOp.SPLIT: "split", ControlOp.JOIN: "split", ControlOp.BAR: "bar"},
    **{ControlOp.WSPAWN: "bar", ControlOp.SYNC_BLOCK: "block_sync"},
    **{ControlOp.SYNC_WARP: "warp_sync"},
}
_OF_MATRIX = {
    MatrixOp.COPY: "copy",
    MatrixOp.COPY_TEXELS: "copy_texels",
    MatrixOp.WAIT_COPIES: "matrix_wait",
    MatrixOp.WAIT_MULTIPLIES: "matrix_wait",
}


def kind_of(instruction: Instruction) -> str:
    """A method of the generator that writes the instruction."""
    match instruction.op:
        case ControlOp() as op:
            return _OF_CONTROL.get(op, "branch")
        case MatrixOp() as op:
            return _OF_MATRIX.get(op, "multiply")
        case MemoryOp() as op:
            return "atomic" if op.is_atomic else "access"
    return _OF_UNITS[instruction.unit]


def focused(
    names: Sequence[str], isa: InstructionSet, own_units: Mapping[type[IntEnum], str]
) -> list[Instruction]:
    """The rows of these mnemonics and units. `own_units` names the unit of a user's operations."""
    known: dict[str, list[Instruction]] = {}
    for each in (row for row in isa if row.op is not ControlOp.TRAP):  # That would end the program.
        unit = own_units.get(type(each.op), each.unit.name)
        known.setdefault(unit.lower(), []).append(each)
    units = ", ".join(sorted(known))
    known |= {each.name.lower(): [each] for each in isa}
    for name in names:
        if name.lower() not in known:
            close = difflib.get_close_matches(name.lower(), known, n=1)
            advice = f"did you mean {close[0]!r}?" if close else f"the units are {units}"
            raise ConfigError(f"this GPU has no instruction or unit {name!r} to focus on: {advice}")
    return [each for name in names for each in known[name.lower()]]
