"""What the front ends share: clang's run on the user's source, with its headers and warnings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from eddy.base.errors import CompileError

from . import diagnostics, repairs
from .includes import Headers
from .missing_libraries import MissingLibrary, notes_on
from .options import Options
from .source import Source
from .tools import Outcome, run_clang, zig_directory

INCLUDE = Path(__file__).with_name("include")

ANY_LANGUAGE = (
    *("-ffake-address-space-map", "-target-abi", "ilp32", "-mrelocation-model", "static"),
    *("-funroll-loops", "-O2", "-disable-llvm-passes", "-ferror-limit", "10"),
)
_NO_FOLDERS = ("-Wno-builtin-macro-redefined", "-D__FILE__=__FILE_NAME__")
"""Where a file lies must not change its program, and with that its cycles."""
_DEBUG_INFO = ("-debug-info-kind=standalone", "-dwarf-version=4", "-fdebug-compilation-dir=.")
_UNDECLARED = r"error: (?:no template named|.*undeclared identifier|.*non-template struct) '(\w+)'"


class SourceError(CompileError):
    """Clang found errors in the source."""


@dataclass(frozen=True)
class Dialect:
    """Where the language, as people write it, differs from clang's."""

    prologue: str = ""
    """What comes before the source."""
    edit: Callable[[str], str] = str
    """Is applied to each file of the user's."""
    missing: Sequence[MissingLibrary] = ()
    precompiled: Sequence[str] = ()
    """The flags that load CUDA's prelude. With it, `repairs` apply."""
    on_demand: Mapping[str, str] = field(default_factory=dict)
    """What declares each of these templates, for a source that uses it and has none of its own."""


_PLAIN = Dialect()


def emit_ir(
    source: Source,
    flags: Sequence[str],
    options: Options,
    directory: Path,
    dialect: Dialect = _PLAIN,
) -> str:
    """Unoptimised IR with debug information."""
    flags = [*flags, *_DEBUG_INFO, *_NO_FOLDERS]
    return run_on_source(source, "-emit-llvm", flags, options, directory, dialect)


def run_on_source(
    source: Source,
    action: str,
    flags: Sequence[str],
    options: Options,
    directory: Path,
    dialect: Dialect = _PLAIN,
) -> str:
    """Clang's output. Its warnings are shown, and its errors raised."""
    flags = [*flags, *diagnostics.FLAGS, *options.warning_flags, *repairs.FLAGS]
    text = dialect.prologue + dialect.edit(source.marked)
    headers = Headers(directory, options.directories, dialect.edit, dialect.missing)
    headers.follow(source.text, source.directory)

    def run(more_flags: list[str], text: str) -> Outcome:
        return run_clang([*headers.flags(), *flags, *more_flags], directory, text)

    prepared, undeclared = None, dict(dialect.on_demand)
    while prepared != headers.prepared:  # Again, if a header or a name was not ready.
        prepared = headers.prepared
        outcome = run([action, *dialect.precompiled], text)
        headers.prepare(opened := headers.opened(outcome.messages))
        for name in undeclared.keys() & re.findall(_UNDECLARED, outcome.messages):
            text, prepared = undeclared.pop(name) + text, None
    source.headers.update(each for each in opened if not each.is_relative_to(INCLUDE))

    messages = outcome.messages
    if dialect.precompiled and (repaired := repairs.repaired(text, messages, run)):
        outcome = run([action, *repairs.PREPROCESSED, "-w"], repaired)
    elif outcome.status and re.search(r"warning: |\[-Werror", messages):
        # Errors are clearer alone, and a pragma may not make an error of a warning.
        outcome = run([action, *dialect.precompiled, "-w"], text)
    if outcome.status:
        notes = notes_on(outcome.messages, headers.stand_ins.values())
        raise SourceError(outcome.complaint + notes)
    warnings = diagnostics.clang_warnings(messages, (INCLUDE, zig_directory(), directory))
    diagnostics.report(warnings, source, options)
    return outcome.output
