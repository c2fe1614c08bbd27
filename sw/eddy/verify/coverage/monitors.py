"""Gives Verilator something to count that leads back to the Amaranth source.

The generated Verilog will not do as it is. It repeats an `If` for each signal assigned under it,
names no line for a branch, and has each signal once in every module that passes it on. So each
module gets a monitor, and only that is counted: a line of Verilog for each branch of its source,
and a register for each bit that it drives. Both are sampled at the clock, outside reset.
"""

import copy
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import amaranth
from amaranth.lib import wiring

from eddy.base.cache import cached, digest
from eddy.sim.design import Design, component_design
from eddy_rtl import verilog
from eddy_rtl.lib.internals import editing_netlists, nir

_NOT_THE_DESIGN = (str(Path(amaranth.__file__).parent), verilog.__file__)
_WORD_BITS = 64
"""In a wider signal, Verilator 5.052 credits the toggles of one word to all the words above it."""

Place = tuple[str, int]
_T = TypeVar("_T")


@dataclass(frozen=True)
class Branch:
    """`places` are the files and lines of its condition and of the statements under it."""

    name: str
    places: tuple[Place, ...]


@dataclass(frozen=True)
class Bit:
    place: Place
    signal: str
    field: str
    index: int


@dataclass(frozen=True)
class Monitor:
    """Instances with the same logic and the same `path` but for its numbers share one."""

    path: str
    branches: tuple[Branch, ...]
    bits: tuple[Bit, ...]


@dataclass(frozen=True)
class Watched:
    """A design with monitors. `branches` and `bits` go by the line of Verilog that counts them."""

    design: Design
    branches: dict[int, tuple[Monitor, Branch]]
    bits: dict[int, tuple[Monitor, tuple[Bit, ...]]]


def watch(component: wiring.Component, top: str) -> Watched:
    monitors: dict[Monitor, str] = {}

    def add_monitors(netlist: Any) -> None:
        for index in range(len(netlist.modules)):
            _attach(netlist, index, monitors)

    with editing_netlists(add_monitors):
        design = copy.copy(component_design(component, top))

    lines = ["/*verilator coverage_off*/", *design.verilog.read_text("utf-8").splitlines()]
    lines.append("/*verilator coverage_on*/")
    watched = Watched(design, {}, {})
    for monitor, name in monitors.items():
        _write(monitor, name, lines, watched)
    text = "\n".join([*lines, ""])
    design.identity = digest(text)
    entry = cached(
        "designs", design.identity, lambda to: (to / "design.v").write_text(text, "utf-8")
    )
    design.verilog = entry / "design.v"
    return watched


def _write(monitor: Monitor, name: str, lines: list[str], watched: Watched) -> None:
    """Verilator counts no toggles of a name that starts with an underscore.

    A bit is followed from when it is first low, so that an initial 1 is no rise, until it falls
    again, since counting on would slow each cycle.
    """
    words = _words(monitor.bits)
    ports = [f"input [{len(monitor.branches) or 1} - 1:0] _taken"]
    ports += [f"input [{len(word) - 1}:0] _now{at}" for at, word in enumerate(words)]
    lines.append(f"module {name}(input _clk, _rst, {', '.join(ports)});")
    for at, word in enumerate(words):
        lines.append(f"  reg [{len(word) - 1}:0] bits{at}, _low{at}, _fell{at};")
        watched.bits[len(lines)] = monitor, word
    lines.append("  always @(posedge _clk) if (!_rst) begin")
    for at in range(len(words)):
        lines.append(f"    bits{at} <= _now{at} & _low{at} & ~_fell{at};")
        lines.append(f"    _low{at} <= _low{at} | ~_now{at};")
        lines.append(f"    _fell{at} <= _fell{at} | bits{at} & ~_now{at};")
    for at, branch in enumerate(monitor.branches):
        lines.append(f"    if (_taken[{at}]) begin end")
        watched.branches[len(lines)] = monitor, branch
    lines += ["  end", "endmodule"]


def _words(bits: Sequence[_T]) -> list[tuple[_T, ...]]:
    return [tuple(bits[at : at + _WORD_BITS]) for at in range(0, len(bits), _WORD_BITS)]


def _attach(netlist: Any, index: int, monitors: dict[Monitor, str]) -> None:
    module = netlist.modules[index]
    cells = {at: netlist.cells[at] for at in module.cells}
    cases, muxes, bits = _cases(netlist, cells), _muxes(cells), _bits(netlist, module, cells)
    if not (cases or muxes or bits):
        return

    def add(width: int, cell: Any) -> list[Any]:
        return list(netlist.add_value_cell(width, cell)) if width else []

    # The condition of a case is not a wire until something is assigned under it.
    marks = [
        nir.Assignment(cond=cond, start=at, value=nir.Value.ones(), src_loc=None)
        for at, cond in enumerate(cases)
    ]
    none = nir.Value.zeros(len(marks))
    taken = add(
        len(marks), nir.AssignmentList(index, default=none, assignments=marks, src_loc=None)
    )
    branches = list(cases.values())
    for select, place in muxes:
        inverse = nir.Operator(index, operator="~", inputs=[nir.Value(select)], src_loc=None)
        taken += [select, *add(1, inverse)]
        branches += [Branch(f"Mux {side}", (place,)) for side in ("true", "false")]

    path = re.sub(r"\d+", "#", ".".join(module.name[1:]) or module.name[0])
    monitor = Monitor(path, tuple(branches), tuple(bits.values()))
    ports: dict[str, Any] = {f"_now{at}": word for at, word in enumerate(_words(list(bits)))}
    ports["_taken"] = taken or nir.Value.zeros()
    ports |= {f"_{n}": nir.Net.from_cell(0, netlist.top.ports_i[n][0]) for n in ("clk", "rst")}
    kind = monitors.setdefault(monitor, f"coverage_{len(monitors)}")
    unused: dict[str, Any] = {
        name: {} for name in ("parameters", "attributes", "ports_o", "ports_io")
    }
    netlist.add_cell(
        nir.Instance(index, type=kind, name="coverage", ports_i=ports, src_loc=None, **unused)
    )


def _in_design(place: Place | None) -> bool:
    return place is not None and not place[0].startswith(_NOT_THE_DESIGN)


def _cases(netlist: Any, cells: dict[int, Any]) -> dict[Any, Branch]:
    """Each arm of an `If`, a `Switch` or an `FSM`, and each element of an `Array`, by its net."""
    statements, found = defaultdict(set), {}
    for cell in cells.values():
        for assignment in cell.assignments if isinstance(cell, nir.AssignmentList) else ():
            statements[assignment.cond].add(assignment.src_loc)
    for at, cell in cells.items():
        if not isinstance(cell, nir.PriorityMatch) or not _in_design(cell.src_loc):
            continue
        for arm, match in enumerate(cell.inputs):
            cond = nir.Net.from_cell(at, arm)
            header: Any = None if match.is_const else netlist.cells[match.cell].src_loc
            places = sorted(filter(_in_design, {header, *statements[cond]})) or [cell.src_loc]
            found[cond] = Branch(f"arm {arm + 1}", tuple(places))
    return found


def _muxes(cells: dict[int, Any]) -> list[tuple[Any, Place]]:
    return [
        (cell.inputs[0][0], cell.src_loc)
        for cell in cells.values()
        if isinstance(cell, nir.Operator) and cell.operator == "m"
        if _in_design(cell.src_loc) and not cell.inputs[0][0].is_const
    ]


def _bits(netlist: Any, module: Any, cells: dict[int, Any]) -> dict[Any, Bit]:
    """Each net that the module drives and that has a name, once, under the module's own file."""
    owner = module
    found: dict[Any, Bit] = {}
    while not _in_design(owner.src_loc):  # One of Amaranth's queues, say.
        owner = netlist.modules[owner.parent]
    for signal in module.signal_names:
        place = signal.src_loc if signal.src_loc[0] == owner.src_loc[0] else owner.src_loc
        fields = netlist.signal_fields[signal]
        for path in sorted(fields, key=len, reverse=True):
            field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
            for index, net in enumerate(fields[path].value):
                if not net.is_const and net.cell in cells:
                    found.setdefault(net, Bit(place, signal.name.replace("__", "."), field, index))
    return found
