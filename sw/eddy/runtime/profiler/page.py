"""The report: one page with no link to anything outside it, from the files in `web/`."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from eddy.runtime.control import Descriptor
from eddy.sim.dram import DRAM_COUNTERS
from eddy_arch.counters import COUNTERS

from . import drawings, timeline
from .diagnosis import Analysis, short_name
from .listing import MAX_INSTRUCTIONS, listing
from .metrics import worded
from .passes import PassProfile, counted
from .recording import Timeline

if TYPE_CHECKING:
    import jinja2

MAX_SHOWN = 16
MAX_PASSES, MAX_DRAWS = 1000, 200
"""Those with a row. `MAX_SHOWN` passes are shown in full."""
MAX_PAGE_BYTES = 9_000_000
"""Timelines are thinned to keep to this, and then launches are left out."""
_TIMELINES_SHARE = 0.6
_LEAST_TIMELINE_BYTES = 50_000
_SCRIPTS = "launch strips stretch timeline stepper core array compare main"


@dataclass(frozen=True)
class Launch:
    """A row of the overview. `kernel` tells kernels of one name apart."""

    number: int
    kernel: str
    launch: Descriptor
    cycles: int
    profile: Analysis | None = None

    @classmethod
    def of(cls, number: int, profile: Analysis) -> "Launch":
        return cls(number, profile.kernel, profile.launch, profile.cycles, profile)


@dataclass(frozen=True)
class KernelTotal:
    """All the launches of one kernel."""

    kernel: str
    launches: int
    cycles: int


@dataclass(frozen=True)
class Pass:
    """One of the renderer's. `launch` is the number of its last."""

    number: int
    launch: int
    profile: PassProfile


def page_of(*profiles: Analysis) -> str:
    """Two are compared."""
    launches = [Launch.of(*each) for each in enumerate(profiles, start=1)]
    passes = [Pass(n, n, p.render_pass) for n, p in enumerate(profiles, start=1) if p.render_pass]
    return render(launches, launches, is_comparison=len(profiles) == 2, passes=passes)


def render(
    launches: Sequence[Launch],
    shown: Sequence[Launch],
    totals: Sequence[KernelTotal] = (),
    is_comparison: bool = False,
    passes: Sequence[Pass] = (),
) -> str:
    """`shown` are those of the `launches` to show in full, the most important first."""
    shown = shown[:MAX_SHOWN]
    timelines = _timelines([each.profile for each in shown if each.profile])
    omitted = max(sum(each.launches for each in totals) - len(launches), 0)
    about = {"totals": totals, "omitted": omitted, "is_comparison": is_comparison}
    about |= {"passes": passes, "shown_passes": _shown_passes(passes)}
    while True:
        page = _template().render(launches=launches, shown=shown, timelines=timelines, **about)
        if len(shown) == 1 or len(page.encode(errors="replace")) <= MAX_PAGE_BYTES:
            return page
        shown = shown[:-1]


def _shown_passes(passes: Sequence[Pass]) -> list[Pass]:
    """The longest, and the first ones."""
    longest = max(passes, key=lambda each: each.profile.cycles, default=None)
    return [each for n, each in enumerate(passes) if n < MAX_SHOWN - 1 or each is longest]


def _timelines(profiles: Sequence[Analysis]) -> list[Timeline]:
    """The largest is halved until they all fit."""
    timelines = [
        each.recording.timeline
        if each.recording.queueing
        else timeline.of_events(each.recording.events, each.config)
        for each in profiles
    ]
    sizes = [len(each.states) + len(each.visits) for each in timelines]
    while sum(sizes) > _TIMELINES_SHARE * MAX_PAGE_BYTES and max(sizes) > _LEAST_TIMELINE_BYTES:
        at = sizes.index(max(sizes))
        timelines[at] = smaller = timeline.halved(timelines[at], profiles[at].config)
        size = len(smaller.states) + len(smaller.visits)
        sizes[at] = size if size < sizes[at] else 0  # It is as small as it gets.
    return timelines


def _percent(value: float | None) -> str:
    return "-" if value is None else "<1%" if 0 < value < 0.005 else f"{value:.0%}"


def _joules(picojoules: float) -> str:
    for unit in "pJ", "nJ", "µJ", "mJ":
        if picojoules < 999.5:
            return f"{picojoules:.3g} {unit}"
        picojoules /= 1000
    return f"{picojoules:.3g} J"


@cache
def _template() -> "jinja2.Template":
    import jinja2

    scripts = (files(__package__) / "web" / f"{name}.js" for name in _SCRIPTS.split())
    script = "\n".join(['"use strict";', *(each.read_text(encoding="utf-8") for each in scripts)])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("eddy.runtime.profiler", "web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "short_name": short_name,
        "number": "{:,}".format,
        "percent": _percent,
        "joules": _joules,
        "sentence": lambda text: text[:1].upper() + text[1:],
        "counted": counted,
    }
    environment.globals |= {
        "COUNTERS": COUNTERS + DRAM_COUNTERS,
        "MAX_INSTRUCTIONS": MAX_INSTRUCTIONS,
        "MAX_PASSES": MAX_PASSES,
        "MAX_DRAWS": MAX_DRAWS,
        "SCRIPT": script,
        "SCRIPT_HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "drawings": drawings,
        "listing": listing,
        "worded": worded,
    }
    return environment.get_template("page.html")
