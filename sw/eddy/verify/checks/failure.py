"""What goes wrong in a run, beyond a `Mismatch`."""

import re

_NUMBERS = re.compile(r"\b(0x[\da-f]+|\d+)\b|[\[{(].*")


class Failure(Exception):
    """The RTL went wrong in a way that lockstep does not see."""


class OutOfTime(Exception):
    """A run was given up at its deadline, with no verdict."""


def cause_of(error: Exception) -> str:
    """A few words that are the same for failures with one cause."""
    first_line = str(error).partition("\n")[0]
    return getattr(error, "key", "") or _NUMBERS.sub("...", first_line)
