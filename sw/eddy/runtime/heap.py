"""The memory that `malloc` and `new` hand out on the device. `eddy/heap.h` manages it."""

import struct
import threading
from collections.abc import Callable
from numbers import Integral

from eddy.base.errors import LaunchError
from eddy.base.sizes import round_up

from .allocator import ALIGNMENT, Allocation, Allocator
from .checks import shown

DEFAULT_BYTES = 8 << 20


class Heap:
    """One for all modules of a device. It takes no memory until a kernel needs it."""

    def __init__(self, allocator: Allocator, memory_bytes: int) -> None:
        self._allocator = allocator
        self._size = min(DEFAULT_BYTES, memory_bytes // 8)
        self._memory: Allocation | None = None
        self._reserving = threading.Lock()
        self.is_formatted = False
        """Cleared after a launch that was stopped, since that may have held the lock."""

    @property
    def size(self) -> int:
        return self._size

    @size.setter
    def size(self, size: int) -> None:
        if isinstance(size, bool) or not isinstance(size, Integral) or size < 0:
            raise LaunchError(f"heap_size must be a number of bytes, not {shown(size)}")
        if self._memory:
            raise LaunchError("heap_size can change only before a kernel that uses the heap runs")
        self._size = round_up(max(int(size), 1), ALIGNMENT)

    def reserve(self) -> Allocation:
        with self._reserving:
            self._memory = self._memory or self._allocator.low(self._size, "the heap of malloc")
            return self._memory

    def attach(self, pointer: int, write: Callable[[int, bytes], None]) -> None:
        """Before a launch: stores the heap's address in a module's `pointer`."""
        address = self.reserve().address
        write(pointer, struct.pack("<Q", address))
        if not self.is_formatted:
            write(address, struct.pack("<3I", self._size, 0, 0))
            self.is_formatted = True
