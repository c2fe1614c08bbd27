"""One GPU, as a CUDA program has it from its first use until it is reset."""

import mmap
from collections.abc import Callable

import numpy as np

from eddy.host.gpu import Gpu
from eddy.host.memory import HostMemory
from eddy_arch.memory_map import MEMORY_BASE

from .errors import Refusal
from .mirrors import Mirror, runs

WINDOW_BYTES = 1 << 32
FIRST_WINDOW = 0x700
"""The high word of the first GPU's pointers, if those addresses are free. Kernels are compiled for
their window, so a fixed one finds them in the cache. This one also fits an immediate."""
CLOCK_KHZ = 1_000_000

Work = Callable[[], None]


class Window:
    """4 GiB of the program's addresses. The low word of one is the address that a kernel uses.

    The host cannot touch them, but for the pages of managed and mapped memory.
    """

    def __init__(self, memory: HostMemory, index: int) -> None:
        self._memory = memory
        wanted = (FIRST_WINDOW + index) * WINDOW_BYTES
        self.start = memory.map(WINDOW_BYTES, accessible=False, at=wanted)
        if self.start != wanted:
            memory.unmap(self.start, WINDOW_BYTES)
            anywhere = memory.map(2 * WINDOW_BYTES, accessible=False)
            self.start = anywhere + -anywhere % WINDOW_BYTES
        self._is_open = np.zeros(WINDOW_BYTES // mmap.PAGESIZE, bool)

    @property
    def high_word(self) -> int:
        return self.start // WINDOW_BYTES

    def __contains__(self, address: int) -> bool:
        return address // WINDOW_BYTES == self.high_word and address % WINDOW_BYTES >= MEMORY_BASE

    def open(self, address: int, size: int) -> None:
        """Lets the host use these bytes. Their neighbours in a page keep their values."""
        page, offset = mmap.PAGESIZE, address - self.start
        first = offset // page
        pages = self._is_open[first : (offset + size - 1) // page + 1]
        for start, stop in runs(~pages):
            at = self.start + (first + start) * page
            self._memory.map((stop - start) * page, at=at, fixed=True)
        pages[:] = True


class Context:
    """After a fault it does no more work. Once the program has heard of that, every call fails."""

    def __init__(self, gpu: Gpu, window: Window) -> None:
        self.gpu, self.window = gpu, window
        self.mirrors: dict[int, Mirror] = {}
        """By the host's address."""
        self.fault: str | None = None
        self.is_lost = False

    @property
    def time(self) -> int:
        """In cycles. On a backend with no clock, each instruction of a warp counts as one."""
        cycles = self.gpu.cycles
        return self.gpu.counters["instructions"] if cycles is None else cycles

    def check(self) -> None:
        if self.fault and self.is_lost:
            raise Refusal(self.fault)

    def wait(self) -> None:
        self.is_lost = bool(self.fault)
        self.check()

    def do(self, work: Work) -> None:
        if not self.fault:
            work()

    def compute(self, launch: Work) -> None:
        """Runs kernels, which see what the host wrote to the memory that the two share."""
        for mirror in self.mirrors.values():
            mirror.to_device()
        try:
            launch()
        finally:
            for mirror in self.mirrors.values():
                mirror.to_host()
