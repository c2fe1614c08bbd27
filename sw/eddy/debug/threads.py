"""A thread of a launch, as GDB knows it: by a number that no other thread has had."""

from collections.abc import Iterator
from dataclasses import dataclass

from eddy.model.lanes import lanes_of
from eddy.model.launch import Block, Dim3, position
from eddy.model.state import State
from eddy.model.warp import Warp

from .history import Issue


@dataclass(frozen=True)
class Thread:
    """It is in warp `index` of its block. Once it has ended, `warp` may hold another block's."""

    warp: Warp
    lane: int
    block: Block
    index: int

    @classmethod
    def now_in(cls, warp: Warp, lane: int) -> "Thread":
        return cls(warp, lane, warp.block, warp.index)

    @property
    def is_live(self) -> bool:
        return self._has_warp and bool(self.warp.live >> self.lane & 1)

    @property
    def pc(self) -> int:
        return self.warp.lane(self.lane)[1]

    def is_in(self, issue: Issue) -> bool:
        """Of the upcoming instruction, or of an earlier one since the thread started."""
        return issue.warp is self.warp and bool(issue.mask >> self.lane & 1)

    @property
    def _has_warp(self) -> bool:
        return self.warp.block is self.block and self.warp.index == self.index


class Threads:
    """Those of the launch that `machine` has. Their numbers start at `first_number`."""

    def __init__(self, machine: State, first_number: int) -> None:
        self._machine, self._launch, self._first_number = machine, machine.launch, first_number
        count = machine.config.harts if self._launch.bare else self._launch.threads
        self.next_number = first_number + count * max(self._launch.blocks, 1)

    def warps(self) -> Iterator[Warp]:
        return (warp for core in self._machine.cores for warp in core.live_warps())

    def live(self) -> list[Thread]:
        found = (Thread.now_in(warp, n) for warp in self.warps() for n in lanes_of(warp.live))
        return sorted(found, key=self.number)

    def rank(self, thread: Thread) -> int:
        """Its place in its block. In a bare program, that is its hart."""
        first = thread.warp.first_hart if self._launch.bare else thread.index * thread.warp.lanes
        return first + thread.lane

    def position(self, thread: Thread) -> Dim3:
        rank = self.rank(thread)
        return (rank, 0, 0) if self._launch.bare else position(rank, self._launch.block)

    def number(self, thread: Thread) -> int:
        (x, y, z), (width, height, _) = thread.block.position, self._launch.grid
        blocks_before = (z * height + y) * width + x
        return self._first_number + blocks_before * self._launch.threads + self.rank(thread)

    def numbered(self, number: int) -> Thread | None:
        """If it is live."""
        for warp in self.warps():
            lane = number - self.number(Thread.now_in(warp, 0))
            if 0 <= lane < warp.lanes and warp.live >> lane & 1:
                return Thread.now_in(warp, lane)
        return None

    def name(self, thread: Thread) -> str:
        if self._launch.bare:
            return f"hart {self.rank(thread)}"
        places = thread.block.position, self.position(thread)
        return "block {}, thread {}".format(*map(coordinates, places))


def coordinates(place: Dim3) -> str:
    return "({},{},{})".format(*place)
