"""Events. That of a command holds the command, and gives it to the GPU in its turn."""

import time
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from eddy.base.errors import Error
from eddy.runtime.tasks import Job, Marker, Task

from ..gpu import TURN_SECONDS, Gpu
from ..process import CALLBACK_SECONDS
from ..table import HOPELESS, Retry
from ..tasks import Stamp
from .codes import Code, require
from .contexts import Context
from .entry import Answers, counted, entry, error_code, query, uint, words
from .objects import Object
from .session import Session


class Command(IntEnum):
    NDRANGE_KERNEL = 0x11F0
    TASK = 0x11F1
    READ_BUFFER = 0x11F3
    WRITE_BUFFER = 0x11F4
    COPY_BUFFER = 0x11F5
    READ_IMAGE = 0x11F6
    WRITE_IMAGE = 0x11F7
    COPY_IMAGE = 0x11F8
    COPY_IMAGE_TO_BUFFER = 0x11F9
    COPY_BUFFER_TO_IMAGE = 0x11FA
    MAP_BUFFER = 0x11FB
    MAP_IMAGE = 0x11FC
    UNMAP_MEM_OBJECT = 0x11FD
    MARKER = 0x11FE
    READ_BUFFER_RECT = 0x1201
    WRITE_BUFFER_RECT = 0x1202
    COPY_BUFFER_RECT = 0x1203
    USER = 0x1204
    BARRIER = 0x1205
    MIGRATE_MEM_OBJECTS = 0x1206
    FILL_BUFFER = 0x1207
    FILL_IMAGE = 0x1208


class Status(IntEnum):
    """It only falls. Below these, it is the code of an error."""

    QUEUED = 3
    SUBMITTED = 2
    RUNNING = 1
    COMPLETE = 0


Work = Callable[[], Iterable[Task]]
"""Makes a command's tasks. Each follows the one before."""


class Place(NamedTuple):
    """Where a command runs. `alone` is as in `Gpu.submit`."""

    gpu: Gpu
    is_timed: bool
    alone: bool


class Event(Object):
    """A user event has neither a `queue` nor a `place`."""

    invalid = Code.INVALID_EVENT

    def __init__(
        self,
        session: Session,
        context: Context,
        command: Command = Command.USER,
        queue: Object | None = None,
        place: Place | None = None,
    ) -> None:
        super().__init__(session.objects, queue or context)
        self.context, self.command, self.queue = context, command, queue
        self.status: int = Status.QUEUED if queue else Status.SUBMITTED
        self.times = [place.gpu.time] if place and place.is_timed else []
        """When it was queued, submitted, started and ended."""
        self.on_end: Callable[[], None] = lambda: None
        self._session, self._place = session, place
        self._work: Work = tuple
        self._needs: Sequence[Event] = ()
        self._earlier: Sequence[Event] = ()
        self._tasks: list[Task] = []
        self._waits_for = 0
        self._followers: list[Event] = []
        self._callbacks: list[tuple[int, int, int]] = []

    @property
    def is_over(self) -> bool:
        return self.status <= Status.COMPLETE

    def schedule(self, work: Work, needs: Sequence["Event"], after: Sequence["Event"]) -> None:
        """`work` follows both lists. It is dropped if one that it `needs` fails."""
        self._work, self._needs, self._earlier = work, needs, [*dict.fromkeys([*needs, *after])]
        for earlier in self._earlier:
            if not earlier._lets_go(self):
                earlier._followers.append(self)
                self._waits_for += 1
        if not self._waits_for:
            _send_all(self._session, [self])

    def end(self, status: int) -> None:
        self.status = status
        on_end, self.on_end = self.on_end, lambda: None
        self._work, self._needs, self._earlier, self._tasks = tuple, (), (), []
        if self._callbacks:
            self._run_callbacks()
        on_end()
        self._let_followers_go()

    def look(self) -> int:
        """Its status. Time passes at each look, so a loop of them ends."""
        if self._place and self._tasks:
            self._place.gpu.poll(self._tasks[-1:])
        elif not self.is_over:
            for gpu in self._session.process.busy_gpus:
                gpu.run_unasked()
        if self.status == Status.SUBMITTED and self._tasks:
            has_its_turn = all(each.is_over for each in self._earlier)
            self._reach(Status.RUNNING if has_its_turn else Status.SUBMITTED)
        return self.status

    def call_back(self, status: int, function: int, data: int) -> None:
        """Once it has reached `status`. Its handle stays valid until the call has returned."""
        if not self._callbacks:
            self.retain()
        self._callbacks.append((status, function, data))
        self._session.process.owed[self] = CALLBACK_SECONDS
        if self.status <= status:
            self._run_callbacks()

    def _lets_go(self, follower: "Event") -> bool:
        """Whether that may go to its GPU, which keeps the order of its own tasks."""
        here, there = self._place, follower._place
        return self.is_over or bool(self._tasks and here and there and here.gpu is there.gpu)

    def _let_followers_go(self) -> None:
        freed = [each for each in self._followers if self._lets_go(each)]
        self._followers = [each for each in self._followers if not self._lets_go(each)]
        for each in freed:
            each._waits_for -= 1
        _send_all(self._session, [each for each in freed if not each._waits_for])

    def _send(self) -> None:
        assert self._place
        gpu, is_timed, alone = self._place
        try:
            tasks = [] if self._is_doomed else [*self._work()]
        except HOPELESS:
            raise
        except Error as error:
            self.end(self._code_of(error))
            return
        if self._is_doomed:  # Time may have passed meanwhile.
            self.end(Code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            return
        self.times += [gpu.time] * is_timed
        self._tasks = tasks = [Stamp(gpu), *tasks, Stamp(gpu)] if is_timed else tasks or [Marker()]
        self._reach(Status.SUBMITTED)
        after = [each._tasks[-1] for each in self._earlier if each._tasks]
        for task in tasks:
            if not self.is_over:
                gpu.submit(task, after, self._task_ended, alone)
            else:
                gpu.host_writes.pop(task, None)
            after = [task]
        self._let_followers_go()

    @property
    def _is_doomed(self) -> bool:
        return any(each.status < 0 for each in self._needs)

    def _task_ended(self, task: Task) -> None:
        if self.is_over:
            return
        if not task.error:
            if task is self._tasks[-1]:
                self.times += (each.time for each in self._tasks if isinstance(each, Stamp))
                self.end(Status.COMPLETE)
        elif not task.failure or task.failure.error is not task.error:
            self.end(Code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        elif isinstance(task, Job):  # The journal has told the user of it.
            self.end(Code.OUT_OF_RESOURCES)
        elif isinstance(task.error, Error):
            self.end(self._code_of(task.error))

    def _code_of(self, error: Error) -> int:
        return error_code(self._session, f"CL_COMMAND_{self.command.name}", error)

    def _reach(self, status: Status) -> None:
        self.status = status
        if any(status <= each[0] for each in self._callbacks):
            self._run_callbacks()

    def _run_callbacks(self) -> None:
        process = self._session.process
        due = [each for each in self._callbacks if self.status <= each[0]]
        self._callbacks = [each for each in self._callbacks if self.status > each[0]]
        for status, function, data in sorted(due, key=lambda each: -each[0]):
            process.later(function, self.handle, self.status if self.status < 0 else status, data)
        if self._callbacks:
            self.retain()
        else:
            del process.owed[self]
        process.later(self._session.release_event, self.handle)


def _send_all(session: Session, events: Sequence[Event]) -> None:
    """One after another, since each may free the next of a chain of thousands."""
    is_sending = bool(session.unsent)
    session.unsent += (each._send for each in events)
    while session.unsent and not is_sending:
        try:
            session.unsent[0]()
        finally:
            session.unsent.popleft()


def wait_for(session: Session, events: Sequence[Event], retry: bool = True) -> None:
    """With `retry`, the call may be made again from its start."""
    for event in events:
        if event._place and event._tasks:
            event._place.gpu.wait(event._tasks[-1:], retry)
        elif not event.is_over:  # It waits for another GPU, or for a user event.
            began = time.monotonic()
            while not event.is_over and (busy := session.process.busy_gpus):
                if time.monotonic() > began + TURN_SECONDS:
                    break
                for gpu in busy:
                    gpu.run_unasked()
            if not event.is_over:
                raise Retry


@entry("cl_event clCreateUserEvent(cl_context context, cl_int* errcode)")
def create_user_event(session: Session, context: Context) -> Event:
    return Event(session, context)


@entry("cl_int clSetUserEventStatus(cl_event event, cl_int status)")
def set_user_event_status(session: Session, event: Event, status: int) -> None:
    require(event.command is Command.USER, Code.INVALID_EVENT)
    require(status <= Status.COMPLETE)
    require(not event.is_over, Code.INVALID_OPERATION)
    event.end(status)


@entry("cl_int clWaitForEvents(cl_uint count, void* events)")
def wait_for_events(session: Session, count: int, address: int) -> None:
    require(count)
    events = session.listed(address, count, Event)
    require(len({each.context for each in events}) == 1, Code.INVALID_CONTEXT)
    wait_for(session, events)
    require(not any(e.status for e in events), Code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)


@entry("cl_int clSetEventCallback(cl_event event, cl_int status, void* function, void* data)")
def set_event_callback(
    session: Session, event: Event, status: int, function: int, data: int
) -> None:
    require(function and Status.COMPLETE <= status <= Status.SUBMITTED)
    event.call_back(status, function, data)


counted("Event", "cl_event", Event)


@query("cl_int clGetEventInfo(cl_event event)", first=0x11D0)
def event_info(session: Session, event: Event) -> Answers:
    return {
        "COMMAND_QUEUE": words(event.queue),
        "COMMAND_TYPE": uint(event.command),
        "REFERENCE_COUNT": uint(event.references),
        "COMMAND_EXECUTION_STATUS": lambda: uint(event.look()),
        "CONTEXT": words(event.context),
    }


@query("cl_int clGetEventProfilingInfo(cl_event event)", first=0x1280)
def profiling_info(session: Session, event: Event) -> Answers:
    event.look()
    require(event.times and event.status == Status.COMPLETE, Code.PROFILING_INFO_NOT_AVAILABLE)
    return dict(zip(("QUEUED", "SUBMIT", "START", "END"), map(words, event.times), strict=True))
