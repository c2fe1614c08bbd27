"""`eddy run` launches one kernel. One thread of it must not pass for a run of a whole program."""

import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from eddy import CompileWarning, LaunchError
from eddy.base.text import read_text

_COMMENT_OR_LITERAL = re.compile(
    r"""
      //[^\n]* | /\*.*?(?:\*/|\Z)
    | \b(?:u8|[uUL])?R"(?P<end>[^(\s]{0,16})\(.*?(?:\)(?P=end)"|\Z)
    | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])'
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"\s*#\s*(?P<name>if|el|endif)(?P<never>\s+0\s*$)?")
_MAIN = re.compile(
    r"""
    # A function of that name, or a macro that stands for the name.
      (?P<main>(?<![\w.:>])main(?=\s*\() | \#[ \t]*define[ \t]+\w+[ \t]+main[ \t]*$)
    # A class with no braces inside, up to a member of that name.
    | \b(?:struct|class|namespace)\s+\w+\s*\{[^{}]*?\bmain\b
    """,
    re.VERBOSE | re.MULTILINE,
)
_FACT = "`eddy run` does not run main()"


def tell_of_main(files: Iterable[Path], launch_is_given: bool) -> None:
    """If one of the files has a `main`: an error, or a warning to one who asked for the kernel."""
    for file in map(_from_here, files):
        code = "\n".join(_live_lines(read_text(file)))
        if not (main := next((each for each in _MAIN.finditer(code) if each["main"]), None)):
            continue
        line = code.count("\n", 0, main.end()) + 1
        if not launch_is_given:
            raise LaunchError(
                f"{file}:{line}: {_FACT}, nor any host code or its <<<grid, block>>>. It launches "
                "one kernel: give that with --kernel, --grid, --block and the kernel's arguments. "
                "`eddy cc` builds the whole program"
            )
        only = "only the kernel runs, with the grid, the block and the arguments of this command"
        warnings.warn_explicit(f"{_FACT}: {only}", CompileWarning, str(file), line)


def _live_lines(text: str) -> Iterator[str]:
    """Without comments, literals and `#if 0`. Any other condition may hold on the host."""
    code = _COMMENT_OR_LITERAL.sub(lambda gone: " " + "\n" * gone[0].count("\n"), text)
    depth = 0  # Of the conditions that are open, from the `#if 0` on.
    for line in code.split("\n"):
        if directive := _DIRECTIVE.match(line):
            if directive["name"] == "if":
                depth += bool(depth or directive["never"])
            elif depth == 1 or (depth and directive["name"] == "endif"):
                depth -= 1
        yield "" if depth else line


def _from_here(file: Path) -> Path:
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
