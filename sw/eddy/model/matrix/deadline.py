"""How long the RTL may take to find a command faulty. Until then, an abort can hide the fault."""

from ..accesses import Accesses
from .follower import Follower

TURN_CYCLES = 64
"""Twice what it takes to judge the descriptors of one command."""


class Deadline:
    """Of a faulty command that has just issued.

    It may wait for room in its queue until the commands before it have finished. Then it may stand
    in line behind a command of every other warp, and one of the other kind may go between each two.
    Each of those turns waits for the core's accesses that are unfinished as it starts.
    """

    def __init__(self, warps: int, matrix: Follower, accesses: Accesses, cycle: int) -> None:
        self._matrix, self._accesses = matrix, accesses
        self._earlier = set(matrix.unfinished())
        self._turns = 2 * warps
        # When the turn last had a reason to wait, and the accesses that it waits for.
        self._since, self._awaited = cycle, self._issued_accesses()

    def advance(self, cycle: int) -> None:
        """Nothing has happened since the last call, and it is now `cycle`."""
        if self._earlier:
            self._earlier.intersection_update(self._matrix.unfinished())
        while self._turns:
            if self._earlier or self._accesses.finished < self._awaited:
                self._since = max(self._since, cycle)
                return
            if cycle < self._since + TURN_CYCLES:
                return
            self._turns -= 1
            self._since, self._awaited = self._since + TURN_CYCLES, self._issued_accesses()

    def passed_by(self, cycle: int) -> bool:
        return not self._turns and self._since <= cycle

    def _issued_accesses(self) -> int:
        return self._accesses.finished + len(self._accesses.unfinished)
