"""The figures that follow from a launch's counters and recording."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from eddy_arch.counters import STALLS, Counter

from .measurement import Measurement
from .shares import PIPES, Shares


@dataclass(frozen=True)
class Roofline:
    """The rates are for one cycle of the whole device.

    A uniform instruction counts for each of its lanes, and so can lift a kernel above the `peak`.
    """

    unit: str
    operations: int
    peak: int
    bytes: int
    bandwidth: float
    """The lesser of the bus's and the DRAM's."""


@dataclass(frozen=True)
class DramFigures:
    """The first three are shares of the bursts, and the next two of the cycles."""

    row_hits: float
    row_misses: float
    row_conflicts: float
    busy: float
    refresh: float
    queue_cycles: float
    """The mean of a burst."""
    read_cycles: float | None
    """The mean of a read, from its arrival to its answer."""

    @classmethod
    def of(cls, profile: Measurement) -> "DramFigures":
        counts = profile.counters
        bursts = max(counts["dram_reads"] + counts["dram_writes"], 1)
        return cls(
            row_hits=counts["dram_row_hits"] / bursts,
            row_misses=counts["dram_row_misses"] / bursts,
            row_conflicts=counts["dram_row_conflicts"] / bursts,
            busy=counts["dram_busy_cycles"] / profile.cycles,
            refresh=counts["dram_refresh_cycles"] / profile.cycles,
            queue_cycles=counts["dram_queue_cycles"] / bursts,
            read_cycles=_ratio(counts["dram_read_cycles"], counts["dram_reads"]),
        )


class Metrics:
    """Each is a fraction, or None if nothing of its kind happened or it was not recorded."""

    def __init__(self, profile: Measurement) -> None:
        config, counts, recording = profile.config, profile.counters, profile.recording
        self.core_cycles = total = profile.cycles * config.cores
        self.issue_rate = counts["instructions"] / total
        stalls = [(worded(x, counts), counts[x.name]) for x in STALLS if counts.get(x.name)]
        self.stalls = sorted(stalls, key=lambda each: -each[1])
        """The causes that took any cycles, with those cycles, most first."""
        slots = counts["instructions"] * config.lanes
        self.active_lanes = counts["thread_instructions"] / slots if slots else 1.0
        self.shares = Shares(counts)
        self.pipes = self.shares.pipes
        beats = counts["instructions"] * config.beats
        self.skipped_beats = _ratio(counts["skipped_beats"], beats) or 0.0
        self.saved_beats = _ratio(counts["saved_beats"], beats) or 0.0
        slots = (beats - counts["skipped_beats"]) * config.beat_lanes
        self.filled_beats = counts["thread_instructions"] / slots if slots > 0 else 1.0
        """As `active_lanes`, without the lanes of the beats that were skipped."""
        self.occupancy = _ratio(recording.warp_cycles, total * config.warps) or None
        self.resident_warps, self.occupancy_limit = _residency(profile)

        parts = sum(site.parts for site in recording.sites)
        self.extra_parts = parts - sum(site.needed_parts for site in recording.sites)
        self.coalescing = _ratio(parts - self.extra_parts, parts)
        self.bank_conflicts = _ratio(counts["bank_conflicts"], counts["shared_accesses"])
        hits, misses = counts["dcache_hits"], counts["dcache_misses"]
        self.cache_hits = _ratio(hits, hits + misses)
        self.matrix_utilisation = counts["matrix_rows"] / total or None
        passes, lookups = counts["texture_passes"], counts["texture_lookups"]
        self.texture_utilisation = _ratio(passes, total * config.samplers) if lookups else None
        self.texture_passes = _ratio(passes, lookups)
        self.texture_misses = _ratio(counts["texture_misses"], lookups)
        """These two are for each lookup, and may be above 1."""

        lines = misses + counts["dcache_writes"] + recording.copied_lines + counts["texture_misses"]
        if config.l2_kib:  # Most of those lines go no further than the L2.
            lines = counts["bus_reads"] + counts["bus_writes"]
        self.l2_hits = _ratio(counts["l2_hits"], counts["l2_hits"] + counts["l2_misses"])
        self.dram = DramFigures.of(profile) if profile.dram else None
        moved = lines * config.bus_bytes
        bandwidth = min(
            config.bus_bytes, profile.dram.peak_bytes_per_cycle if profile.dram else math.inf
        )
        self.bus_utilisation = moved / bandwidth / profile.cycles
        if counts["matrix_rows"]:
            peak = 2 * config.matrix_dim**2
            unit, rows = "array operations", counts["matrix_rows"] + counts["paired_rows"]
            operations, peak = rows * peak, peak * (2 if counts["paired_rows"] else 1)
        elif recording.flops:
            unit, operations, peak = "FP32 operations", recording.flops, 2 * config.beat_lanes
        else:
            side_by_side = min(len(PIPES), config.register_banks, config.beats)
            unit, peak = "thread instructions", side_by_side * config.beat_lanes
            operations = counts["thread_instructions"]
        self.roofline = Roofline(unit, operations, peak * config.cores, moved, bandwidth)


def worded(stall: Counter, counts: Mapping[str, int]) -> Counter:
    """Two counters also have the waits for the graphics units, so they name those in use."""
    units = {"the texture unit": "texture_lookups", "the rasteriser": "raster_triangles"}
    used = ", ".join(unit for unit, counter in units.items() if counts[counter])
    meanings = {
        "stall_dependency": f"a warp needed a result of {used} or arithmetic",
        "stall_divide": f"{used} or another slow unit had no room",
    }
    return replace(stall, meaning=meanings.get(stall.name, stall.meaning)) if used else stall


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _residency(profile: Measurement) -> tuple[int, str]:
    """The most warps that a core can hold of this launch, and what stops it holding more."""
    config, launch = profile.config, profile.launch
    if launch.bare:
        return config.warps, "the warps that the program spawns"
    warps = -(-math.prod(launch.block) // config.lanes)
    blocks = math.prod(launch.grid)
    limits = {
        "the core's warps": config.warps,
        f"a grid of {blocks:,} block{'s' * (blocks > 1)}": -(-blocks // config.cores) * warps,
    }
    for name, needed, there in (
        ("shared memory", launch.shared_bytes, config.shared_bytes),
        ("accumulators", launch.accumulator_bytes, config.accumulator_bytes),
    ):
        if needed:
            limits[f"{name}, at {needed:,} of {there:,} bytes a block"] = there // needed * warps
    limit = min(limits, key=limits.__getitem__)
    return limits[limit], limit
