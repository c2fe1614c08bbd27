"""The changes that a user could make to a launch, each as what it would cut from the `Costs`.

Where the trace shows waste, such as a replay or an idle lane, the cut is that waste. Elsewhere it
is a share that a rewrite can usually reach, which is smaller the less is known to be wrong.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from eddy.compiler.image import SourceLine

from .costs import HALF, LITTLE, MOST, NEARLY_ALL, SOME, Cost, Costs, Cut, Mend
from .divergence import divergence
from .dram import DramWaits
from .measurement import Measurement
from .metrics import Metrics
from .recording import Site

_SATURATED = 0.7
"""A bus or an array that works in this share of the cycles is the limit itself."""
_LONG_FUNCTION = 8
"""Instructions of arithmetic, below which a call has become as cheap as an operator."""
_FUNCTION = re.compile(
    r"\b((a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|erfc?|fmod|hypot"
    r"|[lt]gamma)f?|printf|malloc)\s*\("
)
_DOUBLES, _LIBRARY = "double precision", "library functions"
_SLOW_UNITS = "divide", "double", "widen"
_ACCESSES_IN_A_LINE = 6
"""Those of a plain statement, with the loads of its pointers."""
_SHORT_KERNEL = 16
"""Lines of the instruction cache, which even the plainest kernel may have to fetch once."""


class Mends:
    def __init__(self, profile: Measurement, metrics: Metrics, costs: Costs) -> None:
        self._profile, self._metrics, self._costs = profile, metrics, costs
        self._warps = max(profile.counters["warps_launched"], 1)
        self._dram = DramWaits(profile, profile.dram, costs) if profile.dram else None
        self._by_line = defaultdict[int | None, list[Cost]](list)
        for cost in costs.each:
            self._by_line[cost.site.line].append(cost)

    def __iter__(self) -> Iterator[Mend]:
        yield from self._launch()
        yield from self._memory()
        yield from self._of_dram()
        yield from self._slow_arithmetic()
        yield from divergence(self._profile, self._metrics, self._costs)
        yield from self._barriers()
        yield from self._matrix()
        yield from self._graphics()
        for line, costs in self._by_line.items():
            if line is not None or not self._profile.lines:
                yield from self._of_any_line(costs)

    def _mend(
        self, cause: str, cuts: Sequence[Cut], evidence: str, hidden: float = 0
    ) -> Iterator[Mend]:
        """At the line that has the most of the cuts."""
        by_line = Counter[int]()
        for cut in cuts:
            if cut.cost.site.line is not None:
                by_line[cut.cost.site.line] += round(cut.cycles) + 1
        line = next((self._profile.lines[line] for line, _ in by_line.most_common(1)), None)
        if saving := self._costs.saving(cuts, hidden):
            yield Mend(cause, saving, evidence, line)

    def _where(self, test: Callable[[Site], object]) -> list[Cost]:
        return [each for each in self._costs.each if test(each.site)]

    def _share(self, costs: Sequence[Cost]) -> str:
        return f"{sum(each.total for each in costs) / self._costs.cycles:.0%} of cycles"

    def _repeated(self, costs: Iterable[Cost], usual: int = 1) -> float:
        """The share of their issues past the `usual` for a warp, as in a loop, unrolled or not."""
        issues = sum(each.site.issues for each in costs)
        return max(1 - usual * self._warps / issues, 0) if issues else 0

    def _gaps(self, cost: Cost) -> float:
        """Its cycles that more warps could fill. A slow unit would only make them queue."""
        is_slow = cost.site.unit in _SLOW_UNITS or cost.site.kind in ("divide", "matrix", "atomic")
        return 0 if is_slow else cost.delay + cost.work

    def _launch(self) -> Iterator[Mend]:
        profile, metrics, costs = self._profile, self._metrics, self._costs
        config, launch = profile.config, profile.launch
        fixed = costs.overhead / costs.cycles
        yield Mend(
            "launch overhead",
            LITTLE * fixed,
            f"no warp has work in {fixed:.0%} of cycles",
            profile.launch_line,
        )
        unchosen = metrics.shares.losses["scheduler"]
        evidence = f"it offers no warp in {unchosen:.0%} of cycles, though one is ready"
        yield Mend("the scheduler", MOST * unchosen, evidence, None)
        # The pipes' counters include that launch's beats, so to `shares` these cycles are work.
        if taken := profile.counters["stall_other_launch"] / metrics.core_cycles:
            evidence = f"its instructions take {taken:.0%} of cycles"
            yield Mend("another stream's launch", taken, evidence, profile.launch_line)
        yield from self._instruction_cache()
        if not launch.bare:
            yield from self._partly_filled()

        absent = 1 - metrics.resident_warps * costs.cores / (config.warps * config.cores)
        gaps = sum(map(self._gaps, costs.each))
        if "grid" in metrics.occupancy_limit and profile.recording.sites:
            gaps *= self._divisible()
        evidence = f"a core holds {metrics.resident_warps} of {config.warps} warps, because of "
        line = profile.shared_line if "shared" in metrics.occupancy_limit else None
        yield Mend(
            "low occupancy",
            costs.saving([], NEARLY_ALL * absent * gaps, config.cores),
            evidence + metrics.occupancy_limit,
            line or profile.launch_line or self._costliest_line(),
        )

    def _divisible(self) -> float:
        """More threads could share the work only as far as each one goes through much data."""
        lines = self._by_line.values()
        accesses = (
            [c for c in costs if c.site.parts or c.site.kind == "matrix"] for costs in lines
        )
        return max(self._repeated(each, _ACCESSES_IN_A_LINE) for each in accesses)

    def _costliest_line(self) -> SourceLine | None:
        lines = (each for each in self._by_line if each is not None)
        line = max(lines, key=lambda n: sum(c.total for c in self._by_line[n]), default=None)
        return self._profile.line(line)

    def _partly_filled(self) -> Iterator[Mend]:
        config, threads = self._profile.config, math.prod(self._profile.launch.block)

        def empty(width: int) -> float:
            return 1 - threads / (math.ceil(threads / width) * width)

        of_warps = empty(config.lanes)
        of_beats = empty(config.beat_lanes) if config.skip_beats else of_warps
        # Fuller warps are fewer. That shortens the waits only of those that had to wait to start.
        later = max(1 - config.warps * self._costs.cores / self._warps, 0)
        cuts = [
            Cut(c, of_warps, of_beats, of_beats, min(of_warps, later)) for c in self._costs.each
        ]
        turnover = self._costs.overhead * min(of_warps, later)
        evidence = f"a block of {threads} leaves {of_warps:.0%} of its lanes empty"
        line = self._profile.launch_line or self._costliest_line()
        yield Mend("partly filled warps", self._costs.saving(cuts, turnover), evidence, line)

    def _instruction_cache(self) -> Iterator[Mend]:
        sites, misses = self._profile.recording.sites, self._profile.counters["icache_misses"]
        line_bytes = max(64, self._profile.config.bus_bytes)
        first = len({site.pc // line_bytes for site in sites}) * self._costs.cores
        avoidable = max(misses - first, 0) + SOME * max(first - _SHORT_KERNEL, 0)
        waited = sum(each.site.fetch_delay for each in self._costs.each)
        lines = (each for each in self._by_line if each is not None)
        longest = max(lines, key=lambda each: len(self._by_line[each]), default=None)
        yield Mend(
            "instruction cache misses",
            self._costs.saving([], waited * min(avoidable / max(misses, 1), 1)),
            f"its {misses:,} misses take {waited / self._costs.cycles:.0%} of cycles",
            self._profile.line(longest),
        )

    def _memory(self) -> Iterator[Mend]:
        def scattered(site: Site) -> float:
            """A row that only starts off a line's edge is seldom worth moving."""
            return max(site.parts - site.needed_parts - MOST * site.straddles, 0)

        found = self._where(lambda s: s.kind == "memory" and not s.stacked and scattered(s))
        cuts = [Cut(each, memory=scattered(each.site) / each.site.parts) for each in found]
        parts, needed = sum(c.site.parts for c in found), sum(c.site.needed_parts for c in found)
        evidence = f"{parts / max(needed, 1):.1f} times the lines needed are touched"
        yield from self._mend("uncoalesced access", cuts, evidence)

        found = self._where(lambda site: site.kind == "memory" and site.conflicts)
        cuts = [Cut(each, memory=each.site.conflicts / max(each.passes, 1)) for each in found]
        evidence = f"{self._metrics.bank_conflicts or 0:.0%} of shared accesses are replays"
        yield from self._mend("bank conflicts", cuts, evidence)

        found = self._where(lambda site: site.kind == "atomic")
        cuts = [Cut.whole(c, MOST if c.site.collisions else SOME) for c in found]
        yield from self._mend("atomics", cuts, f"they take {self._share(found)}")

        found = self._where(lambda s: s.kind == "memory" and s.repeats and not s.stacked)
        cuts = [Cut.whole(c, NEARLY_ALL * c.site.repeats / c.site.issues) for c in found]
        repeats = sum(each.site.repeats for each in found)
        evidence = f"{repeats:,} loads and stores go where their warp has just been"
        yield from self._mend("repeated accesses", cuts, evidence)

        found = self._where(lambda site: site.stacked)
        cuts = [Cut.whole(c, MOST * c.site.stacked / c.site.issues) for c in found]
        evidence = f"arrays and spills in the threads' stacks take {self._share(found)}"
        yield from self._mend("local memory", cuts, evidence)

        if (busy := self._metrics.bus_utilisation) >= _SATURATED:
            # Lines that were never needed have a mend of their own.
            found = self._where(lambda s: (s.transfers and not s.stacked) or s.kind == "matrix")
            shares = {c: HALF * max(c.site.needed_parts, 1) / max(c.site.parts, 1) for c in found}
            cuts = [Cut(cost, memory=share, delay=share) for cost, share in shares.items()]
            evidence = f"the bus is busy in {busy:.0%} of cycles"
            if self._metrics.roofline.bandwidth < self._profile.config.bus_bytes:
                evidence = f"its traffic is {busy:.0%} of the DRAM's peak"
            for mend in self._mend("memory bandwidth", cuts, evidence):
                copies = self._profile.recording.copied_lines / self._profile.cycles
                yield mend._replace(saving=max(mend.saving, HALF * copies))

    def _of_dram(self) -> Iterator[Mend]:
        for cause, cuts, evidence, most in self._dram.mends() if self._dram else ():
            for mend in self._mend(cause, cuts, evidence):
                yield mend._replace(saving=min(mend.saving, most))

    def _slow_arithmetic(self) -> Iterator[Mend]:
        found = defaultdict[str, list[Cost]](list)
        for line, costs in self._by_line.items():
            source = self._profile.line(line)
            own = [each for each in costs if each.site.kind in ("arithmetic", "branch")]
            calls = source and _FUNCTION.search(source.text) and len(own) >= _LONG_FUNCTION
            in_double = any(_slow_kind(each.site) == _DOUBLES for each in costs)
            for cost in costs:
                is_inside = cost.site.routine or cost.site.kind in ("arithmetic", "branch")
                of_call = (_DOUBLES if in_double else _LIBRARY) if calls and is_inside else None
                if cause := of_call or _slow_kind(cost.site):
                    found[cause].append(cost)
        for cause, costs in found.items():
            cuts = [Cut.whole(each, NEARLY_ALL if cause == "division" else MOST) for each in costs]
            yield from self._mend(cause, cuts, f"its instructions take {self._share(costs)}")

    def _barriers(self) -> Iterator[Mend]:
        """A warp that is parked cannot fill the gaps of the others."""
        gaps = sum(map(self._gaps, self._costs.each))
        for costs in self._by_line.values():
            if found := [each for each in costs if each.site.kind == "barrier"]:
                parked = sum(each.site.parked for each in found)
                share = min(parked / max(self._profile.recording.warp_cycles, 1), 1)
                cuts = [Cut.whole(each, MOST) for each in found]
                evidence = f"warps spend {share:.0%} of their time at this barrier"
                yield from self._mend("barriers", cuts, evidence, MOST * share * gaps)

    def _matrix(self) -> Iterator[Mend]:
        busy, found = (
            self._metrics.matrix_utilisation or 0,
            self._where(lambda s: s.kind == "matrix"),
        )
        cuts = [Cut(each, delay=MOST) for each in found]
        evidence = f"they take {self._share(found)}, and the array works in {busy:.0%}"
        for mend in self._mend("waits for the matrix unit", cuts, evidence):
            if busy >= _SATURATED:
                evidence = f"it works in {busy:.0%} of cycles"
                yield Mend("the systolic array", HALF * busy, evidence, mend.line)
            yield mend

    def _graphics(self) -> Iterator[Mend]:
        """The units count for the whole launch, so every lookup gets the same share of misses."""
        counts, metrics, time = self._profile.counters, self._metrics, self._costs.graphics
        if counts["texture_lookups"]:
            found, missed = self._where(lambda s: s.kind == "texture"), time.misses / time.texture
            cuts = [Cut(each, delay=MOST * missed) for each in found]
            evidence = f"lookups take {self._share(found)}, and each "
            fetched = f"fetches {metrics.texture_misses:.2f} lines"
            yield from self._mend("texture cache misses", cuts, evidence + fetched)
            cuts = [Cut.whole(each, HALF * (1 - missed)) for each in found]
            passes = f"needs {metrics.texture_passes:.1f} passes"
            yield from self._mend("texture lookups", cuts, evidence + passes)
        if triangles := counts["raster_triangles"]:
            found = self._where(lambda site: site.kind == "raster")
            quads = f"a triangle has {counts['raster_quads'] / triangles:.1f} quads in a tile"
            evidence = f"it takes {self._share(found)}, and {quads}"
            yield from self._mend("the rasteriser", [Cut.whole(c, HALF) for c in found], evidence)

    def _of_any_line(self, costs: list[Cost]) -> Iterator[Mend]:
        """Nothing is known to be wrong with it, but it could have fewer instructions or waits."""
        by_pipe = Counter[str]()
        for each in costs:
            by_pipe[each.site.pipe] += round(each.work + each.memory)
        [(pipe, _)], shares = by_pipe.most_common(1), self._metrics.shares
        cuts = [Cut(each, SOME, SOME, LITTLE, LITTLE) for each in costs]
        is_one_beat = self._profile.config.beats == 1 or pipe not in shares.pipes
        cause = "instruction issue" if is_one_beat else f"the {pipe}"
        busy = shares.issue if is_one_beat else shares.pipes[pipe]
        evidence = f"it is busy in {busy:.0%} of cycles, and this line takes {self._share(costs)}"
        yield from self._mend(cause, cuts, evidence)

        waited_for = [each for each in costs if each.delay and each.site.unit not in _SLOW_UNITS]
        waits = {"memory latency": "memory", "dependent arithmetic": "arithmetic"}
        for cause, kind in (waits | {"branches": "branch"}).items():
            found = [each for each in waited_for if each.site.kind == kind]
            share = HALF * self._repeated(found) if self._profile.recording.sites else HALF
            cuts = [Cut(each, delay=max(share, LITTLE) * self._usual(each)) for each in found]
            waited = sum(each.delay for each in found) / self._costs.cycles
            yield from self._mend(cause, cuts, f"waits for this line take {waited:.0%} of cycles")

    def _usual(self, cost: Cost) -> float:
        """The share of its delay that the DRAM's own causes leave."""
        return 1 - self._dram.excess(cost) if self._dram else 1


def _slow_kind(site: Site) -> str | None:
    """The cause, if it is slow arithmetic: in a unit, or in a routine such as `__divdf3`."""
    if site.unit in ("double", "widen") or re.match(r"__\w*df", site.routine):
        return _DOUBLES
    if site.kind == "divide" or re.search(r"(div|mod)di", site.routine):
        return "division"
    # The compiler makes calls of `memcpy` and its kin from plain loops.
    return _LIBRARY if site.routine and not site.routine.startswith("mem") else None
