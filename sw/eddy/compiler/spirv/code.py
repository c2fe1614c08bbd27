"""The body of the C++ function: statements in order, of which only those that matter are kept.

Every name is made here, from a counter, so no text of a module's can become code.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from itertools import count, groupby, pairwise
from typing import NamedTuple

from .errors import at_most

MAX_WORK = 250_000
"""Instructions, the scalars that they handle, and statements, with every call inlined."""
END = "end"
"""The label that the shader's outputs follow."""

_NAME = re.compile(r"\b[vm]\d+\b")
_JUMP = re.compile(r"\bgoto (\w+);")

Text = str | Callable[[Container[str]], str]
"""A function gives it once all is translated, and is told which names are used."""


class Line(NamedTuple):
    text: Text
    sets: str = ""  # The line is dropped if nothing reads this name.
    type: str = ""  # With one, the text is an expression, and `sets` a new constant.
    has_effect: bool = False
    is_label: bool = False


class Code:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._declarations: list[Line] = []
        self._numbers = count(1)
        self._work = 0

    def spend(self, work: int) -> None:
        self._work += work
        at_most(self._work, MAX_WORK, "scalar operations once its calls are inlined")

    def let(self, type_: str, expression: Text, has_effect: bool = False) -> str:
        name = f"v{next(self._numbers)}"
        self._add(Line(expression, name, type_, has_effect))
        return name

    def declare(self, type_: str, rest: str = "") -> str:
        """A variable, at the top of the function. `rest` follows its name."""
        name = f"m{next(self._numbers)}"
        self.spend(1)
        self._declarations.append(Line(f"{type_} {name}{rest};", name))
        return name

    def assign(self, variable: str, statement: str) -> None:
        self._add(Line(statement, variable))

    def do(self, statement: Text) -> None:
        self._add(Line(statement, has_effect=True))

    def new_label(self) -> str:
        return f"b{next(self._numbers)}"

    def place(self, label: str) -> None:
        self._add(Line(label, has_effect=True, is_label=True))

    def _add(self, line: Line) -> None:
        self.spend(1)
        self.lines.append(line)

    def text(self) -> str:
        used = _used_names([*self._declarations, *self.lines])

        def kept(lines: list[Line]) -> list[Line]:
            needed = (each for each in lines if each.has_effect or each.sets in used)
            settled = (each._replace(text=_text(each, used)) for each in needed)
            return [each for each in settled if each.text]

        top = [f"    {each.text}" for each in kept(self._declarations)]
        return "".join(f"{x}\n" for x in [*top, *_in_scopes(_with_fewer_jumps(kept(self.lines)))])


def _text(line: Line, used: Container[str] = ()) -> str:
    return line.text if isinstance(line.text, str) else line.text(used)


def _used_names(lines: list[Line]) -> set[str]:
    setters = defaultdict(list)
    for each in lines:
        setters[each.sets].append(each)
    used: set[str] = set()
    waiting = [each for each in lines if each.has_effect]
    while waiting:
        for name in set(_NAME.findall(_text(waiting.pop()))) - used:
            used.add(name)
            waiting += setters[name]
    return used


def _with_fewer_jumps(lines: list[Line]) -> list[Line]:
    """No jump to the very next line, and no label that nothing jumps to."""
    pairs = pairwise([*lines, Line("")])
    lines = [a for a, b in pairs if not (b.is_label and a.text == f"goto {b.text};")]
    targets = {label for each in lines for label in _JUMP.findall(_text(each))}
    return [each for each in lines if not each.is_label or each.text in targets]


def _in_scopes(lines: list[Line]) -> Iterator[str]:
    """C++ lets no jump pass a definition, so the lines between labels and jumps get a scope.

    No jump leaves one either: clang would send it through a `switch`, which hides loops from the
    optimiser. A constant that is read outside its scope becomes a variable of the function.
    """
    runs = [[*run] for _, run in groupby(lines, _steers)]
    places = defaultdict(set)
    for number, run in enumerate(runs):
        for name in (x for each in run for x in (each.sets, *_NAME.findall(_text(each)))):
            places[name].add(number)
    shared = {each.sets: each.type for each in lines if each.type and len(places[each.sets]) > 1}
    yield from (f"    {type_} {name};" for name, type_ in shared.items())

    def statement(line: Line) -> str:
        if line.is_label:
            return f"{line.text}:;"
        declared = "" if line.sets in shared else f"{line.type} "
        return f"    {declared}{line.sets} = {line.text};" if line.type else f"    {line.text}"

    for run in runs:
        if runs[1:] and any(each.type and each.sets not in shared for each in run):
            yield from ("    {", *(f"    {statement(each)}" for each in run), "    }")
        else:
            yield from map(statement, run)


def _steers(line: Line) -> bool:
    return line.is_label or bool(_JUMP.search(_text(line)))
