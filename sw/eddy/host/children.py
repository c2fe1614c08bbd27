"""Ends the compilers of a call that has been given up. A build would wait for each of them."""

import os
import signal
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PARENT, _START = 1, 19
"""Among the fields of /proc/PID/stat that follow the name."""


def now() -> int:
    """In the ticks by which Linux dates a process."""
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))


def end_those_since(tick: int) -> None:
    """The children that this process has started after `tick`, and all of theirs."""
    children = defaultdict[int, list[int]](list)
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            fields = status.read_bytes().rpartition(b")")[2].split()
            if int(fields[_START]) > tick:
                children[int(fields[_PARENT])].append(int(status.parent.name))
    waiting = children[os.getpid()]
    while waiting:
        pid = waiting.pop()
        waiting += children[pid]
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)  # On which a compiler removes its temporary files.
