"""The launches of a whole program: where each is to run, and what it did."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from eddy.base.errors import Error, Mismatch, SanitizerError, StuckHardware
from eddy.runtime.run import LaunchJob

from .selection import Choice

FORMAT = 1
"""The version of the report."""


class Journal:
    """It keeps an entry for each launch only if `keep` is set, since there may be millions."""

    def __init__(self, on_rtl: Sequence[Choice] = (), keep: bool = False) -> None:
        self._on_rtl, self._keep = on_rtl, keep
        self._entries: list[dict[str, Any]] = []
        self.launched = Counter[str]()
        self.unused = list(on_rtl)
        """The choices that have picked no launch."""
        self.first_error: Error | None = None
        self.check_failed = False
        """Whether lockstep or the sanitizer has found something, or the RTL was stuck."""

    def begin(self, kernel: str) -> bool:
        """Counts a launch, and says whether it is picked for the RTL."""
        self.launched[kernel] += 1
        numbers = self.launched.total(), self.launched[kernel]
        picking = [each for each in self._on_rtl if each.picks(kernel, *numbers)]
        self.unused = [each for each in self.unused if each not in picking]
        return bool(picking)

    def end(self, job: LaunchJob, gpu: int, backend: str, error: Error | None) -> None:
        if error:
            # Many programs look at no error code, so the user is told here.
            print(f"eddy: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
            self.first_error = self.first_error or error
            self.check_failed |= isinstance(error, Mismatch | SanitizerError | StuckHardware)
        if self._keep:
            outcome = getattr(job, "outcome", None)  # A mismatch leaves none.
            self._entries.append(
                {
                    "kernel": job.name,
                    "gpu": gpu,
                    "backend": backend,
                    "grid": job.descriptor.grid,
                    "block": job.descriptor.block,
                    "cycles": outcome and outcome.cycles,
                    "counters": outcome.counters if outcome else {},
                    "error": error and str(error),
                }
            )

    def report(self) -> dict[str, Any]:
        return {"format": FORMAT, "launches": self._entries}
