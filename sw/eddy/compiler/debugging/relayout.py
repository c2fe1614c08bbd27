"""Rewrites functions as `assembly.rewrite_functions` does, and keeps their description true.

A `.loc` directive travels with its instruction. So each instruction gets one that holds its number
in clang's order, and its line, labels and frame are put back by that number afterwards.

Some `nop`s give a debugger places to stop:

| After                  | So that                                                        |
|------------------------|----------------------------------------------------------------|
| a kernel's prologue    | its arguments can be read before its first line is reached     |
| a barrier, or a `tmc`  | a thread that waits there, or has ended, is still in that line |
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from ..assembly import Pass, rewrite_functions, whole_statements
from . import frames
from .sections import rewrite_sections

_NUMBERED = "\t.loc\t1 1 "
_END = "\ttmc\tzero"
_DESCRIBING_LABEL = re.compile(r"(\.L(?:tmp|func_begin)\d+):")
_WAITS_OR_ENDS = re.compile(r"\b(sync\.(block|warp)|tmc)\b")


@dataclass(frozen=True)
class _Origin:
    """What clang said of an instruction. `line` has the numbers of the file and of the line."""

    line: str
    ends_prologue: bool
    frame: frames.Frame


def rewrite_for_debugger(
    assembly: str, rewrite: Pass, *, entries: Collection[str], wide_pointers: bool
) -> str:
    code, start, description = assembly.partition("\t.section\t.debug_")
    tracker = _Tracker(code, entries)
    numbered = "\n".join(_each_function(code, tracker.number))
    restored = [*_each_function(rewrite_functions(numbered, rewrite), tracker.restore)]
    sections = rewrite_sections((start + description).splitlines(), tracker.pieces, wide_pointers)
    return "\n".join(["\t.cfi_sections .debug_frame", *restored, *sections, ""])


def _each_function(
    assembly: str, change: Callable[[str, list[str]], Iterator[str]]
) -> Iterator[str]:
    """`change` gets a function's symbol, and its statements up to the label at its end."""
    statements, name = whole_statements(assembly), None
    for statement in statements:
        yield statement
        if declared := re.fullmatch(r"\t\.type\t(.*),@function", statement):
            name = declared[1]
        elif name and statement == f"{name}:":
            body = [next(statements)]
            while not body[-1].startswith(".Lfunc_end"):
                body.append(next(statements))
            yield from change(name.strip('"'), body)


def _is_instruction(statement: str) -> bool:
    return statement.startswith("\t") and not statement.startswith("\t.")


def _first_line(statements: Iterable[str]) -> str | None:
    """Of those up to the end of a block. Line 0 marks what the next statement needs, or shares."""
    for each in statements:
        if each.startswith(".LBB"):
            break
        if each.startswith("\t.loc\t") and (fields := each.split())[2] != "0":
            return " ".join(fields[1:3])
    return None


class _Tracker:
    def __init__(self, code: str, entries: Collection[str]) -> None:
        self._entries = entries
        self._jumped_to = set(re.findall(r"\.Ltmp\d+\b(?!:)", code))
        self._origins: list[_Origin] = []
        self._before: dict[str, int] = {}  # The instruction that followed each label.
        self._taken_out = defaultdict[str, list[str]](list)  # The labels of each function.
        self._places = defaultdict[int, list[int]](list)  # Where each instruction is now.
        self._written = 0

    def number(self, name: str, body: list[str]) -> Iterator[str]:
        reader, line, ends_prologue = frames.FrameReader(), "", False

        def numbered(instruction: str, ends_prologue: bool) -> tuple[str, str]:
            frame = frames.OUTERMOST if name in self._entries else reader.frame
            self._origins.append(_Origin(line, ends_prologue, frame))
            return f"{_NUMBERED}{len(self._origins) - 1}", instruction

        for place, statement in enumerate(body):
            if statement.endswith(":"):
                self._before[statement[:-1]] = len(self._origins)
            label = _DESCRIBING_LABEL.fullmatch(statement)
            if label and label[1] not in self._jumped_to:
                self._taken_out[name].append(label[1])
            elif statement.startswith("\t.cfi_"):
                reader.read(statement)
            elif statement.startswith("\t.loc\t"):
                ends_prologue = "prologue_end" in statement
                following = _first_line(islice(body, place, None)) or line
                if ends_prologue and name in self._entries:
                    line = line or following
                    yield from numbered("\tnop", ends_prologue=False)
                line = following
            elif _is_instruction(statement):
                yield from numbered(statement, ends_prologue)
                ends_prologue = False
            else:
                yield statement

    def restore(self, name: str, body: list[str]) -> Iterator[str]:
        """An instruction that was added has the number of the one before it."""
        labels = self._taken_out[name]
        yield from (f"{each}:" for each in labels if each.startswith(".Lfunc_begin"))
        yield "\t.cfi_startproc"
        last, number = _Origin("", False, frames.ON_ENTRY), 0
        for place, statement in enumerate(body[:-1]):
            if statement.startswith(_NUMBERED):
                number = int(statement.removeprefix(_NUMBERED))
                continue
            if _is_instruction(statement):
                # A breakpoint gets one address, so only the last copy of the end has its line.
                if statement != _END or _END not in islice(body, place + 1, None):
                    yield from _changes(last, self._origins[number])
                    last = self._origins[number]
                self._places[number].append(self._written)
                yield self._new_label()
            yield statement
            if _is_instruction(statement) and _WAITS_OR_ENDS.search(statement):
                yield "\tnop"
        yield from (self._new_label(), "\t.cfi_endproc", body[-1])
        for label in labels:
            if not label.startswith(".Lfunc_begin"):
                places = self._places[self._before[label]] or [self._written - 1]
                yield f"\t.set {label}, .Lplace{places[0]}"

    def _new_label(self) -> str:
        self._written += 1
        return f".Lplace{self._written - 1}:"

    def pieces(self, start: str, end: str) -> Iterator[tuple[str, str]]:
        numbers = range(self._before[start], self._before[end])
        places = sorted(place for number in numbers for place in self._places[number])
        for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
            adjacent = [place for _, place in run]
            yield f".Lplace{adjacent[0]}", f".Lplace{adjacent[-1] + 1}"


def _changes(before: _Origin, after: _Origin) -> Iterator[str]:
    """A line has no columns: GDB would take each for a statement when it steps backwards."""
    yield from frames.changes(before.frame, after.frame)
    if after.line and after is not before and (after.line != before.line or after.ends_prologue):
        yield f"\t.loc\t{after.line} 0{' prologue_end' * after.ends_prologue}"
