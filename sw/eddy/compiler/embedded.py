"""Where in a Python script a kernel stands that was compiled from a string.

Python does not say where a string was written, so its lines are looked for in the files that may
hold it. That finds an f-string too, and one that was dedented or joined from parts.
"""

import re
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path

from eddy.base.callers import Caller, is_users
from eddy.base.errors import Error
from eddy.base.text import read_text

_LEAST_SHARE = 0.5
"""Of the text's lines, which a file must have to be its home."""
_MAX_MATCHES = 50
"""For one line. A line with more says nothing of where the text is."""


def places(text: str, callers: Sequence[Caller]) -> dict[int, Caller]:
    """For each line of the text, its file and line. Empty if the text is in no file."""
    lines = [_bare(each) for each in text.split("\n")]
    for file, call in chain(callers, _holders(text)):
        try:
            found = _numbers(lines, read_text(Path(file)), call)
        except Error:
            continue
        if found:
            return {own: Caller(file, number) for own, number in enumerate(found, start=1)}
    return {}


def _holders(text: str) -> Iterator[Caller]:
    """The user's modules that have the text as a variable."""
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        strings = (each for each in list(names.values()) if isinstance(each, str))
        if isinstance(file := names.get("__file__"), str) and is_users(file) and text in strings:
            yield Caller(file, 0)


def _numbers(lines: list[str], script: str, call: int) -> list[int]:
    """Where a line is in several places, most of the others decide, and then the nearer `call`."""
    stripped = [_bare(each) + "\n" for each in script.split("\n")]
    whole, starts = "".join(stripped), [0, *accumulate(map(len, stripped))]
    shifts = [
        {bisect_right(starts, at) - own for at in _occurrences(line, whole)}
        for own, line in enumerate(lines, start=1)
    ]
    if sum(map(bool, shifts)) < max(_LEAST_SHARE * sum(map(bool, lines)), 1):
        return []
    votes = Counter(shift for each in shifts for shift in each)

    def merit(shift: int) -> tuple[int, bool, int]:
        return votes[shift], shift < call + 2, -abs(shift - call)

    best = max(votes, key=merit)
    if votes[best] > 1:  # A line that matches alone, far from the others, is somebody else's.
        shifts = [{shift for shift in each if votes[shift] > 1} for each in shifts]
    return [own + max(each, key=merit, default=best) for own, each in enumerate(shifts, start=1)]


def _occurrences(line: str, whole: str) -> Iterator[int]:
    at = -1
    for _ in range(_MAX_MATCHES if line else 0):
        if (at := whole.find(line, at + 1)) < 0:
            return
        yield at


def _bare(line: str) -> str:
    """Without what Python's quoting may change."""
    return re.sub(r"[\s{}\\]", "", line)
