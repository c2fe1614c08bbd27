"""The compiler's warnings about the user's code, shown through Python's `warnings`."""

import linecache
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eddy.base.errors import CompileError, CompileWarning
from eddy.base.text import quoted

from .options import Options
from .source import TEXT_NAME, Source

FLAGS = (
    # Beyond clang's default. A variable that only some threads set is ordinary.
    *("-Wuninitialized", "-Wno-sometimes-uninitialized", "-Wno-uninitialized-const-reference"),
    "-Wno-uninitialized-const-pointer",
    # What nvcc accepts, and means the same by.
    *("-Wno-cuda-compat", "-Wno-unknown-attributes", "-Wno-ignored-attributes"),
    *("-Wno-vla-cxx-extension", "-Wno-c++20-extensions", "-Wno-c++23-extensions"),
    *("-Wno-pragma-once-outside-header", "-Wno-unknown-warning-option"),
    "-Wno-null-dereference",  # It says that the access is deleted. Here it faults.
    "-Wno-format",  # Only host code has formats that clang checks.
)

_MESSAGE = re.compile(
    r"(?m)^(?!\s*\d* \|)(?P<file>.+?):(?P<line>\d+):(?P<column>\d+): "
    r"(?P<kind>warning|error|note): (?P<text>.*)$"
)


@dataclass(frozen=True)
class Diagnostic:
    file: str
    line: int
    column: int
    text: str
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        notes = "".join(f"\n  note: {note}" for note in self.notes)
        return f"{self.text} at {self.file}:{self.line}:{self.column}{notes}"


def clang_warnings(messages: str, not_the_users: Sequence[Path]) -> Iterator[Diagnostic]:
    """The warnings among clang's `messages`, without what they say of the files in some folders."""

    def is_users(each: Diagnostic) -> bool:
        return not any(map(Path(each.file).is_relative_to, not_the_users))

    found: list[tuple[Diagnostic, list[Diagnostic]]] = []
    for match in _MESSAGE.finditer(messages):
        each = Diagnostic(match["file"], int(match["line"]), int(match["column"]), match["text"])
        if match["kind"] != "note":
            found.append((each, []))
        elif found:
            found[-1][1].append(each)
    for warning, notes in found:
        # Eddy's headers define macros that NVIDIA's leave to the program.
        redefines_eddys = "-Wmacro-redefined" in warning.text and not all(map(is_users, notes))
        has_a_flag = "[-W" in warning.text  # An error without one has been repaired.
        if is_users(warning) and has_a_flag and not redefines_eddys:
            yield replace(warning, notes=tuple(filter(is_users, notes)))


def report(diagnostics: Iterable[Diagnostic], source: Source, options: Options) -> None:
    """Shows the warnings, or refuses the program, as the options say.

    A place is warned of once, however many instances of a template are compiled from it.
    """
    for each in diagnostics:
        place = (each.file, each.line, each.column)
        if options.warnings == "refuse":
            raise CompileError("{}:{}:{}: error: {} [-Werror]".format(*place, each.text))
        if options.warnings == "show" and place not in source.warned:
            source.warned.add(place)
            # Python adds the line itself, if it can read it from a file.
            linecache.checkcache(each.file)
            lines = source.text.split("\n") if each.file == TEXT_NAME else []
            excerpt = "".join(f"\n  {quoted(line)}" for line in lines[each.line - 1 : each.line])
            warnings.warn_explicit(f"{each}{excerpt}", CompileWarning, each.file, each.line)
