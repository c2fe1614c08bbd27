"""How each execution unit applies the function of an operation to a warp."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eddy_arch.faults import Fault
from eddy_arch.operations import AluOp, Rounding, Unit

from . import control, cross_lane, csr, doubles, floating, integer, special
from .access import Access, LongAccess
from .decode import Decoded
from .graphics import raster, texture
from .lanes import WORD, Words, broadcast, lanes_of, mask_of
from .launch import LaneFault
from .matrix import instructions as matrix
from .rounding import SINGLE
from .shortcuts import SHORTCUTS
from .state import State
from .warp import Warp

# Importing a module of operations is what defines them.
__all__ = ["UNITS", "Effect", "Result"]
_DEFINING = control, cross_lane, doubles, integer, raster, special, texture


class Result(NamedTuple):
    """What an instruction writes to rd and adds to `fflags`. Only its active lanes count."""

    value: Words
    flags: floating.Flags = None
    high: Words | None = None  # The other half of a double.


Effect = Result | Access | matrix.MatrixEffect | None


def _operands(warp: Warp, decoded: Decoded) -> list[Words]:
    operands = [*map(warp.registers.__getitem__, decoded.sources), *decoded.immediates]
    if warp.high_halves:  # A double reads as a NaN where a float is wanted.
        for place, register in enumerate(decoded.sources):
            if register in warp.high_halves and decoded.instruction.unboxed[place]:
                is_float = warp.high_halves[register] == WORD
                operands[place] = np.where(is_float, operands[place], np.uint32(SINGLE.nan))
    return operands


def _integer(state: State, warp: Warp, decoded: Decoded) -> Effect:
    operands = _operands(warp, decoded)
    if decoded.op is AluOp.AUIPC:
        operands.append(broadcast(warp.pc, warp.lanes))
    value = decoded.function(*operands)
    return None if decoded.rd is None else Result(value.astype(np.uint32, copy=False))


def _modes(warp: Warp, asked: int) -> tuple[Words, int]:
    """Each lane's rounding mode, and the active lanes in which it is not to nearest even."""
    modes = warp.frm if asked == Rounding.DYN else broadcast(asked, warp.lanes)
    others = warp.mask & mask_of(modes.astype(np.bool_)) if np.count_nonzero(modes) else 0
    if others and (invalid := others & mask_of(modes > Rounding.RMM)):
        raise LaneFault(Fault.ILLEGAL_INSTRUCTION, lanes_of(invalid)[0])
    return modes, others


def _float(state: State, warp: Warp, decoded: Decoded) -> Effect:
    operands = _operands(warp, decoded)
    if decoded.rounding is None:
        value, flags = decoded.function(*operands)
        return Result(value.astype(np.uint32, copy=False), flags)

    modes, slow = _modes(warp, decoded.rounding)
    if shortcut := SHORTCUTS.get((type(decoded.op), decoded.op)):
        value, flags, doubtful = shortcut(*operands)
        slow |= warp.mask & doubtful
    else:
        value, flags, slow = broadcast(0, warp.lanes), broadcast(0, warp.lanes), warp.mask
    for lane in lanes_of(slow):
        bits = [operand.item(lane) for operand in operands]
        value[lane], flags[lane] = decoded.function(modes.item(lane), *bits)
    return Result(value, flags)


def _double(state: State, warp: Warp, decoded: Decoded) -> Effect:
    columns = [_modes(warp, decoded.rounding or Rounding.RNE)[0].tolist()]
    for place, words in enumerate(_operands(warp, decoded)):
        is_double = place in decoded.doubles
        columns.append(warp.doubles(decoded.sources[place]) if is_double else words.tolist())
    rows, answers = list(zip(*columns, strict=True)), [(0, 0)] * warp.lanes
    known = {row: decoded.function(*row) for row in {rows[n] for n in lanes_of(warp.mask)}}
    for lane in lanes_of(warp.mask):
        answers[lane] = known[rows[lane]]
    value, flags = np.array(answers, np.uint64).T
    high = (value >> 32).astype(np.uint32) if "fd" in decoded.instruction.doubles else None
    return Result(value.astype(np.uint32), flags.astype(np.uint32), high)


def _divide(state: State, warp: Warp, decoded: Decoded) -> Effect:
    return (_integer if decoded.rounding is None else _float)(state, warp, decoded)


def _csr(state: State, warp: Warp, decoded: Decoded) -> Effect:
    return Result(csr.exchange(state, warp, decoded, *_operands(warp, decoded)))


def _cross_lane(state: State, warp: Warp, decoded: Decoded) -> Effect:
    return Result(decoded.function(warp.mask, *_operands(warp, decoded)))


def _control(state: State, warp: Warp, decoded: Decoded) -> Effect:
    sources = map(warp.registers.__getitem__, decoded.sources)
    value = decoded.function(state, warp, decoded, *sources)
    if warp.waiting:
        warp.release_joins_and_warp_syncs()
    if warp.parked or not warp.groups:
        state.release_barriers(warp)
    return Result(broadcast(value, warp.lanes)) if decoded.rd else None


def _load_store(state: State, warp: Warp, decoded: Decoded) -> Effect:
    state.cores[warp.core].counters["memory_instructions"] += 1
    kind = LongAccess if decoded.instruction.doubles else Access
    return kind(state.memory, state.launch, warp, decoded)


def _graphics(state: State, warp: Warp, decoded: Decoded) -> Effect:
    return Result(decoded.function(state, warp, *_operands(warp, decoded)))


UNITS: dict[Unit, Callable[[State, Warp, Decoded], Effect]] = {
    Unit.ALU: _integer,
    Unit.CSR: _csr,
    Unit.CROSS_LANE: _cross_lane,
    Unit.CONTROL: _control,
    Unit.MULTIPLY: _integer,
    Unit.FPU: _float,
    Unit.DIVIDE: _divide,
    Unit.SFU: _integer,
    Unit.DOUBLE: _double,
    Unit.WIDEN: _double,
    Unit.LOAD_STORE: _load_store,
    Unit.TEXTURE: _graphics,
    Unit.RASTER: _graphics,
    Unit.MATRIX: matrix.execute,
    Unit.ACCUMULATOR: matrix.execute,
}
