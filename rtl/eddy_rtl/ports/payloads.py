"""What passes between the stages of a core."""

from enum import Enum

from amaranth import Array, Cat, Const, Value
from amaranth.lib import data
from amaranth.utils import ceil_log2

from eddy_arch import Config
from eddy_arch.counters import COUNTERS, MEMORY_COUNTERS
from eddy_arch.faults import Fault
from eddy_arch.isa import IMMEDIATES
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.operations import OPERATION_BITS, Unit
from eddy_arch.queues import OWN_COUNTERS
from eddy_arch.raster import QUAD_LANES
from eddy_arch.registers import MAX_GRID, WarpState
from eddy_arch.simt import BARRIER_ID_BITS, LEVEL_BITS, LaneState
from eddy_arch.trace import SERIAL_BITS

from ..lib.sets import highest
from .layouts import FLAG_BITS, MODE_BITS, per_lane, per_thread, tags

MAX_FPU_UNITS = 10
"""Units that the FPU's pipe can serve."""

REJOIN_BITS = 8
"""Low bits of a waiting lane's PC that fetch watches. A false match only costs a selection."""


class RegisterKind(Enum):
    NONE = 0
    INTEGER = 1
    FLOAT = 2


class Pipe(Enum):
    """The three ways from issue to commit, which work side by side. Each takes a beat a cycle."""

    ALU = 0
    FPU = 1
    LOAD_STORE = 2


class Route(Enum):
    """Where an operand that is not a scalar comes from."""

    BANK = 0
    FIRST_SOURCE = 1  # It is the same register, so one read serves both.
    ALU_LATCH = 2
    FPU_LATCH = 3
    LOAD_STORE_LATCH = 4

    @classmethod
    def latch_of(cls, pipe: Pipe) -> "Route":
        return cls[f"{pipe.name}_LATCH"]


def pc_bits(config: Config) -> int:
    """Inside a core, a PC counts words from the start of device memory."""
    return config.offset_bits - 2


def address_of(pc: Value) -> Value:
    return Cat(Const(0, 2), pc) | MEMORY_BASE


FORM = data.StructLayout(
    {
        "legal": 1,
        "unit": Unit,
        "op": OPERATION_BITS,
        "pipe": Pipe,
        "fpu_unit": range(MAX_FPU_UNITS),  # In the FPU's pipe, the unit's place in the list.
        "lanewise": 1,  # Lanes with equal operands do the same, and one of them is enough.
        "destination": RegisterKind,
        "sources": data.ArrayLayout(RegisterKind, 3),
        "reads_rd": 1,
        "gives_double": 1,
        "doubles": 3,  # The sources that have 64 bits.
        "unboxed": 3,  # Those that are floats, and so read as a NaN where a double is held.
        "rounds": 1,
        "immediate": range(len(IMMEDIATES) + 1),  # 0 for none, else 1 + its place in the table.
    }
)
"""An instruction's row of the table."""

FCSR = data.StructLayout({"flags": FLAG_BITS, "mode": MODE_BITS})


def instruction(config: Config) -> data.StructLayout:
    """An instruction on its way to execute. The stages before issue each fill a part."""
    return data.StructLayout(
        {
            "word": 32,
            "pc": pc_bits(config),
            "warp": range(config.warps),
            "steers": 1,  # Fetch waits to be told this warp's next PC.
            "form": FORM,
            "has_result": 1,
            "tag": range(tags(config)),
            "uniform": 1,  # Its lowest active lane executes it for all.
            "scalar_result": 1,  # Its result goes to the scalar registers.
        }
    )


def vector_lanes(config: Config) -> data.ArrayLayout:
    """For each source, the active lanes that do not find it in the scalar registers."""
    return data.ArrayLayout(config.lanes if config.has_scalar_registers else 0, 3)


def routes(config: Config) -> data.ArrayLayout:
    """A `Route` for each source. Without latches it is always `BANK`, which takes no bits."""
    return data.ArrayLayout(Route if config.has_latches else 0, 3)


def plan(config: Config) -> data.StructLayout:
    """How an instruction's operands are read.

    `steps` has a bit for each beat that is only gathered, then one for each that executes.
    """
    return data.StructLayout(
        {
            "vector_lanes": vector_lanes(config),
            "steps": 2 * config.beats,
            "vector_sources": 3,  # Those that some active lane needs from a bank or a latch.
            "scalar_sources": 3,  # Those that some active lane finds in the scalar registers.
            "routes": routes(config),
            "outputs": range(config.beats + 1),  # Beats that it may add to a queue.
        }
    )


def group(config: Config) -> data.StructLayout:
    """The lanes that a warp issues, as last selected."""
    return data.StructLayout(
        {
            "mask": config.lanes,
            "live": config.lanes,
            "level": LEVEL_BITS,
            "alone": 1,  # No other lane is runnable.
            "turn": 1,
        }
    )


BLOCK_ID = data.StructLayout(
    {axis: most.bit_length() for axis, most in zip("xyz", MAX_GRID, strict=True)}
)


def thread_id(config: Config) -> data.StructLayout:
    return data.StructLayout(dict.fromkeys("xyz", range(config.threads)))


def queue(config: Config) -> range:
    """The number of a launch's queue. It takes no bits where one launch runs at a time."""
    return range(config.launches)


def slot(config: Config) -> int:
    """The bits that tell a core's blocks apart: a number within the launch, and then its queue."""
    return (config.warps - 1).bit_length() + (config.launches - 1).bit_length()


def block(config: Config) -> data.StructLayout:
    """A block's `id` in the grid, and its `origin`: that times its size."""
    bits = ceil_log2(config.threads)
    origin = {axis: min(32, field.width + bits) for axis, field in BLOCK_ID}
    return data.StructLayout({"origin": data.StructLayout(origin), "id": BLOCK_ID})


def place(config: Config) -> data.StructLayout:
    """Where a warp belongs: it is warp `index` of `block`."""
    return data.StructLayout(
        {
            "block": block(config),
            "index": range(config.warps),
            "queue": queue(config),
            "shared_base": range(config.shared_bytes),
            "accumulator_base": range(config.accumulator_bytes),
        }
    )


def context(config: Config) -> data.StructLayout:
    """What is the same for all the beats of an instruction."""
    return data.StructLayout(
        {
            "immediate": 32,
            "instruction": instruction(config),
            "group": group(config),
            "place": place(config),
            "serial": SERIAL_BITS,
            "reserved_modes": config.lanes,  # The lanes whose `frm` is no rounding mode.
        }
    )


def step(config: Config) -> data.StructLayout:
    """Which lanes of an instruction a pipe has in this cycle. `mask` is never empty."""
    return data.StructLayout(
        {
            "mask": config.beat_lanes,
            "beat": range(config.beats),
            "gathers": 1,  # It has no effect: a later beat needs its operands.
            "last": 1,
        }
    )


def work(config: Config) -> data.StructLayout:
    """A beat with all that it reads. `b` is the immediate, if an ALU instruction has one."""
    operands = {name: per_lane(config, 32) for name in "abc"}
    # Each lane has its own copy of the operation, so that no wide select has to cross the chip.
    control = {"ops": per_lane(config, OPERATION_BITS), "context": context(config)}
    return data.StructLayout(operands | control | {"step": step(config)})


def high_operands(config: Config) -> data.StructLayout:
    """The high halves of the operands of `work` that are doubles. Empty without `fp64`."""
    words = data.ArrayLayout(32, config.beat_lanes * config.has_fp64)
    return data.StructLayout(dict.fromkeys("abc", words))


def outcome(config: Config) -> data.StructLayout:
    """A beat that the ALU's pipe has executed.

    `a` has become the ALU's result, or else rs1 plus the immediate. `scalars` are the `a`, `b` and
    `c` of the highest active lane, at the last step or after it was gathered.
    """
    return data.StructLayout(
        {
            **{name: per_lane(config, 32) for name in "ab"},
            "scalars": data.ArrayLayout(32, 3),
            "target": 32,  # The PC plus the immediate.
            "context": context(config),
            "step": step(config),
        }
    )


def verdict(config: Config) -> data.StructLayout:
    """What, if anything, is wrong with each lane of a beat."""
    return data.StructLayout(
        {
            "addresses": per_lane(config, 32),
            "kinds": per_lane(config, Fault),
            "mask": config.beat_lanes,
            "beat": range(config.beats),
            "warp": range(config.warps),
            "pc": pc_bits(config),
        }
    )


def launch(config: Config) -> data.StructLayout:
    """The launch registers, or what a queue's packet has in their place."""
    return data.StructLayout(
        {
            "arguments": 32,
            "grid": BLOCK_ID,
            "block": data.StructLayout(dict.fromkeys("xyz", range(config.threads + 1))),
            "entry": pc_bits(config),
            "shared_bytes": range(config.shared_bytes + 1),
            "accumulator_bytes": range(config.accumulator_bytes + 1),
            "bare": 1,
            "warps": range(config.warps + 1 if config.queues > 1 else 1),  # Of a packet's block.
        }
    )


def jump(config: Config) -> data.StructLayout:
    """A new PC for a warp whose mask stays as it is."""
    return data.StructLayout({"warp": range(config.warps), "pc": pc_bits(config)})


def lane_operands(config: Config) -> data.StructLayout:
    """What each lane of a beat gives a control instruction: rs1 plus the immediate."""
    return data.StructLayout(
        {
            "values": per_lane(config, 32),
            "lanes": config.lanes,  # Those that they stand for: of every beat, if they are uniform.
            "beat": range(config.beats),
            "warp": range(config.warps),
        }
    )


def move(config: Config) -> data.StructLayout:
    """A change to a warp's lanes: `leaving` become idle, then `moving` take the rest."""
    return data.StructLayout(
        {
            "target": pc_bits(config),  # Where the lanes of `taken` go.
            "following": pc_bits(config),  # Where the others do.
            "taken": config.lanes,
            "scatters": 1,  # Each lane has a target of its own instead, which came before.
            "warp": range(config.warps),
            "leaving": config.lanes,
            "moving": config.lanes,
            "level": LEVEL_BITS,
            "state": LaneState,
            "steady": 1,  # The mask moves on as one, so a forced turn can go on.
        }
    )


def selection(config: Config) -> data.StructLayout:
    """How a warp goes on after a move. `waiting` are the runnable lanes outside the mask."""
    return data.StructLayout(
        {
            "waiting_pc": per_thread(config, REJOIN_BITS),
            "waiting": config.lanes,
            "pc": pc_bits(config),
            "warp": range(config.warps),
            "state": WarpState,
        }
    )


def barrier(config: Config) -> data.StructLayout:
    """A `bar` that waits. Its count saturates, above any number of warps or cores."""
    return data.StructLayout(
        {"id": BARRIER_ID_BITS, "across_cores": 1, "count": 8, "warp": range(config.warps)}
    )


def spawn(config: Config) -> data.StructLayout:
    """A `wspawn` of `warp`, which will start the set `warps`."""
    return data.StructLayout(
        {"warps": config.warps, "pc": pc_bits(config), "warp": range(config.warps)}
    )


def start(config: Config) -> data.StructLayout:
    """A warp that starts. Warps of one block have the same `slot`."""
    return data.StructLayout(
        {
            "warp": range(config.warps),
            "slot": slot(config),
            "mask": config.lanes,
            "pc": pc_bits(config),
        }
    )


def fault(config: Config) -> data.StructLayout:
    return data.StructLayout({"address": 32, "pc": 32, "hart": range(config.harts), "kind": Fault})


def probe(config: Config) -> data.StructLayout:
    """Where a thread stood when the launch ended."""
    return data.StructLayout(
        {
            "warp_pc": 32,
            "lane_pc": 32,
            "warp_state": WarpState,
            "lane_state": LaneState,
            "mask": config.lanes,
            "thread": thread_id(config),
            "block": BLOCK_ID,
            "queue": queue(config),
        }
    )


def scalar(values: data.View, mask: Value) -> Value:
    """An operand that acts once for the warp comes from the highest active lane."""
    return Value.cast(Array(values)[highest(mask)])


def events(config: Config) -> data.StructLayout:
    """What each counter gains in a cycle."""
    most = {
        "thread_instructions": config.lanes,
        **dict.fromkeys(["skipped_beats", "saved_beats"], config.beats),
        "register_reads": 3 * (len(Pipe) * config.beat_lanes + 1) << config.has_fp64,
        "latch_reads": 3 * len(Pipe) * config.beat_lanes,
        "register_writes": len(Pipe) * config.beat_lanes,
        "register_conflicts": len(Pipe),
        **dict.fromkeys(["texture_lookups", "texture_passes", "texture_misses"], config.samplers),
        "raster_triangles": config.has_rasteriser,
        "raster_quads": max(1, config.beat_lanes // QUAD_LANES) * config.has_rasteriser,
        **{each.name: config.l2_banks for each in MEMORY_COUNTERS if config.l2_kib},
    }
    return data.StructLayout({each.name: range(most.get(each.name, 1) + 1) for each in COUNTERS})


def owners(config: Config) -> data.StructLayout:
    """The queue whose launch caused each of some `events`."""
    return data.StructLayout(dict.fromkeys(OWN_COUNTERS, queue(config)))
