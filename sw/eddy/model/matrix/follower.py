"""Follows one core's matrix unit through the trace.

The trace says only when each step takes effect. The model knows which step must come next, where it
reads or writes, and what its values are.
"""

from collections import deque
from collections.abc import Mapping
from typing import TypeVar
from weakref import WeakKeyDictionary

from eddy_arch.operations import MatrixOp

from ..difference import Difference
from ..history import Step
from ..parts import Part
from ..state import State
from ..warp import Warp
from ..writers import Store, Writers
from ..writes import Write, Writes
from .commands import Copy, Cursor, Multiply
from .instructions import MatrixEffect, Move, Wait

_T = TypeVar("_T")


def _oldest(queue: deque[_T], what: str, part: Part) -> _T:
    if not queue:
        raise Difference(f"the matrix unit made {what} that no instruction asked for", part=part)
    return queue[0]


class Follower:
    """The rows of channel `name` go to the method `on_name`."""

    def __init__(
        self, state: State, writes: Mapping[Warp, Writes], memory: Writers, accumulators: Writers
    ) -> None:
        self._state, self._writes = state, writes
        self._memory, self._accumulators = memory, accumulators
        self._steps = WeakKeyDictionary[Move | Copy | Multiply, Step]()
        self._moves: deque[Move] = deque()
        # A command leaves the first of its two queues when it has read all, and then the second.
        self._copies_reading: deque[Copy] = deque()
        self._copies: deque[Copy] = deque()
        self._multiplies_reading: deque[Multiply] = deque()
        self._multiplies: deque[Multiply] = deque()
        self.waits: dict[Warp, tuple[int, Wait]] = {}
        """The warps that last issued a wait, with its PC."""

    def issue(self, step: Step, effect: MatrixEffect) -> None:
        warp = step.issued.warp
        if isinstance(effect, Wait):
            self.waits[warp] = warp.pc, effect
            return
        self._steps[effect] = step
        if isinstance(effect, Move):
            self._moves.append(effect)
            if effect.rd is not None:
                self._writes[warp].forget(effect.rd, effect.mask)
        elif isinstance(effect, Multiply):
            self._multiplies_reading.append(effect)
            self._multiplies.append(effect)
        else:
            if effect.source.left_in_row:
                self._copies_reading.append(effect)
            if effect.target.left_in_row:
                self._copies.append(effect)

    def check_wait_is_over(self, warp: Warp) -> None:
        pc, wait = self.waits.pop(warp)
        queue = self._copies if wait.op is MatrixOp.WAIT_COPIES else self._multiplies
        if (unfinished := sum(each.warp is warp for each in queue)) > wait.allowed:
            what = "the commands that were unfinished when this wait ended"
            raise Difference(what, unfinished, f"at most {wait.allowed}", warp, pc, part=Part.QUEUE)

    def unfinished(self) -> list[Copy | Multiply]:
        return [*self._copies, *self._multiplies]

    def on_move(self, number: int, mask: int) -> None:
        move = _oldest(self._moves, "a move", Part.MOVES)
        warp, writes, step = move.warp, self._writes[move.warp], self._steps[move]
        if number != warp.number:
            raise self._differs(move, "the warp of the next move", number, warp.number)
        if not mask or mask & ~move.mask:
            raise self._differs(move, "the lanes of a move", mask, move.mask)
        values = move.perform(mask).tobytes()
        if not move.mask:
            self._moves.popleft()
        locations = range(4 * move.first, 4 * (move.first + warp.lanes), 4)
        if move.rd is None:
            self._accumulators.stored(Store(step.issued, mask, locations, 4))
        else:
            read = self._accumulators.read(locations, 4, mask)
            writes.learn(move.rd, mask)
            writes.expect(move.rd, Write(step, mask, values, writes.no_flags, read))

    def on_copy_read(self, offset: int, size: int) -> None:
        copy = _oldest(self._copies_reading, "a copy's read", Part.COPIER)
        self._check_step(copy, "read", copy.source, offset, size)
        copy.read(size)
        if not copy.source.left_in_row:
            self._copies_reading.popleft()

    def on_copy_write(self, offset: int, size: int) -> None:
        copy = _oldest(self._copies, "a copy's write", Part.COPIER)
        self._check_step(copy, "write", copy.target, offset, size)
        self._memory.commanded(self._steps[copy].issued, copy.target.location, size)
        if not copy.write(size):
            raise self._differs(copy, "a copy wrote bytes before it read them")
        if not copy.target.left_in_row:
            self._copies.popleft()

    def _check_step(self, copy: Copy, step: str, cursor: Cursor, offset: int, size: int) -> None:
        what = f"a copy's {step} in row {cursor.row}"
        if offset != (expected := self._state.memory.offset(cursor.location)):
            raise self._differs(copy, f"the offset of {what}", offset, expected)
        if not 0 < size <= cursor.left_in_row:
            allowed = f"at most {cursor.left_in_row}"
            raise self._differs(copy, f"the bytes of {what}", size, allowed)

    def on_operand_read(self, slot: int, offset: int, size: int, last: int) -> None:
        multiply = _oldest(self._multiplies_reading, "an operand's read", Part.MULTIPLIER)
        multiply.read(slot, offset, size)
        if last:
            self._multiplies_reading.popleft()

    def on_row(self, bank: int, word: int, slice: int, columns: int, values: list[int]) -> None:
        multiply = _oldest(self._multiplies, "a row of sums", Part.MULTIPLIER)
        given = bank * self._state.config.accumulator_bytes // 8 + word
        _, _, index, expected = multiply.step(given, slice, columns)
        if columns != len(expected):
            raise self._differs(multiply, "the columns of a row of sums", columns, len(expected))
        if given != index:
            raise self._differs(
                multiply, "the accumulator that a row of sums goes to", given, index
            )
        if values[: len(expected)] != expected:
            column = next(n for n, value in enumerate(expected) if values[n] != value)
            what = f"accumulator {word + column} of bank {bank}, from column {column} of the array"
            part = Part.WIDE_ARRAY if self._state.config.has_wide_array else Part.ARRAY
            raise self._differs(multiply, what, values[column], expected[column], part)
        self._accumulators.commanded(self._steps[multiply].issued, 4 * index, 4 * len(expected))
        if multiply.is_over:
            self._multiplies.popleft()

    def _differs(
        self,
        effect: Move | Copy | Multiply,
        what: str,
        rtl: int | None = None,
        model: int | str | None = None,
        part: Part | None = None,
    ) -> Difference:
        step = self._steps[effect]
        return Difference(what, rtl, model, effect.warp, effect.pc, part=part, step=step)
