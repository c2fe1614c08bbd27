"""A launch as a list of instructions, and a machine that can be put at any place in it.

*Time* counts the warp instructions that have executed. To go back is to restore an earlier
snapshot, and to replay from there. Snapshots lie close together just before the present, and ever
further apart in the past.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from eddy.model.access import Access
from eddy.model.decode import Decoded
from eddy.model.launch import Block
from eddy.model.machine import Machine
from eddy.model.matrix.commands import Copy, Multiply
from eddy.model.matrix.instructions import Move
from eddy.model.scheduler import Scheduler
from eddy.model.units import Effect
from eddy.model.warp import Place, Warp

from .late_values import LateValues
from .snapshots import Snapshot, Snapshots

CLOSEST = 128
"""Instructions between the newest snapshots."""
_AT_EACH_SPACING = 4
_SPREAD_EVENLY = 512
"""At most this many more cover the whole history, so that no jump replays much of it."""
_CLOSEST_OF_THOSE = 2048

Change = Callable[[], object]


class Issue(NamedTuple):
    warp: Warp
    place: Place
    mask: int

    @property
    def pc(self) -> int:
        return self.place[1]


class History:
    """It observes `machine`, whose launch has just started.

    With a `scheduler`, `execute` makes it longer. Without, lockstep does, until `close`.
    """

    def __init__(self, machine: Machine, scheduler: Scheduler | None) -> None:
        self.machine, self.scheduler = machine, scheduler
        self.issues: list[Issue] = []
        self.now = 0
        self._distinct: dict[Issue, Issue] = {}
        self._changes: dict[int, list[Change]] = {}  # What else happened, by time.
        self._starts: dict[tuple[Block, int], int] = {}  # When each warp of each block did.
        self._late = None if scheduler else LateValues()
        self._replaying = False
        self._camera = Snapshots(machine)
        self._beginning = self._camera.take()
        self._snapshots: dict[int, Snapshot] = {}
        self._marked: dict[int, Snapshot] = {}
        self._ending: Snapshot | None = None
        machine.observe(self)

    @property
    def upcoming(self) -> Issue | None:
        """None at the end of what is known."""
        return self.issues[self.now] if self.now < len(self.issues) else None

    def started_at(self, block: Block, index: int) -> int:
        return self._starts.get((block, index), 0)

    def warp_starts(self, warp: Warp, block: Block, index: int) -> None:
        def start(unstarted: int = block.unstarted) -> None:
            block.unstarted = unstarted
            self.machine.start_in_block(warp, block, index)

        if not self._replaying:
            self._starts[block, index] = self.now
            self._remember(start)

    def warp_issues(self, warp: Warp, place: Place, mask: int, decoded: Decoded | None) -> None:
        if not self._replaying:
            if self._late:
                self._late.issued(self.now, warp, mask, decoded)
            issue = Issue(warp, place, mask)
            self.issues.append(self._distinct.setdefault(issue, issue))
            self.now += 1

    def host_writes(self, offset: int, data: bytes) -> None:
        if not self._replaying:
            self._remember(partial(self.machine.memory.write, offset, bytes(data)))

    def page_changes(self, page: int) -> None:
        self._camera.page_changes(page)

    def execute(self, issue: Issue) -> Effect:
        """The upcoming instruction, or at the end that which the scheduler would issue."""
        if self.now < len(self.issues):
            effect = self._replay(issue)
        else:
            assert self.scheduler
            effect = self.scheduler.step(issue.warp)
        if self.now % CLOSEST == 0 and self.now not in self._snapshots:
            self._snapshots[self.now] = self._camera.take()
            self._thin_out()
        return effect

    def seek(self, time: int) -> None:
        known = self._snapshots | self._marked
        latest = max((each for each in known if each <= time), default=-1)
        if not latest <= self.now <= time:
            self._restore(known.get(latest), max(latest, 0))
        while self.now < time:
            self.execute(self.issues[self.now])

    def mark(self) -> None:
        """Makes it quick to come back to the present."""
        self._marked = {self.now: self._camera.take()}

    def change(self, change: Change) -> None:
        """Alters the present. What was known of the future is dropped."""
        assert self.scheduler
        now = self.now
        if now < len(self.issues):
            later = [start for start, time in self._starts.items() if time > now]
            self.scheduler.take_back(len({block for block, _ in later}))
            for start in later:
                del self._starts[start]
            del self.issues[now:]
            self._changes = {time: x for time, x in self._changes.items() if time <= now}
            self._snapshots = {time: x for time, x in self._snapshots.items() if time < now}
        self._remember(change)
        change()

    def close(self) -> None:
        """The launch is over. Its history can be looked at until `release`."""
        if self._late:
            self._late.finish()
        self.scheduler, self._ending = None, self._camera.take()

    def rewind(self) -> None:
        self._restore(None, 0)

    def release(self) -> None:
        """Leaves the machine as the launch did."""
        assert self._ending
        self._camera.restore(self._ending)
        self.machine.observe(None)

    def _remember(self, change: Change) -> None:
        self._changes.setdefault(self.now, []).append(change)
        self._snapshots.pop(self.now, None)
        self._marked = {}

    def _restore(self, snapshot: Snapshot | None, time: int) -> None:
        self._camera.restore(snapshot or self._beginning)
        self.now = time
        if not snapshot:
            self._replaying = True
            self._repeat_changes()
            self._replaying = False

    def _replay(self, issue: Issue) -> Effect:
        machine, memory = self.machine, self.machine.memory
        decoded, console = machine.fetch(issue.pc), memory.console
        # Neither the console nor a sanitizer may see an instruction twice.
        self._replaying, memory.console = True, deque()
        effect = Machine.execute(machine, *issue, decoded)
        if isinstance(effect, Access):
            effect.perform(issue.mask)
        elif isinstance(effect, Copy | Multiply | Move):
            effect.perform()
        if self._late and decoded and decoded.rd:
            self._late.apply(self.now, issue.warp, decoded.rd)
        self.now += 1
        self._repeat_changes()
        self._replaying, memory.console = False, console
        return effect

    def _repeat_changes(self) -> None:
        for change in self._changes.get(self.now, ()):
            change()

    def _thin_out(self) -> None:
        widest = max(len(self.issues) // _SPREAD_EVENLY, _CLOSEST_OF_THOSE)

        def is_kept(time: int) -> bool:
            spacing = time & -time  # The largest power of two that divides it.
            return spacing >= widest or abs(self.now - time) <= 2 * _AT_EACH_SPACING * spacing

        self._snapshots = {time: x for time, x in self._snapshots.items() if is_kept(time)}
