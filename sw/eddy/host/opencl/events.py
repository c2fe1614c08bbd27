"""Events. That of a command holds the command, and runs it when the events before it are over."""

from collections import deque
from collections.abc import Callable, Sequence
from enum import IntEnum

from eddy.base.errors import Error

from ..table import HOPELESS, Retry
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
    MAP_BUFFER = 0x11FB
    UNMAP_MEM_OBJECT = 0x11FD
    MARKER = 0x11FE
    READ_BUFFER_RECT = 0x1201
    WRITE_BUFFER_RECT = 0x1202
    COPY_BUFFER_RECT = 0x1203
    USER = 0x1204
    BARRIER = 0x1205
    MIGRATE_MEM_OBJECTS = 0x1206
    FILL_BUFFER = 0x1207


class Status(IntEnum):
    """It only falls. Below these, it is the code of an error."""

    QUEUED = 3
    SUBMITTED = 2
    RUNNING = 1
    COMPLETE = 0


class Event(Object):
    """A user event has no `queue`. `clock` gives the time, if the event is to note it."""

    invalid = Code.INVALID_EVENT

    def __init__(
        self,
        session: Session,
        context: Context,
        command: Command = Command.USER,
        queue: Object | None = None,
        clock: Callable[[], int] | None = None,
    ) -> None:
        super().__init__(session.objects, queue or context)
        self.context, self.command, self.queue = context, command, queue
        self.status: int = Status.QUEUED if queue else Status.SUBMITTED
        self.times = [clock()] * 2 if clock else []
        """When it was queued, submitted, started and ended."""
        self.on_end: Callable[[], None] = lambda: None
        self._session, self._clock = session, clock
        self._work: Callable[[], None] = lambda: None
        self._needs: Sequence[Event] = ()
        self._waits_for = 0
        self._followers: list[Event] = []
        self._callbacks: list[tuple[int, int, int]] = []

    @property
    def is_over(self) -> bool:
        return self.status <= Status.COMPLETE

    def schedule(
        self, work: Callable[[], None], needs: Sequence["Event"], after: Sequence["Event"]
    ) -> None:
        """`work` waits for both lists. It is dropped if one that it `needs` fails."""
        self._work, self._needs = work, needs
        for earlier in {*needs, *after}:
            if not earlier.is_over:
                earlier._followers.append(self)
                self._waits_for += 1
        if not self._waits_for:
            self.end(self._run())

    def end(self, status: int) -> None:
        """Also runs all that has waited for nothing else."""
        ready = deque(self._settle(status))
        while ready:
            event = ready.popleft()
            ready += event._settle(event._run())

    def call_back(self, status: int, function: int, data: int) -> None:
        """Once it has reached `status`. Its handle stays valid until the call has returned."""
        if not self._callbacks:
            self.retain()
        self._callbacks.append((status, function, data))
        if self.status <= status:
            self._run_callbacks()

    def _run(self) -> int:
        if any(each.status < 0 for each in self._needs):
            return Code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        self._note_time()
        try:
            self._work()
        except HOPELESS:
            raise
        except Error as error:
            return error_code(self._session, f"CL_COMMAND_{self.command.name}", error)
        self._note_time()
        return Status.COMPLETE

    def _note_time(self) -> None:
        if self._clock:
            self.times.append(self._clock())

    def _settle(self, status: int) -> list["Event"]:
        """Gives the events that may run now."""
        self.status = status
        followers, on_end = self._followers, self.on_end
        self._followers, self._needs = [], ()
        self._work = self.on_end = lambda: None
        if self._callbacks:
            self._run_callbacks()
        on_end()
        for each in followers:
            each._waits_for -= 1
        return [each for each in followers if not each._waits_for]

    def _run_callbacks(self) -> None:
        process = self._session.process
        due = [each for each in self._callbacks if self.status <= each[0]]
        self._callbacks = [each for each in self._callbacks if self.status > each[0]]
        for status, function, data in sorted(due, key=lambda each: -each[0]):
            process.later(function, self.handle, self.status if self.status < 0 else status, data)
        if self._callbacks:
            self.retain()
        process.later(self._session.release_event, self.handle)


def wait_for(events: Sequence[Event]) -> None:
    """What is not over waits for a user event, which only another thread can set."""
    if not all(each.is_over for each in events):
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
    wait_for(events)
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
        "COMMAND_EXECUTION_STATUS": uint(event.status),
        "CONTEXT": words(event.context),
    }


@query("cl_int clGetEventProfilingInfo(cl_event event)", first=0x1280)
def profiling_info(session: Session, event: Event) -> Answers:
    require(event.times and event.status == Status.COMPLETE, Code.PROFILING_INFO_NOT_AVAILABLE)
    return dict(zip(("QUEUED", "SUBMIT", "START", "END"), map(words, event.times), strict=True))
