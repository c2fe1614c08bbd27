"""A launch as a job of the queue, and what it reports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar, Protocol

from eddy.base.cache import digest
from eddy.base.callers import callers
from eddy.base.errors import Error, Mismatch
from eddy.compiler import Image
from eddy_arch.memory_map import MEMORY_BASE

from .console import Console
from .control import Descriptor
from .driver import Driver
from .energy import TableLike, of_launch, table_of
from .hazards import hazard_error
from .launch import Ending, Launch, Outcome
from .profiler.capture import Capture
from .reports import Report
from .tasks import Job, State

if TYPE_CHECKING:
    from .profiler.passes import PassProfile
    from .profiler.profile import Profile

BARE_SCRATCH = 16 << 20
"""A bare program may use this many bytes past its image without harm to arrays or modules."""


class Debugger(Protocol):
    """It may hold a launch up for as long as it likes."""

    def limit(self, job: "LaunchJob") -> int | None:
        """What to use in place of the job's own."""

    def began(self, job: "LaunchJob") -> None: ...

    def ended(self, job: "LaunchJob", outcome: Outcome | None, error: Error | None) -> None:
        """Before the host tidies any memory. A mismatch leaves no outcome."""


class LaunchJob(Job):
    """However it ends, it leaves the device idle. Subclasses `_prepare` memory and `tidy` it."""

    debugger: ClassVar[Debugger | None] = None
    outcome: Outcome
    added_cycles: int | None
    """Its cycles, but for those that a launch beside it has already been given."""
    capture: Capture | None = None
    render_pass: "PassProfile | None" = None
    is_replay = False
    _launch: Launch

    def __init__(
        self,
        driver: Driver,
        image: Image,
        name: str,
        descriptor: Descriptor,
        limit: int | None,
        echo: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__()
        self.driver = driver
        self.image = image
        self.name = name
        self.descriptor = descriptor
        self.stdout = ""
        self.limit = limit
        self._console = Console(echo)
        self._counted = self.cycles_before = 0
        self._callers = callers()

    def begin(self) -> None:
        with self._resetting_on_error():
            self._prepare()
            self.cycles_before = self.driver.cycles or 0
            if lockstep := self.driver.connection.lockstep:
                lockstep.name_next_launch(self.name, self.image.locate)
            if self.debugger:
                self.limit = self.debugger.limit(self)
            self._launch = self.driver.launch(self.descriptor, self._console, self.limit)
            if tap := self.driver.connection.tap:
                self.capture = tap.capture(self.image, self.descriptor)
            if self.debugger:
                self.debugger.began(self)

    def step(self) -> bool:
        with self._witnessing(), self._resetting_on_error():
            outcome = self._debugged_step(self.debugger) if self.debugger else self._launch.step()
        if outcome is None:
            self._count(self._launch.now)
            return False
        self._note_end(outcome)
        self.conclude()
        return True

    def conclude(self) -> None:
        self._account()
        if self.outcome.ending is not Ending.FINISHED:
            raise self.error_of(self.outcome, self.stdout)
        if (sanitizer := self.driver.connection.sanitizer) and sanitizer.hazards:
            raise hazard_error(self.name, self.image, sanitizer.hazards.values(), self.stdout)
        self.driver.on_finish(self)

    def abort(self) -> None:
        with self._resetting_on_error():
            outcome = self._launch.interrupt()
        self._note_end(outcome)
        self._account()

    def profile(self) -> "Profile":
        """Once the launch is over."""
        from . import provenance
        from .profiler.measurement import launch_line, shared_line, with_lines
        from .profiler.profile import Profile
        from .profiler.recording import Recording

        outcome, driver = self.outcome, self.driver
        if outcome.cycles is None:
            raise Error('the model has no cycles to profile; use Device("rtl")')
        if self.driver.config.few_counters:
            raise Error("a profile needs all the counters; use a GPU with few_counters=false")
        recording = (self.capture and self.capture.recording()) or Recording()
        program = {"program_hash": digest(*(each.data for each in self.image.segments))}
        weights = {"energy_table": table_of(driver).record}
        return Profile(
            self.name,
            self.descriptor,
            outcome.cycles,
            dict(outcome.counters),
            provenance.of_device(driver) | program | weights | provenance.of_installation(),
            *with_lines(recording, self.image),
            {each.name: each.meaning for each in driver.user_counters},
            launch_line(self._callers),
            shared_line(self.image, self.descriptor),
            of_launch(driver, outcome),
            self.render_pass,
        )

    def _debugged_step(self, debugger: Debugger) -> Outcome | None:
        try:
            outcome = self._launch.step()
        except Mismatch as mismatch:
            debugger.ended(self, None, mismatch)
            raise
        if outcome and outcome.ending is Ending.FINISHED:
            debugger.ended(self, outcome, None)
        elif outcome:
            buffer = self.image.printf
            printed = buffer.drain(self.driver.read, lambda *_: None) if buffer else ""
            debugger.ended(self, outcome, self.error_of(outcome, printed))
        return outcome

    def error_of(self, outcome: Outcome, stdout: str = "") -> Error:
        report = Report(self.name, self.image, self.driver.config, self.descriptor, outcome)
        return report.error(self.limit, stdout)

    def _note_end(self, outcome: Outcome) -> None:
        outcome.counters.update(self.driver.connection.take_memory_counts())
        self.outcome = outcome
        self._count(outcome.duration)

    def _account(self) -> None:
        if self.capture:
            self.capture.finish()
        self.added_cycles = self.driver.account(self.outcome)
        self.stdout = self.tidy(self.outcome.ending is Ending.FINISHED) + self._console.finish()

    def _count(self, cycles: int) -> None:
        if self.driver.cycles is not None:
            self.driver.cycles += cycles - self._counted
        self._counted = cycles

    @contextmanager
    def _witnessing(self) -> Iterator[None]:
        try:
            yield
        except Mismatch as error:
            if self.driver.connection.lockstep:
                self.driver.on_mismatch(self, error)
            raise

    @contextmanager
    def _resetting_on_error(self) -> Iterator[None]:
        """After a mismatch or a second Ctrl-C, nothing is known of the hardware's state."""
        try:
            yield
        except BaseException:
            self.driver.transport.reset()
            self.tidy(finished=False)
            raise

    def _prepare(self) -> None:
        raise NotImplementedError

    def tidy(self, finished: bool) -> str:
        """Gives what `printf` wrote."""
        if not finished:
            self._free_locks()
        return self._printed()

    def _free_locks(self) -> None:
        for segment in self.image.after_stop:
            self.driver.write(segment.address, segment.data)

    def _printed(self) -> str:
        buffer = self.image.printf
        return buffer.drain(self.driver.read, self.driver.write) if buffer else ""


class BareJob(LaunchJob):
    """A bare program's address is fixed, so what lives there is set aside while it runs."""

    def __init__(
        self, driver: Driver, image: Image, limit: int | None, echo: Callable[[str], object] | None
    ) -> None:
        descriptor = Descriptor(image.entry or MEMORY_BASE, bare=True)
        super().__init__(driver, image, "the program", descriptor, limit, echo)
        self._set_aside: dict[int, bytes] = {}

    def _prepare(self) -> None:
        driver, end = self.driver, self.image.end
        for offset, size in driver.allocator.in_use(below=end - MEMORY_BASE + BARE_SCRATCH):
            self._set_aside[MEMORY_BASE + offset] = driver.read(MEMORY_BASE + offset, size)
            driver.write(MEMORY_BASE + offset, bytes(size))
        for segment in self.image.segments:
            driver.write(segment.address, segment.data)

    def tidy(self, finished: bool) -> str:
        text = super().tidy(finished)
        while self._set_aside:
            self.driver.write(*self._set_aside.popitem())
        return text


class Run:
    """What a launch did. If it was queued on a stream, reading a figure waits for it."""

    def __init__(self, job: LaunchJob) -> None:
        self._job = job

    @property
    def cycles(self) -> int | None:
        """From the start command until the last store has landed. None on the model."""
        return self._finished().outcome.cycles

    @property
    def counters(self) -> dict[str, int]:
        """The counters of `eddy_arch.counters` and your own, summed over the cores."""
        return self._finished().outcome.counters

    @property
    def energy(self) -> dict[str, float] | None:
        """Estimated picojoules by part, and `"total"`. None with no cycles, or `few_counters`."""
        return self.energy_with(None)

    def energy_with(self, table: TableLike) -> dict[str, float] | None:
        """`energy`, by the table in a TOML file in place of the device's."""
        job = self._finished()
        return of_launch(job.driver, job.outcome, table)

    @property
    def stdout(self) -> str:
        return self._finished().stdout

    @property
    def exit_status(self) -> int:
        """What a bare program stored as its status."""
        return self._finished().outcome.exit_status

    def profile(self) -> "Profile":
        """Where the cycles went. A notebook shows it as a page."""
        job = self._finished()
        with job.driver.queue.lock:  # A running launch may make room by dropping this one's trace.
            return job.profile()

    def _finished(self) -> LaunchJob:
        self._job.driver.queue.finish(self._job)
        return self._job

    def __repr__(self) -> str:
        job = self._job
        if job.state is not State.DONE:
            return f"<eddy.Run of {job.name}: {job.state.name.lower()}>"
        cycles = "" if self.cycles is None else f"{self.cycles:,} cycles, "
        return f"<eddy.Run of {job.name}: {cycles}{self.counters['instructions']:,} instructions>"
