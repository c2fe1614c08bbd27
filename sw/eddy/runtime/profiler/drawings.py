"""What the page's pictures are drawn from: by `web/pictures.html`, or by the scripts beside it."""

import math
import struct
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from eddy_arch.counters import CORE_STALLS
from eddy_arch.trace import PIPES as PIPES

from .boxes import ACCESSES, BOXES
from .diagnosis import Analysis, short_name
from .metrics import worded
from .recording import Timeline
from .states import MEANINGS, State
from .timeline import WINDOW_CYCLES as WINDOW_CYCLES

MAX_SITES = 20_000
"""Others than the costliest are shown by their PC alone."""
_LINE_LENGTH, _COSTLIEST_LINES = 200, 6
COLOURS = {
    "work": "issues",
    "ready": "is ready",
    "wait": "or waits for memory",
    "arithmetic": "arithmetic",
    "steering": "a branch or fetch",
    "barrier": "a barrier",
    "matrix": "the matrix unit",
    "graphics": "a texture or the rasteriser",
    "unknown": "",
}
"""The variables of `page.css`, with their words in the legend."""
_COLOUR_OF = {
    State.ISSUE: "work",
    **dict.fromkeys([State.READY, State.PIPE], "ready"),
    **dict.fromkeys([State.QUEUE, State.MEMORY], "wait"),
    State.ARITHMETIC: "arithmetic",
    **dict.fromkeys([State.BRANCH, State.FETCH, State.ICACHE], "steering"),
    State.BARRIER: "barrier",
    State.MATRIX: "matrix",
    **dict.fromkeys([State.TEXTURE, State.RASTER], "graphics"),
}


def names(profiles: Iterable[Analysis]) -> dict[str, Any]:
    """What the numbers in every launch's tables stand for."""
    states = [
        {"name": each.name, "meaning": MEANINGS[each], "colour": _COLOUR_OF.get(each, "unknown")}
        for each in State
    ]
    counts = sum((Counter(each.counters) for each in profiles), Counter[str]())
    stalls = [worded(each, counts).meaning for each in CORE_STALLS]
    lists = {"states": states, "stalls": stalls, "boxes": BOXES, "accesses": ACCESSES}
    return lists | {"window": WINDOW_CYCLES}


def launch(profile: Analysis, timeline: Timeline) -> dict[str, Any]:
    """What `launch.js` reads."""
    config, by_line = profile.config, Counter[int]()
    costs = sorted(profile.costs.each, key=lambda each: -each.total)
    for cost in costs:
        if cost.site.line is not None:
            by_line[cost.site.line] += round(cost.total)
    return {
        **asdict(timeline),
        **{name: getattr(config, name) for name in ("cores", "warps", "lanes", "beats")},
        "cycles": profile.cycles,
        "sites": [(c.site.pc, c.site.assembly, c.site.line) for c in costs[:MAX_SITES]],
        "lines": [(short_name(each), each.text[:_LINE_LENGTH]) for each in profile.lines],
        "costliest": by_line.most_common(_COSTLIEST_LINES),
        "figures": [each for each in _figures(profile).items() if each[1] is not None],
    }


def _figures(profile: Analysis) -> dict[str, float | None]:
    """For a comparison. The name of a fraction starts with a percent sign."""
    metrics = profile.metrics
    return {
        "cycles": profile.cycles,
        "warp instructions": profile.counters["instructions"],
        "estimated picojoules": round(profile.energy["total"]) if profile.energy else None,
        "%occupancy": metrics.occupancy,
        "%active lanes": metrics.active_lanes,
        "%coalescing": metrics.coalescing,
        "%bank conflicts": metrics.bank_conflicts,
        "%cache hits": metrics.cache_hits,
        "%L2 hits": metrics.l2_hits,
        "%DRAM row conflicts": metrics.dram.row_conflicts if metrics.dram else None,
        "%use of the DRAM": metrics.dram.busy if metrics.dram else None,
        "%use of the texture unit": metrics.texture_utilisation,
        "%texture misses a lookup": metrics.texture_misses,
        "%use of the array": metrics.matrix_utilisation,
        **{f"%use of the {name}": share for name, share in metrics.pipes.items()},
        **{f"cycles in which {stall.meaning}": cycles for stall, cycles in metrics.stalls},
    }


def array(profile: Analysis) -> dict[str, Any]:
    """What `array.js` draws from."""
    trace = profile.recording.array
    sites = (site for site in profile.recording.sites if site.line is not None)
    lines = {site.pc: short_name(profile.lines[site.line or 0]) for site in sites}
    sweeps = [
        {"multiply": s.multiply, "line": lines.get(s.pc), "k": s.k, "n": s.n, "weights": s.weights}
        | {"a": s.a_corner, "b": s.b_corner}
        for s in trace.sweeps
    ]
    rows = [
        {"cycle": row.cycle, "sweep": row.sweep, "m": row.m, "inputs": row.inputs}
        | {"sums": [_accumulator(bits, trace.sweeps[row.sweep].integer) for bits in row.sums]}
        for row in trace.rows
    ]
    facts = {"dim": profile.config.matrix_dim, "latency": trace.latency, "agrees": trace.agrees}
    return facts | {"sweeps": sweeps, "rows": rows}


def _accumulator(bits: int, integer: bool) -> str:
    [value] = struct.unpack("<i" if integer else "<f", struct.pack("<I", bits))
    return f"{value:{'d' if integer else '.7g'}}"


class RooflinePlot:
    """Logarithmic axes, on which `x` and `y` give positions from 0 to 1."""

    def __init__(self, profile: Analysis) -> None:
        self.roofline = roofline = profile.metrics.roofline
        self.rate = roofline.operations / profile.cycles
        self.intensity = roofline.operations / max(roofline.bytes, 1)
        self.ridge = roofline.peak / roofline.bandwidth
        self.roof = min(roofline.peak, self.intensity * roofline.bandwidth)
        self.x_ticks = _decades(min(self.intensity, self.ridge), max(self.intensity, self.ridge))
        lowest_roof = self.x_ticks[0] * roofline.bandwidth
        self.y_ticks = _decades(min(self.rate, lowest_roof), max(1.5 * roofline.peak, self.rate))

    def x(self, intensity: float) -> float:
        return _position(intensity, self.x_ticks)

    def y(self, rate: float) -> float:
        return _position(rate, self.y_ticks)


def _decades(low: float, high: float) -> list[float]:
    first, last = math.floor(math.log10(low / 1.5)), math.ceil(math.log10(high * 1.5))
    return [10.0**power for power in range(first, last + 1)]


def _position(value: float, ticks: list[float]) -> float:
    return math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0])
