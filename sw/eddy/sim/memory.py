"""The host's view of simulated device memory."""

import mmap

import numpy as np

from eddy.base.errors import LaunchError
from eddy.transport import PAGE_BYTES


class HostMemory:
    """Zeros that take room only where they have been written."""

    def __init__(self, size: int) -> None:
        self.bytes = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
        self.written = np.zeros(size // PAGE_BYTES, np.bool_)
        """For each page. Whoever writes to `bytes` sets it."""

    def read(self, offset: int, size: int) -> bytes:
        return self.bytes[self._span(offset, size)]

    def write(self, offset: int, data: bytes) -> None:
        self.bytes[self._span(offset, len(data))] = data
        if len(data):
            self.written[offset // PAGE_BYTES : (offset + len(data) - 1) // PAGE_BYTES + 1] = True

    def take_written_pages(self) -> list[int]:
        pages = np.flatnonzero(self.written)
        self.written[pages] = False
        return [int(page) for page in pages]

    def _span(self, offset: int, size: int) -> slice:
        if not 0 <= offset <= offset + size <= len(self.bytes):
            raise LaunchError(
                f"{size} bytes at offset {offset:#x} lie outside the {len(self.bytes) >> 20} MiB "
                "of device memory"
            )
        return slice(offset, offset + size)
