"""The page's table of source lines, with the instructions of each."""

from collections import defaultdict
from dataclasses import dataclass, fields

from eddy.compiler.image import SourceLine

from .costs import Cost
from .diagnosis import Analysis
from .recording import Site

MAX_INSTRUCTIONS = 1500
"""A kernel's listing has only its costliest."""
_SHORT_LISTING, _SHOWN_PER_LINE, _NOTABLE = 60, 8, 0.04
"""Without a click, a longer listing shows instructions only for lines with this share of cycles."""


@dataclass(frozen=True)
class Row:
    """A source line, the sum of its instructions, and those that are listed, or `shown` at once."""

    line: SourceLine | None
    total: Site
    cycles: float
    work: float
    listed: list[Cost]
    shown: list[Cost]


def listing(profile: Analysis) -> list[Row]:
    costs = profile.costs.each
    listed = set(_costliest(costs, MAX_INSTRUCTIONS))
    by_line = defaultdict[int | None, list[Cost]](list)
    for cost in costs:
        by_line[cost.site.line].append(cost)
    counts = [each.name for each in fields(Site) if each.default == 0]
    rows = []
    for index, group in by_line.items():
        total = Site(0)
        for name in counts:
            setattr(total, name, sum(getattr(each.site, name) for each in group))
        if kept := [each for each in group if each in listed]:
            line = profile.line(index)
            cycles, work = sum(each.total for each in group), sum(each.work for each in group)
            is_notable = cycles >= _NOTABLE * profile.costs.cycles or len(costs) <= _SHORT_LISTING
            is_notable |= line is not None and line == profile.bottleneck.line
            shown = _costliest(kept, _SHOWN_PER_LINE * is_notable)
            rows.append(Row(line, total, cycles, work, kept, shown))
    return sorted(rows, key=lambda r: (0, r.line.file, r.line.number) if r.line else (1, "", 0))


def _costliest(costs: list[Cost], count: int) -> list[Cost]:
    """In the program's order."""
    return sorted(sorted(costs, key=lambda each: -each.total)[:count], key=lambda c: c.site.pc)
