"""What each core counts during a launch. `eddy_rtl.count` adds a counter of your own."""

from collections.abc import Iterable
from dataclasses import dataclass

from .config import Config

COUNTER_BITS = 48


@dataclass(frozen=True)
class Counter:
    """`stage` is set on the stalls: it names the hardware that the core was waiting for."""

    name: str
    meaning: str
    stage: str | None = None


_FIRST_STALLS = (
    Counter("stall_scheduler", "a warp was ready, but the scheduler offered none", "scheduler"),
    Counter("stall_load_store", "the load-store unit was busy", "load-store unit"),
    Counter("stall_divide", "the divider or another slow unit had no room", "divider"),
    Counter("stall_commit", "ALU results were queueing for the register file", "commit"),
)
_PIPE_STALLS = (
    Counter("stall_fpu", "the FPU was busy with the beats of an earlier instruction", "FPU"),
    Counter("stall_alu", "the ALU was busy with the beats of an earlier instruction", "ALU"),
)
_LAST_STALLS = (
    Counter("stall_memory", "a warp needed the result of a load", "load-store unit"),
    Counter("stall_dependency", "a warp needed the result of arithmetic", "scoreboard"),
    Counter("stall_icache", "a warp waited for the instruction cache", "instruction cache"),
    Counter("stall_branch", "a warp waited for a branch or for reconvergence", "warp control"),
    Counter("stall_fetch", "a warp's next instruction was being fetched", "fetch"),
    Counter("stall_matrix", "a warp waited for a copy or a multiply", "matrix unit"),
    Counter("stall_barrier", "every warp waited for other threads", "barriers"),
    Counter("stall_idle", "the core had no warp: launch, turnover or last stores", "dispatcher"),
)
CORE_STALLS = (*_FIRST_STALLS, *_PIPE_STALLS, *_LAST_STALLS)
"""A cycle that issues no instruction goes to the first of these that applies."""
OTHER_LAUNCH = Counter("stall_other_launch", "another stream's launch issued", "issue")
STALLS = (*CORE_STALLS, OTHER_LAUNCH)
"""With its instructions, these account for every cycle of a launch in every core."""

MEMORY_COUNTERS = (
    Counter("bus_reads", "beats read from memory"),
    Counter("bus_writes", "beats, whole or in part, written to memory"),
    Counter("l2_hits", "reads and atomics that found their bytes in the L2, or on their way to it"),
    Counter("l2_misses", "those that had the L2 fetch a line"),
    Counter("l2_writes", "stores that the L2 took"),
    Counter("l2_atomics", "atomics that the L2 did, counted once for each line"),
    Counter("l2_write_backs", "lines that the L2 wrote to memory"),
)
"""What the cores share. Core 0 counts these for all."""

COUNTERS = (
    Counter("instructions", "warp instructions, which is also the cycles that issued one"),
    Counter("thread_instructions", "instructions times their active lanes"),
    *_FIRST_STALLS,
    *_LAST_STALLS,
    Counter("warps_launched", "warps started"),
    Counter("divergences", "branches and jumps that parted the lanes of a mask"),
    Counter("turns", "turns forced for lanes that had been passed over"),
    Counter("icache_misses", "lines fetched into the instruction cache"),
    Counter("memory_instructions", "loads, stores and atomics"),
    Counter("dcache_hits", "lines that loads found in the data cache, or on their way to it"),
    Counter("dcache_misses", "lines fetched into the data cache"),
    Counter("dcache_writes", "lines, whole or in part, written through to memory"),
    Counter("shared_accesses", "passes over the banks of shared memory"),
    Counter("bank_conflicts", "of those, replays after a bank conflict"),
    Counter("matrix_rows", "rows of sums from the array, which is also the cycles that it worked"),
    Counter("accumulator_conflicts", "cycles in which the array gave way to a lane's move"),
    Counter("copy_writes", "lines, whole or in part, written by the copy engine"),
    *_PIPE_STALLS,
    Counter("alu_beats", "cycles in which the ALU took a beat"),
    Counter("fpu_beats", "cycles in which the FPU took a beat"),
    Counter("load_store_beats", "cycles in which the load-store unit took a beat"),
    Counter("skipped_beats", "beats that took no time, since no lane of them was active"),
    Counter("saved_beats", "beats that took no time, since their instruction was uniform"),
    Counter("register_reads", "words read from the register file"),
    Counter("register_writes", "words written to the register file"),
    Counter("register_conflicts", "beats that waited a cycle to read a bank of registers"),
    Counter("latch_reads", "words read from a latch, and not from the register file"),
    Counter("sfu_beats", "of the FPU's beats, those for the special-function unit"),
    Counter("atomic_cycles", "cycles in which the data stage worked on an atomic"),
    Counter("double_beats", "of the FPU's beats, those for the units for doubles"),
    Counter("rounds", "cycles in which a selection compared the PCs of a round of lanes"),
    Counter("prefetches", "of the data cache's misses, those that the prefetcher asked for"),
    *MEMORY_COUNTERS,
    OTHER_LAUNCH,
    Counter("paired_rows", "of the array's rows, those for which each cell made two products"),
    Counter("sparse_rows", "of the array's rows, those that met 2:4 sparse weights"),
    Counter("skipped_sweeps", "times that the array passed over weights of all zeros"),
    Counter("operand_reads", "rows of shared memory that multiplies read"),
    Counter("texture_lookups", "samples and fetches of textures, one for each thread"),
    Counter("texture_passes", "times that a sampler read up to four words of texels for one"),
    Counter("texture_misses", "lines fetched into the texture caches, for descriptors too"),
    Counter("raster_triangles", "triangles that the rasteriser began, once for each tile"),
    Counter("raster_quads", "quads that it gave to warps"),
)
"""A counter's place here is its address, so a new one goes last. A board that lacks it reads 0."""

_FEW = (
    *("instructions", "thread_instructions", "warps_launched"),
    *("stall_barrier", "matrix_rows", "copy_writes"),
)
"""Those by which the host tells a launch that goes on from one that is deadlocked."""


def counters_of(config: Config) -> tuple[Counter, ...]:
    """Those that a core has. All of them take a tenth of the smallest GPU."""
    return tuple(each for each in COUNTERS if each.name in _FEW or not config.few_counters)


def pack_names(counters: Iterable[Counter]) -> bytes:
    """What `Register.USER_NAMES` holds: in UTF-8, a line of name and meaning for each, then 0."""
    return "".join(f"{each.name} {each.meaning}\n" for each in counters).encode() + b"\0"


def unpack_names(packed: bytes) -> tuple[Counter, ...]:
    lines = packed.partition(b"\0")[0].decode(errors="replace").splitlines()
    return tuple(Counter(*line.partition(" ")[::2]) for line in lines)
