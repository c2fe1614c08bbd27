"""The geometry of the page's pictures. `pictures.html` turns it into SVG."""

import math
import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from .diagnosis import Analysis, short_name
from .recording import Event

MAX_SPANS = 2000
_CYCLES_PER_WARP = 500
"""The timeline's length. The more warps and beats share a core, the slower each warp goes."""
_STALL_TURNS = 3
"""A warp is drawn as waiting once the core's warps could all have issued this often without it."""


@dataclass
class Span:
    """Cycles in which a warp has one mask. `line` is that of its first instruction."""

    start: int
    end: int
    mask: int
    line: int | None

    @property
    def path(self) -> str:
        """A rectangle for each run of active lanes, in cycles across and lanes down."""
        width = self.end - self.start
        runs = re.finditer("1+", f"{self.mask:b}"[::-1])
        return "".join(f"M{self.start} {n.start()}h{width}v{len(n[0])}h-{width}z" for n in runs)


@dataclass
class Strip:
    """One warp: the masks that it `held`, and the parts of those in which it was `issuing`."""

    held: list[Span] = field(default_factory=list)
    issuing: list[Span] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline:
    warps: dict[tuple[int, int], Strip]
    start: int
    cycles: int

    @property
    def ticks(self) -> range:
        steps = (first * 10**power for power in range(9) for first in (1, 2, 5))
        step = next(each for each in steps if self.cycles <= 12 * each)
        return range(-(-self.start // step) * step, self.start + self.cycles + 1, step)


def timeline(profile: Analysis) -> Timeline:
    """From the start of the launch, or from just before its first split if that comes late."""
    events, entry = profile.recording.events, profile.launch.entry
    lines = {site.pc: site.line for site in profile.recording.sites}
    turn = max(len({event.warp for event in events}), 4) * profile.config.beats
    length, stall = _CYCLES_PER_WARP * turn, _STALL_TURNS * turn
    start = min(_first_split(events, entry) - length // 10, events[-1].cycle + 1 - length)
    if start < length // 2:
        start = 0 if events[0].cycle < length // 2 else events[0].cycle
    warps, end, room = defaultdict[tuple[int, int], Strip](Strip), start, MAX_SPANS
    for event in (each for each in events if each.cycle >= start):
        if room <= 0 or event.cycle >= start + length:
            break
        strip, end = warps[event.core, event.warp], event.cycle + 1
        for spans, longest_gap in ((strip.held, math.inf), (strip.issuing, stall)):
            # A mask is held from the instruction before, unless that was another warp's last.
            goes_on = spans and event.pc != entry and event.cycle - spans[-1].end < longest_gap
            if goes_on and spans[-1].mask == event.mask:
                spans[-1].end = end
            else:
                begin = spans[-1].end if goes_on else event.cycle
                spans.append(Span(begin, end, event.mask, lines[event.pc]))
                room -= 1
    return Timeline(dict(sorted(warps.items())), start, end - start)


def _first_split(events: list[Event], entry: int) -> int:
    masks: dict[tuple[int, int], int] = {}
    for event in events:
        if event.pc != entry and masks.get((event.core, event.warp), 0) & ~event.mask:
            return event.cycle
        masks[event.core, event.warp] = event.mask
    return 0


def array(profile: Analysis) -> dict[str, Any]:
    """What `array.js` draws from."""
    trace = profile.recording.array
    sites = (site for site in profile.recording.sites if site.line is not None)
    lines = {site.pc: short_name(profile.lines[site.line or 0]) for site in sites}
    sweeps = [
        {"multiply": s.multiply, "line": lines.get(s.pc), "k": s.k, "n": s.n, "weights": s.weights}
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
    return f"{value:{'d' if integer else '.5g'}}"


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
