"""The debugger inside the program's process: it takes each launch over, and hands it to GDB."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from eddy.base.errors import ConfigError, Error
from eddy.model import Lockstep, ModelTransport
from eddy.runtime.backends import SIMULATED, Request
from eddy.runtime.launch import UNLIMITED, Outcome
from eddy.runtime.run import LaunchJob
from eddy.runtime.watchers import Watcher
from eddy_arch import Config

from .breakpoints import Breakpoints
from .launch import Launch
from .motion import Motion
from .registers import registers_of
from .stops import Pause, Resumption, Stop
from .stub import Detached, Stub
from .symbols import Libraries, is_debuggable, ready_at
from .wire import HungUp, Wire


class Session(Watcher):
    """A `runtime.run.Debugger`. At the first launch, `connect` waits for GDB.

    `folder` is for the modules' files, and `on_detach` is called if GDB lets the program go.
    """

    def __init__(
        self,
        folder: Path,
        connect: Callable[[Config], Wire],
        on_detach: Callable[[], object],
        sanitize: bool,
        max_cycles: int | None,
    ) -> None:
        self._connect, self._on_detach = connect, on_detach
        self._sanitize, self._max_cycles = sanitize, max_cycles
        self._libraries, self._breakpoints = Libraries(folder), Breakpoints()
        self._lock = threading.RLock()  # Launches may come from several threads.
        self._launches: dict[object, Launch] = {}  # By their transports.
        self._next_thread = 1
        self._wire: Wire | None = None
        self._is_detached = False
        self._attended: Launch | None = None
        self._request = Resumption()

    def adjust(self, request: Request) -> Request:
        if request.kind not in SIMULATED:
            raise ConfigError(
                f"the debugger cannot look inside the backend {request.kind!r}; "
                "add --backend model or --backend rtl"
            )
        if request.kind == "rtl":
            return replace(request, check=True, sanitize=self._sanitize)
        return replace(request, kind="model", sanitize=request.sanitize or self._sanitize)

    def limit(self, job: LaunchJob) -> int | None:
        """Ctrl-C stops the model, but a recording must end by itself."""
        if not is_debuggable(job.image) or self._is_detached:
            return job.limit
        given = self._max_cycles or (None if job.limit == UNLIMITED else job.limit)
        return given or (UNLIMITED if isinstance(job.driver.transport, ModelTransport) else None)

    def began(self, job: LaunchJob) -> None:
        transport = job.driver.transport
        assert isinstance(transport, ModelTransport | Lockstep)
        with self._lock:
            if self._launches.pop(transport, None):  # It was aborted.
                transport.machine.observe(None)
            if is_debuggable(job.image) and not self._is_detached:
                launch = self._launches[transport] = Launch(job, transport, self._next_thread)
                self._next_thread = launch.threads.next_number
                if isinstance(transport, ModelTransport):
                    transport.steps = self._steps(launch)

    def ended(self, job: LaunchJob, outcome: Outcome | None, error: Error | None) -> None:
        if launch := self._launches.pop(job.driver.transport, None):
            launch.end(outcome, error)
            if launch.history.issues and not self._is_detached:
                with np.errstate(all="ignore"):
                    self._go_on(launch)
            launch.history.release()

    def exited(self, status: int) -> None:
        """Tells GDB, if it is there."""
        if self._wire and not self._is_detached:
            _flush()
            with suppress(HungUp):
                self._wire.send(f"W{status % 256:02x}")

    def _steps(self, launch: Launch) -> Iterator[None]:
        while self._go_on(launch) is Pause.EXECUTED:
            yield

    def _go_on(self, launch: Launch) -> Pause:
        """Does what GDB asks, until that is up to the runtime."""
        with self._lock:
            try:
                if launch is not self._attended:
                    self._attend(launch)
                if self._has_no_stop(launch):
                    return Pause.NO_MORE
                while isinstance(reason := self._motion.go(self._request), Stop):
                    self._report(launch, reason)
            except HungUp:
                _flush()
                os._exit(0)  # As a program that is killed: it could catch an exception.
            return reason

    def _has_no_stop(self, launch: Launch) -> bool:
        """Whether the rest of a recording need not even be replayed."""
        if not launch.is_recorded or self._breakpoints or launch.findings:
            return False
        return self._request == Resumption() and not self._is_interrupted()

    def _attend(self, launch: Launch) -> None:
        if launch.beginning is None:
            launch.begin(ready_at(launch.image, launch.machine.launch.entry))
        is_first = self._wire is None
        if is_first:
            self._registers = registers_of(launch.machine.config)
        self._attended, self._request = launch, Resumption()
        self._motion = Motion(launch, self._breakpoints, self._registers, self._is_interrupted)
        if not (thread := launch.any_thread()) or self._is_detached:
            return
        if (displaced := self._libraries.load(launch.image)) is None:
            return
        for address in list(self._breakpoints.conditions):
            if any(address in extent for extent in displaced):
                del self._breakpoints.conditions[address]
        if is_first:
            _flush()
            self._wire = self._connect(launch.machine.config)
        self._report(launch, Stop(thread), None if is_first else "library:;")

    def _report(self, launch: Launch, stop: Stop, more: str | None = "") -> None:
        """`more` ends the packet. With None, GDB has just connected, and will ask."""
        assert self._wire
        if self._is_detached:
            return
        _flush()
        launch.history.mark()
        parts = self._motion, self._breakpoints, self._registers, self._libraries
        stub = Stub(self._wire, launch, *parts, stop)
        if stop.message:
            self._wire.print(f"{stop.message}\n")
        if more is not None:
            self._wire.send(stub.reply() + more)
        try:
            self._request = stub.serve()
        except Detached:
            self._is_detached, self._request = True, Resumption()
            self._breakpoints.conditions.clear()
            self._breakpoints.watchpoints.clear()
            self._on_detach()  # Before GDB can exit, which would otherwise end the program.
            self._wire.send("OK")
        self._motion.begin(self._request)

    def _is_interrupted(self) -> bool:
        return bool(self._wire and not self._is_detached and self._wire.is_interrupted())


def _flush() -> None:
    """So that the program's output and GDB's come in order."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
