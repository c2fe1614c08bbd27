"""Device memory, shared memory and I/O, and the reservations of `lr.w`."""

from collections import defaultdict, deque
from functools import lru_cache, partial

import numpy as np

from eddy.transport import PAGE_BYTES as PAGE_BYTES
from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.memory_map import (
    CONSOLE,
    EXIT_STATUS,
    IO_BASE,
    IO_END,
    MEMORY_BASE,
    SHARED_BASE,
    stack_offset,
)

from .launch import LaneFault, Launch
from .observer import Observer
from .warp import Warp

_REMEMBERED_POINTERS = 1 << 16
"""Into stacks. Half the instructions of unoptimised code use one in every lane."""


class Memory:
    """Every space in one array: device memory, each core's shared memory, then I/O.

    A *location* is an index into it. That of a byte of device memory is its offset.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._device_bytes, self._shared_bytes = config.memory_bytes, config.shared_bytes
        self._heap_end = MEMORY_BASE + config.heap_bytes
        self._stacks = SHARED_BASE - config.stack_area_bytes
        self._stack_offset = lru_cache(_REMEMBERED_POINTERS)(partial(stack_offset, config))
        self._io = self.shared_location(config.cores)
        # The operating system provides a page only when it is first written.
        self.bytes = np.zeros(self._io + IO_END, np.uint8)
        view = self.bytes.data
        self._views = {1: view, 2: view.cast("H"), 4: view.cast("I")}
        self.words = self.bytes.view(np.uint32)
        self.written_pages: set[int] = set()
        self.console: deque[tuple[int, int]] = deque()  # Stream and byte.
        self.exit_status = 0
        self._reserved: dict[int, int] = {}  # From a hart to its word.
        self._holders: defaultdict[int, set[int]] = defaultdict(set)  # And back.
        self.observer: Observer | None = None

    def shared_location(self, core: int) -> int:
        return self._device_bytes + core * self._shared_bytes

    def offset(self, location: int) -> int:
        """A location as the hardware names it: from the start of its own space."""
        if location < self._device_bytes:
            return location
        if location >= self._io:
            return location - self._io
        return (location - self._device_bytes) % self._shared_bytes

    def locate(self, launch: Launch, warp: Warp, lane: int, pointer: int, plain: bool) -> int:
        """Where a pointer leads. See `eddy_arch.memory_map`. Only a `plain` access reaches I/O."""
        if MEMORY_BASE <= pointer < self._heap_end:
            return pointer - MEMORY_BASE
        if pointer >= SHARED_BASE:
            if pointer - SHARED_BASE >= launch.shared_bytes:
                raise LaneFault(Fault.SHARED_OUT_OF_RANGE, lane, pointer)
            return self.shared_location(warp.core) + warp.block.shared_base + pointer - SHARED_BASE
        if pointer >= self._stacks:
            return self._stack_offset(pointer)
        if IO_BASE <= pointer < IO_END and launch.bare and plain:
            return self._io + pointer
        raise LaneFault(Fault.OUT_OF_RANGE, lane, pointer)

    def displacement(self, launch: Launch, warp: Warp, low: int, high: int) -> int | None:
        """What `locate` adds to every pointer from `low` to `high`, if that is one number."""
        in_heap = MEMORY_BASE <= low and high < self._heap_end
        in_shared = SHARED_BASE <= low and high < SHARED_BASE + launch.shared_bytes
        return self.locate(launch, warp, 0, low, True) - low if in_heap or in_shared else None

    def is_in_stack(self, location: int) -> bool:
        return self._config.heap_bytes <= location < self._device_bytes

    def load(self, location: int, size: int) -> int:
        return self._views[size][location // size]

    def store(self, location: int, size: int, value: int) -> None:
        """Stores the low bytes of `value`. Every hart loses its reservation of the word."""
        value &= (1 << 8 * size) - 1
        if location >= self._io:
            self._output(location - self._io, value)
            return
        if self.observer:
            self.observer.page_changes(location // PAGE_BYTES)
        self._views[size][location // size] = value
        self.written_pages.add(location // PAGE_BYTES)
        if location // 4 in self._holders:
            for hart in list(self._holders[location // 4]):
                self.cancel(hart)

    def store_bytes(self, location: int, data: bytearray) -> None:
        """The copy engine's store. Every hart loses its reservation of the words."""
        end = location + len(data)
        self._will_write(location, end)
        self.bytes.data[location:end] = data
        for hart, word in list(self._reserved.items()):
            if location // 4 <= word < -(-end // 4):
                self.cancel(hart)

    def _will_write(self, start: int, end: int) -> None:
        pages = range(start // PAGE_BYTES, -(-end // PAGE_BYTES))
        self.written_pages.update(pages)
        if self.observer:
            for page in pages:
                self.observer.page_changes(page)

    def _output(self, address: int, value: int) -> None:
        if address in CONSOLE:
            self.console.append((address - CONSOLE.start, value & 0xFF))
        elif address == EXIT_STATUS:
            self.exit_status |= value

    @property
    def reservations(self) -> dict[int, int]:
        """The location that each hart has reserved."""
        return {hart: 4 * word for hart, word in self._reserved.items()}

    def reserve(self, hart: int, location: int) -> None:
        self.cancel(hart)
        self._reserved[hart] = location // 4
        self._holders[location // 4].add(hart)

    def holds(self, hart: int, location: int) -> bool:
        return self._reserved.get(hart) == location // 4

    def cancel(self, hart: int) -> None:
        if (word := self._reserved.pop(hart, None)) is not None:
            self._holders[word].remove(hart)
            if not self._holders[word]:
                del self._holders[word]

    def read(self, offset: int, size: int) -> bytes:
        """The host's read of device memory."""
        return self._range(offset, size).tobytes()

    def write(self, offset: int, data: bytes) -> None:
        """The host's write to device memory."""
        target = self._range(offset, len(data))
        if self.observer:
            self.observer.host_writes(offset, data)
        self._will_write(offset, offset + len(data))
        target[:] = np.frombuffer(data, np.uint8)

    def _range(self, offset: int, size: int) -> np.typing.NDArray[np.uint8]:
        if not 0 <= offset <= offset + size <= self._device_bytes:
            raise ValueError(
                f"{size} bytes at offset {offset:#x} do not lie in the {self._device_bytes:#x} "
                "bytes of device memory"
            )
        return self.bytes[offset : offset + size]
