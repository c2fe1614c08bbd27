"""The guest's RAM, by its physical addresses. Nothing else of the host's can be reached here."""

import mmap
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .registers import BridgeError, Refused


class Region(NamedTuple):
    """`size` bytes at the guest's `address` are those at `offset` in the open file `descriptor`."""

    address: int
    size: int
    offset: int
    descriptor: int


class GuestRam:
    def __init__(self) -> None:
        self._regions: list[Region] = []

    def replace(self, regions: Iterable[Region]) -> None:
        """QEMU sends the whole map whenever it changes. This takes over the descriptors."""
        self.close()
        for region in regions:
            if _is_memory(region):
                self._regions.append(region)
            else:
                os.close(region.descriptor)

    def close(self) -> None:
        while self._regions:
            os.close(self._regions.pop().descriptor)

    def check(self, address: int, size: int) -> None:
        self._parts(address, size)

    def read(self, address: int, size: int) -> bytes:
        return b"".join(memory[part] for memory, part in self._mapped(address, size))

    def write(self, address: int, data: bytes) -> None:
        done = 0
        for memory, part in self._mapped(address, len(data)):
            size = part.stop - part.start
            memory[part] = data[done : done + size]
            done += size

    def _mapped(self, address: int, size: int) -> Iterator[tuple[mmap.mmap, slice]]:
        for descriptor, part in self._parts(address, size):
            with mmap.mmap(descriptor, 0) as memory:
                yield memory, part

    def _parts(self, address: int, size: int) -> list[tuple[int, slice]]:
        """Where these bytes are in the files. They may run from one region into the next."""
        parts, end = [], address + size
        while address < end:
            region = next((r for r in self._regions if 0 <= address - r.address < r.size), None)
            if region is None:
                reason = f"the guest has no RAM at {address:#x} that DMA can reach"
                raise Refused(BridgeError.BAD_GUEST_ADDRESS, reason)
            length = min(end, region.address + region.size) - address
            start = region.offset + address - region.address
            parts.append((region.descriptor, slice(start, start + length)))
            address += length
        return parts


def _is_memory(region: Region) -> bool:
    """QEMU also sends files that it has mapped privately, which the guest must never change."""
    name = Path(f"/proc/self/fd/{region.descriptor}").readlink()
    fits = region.offset + region.size <= os.fstat(region.descriptor).st_size
    return fits and str(name).startswith("/memfd:")
