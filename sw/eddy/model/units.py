"""How each execution unit applies the function of an operation to a warp."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eddy_arch.faults import Fault
from eddy_arch.operations import AluOp, Rounding, Unit

from . import control, cross_lane, csr, floating, integer, special
from .access import Access
from .decode import Decoded
from .lanes import Words, broadcast, lanes_of, mask_of
from .launch import LaneFault
from .matrix import instructions as matrix
from .shortcuts import SHORTCUTS
from .state import State
from .warp import Warp

# Importing a module of operations is what defines them.
__all__ = ["UNITS", "Effect", "Result", "control", "cross_lane", "integer", "special"]


class Result(NamedTuple):
    """What an instruction writes to rd and adds to `fflags`. Only its active lanes count."""

    value: Words
    flags: floating.Flags = None


Effect = Result | Access | matrix.MatrixEffect | None


def _operands(warp: Warp, decoded: Decoded) -> list[Words]:
    return [*map(warp.registers.__getitem__, decoded.sources), *decoded.immediates]


def _integer(state: State, warp: Warp, decoded: Decoded) -> Effect:
    operands = _operands(warp, decoded)
    if decoded.op is AluOp.AUIPC:
        operands.append(broadcast(warp.pc, warp.lanes))
    value = decoded.function(*operands)
    return None if decoded.rd is None else Result(value.astype(np.uint32, copy=False))


def _float(state: State, warp: Warp, decoded: Decoded) -> Effect:
    operands = _operands(warp, decoded)
    if decoded.rounding is None:
        value, flags = decoded.function(*operands)
        return Result(value.astype(np.uint32, copy=False), flags)

    dynamic = decoded.rounding == Rounding.DYN
    modes = warp.frm if dynamic else broadcast(decoded.rounding, warp.lanes)
    slow = warp.mask & mask_of(modes.astype(np.bool_))
    if slow and (invalid := slow & mask_of(modes > Rounding.RMM)):
        raise LaneFault(Fault.ILLEGAL_INSTRUCTION, lanes_of(invalid)[0])
    if shortcut := SHORTCUTS.get((type(decoded.op), decoded.op)):
        value, flags, doubtful = shortcut(*operands)
        slow |= warp.mask & doubtful
    else:
        value, flags, slow = broadcast(0, warp.lanes), broadcast(0, warp.lanes), warp.mask
    for lane in lanes_of(slow):
        bits = [operand.item(lane) for operand in operands]
        value[lane], flags[lane] = decoded.function(modes.item(lane), *bits)
    return Result(value, flags)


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
    return Access(state.memory, state.launch, warp, decoded)


UNITS: dict[Unit, Callable[[State, Warp, Decoded], Effect]] = {
    Unit.ALU: _integer,
    Unit.CSR: _csr,
    Unit.CROSS_LANE: _cross_lane,
    Unit.CONTROL: _control,
    Unit.MULTIPLY: _integer,
    Unit.FPU: _float,
    Unit.DIVIDE: _divide,
    Unit.SFU: _integer,
    Unit.LOAD_STORE: _load_store,
    Unit.MATRIX: matrix.execute,
    Unit.ACCUMULATOR: matrix.execute,
}
