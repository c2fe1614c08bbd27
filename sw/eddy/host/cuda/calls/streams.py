"""Streams, events and callbacks."""

from dataclasses import dataclass

from ..context import CLOCK_KHZ, Work
from ..declarations import NUMBERS
from ..errors import Refusal, require
from ..graphs import Capture
from ..state import State, Stream
from ..table import call


@dataclass(eq=False)
class Event:
    device: int
    flags: int
    time: int | None = None
    capture: Capture | None = None
    """The one in which it was last recorded."""

    @property
    def open_capture(self) -> Capture | None:
        return self.capture if self.capture and not self.capture.is_over else None


@call("cudaStreamCreate", "cudaStreamCreateWithFlags", "cuStreamCreate")
@call("cudaStreamCreateWithPriority")
def create_stream(state: State, result: int, flags: int = 0, priority: int = 0) -> None:
    """There is one priority, to which CUDA would clamp any other."""
    require(flags <= NUMBERS["cudaStreamNonBlocking"])
    state.create(result, Stream(state.context().gpu.index, flags))


@call("cudaDeviceGetStreamPriorityRange")
def priority_range(state: State, *results: int) -> None:
    for result in filter(None, results):
        state.memory.pack("i", result, 0)


@call("cudaStreamGetPriority")
def stream_priority(state: State, stream: int, result: int) -> None:
    state.stream(stream)
    state.memory.pack("i", result, 0)


@call("cudaStreamGetFlags")
def stream_flags(state: State, stream: int, result: int) -> None:
    state.memory.pack("I", result, state.stream(stream).flags)


@call("cudaStreamDestroy", "cuStreamDestroy")
def destroy_stream(state: State, handle: int) -> None:
    if (stream := state.find(Stream, handle)) in state.capturing:
        state.capturing.remove(stream)
    del state.handles[handle]


@call("cudaStreamSynchronize", "cudaStreamQuery", "cuStreamSynchronize", "cuStreamQuery")
def wait_for_stream(state: State, handle: int) -> None:
    if capture := (stream := state.usable_stream(handle)).capture:
        raise capture.refuse("StreamCaptureUnsupported")
    state.context(stream.device).wait()


@call("cudaStreamWaitEvent", "cuStreamWaitEvent")
def wait_event(state: State, handle: int, event: int, flags: int) -> None:
    """What the event follows has been done, or captured."""
    stream, capture = state.usable_stream(handle), state.find(Event, event).open_capture
    if capture and not stream.capture:
        if handle not in state.handles and stream not in state.thread.streams.values():
            raise capture.refuse("StreamCaptureImplicit")
        stream.capture = capture
        state.capturing.append(stream)
    elif capture and capture is not stream.capture:
        raise capture.refuse("StreamCaptureMerge")


def calling(state: State, function: int, *words: int) -> Work:
    require(function)

    def work() -> None:
        state.process.invoke(function, *words)

    return work


@call("cudaLaunchHostFunc", "cuLaunchHostFunc")
def launch_on_host(state: State, stream: int, function: int, data: int) -> None:
    state.submit(stream, calling(state, function, data))


@call("cudaStreamAddCallback")
def add_callback(state: State, handle: int, function: int, data: int, flags: int) -> None:
    """Unlike a host function, it is also called after a fault, and told of it."""
    require(function and not flags)
    if capture := (stream := state.usable_stream(handle)).capture:
        raise capture.refuse("StreamCaptureUnsupported")
    fault = state.context(stream.device).fault
    state.process.invoke(function, handle, Refusal(fault).code if fault else 0, data)


@call("cudaEventCreate", "cudaEventCreateWithFlags", "cuEventCreate")
def create_event(state: State, result: int, flags: int = 0) -> None:
    require(flags < 8)
    state.create(result, Event(state.context().gpu.index, flags))


@call("cudaEventDestroy", "cuEventDestroy")
def destroy_event(state: State, handle: int) -> None:
    state.find(Event, handle)
    del state.handles[handle]


@call("cudaEventRecord", "cudaEventRecordWithFlags", "cuEventRecord")
def record(state: State, handle: int, stream_handle: int, flags: int = 0) -> None:
    event, stream = state.find(Event, handle), state.usable_stream(stream_handle)
    require(event.device == stream.device, "InvalidResourceHandle")
    event.capture = stream.capture
    event.time = None if stream.capture else state.context(stream.device).time


@call("cudaEventSynchronize", "cudaEventQuery", "cuEventSynchronize", "cuEventQuery")
def wait_for_event(state: State, handle: int) -> None:
    if capture := (event := state.find(Event, handle)).open_capture:
        raise capture.refuse("CapturedEvent")
    state.context(event.device).wait()


@call("cudaEventElapsedTime", "cuEventElapsedTime")
def elapsed_time(state: State, result: int, *handles: int) -> None:
    start, end = (state.find(Event, each) for each in handles)
    are_timed = not (start.flags | end.flags) & NUMBERS["cudaEventDisableTiming"]
    if start.time is None or end.time is None or start.device != end.device or not are_timed:
        raise Refusal("InvalidResourceHandle")
    state.context(start.device).wait()
    state.memory.pack("f", result, (end.time - start.time) / CLOCK_KHZ)
