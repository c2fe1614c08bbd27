"""What a launch would save if a branch did not part the lanes of its warps."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .costs import HALF, MOST, NEARLY_ALL, Costs, Cut, Mend
from .measurement import Measurement
from .metrics import Metrics
from .recording import Parting

_LONG_PATH = 30
"""Instructions, for each time that a branch leaves one lane to work alone."""
_WAY_OUT = 2
"""Instructions with which the lanes that fail a bounds check end."""


def divergence(profile: Measurement, metrics: Metrics, costs: Costs) -> Iterator[Mend]:
    """One for each line that has such a branch."""
    at, lanes = {each.site.pc: each for each in costs.each}, profile.config.lanes
    by_line, idle = defaultdict[int | None, list[Parting]](list), Counter[int]()
    for parting in profile.recording.partings:
        by_line[at[parting.branch].site.line].append(parting)
        idle[parting.pc] += parting.lanes_in_beats

    for line, partings in by_line.items():
        branches = [at[pc] for pc in {each.branch for each in partings}]
        sites = [at[pc].site for pc in {each.pc for each in partings}]
        issues, active = sum(each.issues for each in sites), sum(each.lanes for each in sites)
        splits = max(sum(each.site.splits for each in branches), 1)
        is_serial = active < 2 * issues and issues >= _LONG_PATH * splits
        # Partly filled warps can be packed into fewer, but one is left, as at a bounds check.
        gain = NEARLY_ALL * (1 if is_serial or _has_two_sides(partings) else 1 - 1 / splits)
        cuts = [
            Cut.whole(each, HALF * gain * each.site.splits / each.site.issues) for each in branches
        ]
        for parting in partings:
            site = (cost := at[parting.pc]).site
            of_warps = gain * min(parting.lanes / (site.issues * lanes), 1)
            of_beats = gain * parting.lanes_in_beats / max(site.lanes + idle[site.pc], 1)
            # Packed lanes need less work, but often wait as long. Work that is shared waits less.
            # And lanes that touch lines of their own do so in any warp.
            in_memory = of_beats * max(site.needed_parts, 1) / max(site.parts, 1)
            shares = (MOST, MOST, of_warps) if is_serial else (of_beats, in_memory, HALF * of_warps)
            cuts.append(Cut(cost, of_warps, *shares))
        evidence = f"only {active / issues / lanes:.0%} of lanes are active in the code behind it"
        cause = "serial work" if is_serial else "divergence"
        yield Mend(cause, costs.saving(cuts), evidence, profile.line(line))

    if not by_line and profile.counters["divergences"]:
        yield _from_counters(profile, metrics, costs)


def _has_two_sides(partings: list[Parting]) -> bool:
    sides = Counter(each.mask for each in partings)
    return sum(instructions > _WAY_OUT for instructions in sides.values()) > 1


def _from_counters(profile: Measurement, metrics: Metrics, costs: Costs) -> Mend:
    of_warps, of_beats = 1 - metrics.active_lanes, 1 - metrics.filled_beats
    cuts = [Cut(each, of_warps, of_beats, 0, HALF * of_warps) for each in costs.each]
    branch = max(costs.each, key=lambda each: each.site.parted_lanes).site
    evidence = f"only {metrics.active_lanes:.0%} of lanes are active"
    return Mend("divergence", MOST * costs.saving(cuts), evidence, profile.line(branch.line))
