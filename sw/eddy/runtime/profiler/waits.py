"""Charges each of a warp's waits to what caused it, and adds it to the timeline.

A wait for a result or a branch is the `delay` of that instruction. A wait for something that the
warps share is nobody's alone: it is `queueing`, which `costs` divides among those that use it.
"""

from collections import deque
from collections.abc import MutableMapping

from .instructions import Code, Execution
from .stages import Change
from .states import State
from .timeline import TimelineBuilder

_AFTER_STEERING = State.BRANCH, State.FETCH, State.BARRIER, State.MATRIX
_GRAPHICS = {"texture": State.TEXTURE, "raster": State.RASTER}
"""The scoreboard takes their results for those of arithmetic, so only the instruction tells."""
STEERING_KINDS = "branch", "barrier", "matrix"


class Waits:
    """Of one of a core's warps, over all the blocks that it runs."""

    def __init__(
        self,
        track: int,
        changes: deque[Change],
        timeline: TimelineBuilder,
        queueing: MutableMapping[str, float],
    ) -> None:
        self._track, self._changes = track, changes
        self._timeline, self._queueing = timeline, queueing
        self._owners: dict[int, Execution] = {}
        self._last: Execution | None = None
        self._open: tuple[Change, Code, Execution | None] | None = None

    def issue(self, execution: Execution, tag: int) -> None:
        """Takes the changes of state up to this instruction's issue."""
        changes = []
        while self._changes:
            changes.append(change := self._changes.popleft())
            if change.state == State.ENDED:
                self._follow(changes, self._last)
                changes, self._last = [], None
            elif change.state == State.ISSUE:
                break
        self._follow(changes, execution)
        self._last = self._owners[tag] = execution

    def finish(self) -> None:
        self._follow(list(self._changes), self._last)

    def _follow(self, changes: list[Change], waiting: Execution | None) -> None:
        if waiting is None:
            return
        event, last = waiting.event, self._last
        steered = last if last and last.code.site.kind in STEERING_KINDS else None
        for change in changes:
            if self._open:
                self._charge(*self._open, change)
            state = change.state
            cause = steered if state in _AFTER_STEERING else None
            if state in (State.MEMORY, State.ARITHMETIC):
                cause = self._owners.get(change.tag)
            self._open = change, waiting.code, cause
            if state in (State.ARITHMETIC, State.QUEUE):
                state = _GRAPHICS.get((cause or waiting).code.site.kind, state)
            pc, mask = (event.pc, event.mask) if state else (0, 0)
            blamed = cause.event.pc if cause else 0
            self._timeline.add(change.cycle, self._track, state, pc, blamed, mask)

    def _charge(self, start: Change, code: Code, cause: Execution | None, end: Change) -> None:
        state, share, pipe = start.state, end.clock - start.clock, code.site.pipe
        if state in (State.ENDED, State.BARRIER):  # The clock was running for the other warps.
            return
        if cause:
            queued = min(cause.queued.stop, end.cycle) - max(cause.queued.start, start.cycle)
            in_queue = share * max(queued, 0) / (end.cycle - start.cycle)
            self._queueing["memory"] += in_queue
            cause.code.delay += share - in_queue
        elif state == State.ICACHE:
            code.fetch_delay += share
        elif state == State.QUEUE and pipe == "FPU":  # Only those of its own unit are in its way.
            code.delay += share
        elif state == State.QUEUE and pipe != "ALU":
            self._queueing["memory"] += share
        else:
            self._queueing[pipe if state in (State.PIPE, State.QUEUE) else "issue"] += share
