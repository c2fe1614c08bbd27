"""Memory that both the host and kernels use: managed, mapped and pinned.

It lives in the program. A GPU has a copy, which gets the pages that changed before each launch,
and gives back the bytes that changed after it. So every write goes through the transport, where
lockstep and the sanitizer see it.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from eddy.runtime.allocator import Allocation
from eddy.runtime.driver import Driver

from .memory import HostMemory

_PAGE = 4096


class Mirror:
    """`copy` is on the device, for the bytes at `host`. It starts as they are."""

    def __init__(self, memory: HostMemory, host: int, driver: Driver, copy: Allocation) -> None:
        self._memory, self._host, self._driver, self.copy = memory, host, driver, copy
        self._agreed = memory.read(host, copy.size)
        driver.write(copy.address, self._agreed)

    def to_device(self) -> None:
        now = self._memory.read(self._host, self.copy.size)
        for start, stop in _changed(self._agreed, now):
            # A kernel of another stream may have written other bytes of these pages meanwhile.
            devices = self._driver.read(self.copy.address + start, stop - start)
            self._driver.write(self.copy.address + start, self._merged(now, start, devices))
        self._agreed = now

    def to_host(self) -> None:
        now = self._driver.read(self.copy.address, self.copy.size)
        for start, stop in _changed(self._agreed, now):
            # Another thread of the program may have written other bytes of these pages meanwhile.
            hosts = self._memory.read(self._host + start, stop - start)
            self._memory.write(self._host + start, self._merged(now, start, hosts))
        self._agreed = now

    def _merged(self, now: bytes, start: int, others: bytes) -> bytes:
        """The other side's bytes from `start` on, with the changes that `now` has."""
        old, new = (_bytes(each)[start : start + len(others)] for each in (self._agreed, now))
        return np.where(old == new, _bytes(others), new).tobytes()


def runs(flags: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """Where each stretch of true values starts and stops."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def _bytes(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def _changed(old: bytes, new: bytes) -> list[tuple[int, int]]:
    if old == new:
        return []
    pages = np.logical_or.reduceat(_bytes(old) != _bytes(new), np.arange(0, len(old), _PAGE))
    return [(start * _PAGE, min(stop * _PAGE, len(old))) for start, stop in runs(pages)]
