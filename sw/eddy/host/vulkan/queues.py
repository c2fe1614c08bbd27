"""Submission, and what orders it: fences, semaphores, events and barriers.

A device has one queue, whose work runs in order, and a command sees what those before it wrote.
"""

from .codes import Result
from .commands import Command, Run, command, run_commands
from .devices import Device, Queue, Work
from .entry import created, entry
from .layouts import Record, complete
from .session import Object, Session

_CREATE_SIGNALLED = 1
_BARRIERS = "count_1 global:ptr count_2 of_buffers:ptr count_3 of_images:ptr"


@created
class Fence(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        self.is_signalled = bool(info.flags & _CREATE_SIGNALLED)


@created
class Semaphore(Object):
    """It needs no state: a wait must be submitted after its signal, and so it runs after that."""

    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)


@created
class Event(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        self.is_set = False


@entry("vkQueueSubmit", "Queue count submits:*SubmitInfo[count] Fence?")
def submit(queue: Queue, submits: list[Record], fence: Fence | None) -> None:
    lists: list[list[Command]] = [
        buffer.finished() for each in complete(submits) for buffer in each.pCommandBuffers
    ]

    def work() -> Work:
        for commands in lists:
            yield from run_commands(queue.device, commands)
        if fence:
            fence.is_signalled = True

    queue.device.submit(work())


@entry("vkResetFences", "Device count fences:*Fence[count]")
def reset_fences(fences: list[Fence]) -> None:
    for each in fences:
        each.is_signalled = False


@entry("vkGetFenceStatus", "Device Fence")
def fence_status(device: Device, fence: Fence) -> Result:
    device.check()
    return Result.SUCCESS if fence.is_signalled else Result.NOT_READY


@entry("vkWaitForFences", "Device count fences:*Fence[count] for_all timeout:u64")
def wait_for_fences(
    session: Session, device: Device, fences: list[Fence], for_all: int, timeout: int
) -> Result:
    def is_over() -> bool:
        device.check()
        return (all if for_all else any)(each.is_signalled for each in fences)

    what = "a fence that is not submitted, or whose work waits for an event"
    return Result.SUCCESS if session.wait(is_over, what, timeout) else Result.TIMEOUT


@entry("vkGetEventStatus", "Device Event")
def event_status(device: Device, event: Event) -> Result:
    device.check()
    return Result.EVENT_SET if event.is_set else Result.EVENT_RESET


@entry("vkSetEvent", "Device Event")
def set_event(device: Device, event: Event) -> None:
    event.is_set = True
    device.advance()


@entry("vkResetEvent", "Device Event")
def reset_event(event: Event) -> None:
    event.is_set = False


@command("vkCmdSetEvent", "Event stages")
def set_event_in_turn(run: Run, event: Event) -> None:
    event.is_set = True


@command("vkCmdResetEvent", "Event stages")
def reset_event_in_turn(run: Run, event: Event) -> None:
    event.is_set = False


@command("vkCmdWaitEvents", f"count events:*Event[count] before after {_BARRIERS}")
def wait_for_events(run: Run, events: list[Event]) -> Work:
    run.flush()
    while not all(each.is_set for each in events):
        yield


@command("vkCmdPipelineBarrier", f"before after flags {_BARRIERS}")
def barrier(run: Run) -> None:
    """Inside a subpass, it lets later draws read what earlier ones have drawn."""
    run.flush()
