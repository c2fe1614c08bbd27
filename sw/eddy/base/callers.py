"""The lines of the user's Python that led to a call of Eddy."""

import inspect
import os
import sysconfig
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Caller(NamedTuple):
    file: str
    line: int


def callers() -> tuple[Caller, ...]:
    """The innermost comes first."""
    found, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        if is_users(file := frame.f_code.co_filename):
            found.append(Caller(file, frame.f_lineno))
    return tuple(found)


def is_users(file: str) -> bool:
    """Whether it is neither Eddy's, nor Python's, nor an installed package's."""
    return not file.startswith(("<", *_other_folders()))


@cache
def _other_folders() -> list[str]:
    paths = sysconfig.get_paths()
    installed = (paths[name] for name in ("stdlib", "purelib", "platlib", "scripts"))
    return [f"{folder}{os.sep}" for folder in (Path(__file__).parents[1], *installed)]
