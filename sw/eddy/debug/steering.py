"""Which warp issues next, when the model runs under a debugger."""

from collections.abc import Callable

from eddy.model.scheduler import QUANTUM, Scheduler
from eddy.model.state import State
from eddy.model.warp import Warp

from .history import Issue

ALONE_FOR = 10_000
"""Instructions of one step, after which other warps run too: this one may be waiting for them."""


class Steering:
    """Warps take turns, as they do without a debugger. One that is being stepped runs alone."""

    def __init__(self, machine: State, scheduler: Scheduler) -> None:
        self._machine, self._scheduler = machine, scheduler
        self._warps = [warp for core in machine.cores for warp in core.warps]
        self._turn, self._left = 0, QUANTUM

    def choose(self, stepped: Warp | None, instructions: int) -> Issue | None:
        """The step has taken so many `instructions`. None if no warp can issue."""
        if stepped is None or instructions >= ALONE_FOR:
            return self.among(lambda warp: True)
        if _can_issue(stepped):
            return self._issue_of(stepped)
        return self.among(lambda warp: warp.block is stepped.block) or self.choose(None, 0)

    def among(self, is_allowed: Callable[[Warp], bool]) -> Issue | None:
        first = self._turn + (not self._left)
        for turn in range(first, first + len(self._warps)):
            warp = self._warps[turn % len(self._warps)]
            if _can_issue(warp) and is_allowed(warp):
                if turn != self._turn:
                    self._turn, self._left = turn % len(self._warps), QUANTUM
                return self._issue_of(warp)
        return None

    def issued(self, warp: Warp) -> None:
        if warp is self._warps[self._turn] and self._left:
            self._left -= 1

    def _issue_of(self, warp: Warp) -> Issue | None:
        place = self._scheduler.place(warp)
        return None if self._machine.faults else Issue(warp, place, warp.groups[place])


def _can_issue(warp: Warp) -> bool:
    return bool(warp.groups) and not warp.parked
