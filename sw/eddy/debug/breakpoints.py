"""The breakpoints and watchpoints that GDB has set. They outlive a launch."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Flag

from eddy.model.access import Access, LongAccess
from eddy.model.lanes import WORD, lanes_of
from eddy.model.launch import Block, Dim3
from eddy.model.matrix.commands import Copy
from eddy.model.units import Effect
from eddy_arch.memory_map import SHARED_BASE

from .history import Issue
from .spaces import Spaces


class Touch(Flag):
    WRITE = 1
    READ = 2
    EITHER = WRITE | READ


@dataclass(frozen=True)
class Watchpoint:
    kind: Touch
    address: int
    size: int


class Breakpoints:
    def __init__(self) -> None:
        self.conditions: dict[int, tuple[bytes, ...]] = {}
        """By address. Any one of them is enough, and an empty one always holds."""
        self.watchpoints: dict[Watchpoint, Dim3] = {}
        """Each with the block whose shared memory it means."""
        self._removed: set[int] = set()  # Since the last resumption.
        self._unwatched: dict[Watchpoint, Dim3] = {}  # Likewise.
        self._lifted: dict[Watchpoint, Dim3] = {}  # Those that GDB is about to put back.

    def __bool__(self) -> bool:
        return bool(self.conditions or self.watchpoints)

    def insert(self, address: int, conditions: tuple[bytes, ...]) -> None:
        self.conditions[address] = conditions or (b"",)
        self._removed.discard(address)

    def remove(self, address: int) -> None:
        self.conditions.pop(address, None)
        self._removed.add(address)

    def watch(self, watchpoint: Watchpoint, block: Dim3) -> None:
        self.watchpoints[watchpoint] = self._lifted.get(watchpoint, block)
        self._unwatched.pop(watchpoint, None)

    def unwatch(self, watchpoint: Watchpoint) -> None:
        if watchpoint in self.watchpoints:
            self._unwatched[watchpoint] = self.watchpoints.pop(watchpoint)

    def resume(self, stepping_from: int | None) -> bool:
        """Says whether this single step is to pass something that GDB has just removed."""
        self._lifted = {} if stepping_from is None else self._unwatched
        is_passing = stepping_from in self._removed or bool(self._lifted)
        self._removed, self._unwatched = set(), {}
        return is_passing

    def watched(
        self, spaces: Spaces, issue: Issue, block: Block, effect: Effect
    ) -> Iterator[tuple[Watchpoint, int]]:
        """Each that an instruction of `block` has met, with a lane that did."""
        if not isinstance(effect, Access | Copy):
            return
        touches = list(_touches(issue, effect))
        for each, owner in self.watchpoints.items():
            if each.address & WORD >= SHARED_BASE and owner != block.position:
                continue
            pieces = spaces.locations(issue.warp.core, block, each.address, each.size)
            # Of the lanes that store to one place, the last is the one whose value stays.
            lanes = {
                start: lane
                for piece in pieces
                for kind, start, size, lane in touches
                if start < piece.stop and piece.start < start + size and kind & each.kind
            }
            if lanes:
                yield each, lanes[min(lanes)]


def _touches(issue: Issue, effect: Access | Copy) -> Iterator[tuple[Touch, int, int, int]]:
    """What it did, at which location, to how many bytes, and in which lane."""
    if isinstance(effect, Copy):
        for kind, finished in ((Touch.READ, effect.source), (Touch.WRITE, effect.target)):
            cursor = copy.copy(finished)
            cursor.row = cursor.column = 0
            while size := cursor.left_in_row:
                yield kind, cursor.location, size, lanes_of(issue.mask)[-1]
                cursor.advance(size)
        return
    kind = Touch.READ if effect.data is None else Touch.EITHER if effect.atomic else Touch.WRITE
    for locations in effect.words if isinstance(effect, LongAccess) else [effect.locations]:
        for lane in lanes_of(issue.mask):
            yield kind, locations[lane], min(effect.size, 4), lane
