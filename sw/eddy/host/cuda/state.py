"""Everything that CUDA keeps for one process."""

import math
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from eddy.host.mirrors import Mirror
from eddy.host.process import Process
from eddy.host.table import Fatal
from eddy.runtime.allocator import ALIGNMENT, Allocation
from eddy.runtime.arrays import DeviceArray

from .context import WINDOW_BYTES, Context, Order, Window, Work
from .declarations import layout
from .errors import Refusal, require
from .graphs import Capture, Node
from .regions import Kind, Region, Regions

LANES = 32
_T = TypeVar("_T")
_PER_THREAD = 2
"""The handle `cudaStreamPerThread`. Those below it are the legacy stream."""


@dataclass(eq=False)
class Stream(Order):
    capture: Capture | None = None


@dataclass
class Thread:
    device: int = 0
    last_error: int = 0
    streams: dict[int, Stream] = field(default_factory=dict)
    """Its own on each device."""
    contexts: list[int] = field(default_factory=list)
    """The driver API's stack, as devices. `device` is on its top."""


class State:
    """A handler's first argument."""

    def __init__(self, process: Process) -> None:
        if (lanes := process.config.lanes) != LANES:
            raise Fatal(
                f"this program is built for warps of {LANES} threads, but the GPU has {lanes} "
                f"lanes; add --set lanes={LANES}"
            )
        self.process, self.memory = process, process.memory
        self.regions = Regions()
        self.contexts: dict[int, Context] = {}
        self.capturing: list[Stream] = []
        self.is_per_thread = False
        """Whether stream 0 is the thread's own in this call."""
        self.settings: dict[tuple[int, str], int] = {}
        """What a program may set on a device, and read back."""
        self.handles: dict[int, object] = {}
        """Also has kernels and variables, by their addresses on the host."""
        self._windows: dict[int, Window] = {}
        self._threads = defaultdict[int, Thread](Thread)
        self._unused_handles = count(0x100, 8)
        self._told = set[str]()

    def tell(self, message: str) -> None:
        """Says something to the user, once."""
        if message not in self._told:
            self._told.add(message)
            print(f"eddy: {message}", file=sys.stderr, flush=True)

    # Threads and devices

    @property
    def thread(self) -> Thread:
        return self._threads[self.process.thread]

    def checked_device(self, device: int) -> int:
        require(0 <= device < self.process.gpu_count, "InvalidDevice")
        return device

    def context(self, device: int | None = None) -> Context:
        """That of the calling thread's device, or of another. Raises if it is lost."""
        device = self.thread.device if device is None else device
        if device not in self.contexts:
            if device not in self._windows:
                self._windows[device] = Window(self.memory, device)
            gpu, overlaps = self.process.gpu(device), self.process.overlaps_launches
            self.contexts[device] = Context(gpu, self._windows[device], overlaps)
        self.contexts[device].check()
        return self.contexts[device]

    def reset(self, device: int) -> None:
        """Drops all that it had, once its work is over. Pinned memory stays as the host's own."""
        if context := self.contexts.get(device):
            context.gpu.finish(retry=True)
        for region in self.regions.where(lambda each: each.device == device):
            if region.kind is not Kind.MANAGED_VARIABLE:
                self.release(region)
        for handle, owned in list(self.handles.items()):
            if getattr(owned, "device", None) == device:
                del self.handles[handle]
        self.capturing = [each for each in self.capturing if each.device != device]
        self.settings = {key: value for key, value in self.settings.items() if key[0] != device}
        self.contexts.pop(device, None)
        self.process.reset_gpu(device)

    # Handles, and the program's structs

    def handle_of(self, thing: object) -> int:
        self.handles[handle := next(self._unused_handles)] = thing
        return handle

    def create(self, pointer: int, thing: object) -> None:
        """Stores a new handle at `pointer`."""
        self.memory.pack("Q", pointer, self.handle_of(thing))

    def find(self, kind: type[_T], handle: int, error: str = "InvalidResourceHandle") -> _T:
        if not isinstance(found := self.handles.get(handle), kind):
            raise Refusal(error)
        return found

    def read(self, struct: str, pointer: int) -> Any:
        """As a record, whose `tolist` gives tuples of Python's numbers."""
        return np.frombuffer(self.memory.read(pointer, layout(struct).itemsize), layout(struct))[0]

    def write(self, struct: str, pointer: int, **members: object) -> None:
        """The other members become zero."""
        record = np.zeros((), layout(struct))
        for name, value in members.items():
            record[name] = value
        self.memory.write(pointer, record.tobytes())

    # Streams

    def stream(self, handle: int) -> Stream:
        thread = self.thread
        if handle > _PER_THREAD:
            return self.find(Stream, handle)
        if handle == _PER_THREAD or (not handle and self.is_per_thread):
            return thread.streams.setdefault(thread.device, Stream(thread.device))
        return Stream(thread.device, is_legacy=True)

    def usable_stream(self, handle: int) -> Stream:
        """The legacy stream waits for the others, which it cannot while they are being captured."""
        stream = self.stream(handle)
        for other in self.capturing if stream.is_legacy else ():
            if other.capture and other.is_blocking and other.device == stream.device:
                raise other.capture.refuse("StreamCaptureImplicit")
        require(not (stream.capture and stream.capture.is_invalid), "StreamCaptureInvalidated")
        return stream

    def submit(self, handle: int, work: Work, blocking: bool = False) -> None:
        """A `blocking` call waits, and so hears of a fault. It may be made again from its start."""
        stream = self.usable_stream(handle)
        context = self.context(stream.device)
        if stream.capture:
            stream.capture.graph.append(Node(context, work))
            return
        if blocking:
            context.wait(context.before(stream))
        context.submit(stream, work, blocking=blocking)

    # Addresses

    def owner(self, address: int) -> int | None:
        """The device in whose window it is."""
        return next((device for device, each in self._windows.items() if address in each), None)

    def add_mirror(self, context: Context, region: Region, copy: Allocation) -> None:
        """Gives a GPU a copy of a region of the host's."""
        context.mirrors[region.host] = Mirror(self.memory, region.host, context.gpu.driver, copy)
        if (start := context.window.start + copy.address) != region.start:
            self.regions.add(
                Region(start, copy.size, Kind.COPY, context.gpu.index, host=region.host)
            )

    def on_device(self, context: Context, pointer: int) -> int | None:
        """What a kernel of `context` must be given to reach the same bytes, if it can."""
        if pointer in context.window:
            return pointer
        if not (region := self.regions.at(pointer)) or not region.host:
            return None
        if region.host not in context.mirrors:
            skew = region.host % ALIGNMENT  # So that each byte is aligned as it is on the host.
            room = context.gpu.driver.allocator.high(skew + region.size, "a copy of host memory")
            self.add_mirror(context, region, room.part(room.address + skew, region.size))
        copy = context.mirrors[region.host].copy
        return context.window.start + copy.address + pointer - region.start

    def release(self, region: Region) -> None:
        """Forgets it, and its copies."""
        self.regions.remove(region)
        for context in self.contexts.values() if region.host == region.start else ():
            mirror = context.mirrors.pop(region.host, None)
            if copy := mirror and self.regions.starting_at(
                context.window.start + mirror.copy.address
            ):
                self.regions.remove(copy)

    def array(
        self, context: Context, pointer: int, shape: tuple[int, ...], dtype: DTypeLike
    ) -> DeviceArray:
        """The program's memory, for `eddy.ops`. Use it inside `Context.computing`."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        address = self.on_device(context, pointer)
        region = self.regions.at(address) if address else None
        if not address or not region or address + size > region.stop:
            raise Refusal("InvalidValue")
        whole = region.allocation or context.mirrors[region.host].copy
        part = whole.part(address % WINDOW_BYTES, size)
        return DeviceArray(context.gpu, part, shape, np.dtype(dtype))
