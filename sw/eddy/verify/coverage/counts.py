"""Reads Verilator's counts, and sorts them by source file and line."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .monitors import Watched

_POINT = re.compile(r"^C '(.*)' (\d+)$", re.MULTILINE)
_TOGGLE = re.compile(r"bits\d+(?:\[(\d+)\])?(?::.*)?")
_BRANCHES = re.compile(r"\bm\.(If|Elif|Case|State)\(|\bMux\(")

Counts = Counter[tuple[int, str]]


def read(path: Path) -> Counts:
    """By line of Verilog and Verilator's name for the point, summed over instances."""
    counts = Counts()
    for point, count in _POINT.findall(path.read_text("utf-8")):
        keys = dict(pair.split("\2") for pair in point.split("\1")[1:])
        counts[int(keys["l"]), keys["o"]] += int(count)
    return counts


@dataclass
class Line:
    """`branches` has the block, the name and the cycles of each that this line belongs to."""

    number: int
    text: str
    branches: list[tuple[str, str, int]] = field(default_factory=list)
    excuse: str | None = None

    @property
    def missed(self) -> list[tuple[str, str]]:
        return [(path, name) for path, name, cycles in self.branches if not cycles]

    @property
    def state(self) -> str:
        if not self.branches:
            return "unbuilt" if _BRANCHES.search(self.text) else "plain"
        return "covered" if not self.missed else "excluded" if self.excuse else "missed"


@dataclass
class Signal:
    """`stuck` has, by field, the bits that did not both rise and fall."""

    bits: int = 0
    toggled: int = 0
    stuck: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))


@dataclass
class Source:
    """`signals` go by line, block and name."""

    path: Path
    signals: dict[tuple[int, str, str], Signal] = field(default_factory=lambda: defaultdict(Signal))

    @cached_property
    def lines(self) -> list[Line]:
        return [Line(*each) for each in enumerate(self.path.read_text("utf-8").splitlines(), 1)]

    @property
    def totals(self) -> Counter[str]:
        """Lines in each state, and bits."""
        totals = Counter(line.state for line in self.lines)
        for signal in self.signals.values():
            totals.update(bits=signal.bits, toggled=signal.toggled)
        return totals


def by_source(watched: Watched, counts: Counts) -> list[Source]:
    """A `Source` for each file that has a branch or drives a signal."""
    sources: dict[str, Source] = {}

    def source(file: str) -> Source:
        return sources.get(file) or sources.setdefault(file, Source(Path(file)))

    for at, (monitor, branch) in watched.branches.items():
        for file, number in branch.places:
            line = source(file).lines[number - 1]
            line.branches.append((monitor.path, branch.name, counts[at, "if"]))

    edges = defaultdict(list)
    for (at, name), count in counts.items():
        if at in watched.bits and (toggle := _TOGGLE.fullmatch(name)):
            edges[at, int(toggle[1] or 0)].append(count)
    for at, (monitor, word) in watched.bits.items():
        for index, bit in enumerate(word):
            file, number = bit.place
            signal = source(file).signals[number, monitor.path, bit.signal]
            signal.bits += 1
            if min(edges[at, index], default=0):
                signal.toggled += 1
            else:
                signal.stuck[bit.field].add(bit.index)
    return [sources[file] for file in sorted(sources)]
