"""What lies at each of the program's addresses that CUDA knows of."""

from bisect import bisect_right, insort
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from eddy.runtime.allocator import Allocation


class Kind(Enum):
    DEVICE = auto()  # From `cudaMalloc` and its kin.
    ARRAY = auto()  # A CUDA array, whose address the program is not told.
    VARIABLE = auto()  # A `__device__` or `__constant__` one.
    MANAGED = auto()
    MANAGED_VARIABLE = auto()
    PINNED = auto()  # From `cudaHostAlloc`.
    REGISTERED = auto()  # The program's own, given to `cudaHostRegister`.
    COPY = auto()  # A GPU's copy of host memory.


@dataclass(frozen=True, eq=False)
class Region:
    """Its bytes are in `allocation` on `device`, or else in the program, at `host`."""

    start: int
    size: int
    kind: Kind
    device: int
    allocation: Allocation | None = None
    host: int = 0
    flags: int = 0

    @property
    def stop(self) -> int:
        return self.start + self.size


class Regions:
    """No two overlap."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._by_start: dict[int, Region] = {}

    def add(self, region: Region) -> None:
        if region.start not in self._by_start:
            insort(self._starts, region.start)
        self._by_start[region.start] = region

    def remove(self, region: Region) -> None:
        if self._by_start.get(region.start) is region:
            del self._by_start[region.start]
            del self._starts[bisect_right(self._starts, region.start) - 1]

    def where(self, test: Callable[[Region], bool]) -> list[Region]:
        return [each for each in self._by_start.values() if test(each)]

    def starting_at(self, address: int) -> Region | None:
        return self._by_start.get(address)

    def at(self, address: int, size: int = 1) -> Region | None:
        """The last of those that hold any of these bytes."""
        place = bisect_right(self._starts, address + size - 1)
        region = self._by_start[self._starts[place - 1]] if place else None
        return region if region and address < region.stop else None
