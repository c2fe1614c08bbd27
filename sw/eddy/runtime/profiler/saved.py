"""A measurement as a JSON file."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from eddy.base.errors import ConfigError, Error
from eddy.base.text import read_text
from eddy.runtime.checks import shown
from eddy.sim.dram import DRAM_COUNTERS
from eddy_arch.counters import COUNTERS

from . import tables, timeline
from .measurement import Measurement
from .states import State

FORMAT = 5
"""Version 4 lacks the renderer's pass, and the waits and counters of the graphics units. Version 3
also lacks the energy, and the counters of the bus, the L2 and the DRAM. Version 2 also lacks the
timeline and the warps' waits. Version 1 also lacks the fields and counters of beats: its GPU served
a whole warp at once."""
_FIRST_COUNTERS = COUNTERS[: [each.name for each in COUNTERS].index("copy_writes") + 1]
MAX_FILE_BYTES = 256 << 20

Loaded = TypeVar("Loaded", bound=Measurement)


def to_json(measurement: Measurement) -> str:
    return json.dumps({"format": FORMAT} | asdict(measurement))


def read(kind: type[Loaded], path: Path) -> Loaded:
    """Refuses a file that the page or an export could not be made from."""
    from pydantic import ValidationError

    text = read_text(path, limit=MAX_FILE_BYTES)
    try:
        saved = json.loads(text, parse_int=_count)
        if not isinstance(saved, dict) or "format" not in saved:
            raise ValueError('it has no "format"')
        if type(version := saved["format"]) is not int or not 1 <= version <= FORMAT:
            raise Error(f"{path} has format {shown(version)}, but this Eddy reads 1 to {FORMAT}")
        loaded: Loaded = _adapter(cast(type, kind)).validate_json(text, strict=True)
        for later in COUNTERS[len(_FIRST_COUNTERS) :]:  # As on a board that lacks it.
            loaded.counters.setdefault(later.name, 0)
        problem = next(_contradictions(loaded), None)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, ConfigError) as error:
        problem = str(error)
    except RecursionError:
        problem = "it is nested too deeply"
    if problem:
        raise Error(f"{path} is not a profile that Eddy saved as JSON: {problem}")
    return loaded


@cache
def _adapter(kind: type) -> Any:
    """Checks JSON against the annotations of the fields."""
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _count(digits: str) -> int:
    if len(digits) > 20 or not 0 <= int(digits) < 1 << 64:
        raise ValueError(f"{shown(digits)} is no count of 64 bits")
    return int(digits)


def _contradictions(saved: Measurement) -> Iterator[str]:
    """What the fields' types allow, but no launch gives."""
    if not isinstance(saved.provenance.get("config"), dict):
        yield "its provenance has no config"
    config, launch, recording = saved.config, saved.launch, saved.recording
    if not isinstance(saved.provenance.get("dram"), dict | None):
        yield "its provenance has a dram that is no table of timings"
    counters = COUNTERS + (DRAM_COUNTERS if saved.dram else ())
    for name in (*(each.name for each in counters), *saved.user_counters):
        if name not in saved.counters:
            yield f"it lacks the counter {shown(name)}"
    if not (saved.cycles and recording.period_cycles and all(launch.grid + launch.block)):
        yield "its cycles, its period or a side of its launch is 0"
    if (energy := saved.energy) is not None and not (
        "total" in energy and all(0 <= each <= energy["total"] < 1e40 for each in energy.values())
    ):
        yield "its energy has no total, or a part that is negative or over the total"
    if saved.render_pass and not saved.render_pass.is_consistent:
        yield "its pass is empty, or has the overdraw of another size"
    for site in recording.sites:
        if not site.issues or (site.line is not None and site.line >= len(saved.lines)):
            yield f"the instruction at {site.pc:#x} never issued, or its line is missing"
    known = {site.pc for site in recording.sites}
    if known and not recording.events:
        yield "it has instructions, but no events"
    for event in recording.events:
        is_possible = event.cycle <= event.end <= saved.cycles and not event.mask >> config.lanes
        is_possible &= event.core < config.cores and event.warp < config.warps
        if event.pc not in known or not is_possible or (event.pc | event.end + 1) >> 32:
            yield f"the event of cycle {event.cycle} does not belong to this launch"
    if any(not known >= {each.branch, each.pc} for each in recording.partings):
        yield "lanes are parted at an instruction that it lacks"
    yield from _timeline_contradictions(saved)
    for row in recording.array.rows:
        if row.sweep >= len(recording.array.sweeps) or any(each >> 32 for each in row.sums):
            yield f"the array's row of cycle {row.cycle} has no sweep, or sums of over 32 bits"


def _timeline_contradictions(saved: Measurement) -> Iterator[str]:
    kept, config = saved.recording.timeline, saved.config
    rows = tables.unpack(kept.states, len(timeline.COLUMNS)).astype(int)
    tables.unpack(kept.visits, timeline.VISIT_COLUMNS)
    order = rows[:, timeline.TRACK] << 32 | rows[:, timeline.CYCLE]
    is_known = rows[:, timeline.TRACK] < config.cores * config.warps
    if (order[1:] < order[:-1]).any() or not (
        is_known & (rows[:, timeline.STATE] < len(State))
    ).all():
        yield "its timeline is out of order, or has a warp or a state that does not exist"
    most = timeline.FIRST_WINDOWS + timeline.MAX_WINDOWS + 1
    if (
        not 0 < kept.step < 1 << 32
        or len(kept.windows) > most
        or max(kept.windows, default=0) >> 32
    ):
        yield "its timeline's step or windows are impossible"
