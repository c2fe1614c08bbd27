"""One launch under the debugger, with the places where it went wrong."""

from typing import NamedTuple

from eddy.base.errors import Error, Hazard, KernelTimeout
from eddy.model import Lockstep, ModelTransport
from eddy.model.lanes import lanes_of
from eddy.model.sanitizer import Sanitizer
from eddy.model.units import Effect
from eddy.runtime.hazards import hazard_error
from eddy.runtime.launch import Outcome
from eddy.runtime.run import LaunchJob
from eddy_arch.faults import Fault

from .history import Change, History, Issue
from .spaces import Spaces
from .steering import Steering
from .stops import Signal
from .threads import Thread, Threads

_SIGNALS = {
    Fault.ILLEGAL_INSTRUCTION: Signal.ILL,
    Fault.MISALIGNED_ACCESS: Signal.BUS,
    Fault.ACCUMULATOR_MISALIGNED: Signal.BUS,
    Fault.BUS_ERROR: Signal.BUS,
    Fault.TRAP: Signal.ABRT,
}


class Finding(NamedTuple):
    """A fault, a mismatch or a hazard. `lane` is of the instruction that it belongs to."""

    signal: Signal
    message: str
    lane: int = 0


class Launch:
    """Its threads' numbers start at `first_thread`."""

    def __init__(
        self, job: LaunchJob, transport: ModelTransport | Lockstep, first_thread: int
    ) -> None:
        self.name, self.image = job.name, job.image
        self.machine = machine = transport.machine
        scheduler = transport.scheduler if isinstance(transport, ModelTransport) else None
        self.is_recorded = scheduler is None
        """Whether it runs on the RTL, and so is over before GDB sees it."""
        self.history = History(machine, scheduler)
        self.threads = Threads(machine, first_thread)
        self.spaces = Spaces(machine, self.threads)
        self.findings: dict[int, Finding] = {}
        """By time. One at the end of the history belongs to no instruction."""
        self.beginning: int | None = None
        """When its first threads had their arguments. No reverse motion goes further."""
        self._steering = scheduler and Steering(machine, scheduler)
        self._sanitizer = machine if isinstance(machine, Sanitizer) else None
        self._hazards = 0
        self._reported: set[tuple[object, str | None]] = set()

    def upcoming(self, stepped: Thread | None = None, instructions: int = 0) -> Issue | None:
        """See `Steering.choose`."""
        if (known := self.history.upcoming) or not (self._steering and self.history.scheduler):
            return known
        return self._steering.choose(stepped.warp if stepped else None, instructions)

    def execute(self, issue: Issue) -> Effect:
        is_new = self.history.upcoming is None
        effect = self.history.execute(issue)
        if is_new and self._steering:
            self._steering.issued(issue.warp)
            if self._sanitizer and len(self._sanitizer.hazards) > self._hazards:
                self._note_hazards(issue, [*self._sanitizer.hazards.values()][self._hazards :])
        return effect

    def begin(self, ready_at: int | None) -> None:
        """Runs the prologue: in every warp on the model, and up to the first warp's end of it."""
        history = self.history
        if ready_at is not None and self._steering and history.scheduler:
            while issue := self._steering.among(lambda warp: min(warp.groups)[1] != ready_at):
                self.execute(issue)
            self._steering = Steering(self.machine, history.scheduler)  # The first warp is next.
        elif ready_at is not None:
            while (issue := history.upcoming) and issue.pc != ready_at:
                if history.now in self.findings:
                    break
                self.execute(issue)
        self.beginning = history.now

    def end(self, outcome: Outcome | None, error: Error | None) -> None:
        """Goes to the first place that GDB has not seen."""
        history = self.history
        history.close()
        if error:
            time, finding = self._finding_of(outcome, error)
            self.findings[time] = finding
            self.beginning = self.beginning and min(self.beginning, time)
            if not self.is_recorded:
                history.seek(time)
        if self.is_recorded:
            history.rewind()

    def any_thread(self) -> Thread | None:
        """The first of the upcoming instruction, or else the first that is live."""
        if issue := self.upcoming():
            return Thread.now_in(issue.warp, lanes_of(issue.mask)[0])
        return next(iter(self.threads.live()), None)

    def change(self, change: Change) -> None:
        if self.is_recorded:
            raise Error("a run of the RTL is a recording; to change a value, use --backend model")
        if not self.history.scheduler:
            raise Error("this launch is over, so its values can be looked at but not changed")
        if self._sanitizer and self.history.upcoming:
            raise Error("the sanitizer cannot forget what it has seen, so the past cannot change")
        self.history.change(change)

    def _note_hazards(self, issue: Issue, hazards: list[Hazard]) -> None:
        """As in the sanitizer's report, a line has one of each kind."""
        self._hazards += len(hazards)
        places = {(each.kind, self.image.locate(each.pc)): each for each in hazards}
        if new := [each for place, each in places.items() if place not in self._reported]:
            self._reported.update(places)
            (x, y, z), (width, height, _) = new[0].thread, self.machine.launch.block
            lane = ((z * height + y) * width + x) % issue.warp.lanes
            lane = lane if issue.mask >> lane & 1 else lanes_of(issue.mask)[0]
            message = str(hazard_error(self.name, self.image, new, ""))
            self.findings[self.history.now - 1] = Finding(Signal.EMT, message, lane)

    def _finding_of(self, outcome: Outcome | None, error: Error) -> tuple[int, Finding]:
        issues, message = self.history.issues, f"{type(error).__name__}: {error}"
        fault, pc = outcome and outcome.fault, getattr(error, "pc", None)
        if fault:
            signal = _SIGNALS.get(fault.kind, Signal.SEGV)
        else:
            signal = Signal.XCPU if isinstance(error, KernelTimeout) else Signal.EMT
        for time in reversed(range(len(issues) if pc is not None else 0)):
            issue = issues[time]
            lane = fault.hart - issue.warp.first_hart if fault else lanes_of(issue.mask)[0]
            if issue.pc == pc and lane in lanes_of(issue.mask):
                return time, Finding(signal, message, lane)
        if issues and not any(self.threads.warps()):  # There is no thread to stop after it.
            return len(issues) - 1, Finding(signal, message, lanes_of(issues[-1].mask)[0])
        return len(issues), Finding(signal, message)
