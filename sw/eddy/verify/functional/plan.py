"""The test plan of the whole GPU: what random programs must reach. `sampler` samples it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from eddy_arch import Config
from eddy_arch.counters import COUNTERS
from eddy_arch.faults import Fault
from eddy_arch.isa import Instruction, InstructionSet
from eddy_arch.matrix import Slot
from eddy_arch.operations import Unit
from eddy_arch.table import ISA

from ..stimulus import commands
from ..stimulus.case import INTERRUPTIONS
from .operands import bins_of

SHARED_SAMPLER = "a lookup during a copy of texels"
SAME_CYCLE = (
    *(("row", "move"), ("copy_write", "access"), ("copy_read", "access")),
    *(("operand_read", "access"), ("operand_read", "copy_write"), ("copy_read", "copy_write")),
)
"""Pairs of the trace's channels that compete for a RAM."""
WORDS = "one word", "different words"
CLASSES = "zero", "a subnormal", "a normal number", "infinity", "NaN"
PIXELS = "no quad is left", "not covered", "covered"
SHOWN_BINS = 40
"""Of those that are missed, a summary names so many."""
_MATRIX_COUNTERS = (
    *("stall_matrix", "matrix_rows", "accumulator_conflicts", "copy_writes", "operand_reads"),
    *("sparse_rows", "skipped_sweeps"),
)
_LANE_COUNTERS = "divergences", "turns", "bank_conflicts"
_BEAT_COUNTERS = "stall_alu", "stall_fpu", "skipped_beats", "saved_beats", "register_conflicts"


@dataclass(frozen=True)
class Point:
    """A cover point. `bins` are the cases of it that a GPU with these instructions has."""

    name: str
    goal: str
    bins: Callable[[Config, InstructionSet], Iterable[str]]


def _units(
    isa: InstructionSet, where: Callable[[Instruction], bool] = lambda each: True
) -> list[str]:
    built = {each.unit for each in isa if where(each)}
    return [unit.name for unit in Unit if unit in built]


def _operands(config: Config, isa: InstructionSet) -> list[str]:
    return [name for instruction in isa for name in bins_of(instruction)]


def _masks(config: Config, isa: InstructionSet) -> list[str]:
    widths = ["all lanes", "one lane", "some lanes"][: config.lanes]
    return [f"{unit}, {width}" for unit in _units(isa) for width in widths]


def _beats(config: Config, isa: InstructionSet) -> list[str]:
    shapes = ["in one beat", "in every beat", "with an empty beat between"]
    shapes = shapes[: config.beats.bit_length()] if config.beats > 1 else []
    return [f"{unit}, {shape}" for unit in _units(isa) for shape in shapes]


def _writes(config: Config, isa: InstructionSet) -> list[str]:
    together = ["two pipes in one cycle"] * (config.beats > 1 and config.register_banks > 1)
    scalar = ["a scalar", "some lanes of a scalar"] * config.has_scalar_registers
    doubles = ["a double"] + ["a scalar double"] * config.has_scalar_registers
    return together + scalar + doubles * config.has_fp64


def _hazards(config: Config, isa: InstructionSet) -> list[str]:
    units = _units(isa, lambda each: bool(each.destination) and each.unit is not Unit.CONTROL)
    return [f"{unit}, {use}" for unit in units for use in ("read", "overwritten")]


def _accesses(config: Config, isa: InstructionSet) -> list[str]:
    ways = ["whole", "in parts"][: config.lanes]
    kinds = [f"{kind}, {way}" for kind in ("load", "store", "atomic") for way in ways]
    kinds += [f"atomic, lanes on {each}" for each in WORDS] * (config.beat_lanes > 1)
    # A stack has a word of each lane between the two.
    are_apart = config.bus_bytes <= 4 * config.lanes or config.beat_lanes == 1
    kinds += ["64 bits, the words apart"] * (config.has_fp64 and are_apart)
    kinds += ["64 bits, in one piece"] * config.has_long_atomics
    return [*kinds, "sc.w succeeds", "sc.w fails"]


def _warps(config: Config, isa: InstructionSet) -> list[str]:
    cores = [f"core {core} is full" for core in range(config.cores)]
    return [*cores, "a warp is used again", "a bare program"]


def _matrix(config: Config, isa: InstructionSet) -> list[str]:
    if not config.matrix_dim:
        return []
    scaled = any(each.is_scaled for each in config.formats)
    slots = [Slot.A, Slot.B, *([Slot.A_SCALES, Slot.B_SCALES] if scaled else [])]
    races = [" with ".join(pair) for pair in SAME_CYCLE]
    sweeps = [f"a sweep of {tiles} tiles" for tiles in range(2, config.sweep_tiles + 1)]
    races += [SHARED_SAMPLER] * config.has_texel_copies
    return [*(f"{slot.name} is read" for slot in slots), "bank 0", "bank 1", *races, *sweeps]


def _counters(config: Config, isa: InstructionSet) -> list[str]:
    absent: tuple[str, ...] = _MATRIX_COUNTERS * (not config.matrix_dim) + _LANE_COUNTERS * (
        config.lanes == 1
    )
    absent += _BEAT_COUNTERS * (config.beats == 1)
    absent += ("bank_conflicts",) * (config.beat_lanes == 1)
    absent += ("saved_beats",) * (not config.uniform_values)
    absent += ("latch_reads",) * (not config.has_latches)
    absent += ("skipped_beats",) * (not config.skip_beats)
    absent += ("sfu_beats",) * (not config.has_sfu) + ("double_beats",) * (not config.has_fp64)
    absent += ("paired_rows",) * (not config.has_int8_pairs)
    absent += ("sparse_rows",) * (not config.sparsity) + ("skipped_sweeps",) * (
        not config.skip_zeros
    )
    built = {"texture": config.has_textures, "raster": config.has_rasteriser}
    absent += tuple(c.name for c in COUNTERS if not built.get(c.name.partition("_")[0], True))
    absent += ("prefetches",) * (config.prefetcher == "none") + ("stall_other_launch",)
    absent += tuple(c.name for c in COUNTERS if c.name.startswith("l2_") and not config.l2_kib)
    return [each.name for each in COUNTERS if each.name not in absent]


def _queues(config: Config, isa: InstructionSet) -> list[str]:
    can_share = config.queues > 1 and config.warps > 1
    return [*commands.BINS * bool(config.queues), *commands.SHARING_BINS * can_share]


def _endings(config: Config, isa: InstructionSet) -> list[str]:
    no_instructions = Fault.NONE, Fault.BUS_ERROR, Fault.BAD_COMMAND, Fault.OUT_OF_TIME
    faults = [each.name for each in Fault if each not in no_instructions]
    built = [f for f in faults if config.matrix_dim or not f.startswith(("TILE", "ACCUMULATOR"))]
    return ["finished", *["deadlocked"] * (config.lanes > 1), *built]


PLAN = (
    Point("instruction", "Each row of the table issues", lambda _, isa: [i.name for i in isa]),
    Point("operands", "Each row that computes meets each mix of classes of operands", _operands),
    Point("mask", "Each unit runs with all lanes, some, and one", _masks),
    Point("beats", "Each unit runs in one beat, in all, and in some with a gap", _beats),
    Point("write", "Pipes write side by side; a scalar is written, then some lanes of it", _writes),
    Point("turn", "Each unit runs in a forced turn", lambda c, isa: _units(isa) * (c.lanes > 1)),
    Point("hazard", "The next instruction reads, or overwrites, each unit's result", _hazards),
    Point("access", "Each kind of access, whole and in parts; both ends of `sc.w`", _accesses),
    Point(
        "special", "A special function gives each class of float", lambda c, _: CLASSES * c.has_sfu
    ),
    Point("texture", "A lookup gives each class of float", lambda c, _: CLASSES * c.has_textures),
    Point(
        "raster",
        "A lane gets a pixel that is covered, one that is not, and none",
        lambda c, _: PIXELS * c.has_rasteriser,
    ),
    Point("warps", "Each core fills up; warps are reused; bare programs", _warps),
    Point(
        "matrix", "Each operand, bank and width of sweep; two users of a RAM in one cycle", _matrix
    ),
    Point("counter", "Each event and each cause of a stall is counted", _counters),
    Point("ending", "A launch finishes, deadlocks, or ends in each fault", _endings),
    Point("queues", "Each command and fault of a queue; launches that share a core", _queues),
    Point("recovery", "A launch runs after one that was cut short", lambda *_: INTERRUPTIONS),
)


Table = dict[Point, dict[str, int]]


def table(configs: Sequence[Config], hits: Counter[str], isa: InstructionSet = ISA) -> Table:
    """For each point, how often each of its bins was hit."""
    gpus = [(config, isa.built_for(config)) for config in configs]
    return {
        point: {name: hits[f"{point.name}: {name}"] for gpu in gpus for name in point.bins(*gpu)}
        for point in PLAN
    }


def score(points: Table) -> str:
    """The operands' bins are so many that they would hide the others."""
    counts: tuple[list[int], list[int]] = [], []
    for point, bins in points.items():
        counts[point.name == "operands"].extend(bins.values())
    others, operands = (f"{sum(map(bool, each)):,} of {len(each):,}" for each in counts)
    return f"{others} cover bins, and {operands} of operands"


def shortened(names: Sequence[str]) -> list[str]:
    more = len(names) - SHOWN_BINS
    return [*names[:SHOWN_BINS], *[f"{more:,} more"] * (more > 0)]


def report(points: Table) -> str:
    """In Markdown."""
    lines = ["| Point | Goal | Bins hit | Rarest, in programs | Missed |", "|---|---|---|---|---|"]
    for point, bins in points.items():
        reached = {name: count for name, count in bins.items() if count}
        rarest = min(reached, key=reached.__getitem__, default=None)
        cells = [point.name, point.goal, f"{len(reached)} of {len(bins)}"]
        cells.append(f"{rarest}: {reached[rarest]}" if rarest else "")
        cells.append("; ".join(shortened([name for name in bins if name not in reached])))
        lines += [f"| {' | '.join(cells)} |"] if bins else []
    return "\n".join(lines)
