"""What the user hands over: source text, or a file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from eddy.base.callers import Caller, callers
from eddy.base.errors import CompileError
from eddy.base.text import plain, read_text

TEXT_NAME = "<source>"
"""What messages call source that came from no file."""


@dataclass(frozen=True)
class Source:
    """Text with plain line ends. `directory` is where its `#include "..."` starts to look."""

    name: str
    text: str
    directory: Path
    headers: set[Path] = field(default_factory=set, compare=False)
    """The user's files that clang has read for it so far."""
    warned: set[tuple[str, int, int]] = field(default_factory=set, compare=False)
    """The file, line and column of each warning that has been shown."""
    callers: tuple[Caller, ...] = field(default=(), compare=False)
    """The Python that handed text over."""

    @classmethod
    def load(cls, source: str | Path) -> Self:
        if isinstance(source, Path):
            name = str(source).encode(errors="replace").decode().replace("\n", " ")
            loaded = cls(name, read_text(source, CompileError), source.absolute().parent)
        elif re.fullmatch(r"[^\n;{}#]+\.(cu|cl|S|s|elf)", source):
            raise CompileError(f"a string is source text: to compile a file, pass Path({source!r})")
        else:
            loaded = cls(TEXT_NAME, plain(source), Path.cwd(), callers=callers())
        if "\0" in loaded.text:
            raise CompileError(f"{loaded.name} is not text: it holds a NUL byte")
        return loaded

    @property
    def marked(self) -> str:
        """The text, after a line that tells clang what to call it."""
        return f"{line_marker(1, self.name)}\n{self.text}\n"


def line_marker(number: int, file: str) -> str:
    """Tells clang where the next line is from."""
    name = file.encode(errors="replace").decode().replace("\n", " ")
    return '#line {} "{}"'.format(number, name.replace("\\", "\\\\").replace('"', '\\"'))
