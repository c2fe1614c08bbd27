"""The control and status registers of a thread."""

from functools import lru_cache

import numpy as np

from eddy_arch import csrs
from eddy_arch.csrs import Csr
from eddy_arch.faults import Fault
from eddy_arch.memory_map import SHARED_BASE, stack_top
from eddy_arch.operations import CsrOp

from .decode import Decoded, defines
from .lanes import WORD, Words, broadcast, lanes_of, scalar
from .launch import Dim3, LaneFault, position
from .state import State
from .warp import Warp

_FLAG_BITS = 5
_FLAGS, _MODE = (1 << _FLAG_BITS) - 1, 0b111

defines(CsrOp.WRITE)(lambda old, operand: operand)
defines(CsrOp.SET)(lambda old, operand: old | operand)
defines(CsrOp.CLEAR)(lambda old, operand: old & ~operand)


def thread_position(state: State, warp: Warp, lane: int) -> Dim3:
    return _positions(state.launch.block, warp.index, warp.lanes)[lane]


@lru_cache(1024)
def _positions(block: Dim3, index: int, lanes: int) -> tuple[Dim3, ...]:
    """Of the threads of warp `index` of any block."""
    numbers = range(index * lanes, (index + 1) * lanes)
    return tuple(position(each, block) if all(block) else (0, 0, 0) for each in numbers)


def _read(state: State, warp: Warp, csr: Csr) -> int | list[int] | Words:
    config, core, lanes = state.config, state.cores[warp.core], range(warp.lanes)
    match csr:
        case Csr.THREAD_X | Csr.THREAD_Y | Csr.THREAD_Z:
            axis = csr - Csr.THREAD_X
            return [each[axis] for each in _positions(state.launch.block, warp.index, warp.lanes)]
        case Csr.BLOCK_X | Csr.BLOCK_Y | Csr.BLOCK_Z:
            return warp.block.position[csr - Csr.BLOCK_X]
        case Csr.BLOCK_DIM_X | Csr.BLOCK_DIM_Y | Csr.BLOCK_DIM_Z:
            return state.launch.block[csr - Csr.BLOCK_DIM_X]
        case Csr.GRID_DIM_X | Csr.GRID_DIM_Y | Csr.GRID_DIM_Z:
            return state.launch.grid[csr - Csr.GRID_DIM_X]
        case Csr.GLOBAL_X | Csr.GLOBAL_Y | Csr.GLOBAL_Z:
            axis = csr - Csr.GLOBAL_X
            first = warp.block.position[axis] * state.launch.block[axis]
            threads = _positions(state.launch.block, warp.index, warp.lanes)
            return [first + each[axis] & WORD for each in threads]
        case Csr.MSCRATCH:
            return core.mscratch
        case Csr.STACK_TOP:
            return [stack_top(config, warp.first_hart + lane) for lane in lanes]
        case Csr.MVENDORID | Csr.MARCHID | Csr.MIMPID:
            return 0
        case Csr.MHARTID:
            return [warp.first_hart + lane for lane in lanes]
        case Csr.LANE_ID:
            return list(lanes)
        case Csr.WARP_ID:
            return warp.number
        case Csr.CORE_ID:
            return warp.core
        case Csr.ACTIVE_WARPS:
            return sum(1 << each.number for each in {warp, *core.live_warps()})
        case Csr.ACTIVE_LANES:
            return warp.mask
        case Csr.ABSENT_LANES:
            return warp.live
        case Csr.LANES:
            return config.lanes
        case Csr.WARPS:
            return config.warps
        case Csr.CORES:
            return config.cores
        case Csr.SHARED_BASE:
            return SHARED_BASE
        case Csr.FFLAGS:
            return warp.fflags
        case Csr.FRM:
            return warp.frm
        case Csr.FCSR:
            return [warp.frm.item(lane) << _FLAG_BITS | warp.fflags.item(lane) for lane in lanes]
        # With no clock, a cycle is an instruction.
        case Csr.MCYCLE | Csr.MCYCLEH:
            return core.counters["instructions"] >> 32 * (csr is Csr.MCYCLEH)
        case Csr.MINSTRET | Csr.MINSTRETH:
            return core.counters["thread_instructions"] >> 32 * (csr is Csr.MINSTRETH)
        case _:
            return _read(state, warp, csrs.ALIASES[csr])


def _write(state: State, warp: Warp, csr: Csr, value: Words) -> None:
    if csr is Csr.MSCRATCH:
        state.cores[warp.core].mscratch = scalar(value, warp.mask)
    if csr in (Csr.FFLAGS, Csr.FCSR):
        warp.fflags = warp.merge(warp.mask, value & _FLAGS, warp.fflags)
    if csr in (Csr.FRM, Csr.FCSR):
        mode = value >> _FLAG_BITS if csr is Csr.FCSR else value
        warp.frm = warp.merge(warp.mask, mode & _MODE, warp.frm)


def exchange(state: State, warp: Warp, decoded: Decoded, operand: Words) -> Words:
    """Executes a CSR instruction, and returns the old value."""
    if decoded.csr in csrs.IGNORED:
        return broadcast(0, warp.lanes)
    writes = decoded.op is CsrOp.WRITE or any(decoded.sources) or decoded.immediate != 0
    if decoded.csr not in state.csrs or (writes and decoded.csr not in csrs.WRITABLE):
        raise LaneFault(Fault.ILLEGAL_INSTRUCTION, lanes_of(warp.mask)[0])
    csr = Csr(decoded.csr)
    value = _read(state, warp, csr)
    old = broadcast(value, warp.lanes) if isinstance(value, int) else np.array(value, np.uint32)
    if writes:
        _write(state, warp, csr, decoded.function(old, operand))
    return old
