"""Names what a launch lost its cycles to.

The stall counters divide the cycles among causes, and `Shares` says which were a loss. The
recording then refines a cause, as a wait for memory into bank conflicts, and finds the source line
that has the most of it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from eddy.compiler.image import SourceLine

from .measurement import Measurement
from .metrics import Metrics
from .recording import Site
from .shares import ISSUE

_WORTH_NAMING = 0.1
"""Of the cycles, for any cause but the worst."""
_SATURATED = 0.7
"""A bus or an array that works in this share of the cycles is the limit itself."""
_WASTEFUL = 0.3
"""Of the memory system's work, or of the time of the resident warps."""
_LOW_OCCUPANCY = 0.5

ADVICE = {
    "instruction issue": "Use fewer instructions: unroll, and hoist work out of loops.",
    "the ALU": "Use fewer integer instructions: unroll, and hoist addresses out of loops.",
    "the FPU": "Use fewer multiplies and floating-point instructions, or the matrix unit.",
    "the load-store unit": "Use fewer loads and stores: keep values in registers, and reuse them.",
    "divergence": "Give the threads of a warp the same path, or the same number of iterations.",
    "partly filled warps": "Make the block a multiple of warpSize.",
    "uncoalesced access": "Let neighbouring threads touch neighbouring addresses.",
    "bank conflicts": "Pad the rows of the shared array by one word, or index it by thread.",
    "atomics": "Combine values within the warp or the block first.",
    "memory bandwidth": "Move fewer bytes: reuse data in shared memory, or use narrower types.",
    "memory latency": "Start several loads before using the first, or keep more warps resident.",
    "low occupancy": "Other warps would fill the gaps.",
    "barriers": "Spread the work between barriers over all warps, or run more blocks at once.",
    "dependent arithmetic": "Interleave independent chains, such as several partial sums.",
    "branches": "Unroll short loops and inline small functions.",
    "division": "Multiply by a reciprocal, or divide by a constant.",
    "instruction cache misses": "Unroll less, or raise icache_kib.",
    "the systolic array": "It is nearly always busy: only a larger one would be faster.",
    "waits for the matrix unit": "Copy the next tiles while these are multiplied.",
    "the scheduler": "It should offer a warp in every cycle in which one is runnable.",
    "the register file's write port": "Too many units finish together: spread their instructions.",
    "launch overhead": "Give each launch, and each block, more work.",
}


@dataclass(frozen=True)
class Finding:
    """`cause` is a key of `ADVICE`. `weight` ranks it, and is roughly its share of the cycles."""

    cause: str
    weight: float
    evidence: str
    line: SourceLine | None

    @property
    def advice(self) -> str:
        return ADVICE[self.cause]

    def __str__(self) -> str:
        where = f"; look at {short_name(self.line)}" if self.line else ""
        return f"{self.cause}: {self.evidence}{where}."


def short_name(line: SourceLine) -> str:
    return f"{PurePath(line.file).name}:{line.number}"


class Analysis(Measurement):
    """A measurement, with what follows from it."""

    @cached_property
    def metrics(self) -> Metrics:
        return Metrics(self)

    @cached_property
    def findings(self) -> list[Finding]:
        """What cost the most, worst first."""
        worst, *others = sorted(_Doctor(self).findings(), key=lambda each: -each.weight)
        return [worst, *(each for each in others if each.weight >= _WORTH_NAMING)]

    @property
    def bottleneck(self) -> Finding:
        return self.findings[0]

    def __str__(self) -> str:
        return f"{self.kernel} is limited by {self.bottleneck}"


def _waits_on(*kinds: str) -> Callable[[Site], int]:
    return lambda site: site.waits if site.kind in kinds else 0


class _Doctor:
    def __init__(self, profile: Analysis) -> None:
        self._profile, self._metrics = profile, profile.metrics
        self._counts, self._sites = profile.counters, profile.recording.sites

    def findings(self) -> Iterator[Finding]:
        active = self._metrics.active_lanes
        yield self._work()
        yield self._idle_lanes()
        yield from self._with_too_few_warps(
            self._memory(),
            self._stall("dependent arithmetic", "dependency", _waits_on("arithmetic"), active),
            self._stall("branches", "branch fetch", _waits_on("branch"), active),
        )
        yield self._division()
        yield self._matrix()
        yield self._stall("instruction cache misses", "icache", lambda site: site.waits)
        yield self._stall("the scheduler", "scheduler", lambda site: 0)
        yield self._stall("the register file's write port", "commit", lambda site: site.waits)
        yield self._stall("launch overhead", "idle", lambda site: 0)

    def _work(self) -> Finding:
        """Work counts half as much as a loss.

        And a core that mostly waits is limited by that, even if it waits for many things.
        """
        shares = self._metrics.shares
        weight = shares.work * self._metrics.filled_beats / 2 if shares.work >= 0.5 else 0
        if shares.busiest == ISSUE:
            evidence = f"{shares.issue:.0%} of cycles issue an instruction"
            return self._finding("instruction issue", weight, evidence, lambda site: site.issues)
        return self._finding(
            f"the {shares.busiest}",
            weight,
            f"it is busy in {shares.busy:.0%} of cycles",
            lambda site: site.work if site.pipe == shares.busiest else 0,
        )

    def _idle_lanes(self) -> Finding:
        """Idle lanes waste the beats that are not skipped.

        And had the lanes run together, their stalls would have been shared too.
        """
        metrics, lanes = self._metrics, self._profile.config.lanes
        active, stalls = metrics.active_lanes, self._share("dependency branch fetch")
        work = metrics.shares.work + self._share("divide")
        wasted = work * (1 - metrics.filled_beats) + stalls * (1 - active)
        threads = math.prod(self._profile.launch.block)
        never_started = 1 - threads / (math.ceil(threads / lanes) * lanes)
        is_partial = 2 * never_started > 1 - active and not self._profile.launch.bare
        return self._finding(
            "partly filled warps" if is_partial else "divergence",
            wasted,
            f"only {active:.0%} of lanes are active",
            lambda site: site.issues if is_partial else site.parted_lanes + site.splits,
        )

    def _memory(self) -> Finding:
        metrics, counts = self._metrics, self._counts
        share = self._share("memory load_store")
        waiting = f"{share:.0%} of cycles wait for memory"
        work = counts["shared_accesses"] + sum(
            counts[f"dcache_{name}"] for name in ("hits", "misses", "writes")
        )
        on_atomics, on_others = (sum(map(_waits_on(k), self._sites)) for k in ("atomic", "memory"))
        if on_atomics > on_others:
            return self._finding("atomics", share, waiting, _waits_on("atomic"))
        # A load-store unit that is never idle sets the pace, however many instructions overlap it.
        busy = work / metrics.core_cycles
        pace = max(share, busy) if busy >= _SATURATED else share
        if counts["bank_conflicts"] > max(_WASTEFUL * work, metrics.extra_parts):
            evidence = f"{waiting}, and {metrics.bank_conflicts:.0%} of shared accesses are replays"
            return self._finding("bank conflicts", pace, evidence, lambda site: site.conflicts)
        if metrics.coalescing and metrics.extra_parts > _WASTEFUL * work:
            evidence = f"{waiting}, touching {1 / metrics.coalescing:.1f} times the lines needed"
            return self._finding(
                "uncoalesced access", pace, evidence, lambda site: site.parts - site.needed_parts
            )
        if metrics.bus_utilisation >= _SATURATED:
            evidence = f"the bus is busy in {metrics.bus_utilisation:.0%} of cycles"
            weight = max(share + self._share("matrix"), metrics.bus_utilisation)
            waits = _waits_on("memory", "matrix")
            return self._finding("memory bandwidth", weight, evidence, lambda s: s.parts + waits(s))
        return self._finding("memory latency", share, waiting, _waits_on("memory"))

    def _with_too_few_warps(self, memory: Finding, *latencies: Finding) -> Iterator[Finding]:
        """Latencies are only a symptom if the warps that would hide them are absent or parked."""
        if memory.cause == "memory latency":
            latencies += (memory,)
        else:
            yield memory
        metrics, recording = self._metrics, self._profile.recording
        weight = sum(each.weight for each in latencies) + self._share("barrier")
        parked = sum(site.parked for site in self._sites) / max(recording.warp_cycles, 1)
        warps = self._profile.config.warps
        if metrics.resident_warps <= _LOW_OCCUPANCY * warps:
            evidence = (
                f"a core holds {metrics.resident_warps} of {warps} warps, "
                f"because of {metrics.occupancy_limit}"
            )
            yield self._finding("low occupancy", weight, evidence, lambda site: site.waits)
        elif parked > _WASTEFUL:
            evidence = f"warps spend {parked:.0%} of their time at a barrier"
            yield self._finding("barriers", weight, evidence, lambda site: site.parked)
        else:
            yield from latencies

    def _division(self) -> Finding:
        """The counters put a wait for a quotient down to arithmetic in general."""
        waits = _waits_on("divide")
        traced = sum(map(waits, self._sites)) / self._metrics.core_cycles
        share = max(self._share("divide"), min(traced, 1 - self._metrics.shares.work))
        evidence = f"{share:.0%} of cycles wait for the divider"
        return self._finding("division", share * self._metrics.filled_beats, evidence, waits)

    def _matrix(self) -> Finding:
        busy, waits = self._metrics.matrix_utilisation or 0, _waits_on("matrix")
        if busy >= _SATURATED:
            return self._finding(
                "the systolic array", 1, f"it works in {busy:.0%} of cycles", waits
            )
        share = self._share("matrix")
        evidence = f"they take {share:.0%} of cycles, and the array works in {busy:.0%}"
        weight = 0 if self._metrics.bus_utilisation >= _SATURATED else share
        return self._finding("waits for the matrix unit", weight, evidence, waits)

    def _share(self, stalls: str) -> float:
        return sum(self._metrics.shares.losses[name] for name in stalls.split())

    def _stall(
        self, cause: str, stalls: str, blame: Callable[[Site], int], scale: float = 1
    ) -> Finding:
        share = self._share(stalls)
        return self._finding(cause, share * scale, f"{share:.0%} of cycles are such stalls", blame)

    def _finding(
        self, cause: str, weight: float, evidence: str, blame: Callable[[Site], int]
    ) -> Finding:
        by_line = Counter[int]()
        for site in self._sites:
            if site.line is not None:
                by_line[site.line] += blame(site)
        worst = (self._profile.lines[line] for line, _ in (+by_line).most_common(1))
        return Finding(cause, weight, evidence, next(worst, None))
