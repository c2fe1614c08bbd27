"""How a command sees, and changes, the devices of a program that knows nothing of it."""

from typing import Self

from .backends import Request
from .profiler.passes import PassProfile
from .run import LaunchJob, Run

active: list["Watcher"] = []
"""Outermost first."""


class Watcher:
    """Inside its `with` block, it hears of every device and launch of the process."""

    def adjust(self, request: Request) -> Request:
        """What to open, when the program makes `request`."""
        return request

    def finished(self, job: LaunchJob) -> None:
        """A launch has run to its end, with no error."""

    def rendered(self, job: LaunchJob, render_pass: PassProfile) -> None:
        """That launch, which has `finished`, was the last of a pass of the renderer."""

    def __enter__(self) -> Self:
        active.append(self)
        return self

    def __exit__(self, *details: object) -> None:
        active.remove(self)


def announce(job: LaunchJob) -> None:
    for watcher in active:
        watcher.finished(job)


def announce_pass(last: Run, render_pass: PassProfile) -> None:
    last._job.render_pass = render_pass
    for watcher in active:
        watcher.rendered(last._job, render_pass)
