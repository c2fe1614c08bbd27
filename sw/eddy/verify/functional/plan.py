"""The test plan of the whole GPU: what random programs must reach. `sampler` samples it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from eddy_arch import Config
from eddy_arch.counters import COUNTERS
from eddy_arch.faults import Fault
from eddy_arch.isa import Instruction
from eddy_arch.matrix import Slot
from eddy_arch.operations import Unit
from eddy_arch.table import ISA

from ..stimulus.case import INTERRUPTIONS

SAME_CYCLE = (
    *(("row", "move"), ("copy_write", "access"), ("copy_read", "access")),
    *(("operand_read", "access"), ("operand_read", "copy_write"), ("copy_read", "copy_write")),
)
"""Pairs of the trace's channels that compete for a RAM."""
WORDS = "one word", "different words"
CLASSES = "zero", "a subnormal", "a normal number", "infinity", "NaN"
_MATRIX_COUNTERS = "stall_matrix", "matrix_rows", "accumulator_conflicts", "copy_writes"
_LANE_COUNTERS = "divergences", "turns", "bank_conflicts"
_BEAT_COUNTERS = "stall_alu", "stall_fpu", "skipped_beats", "saved_beats", "register_conflicts"


@dataclass(frozen=True)
class Point:
    """A cover point. `bins` are the cases of it that a configuration has."""

    name: str
    goal: str
    bins: Callable[[Config], Iterable[str]]


def _units(config: Config, where: Callable[[Instruction], bool] = lambda each: True) -> list[str]:
    built = {each.unit for each in ISA.built_for(config) if where(each)}
    return [unit.name for unit in Unit if unit in built]


def _masks(config: Config) -> list[str]:
    widths = ["all lanes", "one lane", "some lanes"][: config.lanes]
    return [f"{unit}, {width}" for unit in _units(config) for width in widths]


def _beats(config: Config) -> list[str]:
    shapes = ["in one beat", "in every beat", "with an empty beat between"]
    shapes = shapes[: config.beats.bit_length()] if config.beats > 1 else []
    return [f"{unit}, {shape}" for unit in _units(config) for shape in shapes]


def _writes(config: Config) -> list[str]:
    together = ["two pipes in one cycle"] * (config.beats > 1 and config.register_banks > 1)
    scalar = ["a scalar", "some lanes of a scalar"] * config.has_scalar_registers
    doubles = ["a double"] + ["a scalar double"] * config.has_scalar_registers
    return together + scalar + doubles * config.has_fp64


def _hazards(config: Config) -> list[str]:
    units = _units(config, lambda each: bool(each.destination) and each.unit is not Unit.CONTROL)
    return [f"{unit}, {use}" for unit in units for use in ("read", "overwritten")]


def _accesses(config: Config) -> list[str]:
    ways = ["whole", "in parts"][: config.lanes]
    kinds = [f"{kind}, {way}" for kind in ("load", "store", "atomic") for way in ways]
    kinds += [f"atomic, lanes on {each}" for each in WORDS] * (config.beat_lanes > 1)
    # A stack has a word of each lane between the two.
    are_apart = config.bus_bytes <= 4 * config.lanes or config.beat_lanes == 1
    kinds += ["64 bits, the words apart"] * (config.has_fp64 and are_apart)
    kinds += ["64 bits, in one piece"] * config.has_long_atomics
    return [*kinds, "sc.w succeeds", "sc.w fails"]


def _warps(config: Config) -> list[str]:
    cores = [f"core {core} is full" for core in range(config.cores)]
    return [*cores, "a warp is used again", "a bare program"]


def _matrix(config: Config) -> list[str]:
    if not config.matrix_dim:
        return []
    scaled = any(each.is_scaled for each in config.formats)
    slots = [Slot.A, Slot.B, *([Slot.A_SCALES, Slot.B_SCALES] if scaled else [])]
    races = [" with ".join(pair) for pair in SAME_CYCLE]
    return [*(f"{slot.name} is read" for slot in slots), "bank 0", "bank 1", *races]


def _counters(config: Config) -> list[str]:
    absent: tuple[str, ...] = _MATRIX_COUNTERS * (not config.matrix_dim) + _LANE_COUNTERS * (
        config.lanes == 1
    )
    absent += _BEAT_COUNTERS * (config.beats == 1)
    absent += ("bank_conflicts",) * (config.beat_lanes == 1)
    absent += ("saved_beats",) * (not config.uniform_values)
    absent += ("latch_reads",) * (not config.has_latches)
    absent += ("skipped_beats",) * (not config.skip_beats)
    absent += ("sfu_beats",) * (not config.has_sfu) + ("double_beats",) * (not config.has_fp64)
    return [each.name for each in COUNTERS if each.name not in absent]


def _endings(config: Config) -> list[str]:
    faults = [each.name for each in Fault if each not in (Fault.NONE, Fault.BUS_ERROR)]
    built = [f for f in faults if config.matrix_dim or not f.startswith(("TILE", "ACCUMULATOR"))]
    return ["finished", *["deadlocked"] * (config.lanes > 1), *built]


PLAN = (
    Point(
        "instruction", "Each row of the table issues", lambda c: [i.name for i in ISA.built_for(c)]
    ),
    Point("mask", "Each unit runs with all lanes, some, and one", _masks),
    Point("beats", "Each unit runs in one beat, in all, and in some with a gap", _beats),
    Point("write", "Pipes write side by side; a scalar is written, then some lanes of it", _writes),
    Point("turn", "Each unit runs in a forced turn", lambda c: _units(c) * (c.lanes > 1)),
    Point("hazard", "The next instruction reads, or overwrites, each unit's result", _hazards),
    Point("access", "Each kind of access, whole and in parts; both ends of `sc.w`", _accesses),
    Point("special", "A special function gives each class of float", lambda c: CLASSES * c.has_sfu),
    Point("warps", "Each core fills up; warps are reused; bare programs", _warps),
    Point("matrix", "Each operand and bank; two users of a RAM in one cycle", _matrix),
    Point("counter", "Each event and each cause of a stall is counted", _counters),
    Point("ending", "A launch finishes, deadlocks, or ends in each fault", _endings),
    Point("recovery", "A launch runs after one that was cut short", lambda c: INTERRUPTIONS),
)


def table(configs: Sequence[Config], hits: Counter[str]) -> dict[Point, dict[str, int]]:
    """For each point, how often each of its bins was hit."""
    return {
        point: {name: hits[f"{point.name}: {name}"] for c in configs for name in point.bins(c)}
        for point in PLAN
    }


def score(configs: Sequence[Config], hits: Counter[str]) -> str:
    counts = [count for bins in table(configs, hits).values() for count in bins.values()]
    return f"{sum(map(bool, counts))} of {len(counts)} cover bins"


def report(configs: Sequence[Config], hits: Counter[str]) -> str:
    """In Markdown."""
    lines = ["| Point | Goal | Bins hit | Rarest, in programs | Missed |", "|---|---|---|---|---|"]
    for point, bins in table(configs, hits).items():
        reached = {name: count for name, count in bins.items() if count}
        rarest = min(reached, key=reached.__getitem__, default=None)
        cells = [point.name, point.goal, f"{len(reached)} of {len(bins)}"]
        cells.append(f"{rarest}: {reached[rarest]}" if rarest else "")
        cells.append("; ".join(name for name in bins if name not in reached))
        lines += [f"| {' | '.join(cells)} |"] if bins else []
    return "\n".join(lines)
