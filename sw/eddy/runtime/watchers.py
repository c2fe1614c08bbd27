"""How a command sees, and changes, the devices of a program that knows nothing of it."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from .backends import Backend
    from .run import LaunchJob

active: list["Watcher"] = []
"""Outermost first."""


class Watcher:
    """Inside its `with` block, it hears of every device and launch of the process."""

    def adjust(self, backend: "Backend") -> "Backend":
        """What to open, when the program asks for `backend`."""
        return backend

    def finished(self, job: "LaunchJob") -> None:
        """A launch has run to its end, with no error."""

    def __enter__(self) -> Self:
        active.append(self)
        return self

    def __exit__(self, *details: object) -> None:
        active.remove(self)
