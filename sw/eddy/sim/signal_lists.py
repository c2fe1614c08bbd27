"""The signals to look at after a mismatch, as files that GTKWave and Surfer open with its waves."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from eddy.base.errors import Error, Mismatch
from eddy.base.outputs import Outputs

from .design import Design

NOTE = "Written by Eddy: the ports of the unit that a mismatch points at."
_PERIOD_NS = 10
_MODULE = re.compile(r"^module \\?(\S+?) ?\(.*?^endmodule", re.MULTILINE | re.DOTALL)
_DECLARATION = re.compile(
    r"^  (input|output|wire|reg) (?:signed )?(?:\[(-?\d+):0\] )?\\?([^\s;]+)", re.MULTILINE
)
_WIDEST = 256
"""Verilator may leave wider signals out of waves."""
_HEXADECIMAL, _DECIMAL, _BINARY, _COMMENT = "@22", "@24", "@28", "@200"
"""GTKWave's flags, which hold for the lines that follow."""


class Signal(NamedTuple):
    name: str
    width: int


class Group(NamedTuple):
    """A module's ports, and the same with each struct as its fields."""

    scope: str
    ports: list[Signal]
    fields: list[Signal]


def write_signal_lists(waves: Path, design: Design, error: Mismatch, harness: bool = True) -> str:
    """Writes `NAME.gtkw` and `NAME.sucl` beside `NAME.fst`, and says how to open them.

    Without `harness`, the design is the top of the waves, as under cocotb. A list that somebody
    else has saved there stays.
    """
    groups = [
        group._replace(scope=f"harness.{group.scope}") if harness else group
        for group in _groups(design, error.scopes)
    ]
    if harness:
        groups.insert(0, Group("harness", *[[Signal("cycle", 64)]] * 2))
    # Only the first launch starts at time 0.
    time = _PERIOD_NS * error.cycle if harness and error.launch == 1 and error.cycle else None
    gtkwave, surfer = list_files(waves)
    texts = {gtkwave: _for_gtkwave(groups, time), surfer: _for_surfer(groups, time)}
    try:
        outputs = Outputs()
        for file in texts:
            outputs.implied(file, is_signal_list)
        outputs.write({file: "\n".join([*lines, ""]).encode() for file, lines in texts.items()})
    except Error as refusal:
        return f"waves: {waves}, with no list of signals, since {refusal}"
    commands = ["gtkwave", waves, gtkwave], ["surfer", waves, "--command-file", surfer]
    return "waves: {}\n   or: {}".format(*(shlex.join(map(str, each)) for each in commands))


def list_files(waves: Path) -> tuple[Path, Path]:
    return waves.with_suffix(".gtkw"), waves.with_suffix(".sucl")


def is_signal_list(file: Path) -> bool:
    with file.open("rb") as opened:
        return NOTE.encode() in opened.readline(200)


def _groups(design: Design, scopes: tuple[str, ...]) -> Iterator[Group]:
    modules = list(_MODULE.finditer(design.verilog.read_text(encoding="utf-8")))
    for scope in scopes:
        pattern = f"{design.top}.{scope}".replace("*", "[0-9]")
        for module in modules:
            # Amaranth numbers a module that shares its name with a signal.
            if fnmatchcase(re.sub(r"\$\d+", "", module[1]), pattern):
                yield _group(module[1], module[0])


def _group(scope: str, module: str) -> Group:
    declared = [(kind, name, int(top or 0) + 1) for kind, top, name in _DECLARATION.findall(module)]
    widths = {name: width for _, name, width in declared}
    names = sorted(name for kind, name, _ in declared if kind in ("input", "output"))
    ports, fields = [], []
    for port in (each for each in names if each not in ("clk", "rst") and each[0] != "_"):
        own = [each for each in widths if each.startswith((f"{port}.", f"{port}["))]
        parents = {each[: at.start()] for each in own for at in re.finditer(r"[.[]", each)}
        ports.append(port)
        fields += [each for each in own if each not in parents] or [port]

    def signals(names: list[str]) -> list[Signal]:
        return [Signal(each, widths[each]) for each in names if 0 < widths[each] <= _WIDEST]

    return Group(scope, signals(ports), signals(fields))


def _for_gtkwave(groups: list[Group], time: int | None) -> Iterator[str]:
    yield f"[*] {NOTE}"
    if time is not None:
        yield f"[timestart] {max(time - 16 * _PERIOD_NS, 0)}"
        yield f"*-7.0 {time}"  # The zoom, and the marker.
    for group in groups:
        yield from (_COMMENT, f"-{group.scope}")
        for name, width in group.fields:
            yield _BINARY if width == 1 else _DECIMAL if name == "cycle" else _HEXADECIMAL
            yield f"{group.scope}.{name}" + f"[{width - 1}:0]" * (width > 1)


def _for_surfer(groups: list[Group], time: int | None) -> Iterator[str]:
    yield f"# {NOTE}"
    for group in groups:
        yield f"divider_add {group.scope}"
        yield from (f"variable_add {group.scope}.{each.name}" for each in group.ports)
    # Surfer parts a name at its dots, and so can take a struct's fields only with their module.
    for group in [each for each in groups if each.fields != each.ports][:1]:
        yield from ("divider_add fields", f"scope_add {group.scope}")
    if time is not None:
        yield f"cursor_set {time}"
