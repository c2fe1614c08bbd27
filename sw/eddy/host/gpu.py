"""A device of a whole program. The APIs use it as any other, and it sees to their launches."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from eddy.base.errors import Error
from eddy.runtime import Device
from eddy.runtime.driver import Driver
from eddy.runtime.launch import UNLIMITED
from eddy.runtime.queue import Queue
from eddy.runtime.run import LaunchJob
from eddy.runtime.tasks import State, Task
from eddy_arch.memory_map import MEMORY_BASE

from .journal import Journal
from .options import Options
from .progress import Progress


class Gpu(Device):
    """Each launch goes into the journal, and what it printed goes to `output`.

    A launch that is picked for the RTL runs on a second device, which gets a copy of the memory
    that is in use, and gives back what the launch changed. `cycles` then counts only those.
    """

    def __init__(
        self, index: int, options: Options, journal: Journal, output: Callable[[str], None]
    ) -> None:
        super().__init__(**options.of_device())
        self.index = index
        self.limit = options.max_cycles or UNLIMITED
        """The `max_cycles` of every launch of the program's own kernels."""
        self._options, self._journal, self._output = options, journal, output
        self._progress = Progress()
        self._rtl: Device | None = None
        self._job: LaunchJob | None = None
        self._cycles_before = 0
        self._lent: dict[int, bytes] = {}  # What the RTL was given, by address.
        self.driver.queue = _WatchedQueue(self._watching)
        self._keep_time()

    def discard(self) -> None:
        """Closes it, and does not wait for its work."""
        self._progress.erase()
        self.driver.close()
        if self._rtl:
            self._rtl.driver.close()

    @contextmanager
    def _watching(self, job: LaunchJob) -> Iterator[None]:
        """Around the start of a launch, and around each of its slices."""
        if job is not self._job:
            self._begin(job)
        began = time.monotonic()
        try:
            yield
        except Error as error:
            self._end(job, error)
            raise
        self._keep_time()
        if job.state is State.DONE:
            self._end(job, None)
        elif job.driver.cycles is not None:
            cycles = job.driver.cycles - self._cycles_before
            self._progress.advance(began, self._journal.launched.total(), job.name, cycles)

    def _begin(self, job: LaunchJob) -> None:
        self._job = job
        if self._journal.begin(job.name):
            job.driver = self._lend_memory()
        self._cycles_before = job.driver.cycles or 0

    def _end(self, job: LaunchJob, error: Error | None) -> None:
        self._job = None
        self._progress.erase()
        self._keep_time()
        was_moved = job.driver is not self.driver
        if was_moved:
            self._take_memory_back(job.driver)
        if job.stdout:
            self._output(job.stdout)
        self._journal.end(job, self.index, "rtl" if was_moved else self._options.backend, error)

    def _keep_time(self) -> None:
        if self._options.on_rtl:
            self.driver.cycles = self._rtl.cycles if self._rtl else 0

    def _lend_memory(self) -> Driver:
        if not self._rtl:
            self._rtl = Device(**self._options.of_rtl())
            self._rtl.driver.queue = self.driver.queue
        for offset, size in self.driver.allocator.in_use(below=self.config.heap_bytes):
            address = MEMORY_BASE + offset
            self._lent[address] = self.driver.read(address, size)
            self._rtl.driver.write(address, self._lent[address])
        return self._rtl.driver

    def _take_memory_back(self, rtl: Driver) -> None:
        """Only the bytes that changed, since another stream may have copied to others meanwhile."""
        while self._lent:
            address, before = self._lent.popitem()
            if (after := rtl.read(address, len(before))) != before:
                own = self.driver.read(address, len(before))
                old, new, kept = (np.frombuffer(each, np.uint8) for each in (before, after, own))
                self.driver.write(address, np.where(old == new, kept, new).tobytes())


class _WatchedQueue(Queue):
    def __init__(self, watching: Callable[[LaunchJob], AbstractContextManager[None]]) -> None:
        super().__init__()
        self._watching = watching

    @contextmanager
    def _guarding(self, task: Task) -> Iterator[None]:
        if not isinstance(task, LaunchJob):
            with super()._guarding(task):
                yield
            return
        with super()._guarding(task), self._watching(task):
            yield
