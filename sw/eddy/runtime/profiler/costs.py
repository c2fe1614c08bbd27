"""What each instruction cost a launch, and how much sooner it would have ended with less of that.

Each cycle is shared out among the warps that had work in it, and a warp's part goes to what it was
waiting for. The waits for a pipe, for issue and for the memory system are then divided among the
instructions by how much of it each used: a strided store pays for the loads that queue behind it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from eddy.compiler.image import SourceLine

from .graphics import GraphicsTime
from .measurement import Measurement
from .recording import Site
from .shares import PIPES

NEARLY_ALL, MOST, HALF, SOME, LITTLE = 0.9, 0.7, 0.5, 0.15, 0.1
"""How much of a cost a rewrite can be expected to cut."""
_FLOAT_ATOMICS, _FLOAT_ATOMIC_CYCLES = ("amoadd.s", "amofadd"), 3
_MISS_OVERHEAD = 5
"""Cycles for which a miss holds its place in the cache, beyond the memory's latency."""
_LAST_STORE = 12
"""Likewise from the last instruction to the end of a launch that leaves no stores queueing."""


@dataclass(frozen=True, eq=False)
class Cost:
    """In cycles of the cores, but for `passes`: the time that it holds the memory system."""

    site: Site
    issue: float
    pipe: float
    memory: float
    delay: float
    passes: float

    @property
    def work(self) -> float:
        return self.issue + self.pipe

    @property
    def total(self) -> float:
        return self.work + self.memory + self.delay + self.site.fetch_delay


@dataclass(frozen=True)
class Cut:
    """The fractions of each part of an instruction's cost that a change would take away."""

    cost: Cost
    issue: float = 0
    pipe: float = 0
    memory: float = 0
    delay: float = 0

    @classmethod
    def whole(cls, cost: Cost, fraction: float) -> "Cut":
        return cls(cost, fraction, fraction, fraction, fraction)

    @property
    def cycles(self) -> float:
        cost = self.cost
        work = self.issue * cost.issue + self.pipe * cost.pipe
        return work + self.memory * cost.memory + self.delay * cost.delay


class Mend(NamedTuple):
    """A change to a line, and the share of the cycles that it should save."""

    cause: str
    saving: float
    evidence: str
    line: SourceLine | None


class Costs:
    """`each` instruction has one. `cycles` are those of the cores that had a block."""

    def __init__(self, profile: Measurement) -> None:
        self._profile, config, recording = profile, profile.config, profile.recording
        blocks = config.cores if profile.launch.bare else math.prod(profile.launch.grid)
        self.cores = min(config.cores, blocks)
        self.cycles = profile.cycles * self.cores
        latency = profile.provenance.get("mem_latency")
        self._latency = min(latency, profile.cycles) if isinstance(latency, int) else 0
        self._past_l2 = 1.0
        """The share of the cores' transfers that reach the bus."""
        self.graphics = GraphicsTime.of(profile, self._latency)
        sites = recording.sites or [*_from_counters(profile, self.graphics)]
        self._texture_lanes = sum(each.lanes for each in sites if each.kind == "texture")
        self.each = [*(self._from_waits if recording.queueing else self._from_gaps)(sites)]
        self._demands = self._demand(Cut.whole(each, 1) for each in self.each)
        # With no lookup of a warp's, the texture unit's lines are the copy engine's.
        copied_texels = 0 if self._texture_lanes else profile.counters["texture_misses"]
        self._demands["bus"] += (recording.copied_lines + copied_texels) * self.cores
        if config.l2_kib:
            beats = profile.counters["bus_reads"] + profile.counters["bus_writes"]
            self._past_l2 = min(beats * self.cores / max(self._demands["bus"], 1), 1)
            self._demands["bus"] *= self._past_l2
        self._demands["array"] = profile.counters["matrix_rows"]
        self.overhead = max(self.cycles - sum(each.total for each in self.each), 0)
        """Cycles in which no warp had work: before the first, between blocks and after the last."""

    def saving(self, cuts: Iterable[Cut], hidden: float = 0, cores: int | None = None) -> float:
        """The share of the launch that would go with the `cuts`, and if `hidden` cycles overlapped.

        No launch is shorter than the time for which its busiest part works. So a saving shrinks as
        it comes near that, and is at least what it takes off a part that was never idle.
        """
        cuts, total = list(cuts), self.cycles
        freed = self._demand(cuts)
        relief = (freed[name] * min(used / total, 1) ** 2 for name, used in self._demands.items())
        gain = max(sum(each.cycles for each in cuts) + hidden, *relief)
        busiest = max(used - freed[name] for name, used in self._demands.items())
        room = max(total - self.overhead - busiest * self.cores / (cores or self.cores), total / 50)
        return gain and gain / (1 + (gain / room) ** 3) ** (1 / 3) / total

    def share_of(self, kind: str) -> float:
        """Of the cycles, for the instructions of one `Site.kind`."""
        return sum(each.total for each in self.each if each.site.kind == kind) / self.cycles

    def _demand(self, cuts: Iterable[Cut]) -> dict[str, float]:
        """The cycles for which each part of the GPU works on what they take away."""
        demand = dict.fromkeys(["issue", *PIPES, "memory", "bus", "array", "samplers"], 0.0)
        for cut in cuts:
            site = cut.cost.site
            demand["issue"] += cut.issue * site.issues
            demand[site.pipe if site.pipe in PIPES else "ALU"] += cut.pipe * self._beats(site)
            demand["memory"] += cut.memory * cut.cost.passes
            demand["bus"] += cut.memory * site.transfers * self._past_l2 * self.cores
            if site.kind == "texture":
                share = cut.delay * site.lanes / max(self._texture_lanes, 1)
                lines = self._profile.counters["texture_misses"] * self._past_l2
                demand["samplers"] += share * self.graphics.passes
                demand["bus"] += share * lines * self.cores
        return demand

    def _beats(self, site: Site) -> int:
        return site.beats or site.work

    def _passes(self, site: Site) -> float:
        per_miss = (self._latency + _MISS_OVERHEAD) / self._profile.config.dcache_misses
        passes = site.parts + site.passes + site.collisions + site.misses * max(per_miss - 1, 0)
        return passes * (_FLOAT_ATOMIC_CYCLES if site.assembly.startswith(_FLOAT_ATOMICS) else 1)

    def _from_waits(self, sites: list[Site]) -> Iterator[Cost]:
        profile, queueing = self._profile, Counter(self._profile.recording.queueing)
        draining = profile.cycles - profile.recording.last_issue - self._latency - _LAST_STORE
        queueing["memory"] += max(draining, 0) * self.cores
        beats = Counter[str]()
        for site in sites:
            beats[site.pipe] += site.beats
        issues, passes = sum(each.issues for each in sites), sum(map(self._passes, sites))
        for site in sites:
            issue = queueing["issue"] * site.issues / max(issues, 1)
            pipe = queueing[site.pipe] * site.beats / max(beats[site.pipe], 1)
            memory = queueing["memory"] * self._passes(site) / max(passes, 1)
            yield Cost(site, issue, pipe, memory, site.delay, self._passes(site))

    def _from_gaps(self, sites: list[Site]) -> Iterator[Cost]:
        """Without stages, a wait for memory is queueing as far as the memory system was busy."""
        passes = sum(map(self._passes, sites))
        busy = min(passes / self.cycles, 1)
        queueing = busy * sum(each.waits for each in sites if self._passes(each))
        for site in sites:
            own = self._passes(site)
            delay = site.waits * (1 - busy if own else 1)
            yield Cost(site, site.issues, site.busy, queueing * own / max(passes, 1), delay, own)


def _from_counters(profile: Measurement, graphics: GraphicsTime) -> Iterator[Site]:
    """Without a trace, one stand-in for all the instructions of each kind."""
    counts = profile.counters
    accesses = counts["memory_instructions"]
    others = max(counts["instructions"] - accesses, 0)
    in_fpu = others * counts["fpu_beats"] // max(counts["alu_beats"] + counts["fpu_beats"], 1)
    for pipe, issues in ("ALU", others - in_fpu), ("FPU", in_fpu):
        beats, busy = counts[PIPES[pipe]], counts[f"stall_{pipe.lower()}"]
        yield Site(0, pipe=pipe, issues=issues, beats=beats, busy=busy)
    parts = sum(counts[f"dcache_{each}"] for each in ("hits", "misses", "writes"))
    yield Site(
        0,
        kind="memory",
        pipe="load-store unit",
        issues=accesses,
        beats=counts["load_store_beats"],
        waits=counts["stall_memory"] + counts["stall_load_store"],
        parts=parts,
        needed_parts=parts,
        misses=counts["dcache_misses"],
        transfers=counts["dcache_misses"] + counts["dcache_writes"],
        passes=counts["shared_accesses"],
        conflicts=counts["bank_conflicts"],
    )
    # Two counters have the waits for these units too. They get as much as they took time.
    needed, full = counts["stall_dependency"], counts["stall_divide"]
    times = {"texture": graphics.texture, "raster": graphics.raster}
    whole = max(sum(times.values()) + others, 1)
    for kind, time in times.items():
        waits = round((needed + full) * time / whole)
        yield Site(0, kind=kind, pipe="FPU", lanes=int(waits > 0), waits=waits)
    rest = 1 - sum(times.values()) / whole
    yield Site(0, waits=round(needed * rest), fetch_delay=counts["stall_icache"])
    yield Site(0, kind="divide", waits=round(full * rest))
    yield Site(0, kind="branch", waits=counts["stall_branch"] + counts["stall_fetch"])
    for kind in "matrix", "barrier":
        yield Site(0, kind=kind, waits=counts[f"stall_{kind}"])
