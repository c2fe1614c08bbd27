"""Moves through a launch, in either direction, until there is a reason to stop.

GDB takes each thread for one that moves by itself, but a warp's lanes move together. Where GDB
passes a stop without showing it, as for a condition that only it can evaluate, the instruction is
therefore taken back, and offered to it again in the next lane.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from eddy.model.lanes import lanes_of

from .breakpoints import Breakpoints, Watchpoint
from .conditions import may_hold
from .history import CLOSEST, Issue
from .launch import Launch
from .registers import Register
from .stops import Pause, Resumption, Signal, Stop
from .threads import Thread

_POLL_EVERY = 256
_LONGEST_SEARCH = 4096
"""Instructions that are searched at once, on the way back."""


@dataclass
class _Offered:
    """The stops that GDB has had for the instruction at `time`, in one direction."""

    time: int = -1
    backwards: bool = False
    lanes: set[int] = field(default_factory=set)
    watchpoints: set[Watchpoint] = field(default_factory=set)
    finding: bool = False
    holding: set[bytes] = field(default_factory=set)
    """The conditions that hold in the last of `lanes`."""
    shown: set[bytes] = field(default_factory=set)
    """Those that the user has seen a stop for. A warp has one for each."""


class Motion:
    """`is_interrupted` says whether the user has pressed Ctrl-C."""

    def __init__(
        self,
        launch: Launch,
        breakpoints: Breakpoints,
        registers: list[Register],
        is_interrupted: Callable[[], bool],
    ) -> None:
        self._launch, self._history = launch, launch.history
        self._breakpoints, self._registers = breakpoints, registers
        self._is_interrupted = is_interrupted
        self._offered = _Offered()
        self._may_take_back = False
        self.focus: Thread | None = None
        """Of the lanes at a breakpoint, this one is offered first."""

    def was_shown(self) -> None:
        """The user has seen the last stop."""
        self._offered.shown |= self._offered.holding

    def begin(self, request: Resumption) -> None:
        history, offered = self._history, self._offered
        if request.backwards != offered.backwards:
            self._offered = _Offered(backwards=request.backwards)
        elif self._may_take_back and request.thread is None:
            history.seek(offered.time + request.backwards)
        self._may_take_back = request.is_passing and history.now - offered.time in (0, 1)

    def go(self, request: Resumption) -> Stop | Pause:
        if request.backwards:
            return self._backwards(request)
        while (reason := self._forwards(request)) is None:
            if self._history.scheduler and not self._history.upcoming:
                return Pause.EXECUTED
        return reason

    def _forwards(self, request: Resumption) -> Stop | Pause | None:
        """By at most one instruction."""
        launch, time, thread = self._launch, self._history.now, request.thread
        issue = launch.upcoming(thread if request.is_alone else None, request.instructions)
        if stop := self._finding(issue):
            return stop
        if issue is None:
            return Pause.NO_MORE
        own = thread if thread and thread.is_in(issue) else None
        steps = request.steps_within
        if own and steps is not None and request.has_moved and issue.pc not in steps:
            return Stop(own)
        may_break = not request.is_alone or (own and request.has_moved)
        if may_break and (stop := self._breakpoint(time, issue, request)):
            return self._offer(time, stop)
        if request.instructions % _POLL_EVERY == 0 and self._is_interrupted():
            return self._interruption(request, issue)

        watched = self._execute(issue)
        request.instructions += 1
        if time in launch.findings and not self._offered_at(time).finding:
            self._history.seek(time)
            return None
        if watched:
            self._history.seek(time)  # On RISC-V, GDB expects to hear before the access.
            return self._offer(time, watched)
        request.has_moved |= bool(own)
        if own and request.is_passing and not launch.machine.faults:
            return Stop(own)
        if own and not own.is_live:
            return Stop(own, Signal.NONE, "The thread has ended.")
        return None

    def _backwards(self, request: Resumption) -> Stop:
        history, thread = self._history, request.thread
        now, earliest = history.now, self._launch.beginning or 0
        if thread:
            earliest = max(earliest, history.started_at(thread.block, thread.index))
        is_step = thread and request.steps_within is not None
        previous = self._previous(thread, earliest) if thread and is_step else None
        first, length = min(earliest, now) if previous is None else previous, CLOSEST
        while now > first:
            start = max(now - length, first)
            if stop := self._last_stop(range(start, now), request):
                return stop
            if previous is None and start > first and self._is_interrupted():
                history.seek(start)
                return self._interruption(request, history.issues[start])
            now, length = start, min(2 * length, _LONGEST_SEARCH)
        history.seek(first)
        candidates = thread, self.focus, self._launch.any_thread()
        stopped = next(each for each in candidates if each and each.is_live)
        return Stop(stopped, is_beginning=previous is None)

    def _previous(self, thread: Thread, earliest: int) -> int | None:
        """When it last issued. GDB could not find its way out of a library's function."""
        issues, image = self._history.issues, self._launch.image
        for time in reversed(range(earliest, self._history.now)):
            issue = issues[time]
            if thread.is_in(issue) and (not image.kernels or image.source_line(issue.pc)):
                return time
        return None

    def _last_stop(self, times: range, request: Resumption) -> Stop | None:
        history, breakpoints = self._history, self._breakpoints
        may_break = request.steps_within is None
        if not breakpoints.watchpoints:
            addresses = breakpoints.conditions if may_break else {}
            if not (met := [time for time in times if history.issues[time].pc in addresses]):
                return None
            times = range(met[0], met[-1] + 1)
        history.seek(times.start)
        last = None
        for time in times:
            issue = history.issues[time]
            if may_break and (stop := self._breakpoint(time, issue, request)):
                last = time, stop
            if watched := self._execute(issue):
                last = time, watched
        if last is None:
            return None
        time, stop = last
        history.seek(time + bool(stop.watchpoint))
        return self._offer(time, stop)

    def _finding(self, issue: Issue | None) -> Stop | None:
        time = self._history.now
        if time not in self._launch.findings or self._offered_at(time).finding:
            return None
        signal, message, lane = self._launch.findings[time]
        self._offered = self._offered_at(time)
        self._offered.finding = True
        thread = Thread.now_in(issue.warp, lane) if issue else self._launch.any_thread()
        return Stop(thread, signal, message) if thread else None

    def _breakpoint(self, time: int, issue: Issue, request: Resumption) -> Stop | None:
        if issue.pc not in self._breakpoints.conditions:
            return None
        offered, preferred = self._offered_at(time), request.thread or self.focus
        threads = [Thread.now_in(issue.warp, lane) for lane in lanes_of(issue.mask)]
        if preferred in threads:
            threads = [preferred] if request.is_alone else [preferred, *threads]
        elif request.is_alone:
            return None
        untried = (each for each in threads if each.lane not in offered.lanes)
        hits = (each for each in untried if self._holding(each, issue.pc) - offered.shown)
        return next(map(Stop, hits), None)

    def _holding(self, thread: Thread, pc: int) -> set[bytes]:
        def register(number: int) -> int:
            return self._registers[number].read(thread)

        read, conditions = partial(self._launch.spaces.read, thread), self._breakpoints.conditions
        return {code for code in conditions[pc] if not code or may_hold(code, register, read)}

    def _execute(self, issue: Issue) -> Stop | None:
        """Gives the stop for a watchpoint that the instruction has met."""
        time, block, index = self._history.now, issue.warp.block, issue.warp.index
        effect = self._launch.execute(issue)
        if self._breakpoints.watchpoints:
            for each, lane in self._breakpoints.watched(self._launch.spaces, issue, block, effect):
                if each not in self._offered_at(time).watchpoints:
                    return Stop(Thread(issue.warp, lane, block, index), watchpoint=each)
        return None

    def _interruption(self, request: Resumption, issue: Issue) -> Stop:
        stepped = request.thread if request.thread and request.thread.is_live else None
        return Stop(stepped or Thread.now_in(issue.warp, lanes_of(issue.mask)[0]), Signal.INT)

    def _offered_at(self, time: int) -> _Offered:
        last = self._offered
        return last if last.time == time else _Offered(time, last.backwards)

    def _offer(self, time: int, stop: Stop) -> Stop:
        offered = self._offered = self._offered_at(time)
        if stop.watchpoint:
            offered.watchpoints.add(stop.watchpoint)
        else:
            offered.lanes.add(stop.thread.lane)
            offered.holding = self._holding(stop.thread, stop.thread.pc)
        self._may_take_back = False
        return stop
