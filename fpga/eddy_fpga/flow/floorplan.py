"""Fixes the places of RAMs and multipliers, for a design that fills its chip.

Left alone, the placer scatters them before it has found the shape of the logic. Each drags its part
of a block along, and the wires between those parts are long, and crowd the chip.
"""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..families.family import TOP
from ..families.floorplan import Region, Site
from .netlist import Netlist

_PIECE = re.compile(r"(.*)\.(\d+)\.(\d+)")
"""Yosys names a piece of a RAM by the RAM, by its copy for a read port, and by its slice."""


def places(
    regions: Sequence[Region], sites: Sequence[Site], cells: Mapping[str, tuple[str, str]]
) -> dict[str, str]:
    """A site for those of `cells` that a region has room for. Each has its kind and its block."""
    chosen: dict[str, str] = {}
    for block, rows, left, right in regions:
        free = sorted(
            site
            for site in sites
            if site.y in rows and left <= site.x <= right and site.name not in chosen.values()
        )
        names = [
            name
            for name, (kind, origin) in cells.items()
            if free and kind == free[0].kind and fnmatchcase(f"{origin}.", f"{block}.*")
        ]
        names = sorted(set(names) - set(chosen), key=_along_the_word)[: len(free)]
        for number, name in enumerate(names):
            chosen[name] = free[(2 * number + 1) * len(free) // (2 * len(names))].name
    return chosen


def _along_the_word(cell: str) -> tuple[str, int, int]:
    """Copies of one slice share their write data, and so a column."""
    found = _PIECE.fullmatch(cell)
    return (found[1], int(found[3]), int(found[2])) if found else (cell, 0, 0)


def fix(regions: Sequence[Region], sites: Sequence[Site], netlist: Netlist, path: Path) -> None:
    """Writes the places into Yosys's JSON."""
    design: Any = json.loads(path.read_bytes())
    cells = design["modules"][TOP]["cells"]
    known = {name: (cell["type"], netlist.origin(name)[0]) for name, cell in cells.items()}
    for name, site in places(regions, sites, known).items():
        cells[name]["attributes"]["BEL"] = site
    path.write_text(json.dumps(design), encoding="utf-8")
