"""From a program that fails to a small one with its waves."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eddy.base.errors import Mismatch
from eddy.sim.signal_lists import write_signal_lists

from .checks.failure import Failure, OutOfTime, cause_of
from .checks.runner import failure_of
from .hardware import Hardware, Waves
from .stimulus.case import Case
from .stimulus.shrink import shrink
from .suite import Failed, Suite, label

SHRINK_SECONDS = 20
WAVE_CYCLES = 20_000
"""Waves end at a mismatch, and go back so far. Those of another failure are its first so many."""
_CYCLES_AFTER = 100


def smallest(failed: Failed, hardware: Hardware, seconds: float) -> tuple[Failed, Hardware]:
    """The smallest case with the same cause that is found in the time, and where it fails.

    cocotb takes seconds to start, so a failure that does not need it is shrunk without it.
    """
    cause = cause_of(failed.error)
    if hardware.driver != "native":
        native = replace(hardware, driver="native")
        if (error := failure_of(failed.case, native)) and cause_of(error) == cause:
            failed, hardware = Failed(failed.case, error), native
    deadline = time.monotonic() + seconds

    def fails(candidate: Case) -> bool:
        nonlocal failed
        error = failure_of(candidate, hardware, deadline=deadline)
        if error is None or cause_of(error) != cause:
            return False
        failed = Failed(candidate, error)
        return True

    with suppress(OutOfTime):
        shrink(failed.case, fails)
    return failed, hardware


def record(case: Case, error: Exception | None, hardware: Hardware, path: Path) -> str:
    """Runs the case with waves, and lists the signals of its `error`. Says how to open them."""
    cycles = None if error is None else (0, WAVE_CYCLES)
    if isinstance(error, Mismatch) and error.cycle and error.launch == 1:
        cycles = max(0, error.cycle - WAVE_CYCLES), error.cycle + _CYCLES_AFTER
    failure_of(case, hardware, Waves(path, cycles))
    if not isinstance(error, Mismatch):
        return f"waves: {path}"
    return write_signal_lists(path, hardware.design, error, hardware.driver == "native")


def run_seeds(hardware: Hardware, seeds: Iterable[int]) -> Counter[str]:
    """For a test: a tally of the runs, or a `Failure` that shows the first to go wrong, shrunk."""
    suite, tally = Suite(hardware), Counter[str]()
    for seed in seeds:
        if isinstance(outcome := suite.run(seed), Failed):
            small, _ = smallest(outcome, hardware, SHRINK_SECONDS)
            replay = suite.replay_command(seed)
            raise Failure(f"{label(seed)}: {small.error}\n{small.case}\nreplay: {replay}")
        tally += outcome
    return tally
