"""One GPU, as a CUDA program has it from its first use until it is reset."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from eddy.host.gpu import Gpu
from eddy.host.memory import HostMemory
from eddy.host.mirrors import Mirror, runs
from eddy.runtime.tasks import Action, Job, Task
from eddy_arch.memory_map import MEMORY_BASE

from .declarations import NUMBERS
from .errors import Refusal, fault_of

WINDOW_BYTES = 1 << 32
FIRST_WINDOW = 0x700
"""The high word of the first GPU's pointers, if those addresses are free. Kernels are compiled for
their window, so a fixed one finds them in the cache. This one also fits an immediate."""
CLOCK_KHZ = 1_000_000

ANYWHERE = range(1 << 64)

Work = Callable[["Context"], Iterable[Task]]
"""Makes the tasks for one run of it. Each follows the one before."""


@dataclass(eq=False)
class Order:
    """What decides the turn of a stream's work."""

    device: int
    flags: int = 0
    priority: int = 0
    is_legacy: bool = False

    @property
    def is_blocking(self) -> bool:
        """Whether it waits for the legacy stream, and that for it."""
        return not self.flags & NUMBERS["cudaStreamNonBlocking"]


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

    def __init__(self, gpu: Gpu, window: Window, overlaps: bool) -> None:
        self.gpu, self.window, self._overlaps = gpu, window, overlaps
        self.mirrors: dict[int, Mirror] = {}
        """By the host's address."""
        self.fault: str | None = None
        self.is_lost = self.has_streams = False
        self.on_drop: dict[Task, Callable[[], None]] = {}
        """What to do in place of a task, if it is dropped."""
        self.scratch_bytes = 0
        """The memory that libraries have taken for their work since the GPU was last idle."""
        self._last: dict[Order | None, Task] = {}  # If pending. None is the legacy stream.
        self._last_launch: list[Task] = []

    def check(self) -> None:
        if self.fault and self.is_lost:
            raise Refusal(self.fault)

    def before(self, stream: Order) -> list[Task]:
        """The pending tasks that the stream's next must follow."""
        if stream.is_legacy:
            return [task for x, task in self._last.items() if x is None or x.is_blocking]
        followed = (None, stream) if stream.is_blocking else (stream,)
        return [self._last[each] for each in followed if each in self._last]

    def submit(
        self, stream: Order, work: Work, after: Iterable[Task] = (), blocking: bool = False
    ) -> None:
        """If it is `blocking`, this waits, and an error is the call's and no fault."""
        key, tasks = None if stream.is_legacy else stream, list[Task]()
        self.has_streams |= not stream.is_legacy
        alone = not self.has_streams or (blocking and not self.gpu.is_busy)

        def on_end(task: Task) -> None:
            if self._last.get(key) is task:
                del self._last[key]
            if task.error and not (blocking and not isinstance(task, Job)):
                self._fail(task)
            if (instead := self.on_drop.pop(task, None)) and task.error:
                instead()

        for task in () if self.fault else work(self):
            if self.fault:
                break
            earlier = [*after, *self.before(stream)]
            if isinstance(task, Job) and not self._overlaps:
                # One at a time, a launch must not overtake that which it may be polling for.
                earlier, self._last_launch = earlier + self._last_launch, [task]
            task.priority, self._last[key] = stream.priority, task
            self.gpu.submit(task, earlier, on_end, alone)
            tasks += [task] if blocking else []
        if blocking:
            self.wait(tasks, retry=False)
            if error := next((each.error for each in tasks if each.error), None):
                raise error

    def wait(self, tasks: Iterable[Task] | None = None, retry: bool = True) -> None:
        """For these, or for all. With `retry`, the call may be made again from its start."""
        self.gpu.finish(retry) if tasks is None else self.gpu.wait(tasks, retry)
        self._reveal_fault()

    def poll(self, tasks: Iterable[Task]) -> bool:
        are_over = self.gpu.poll(tasks)
        self._reveal_fault()
        return are_over

    def computing(self, tasks: Iterable[Task]) -> Iterator[Task]:
        """Kernels, which see what the host wrote to the memory that the two share."""
        if self.mirrors:
            yield Action(lambda: self._each_mirror(Mirror.to_device))
        yield from tasks
        if self.mirrors:
            back = Action(lambda: self._each_mirror(Mirror.to_host))
            self.gpu.host_writes[back] = ANYWHERE
            yield back

    def _each_mirror(self, update: Callable[[Mirror], None]) -> None:
        for mirror in list(self.mirrors.values()):
            update(mirror)

    def _reveal_fault(self) -> None:
        self.is_lost = bool(self.fault)
        self.check()

    def _fail(self, task: Task) -> None:
        """As in CUDA, a fault ends the work of every stream."""
        if not self.fault:
            self.fault = fault_of(task)
            self.gpu.cancel("a kernel has faulted")
            self._each_mirror(Mirror.to_host)
