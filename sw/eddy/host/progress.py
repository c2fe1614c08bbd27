"""A line on the terminal that shows that a simulation is getting on."""

import shutil
import sys
import time

_QUIET_SECONDS = 2.0
"""A program that has simulated for less than this shows nothing."""
_REFRESH_SECONDS = 0.25
_ERASE = "\r\x1b[K"


class Progress:
    """The line is there only while a launch runs, when the program itself is waiting."""

    def __init__(self) -> None:
        self._on_terminal = bool(sys.stderr) and sys.stderr.isatty()
        self._seconds = 0.0
        self._due = _QUIET_SECONDS
        self._shown = False

    def advance(self, began: float, launch: int, kernel: str, cycles: int) -> None:
        """After a slice that `began` at that `time.monotonic()`. `cycles` are of the launch."""
        self._seconds += time.monotonic() - began
        if self._on_terminal and self._seconds >= self._due:
            self._due, self._shown = self._seconds + _REFRESH_SECONDS, True
            line = f"eddy: {self._seconds:.0f} s, launch {launch:,}: {cycles:,} cycles of {kernel}"
            _write(_ERASE + line[: shutil.get_terminal_size().columns - 1])

    def erase(self) -> None:
        if self._shown:
            self._shown = False
            _write(_ERASE)


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
