"""What the matrix instructions do.

Each is checked when it issues. It takes effect straight away on the model alone, where a wait
therefore never waits, and when the RTL says so in lockstep.
"""

from dataclasses import dataclass

import numpy as np

from eddy_arch.faults import Fault
from eddy_arch.matrix import SLOTS, WAITS, Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE
from eddy_arch.operations import AccumulatorOp, MatrixOp

from ..decode import Decoded, defines
from ..lanes import WORD, Words, scalar
from ..launch import LaneFault
from ..state import State
from ..warp import Warp
from .commands import Copy, Multiply, accumulator_indices
from .texels import TexelCopy
from .tiles import Judge


@dataclass(frozen=True)
class Wait:
    """Until at most `allowed` of the warp's commands of a kind are unfinished."""

    op: MatrixOp
    allowed: int


@defines(*AccumulatorOp)
class Move:
    """Lane l reads or writes the l-th accumulator from a scalar pointer.

    `mask` has the lanes that are still to take effect. Lane 0 has the core's accumulator `first`.
    """

    def __init__(self, state: State, warp: Warp, decoded: Decoded) -> None:
        self.warp, self.pc, self.mask, self.rd = warp, warp.pc, warp.mask, decoded.rd
        base, *self._data = (warp.registers[source] for source in decoded.sources)
        pointer, lane = (
            scalar(base, warp.mask) + decoded.immediate & WORD,
            warp.mask.bit_length() - 1,
        )
        if pointer % (4 * warp.lanes):
            raise LaneFault(Fault.ACCUMULATOR_MISALIGNED, lane, pointer)
        if pointer - ACCUMULATOR_BASE not in range(state.launch.accumulator_bytes):
            raise LaneFault(Fault.ACCUMULATOR_OUT_OF_RANGE, lane, pointer)
        first = accumulator_indices(state, warp, np.array((pointer - ACCUMULATOR_BASE) // 4))
        self.first = int(first)
        self._words = state.cores[warp.core].accumulators[first : first + warp.lanes]

    def perform(self, mask: int | None = None) -> Words:
        """The lanes of `mask` take effect, or else all that are left."""
        mask = mask or self.mask
        self.mask &= ~mask
        old = self._words.copy()
        if self.rd is None:
            self._words[:] = self.warp.merge(mask, self._data[0], old)
        else:
            self.warp.write(self.rd, mask, old)
        return old


def _scalars(warp: Warp, decoded: Decoded) -> list[int]:
    return [scalar(warp.registers[source], warp.mask) for source in decoded.sources]


@defines(*SLOTS)
def _describe(state: State, warp: Warp, decoded: Decoded) -> Copy | Multiply | None:
    warp.descriptors[SLOTS[decoded.op]] = Descriptor.from_words(*_scalars(warp, decoded))
    if decoded.op is MatrixOp.COPY:
        return Copy(state, warp, *Judge(state, warp).copy().values())
    if decoded.op is MatrixOp.COPY_TEXELS:
        return TexelCopy(state, warp, *Judge(state, warp).copy_texels())
    if decoded.op in (MatrixOp.MULTIPLY, MatrixOp.MULTIPLY_ADD):
        return Multiply(state, warp, overwrite=decoded.op is MatrixOp.MULTIPLY)
    return None


@defines(*WAITS)
def _wait(state: State, warp: Warp, decoded: Decoded) -> Wait:
    return Wait(decoded.op, *_scalars(warp, decoded))


MatrixEffect = Copy | Multiply | Move | Wait


def execute(state: State, warp: Warp, decoded: Decoded) -> MatrixEffect | None:
    effect: MatrixEffect | None = decoded.function(state, warp, decoded)
    return effect
