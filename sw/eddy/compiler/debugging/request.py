"""A debugger changes how a program's kernels are compiled, without the program's knowledge."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from eddy.base.cache import cached, digest

from ..options import Options
from ..source import TEXT_NAME, Source
from ..tools import encode

_levels: list[str] = []


@contextmanager
def for_debugger(level: str) -> Iterator[None]:
    """Inside, the user's code has this level, such as `-O0`, and whole debug information."""
    _levels.append(Options.parse([level]).level)
    try:
        yield
    finally:
        _levels.pop()


def wanted_level() -> str | None:
    """None if there is no debugger."""
    return _levels[-1] if _levels else None


@dataclass(frozen=True)
class SourcePlace:
    """A debugger finds the main source as `name` in `folder`."""

    name: str
    folder: Path

    @classmethod
    def of(cls, source: Source) -> Self:
        if source.name == TEXT_NAME:
            text = encode(source.text)
            copy = cached("sources", digest(text), lambda to: (to / TEXT_NAME).write_bytes(text))
            return cls(TEXT_NAME, copy)
        # The name leads from where the compiler was started, which may be long ago.
        file = (source.directory / Path(source.name).name).resolve()
        starts = (Path.cwd(), source.directory, *source.directory.parents)
        found = (each for each in starts if (each / source.name).resolve() == file)
        return cls(source.name, next(found, source.directory))
