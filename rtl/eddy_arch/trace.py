"""What the RTL reports to the lockstep checker and the profiler.

Each core has a port for each entry of `channels`. A record is a row of 32-bit words: the cycle of
the launch, the core and the port's index in `channels`, then the channel's `fields`, then each of
its `lane_fields` for the lanes of a beat, and likewise its `column_fields` for the columns of the
array, and its `line_fields` for the words of a line. Rows come in order of cycle, then channel,
then core, and that is an order in which they could have happened.

A mask has a bit for each lane of the warp, and lane `l` has word `l % beat_lanes` of a lane field.
So the lanes of a record are of one beat, or else they all have the same value.

The top level has the ports `trace_valid`, with bit `channel * cores + core` for each, and
`trace_data`, which holds their payloads one after another in the same order.

A core's `stages` follow the payload of its `ISSUE` port. They are valid in every cycle.
With queues, `trace_launches` has a bit for each that is in the middle of a launch.
"""

from dataclasses import dataclass

from .config import Config
from .counters import CORE_STALLS

HEADER_WORDS = 3
SERIAL_BITS = 16
ARITHMETIC_TAGS = 4
"""Results of arithmetic that a warp can have in flight. The tags of its loads follow these."""

PIPES = "alu", "fpu", "load_store"
WARP_SETS = "live", "at_barrier", "at_matrix", "steering", "missed", "queued"
EVENTS = (
    *(stall.name for stall in CORE_STALLS[:-1]),
    *(f"{pipe}_beats" for pipe in PIPES),
    *("dcache_hits", "dcache_misses", "dcache_writes", "shared_accesses", "bank_conflicts"),
    *("atomic_cycles", "icache_misses", "matrix_rows", "copy_writes"),
)
"""The counters whose events are among the `stages`. Several stalls may apply at once."""
_RESOURCES = 16


def stages(config: Config) -> dict[str, int]:
    """What a core holds in one cycle: the width of each field, from the lowest bit up.

    A field that is named after a stage has the number of the warp there plus one, or 0. Nothing is
    flushed, so the nth instruction of a warp in a stage is its nth on the `ISSUE` channel.
    """
    tags = ARITHMETIC_TAGS + config.warp_loads
    warp, tag = config.warps.bit_length(), (tags - 1).bit_length()
    beat = (config.beats - 1).bit_length()
    fields = {
        **dict.fromkeys(WARP_SETS, config.warps),
        "running": 1,  # The counters count this cycle.
        "decode": warp,
        "scoreboard": warp,
        "own_tag": tags,  # As a set, which is empty if the instruction there has no result.
        "needed_tags": tags,
        "needed_resources": _RESOURCES,  # The pipes, and then the queues behind them.
        "full_resources": _RESOURCES,
        "issue": warp,
        "uniform": 1,  # The instruction that issues takes one beat.
        "coalescer": warp,
        "move": warp,
        "selection": warp,
    }
    for pipe in PIPES:
        fields |= {
            f"{pipe}_collecting": 1,  # An instruction that issued earlier has beats left to read.
            f"{pipe}_pipe": warp,
            f"{pipe}_pipe_beat": beat,
            f"{pipe}_commit": warp,
            f"{pipe}_commit_tag": tag,
            f"{pipe}_commit_beat": beat,
            f"{pipe}_release": warp,
            f"{pipe}_release_tag": tag,
        }
    return fields | dict.fromkeys(EVENTS, 1)


def stage_words(config: Config) -> int:
    return -(-sum(stages(config).values()) // 32)


@dataclass(frozen=True)
class Channel:
    name: str
    fields: tuple[str, ...]
    lane_fields: tuple[str, ...] = ()
    column_fields: tuple[str, ...] = ()
    line_fields: tuple[str, ...] = ()
    has_stages: bool = False

    def words(self, config: Config) -> int:
        """The length of a payload."""
        lanes = len(self.lane_fields) * config.beat_lanes
        columns = len(self.column_fields) * config.sweep_tiles * config.matrix_dim
        line = len(self.line_fields) * config.bus_bytes // 4
        return len(self.fields) + lanes + columns + line + self.has_stages * stage_words(config)


LAUNCH = Channel(
    "launch",
    ("warp", "block_x", "block_y", "block_z", "index", "shared_base", "accumulator_base", "queue"),
)
"""Warp `index` of a block starts. A bare program's warps are not reported."""

ISSUE = Channel("issue", ("serial", "warp", "pc", "mask", "turn"), has_stages=True)
"""An instruction executes. `turn` is set while its lanes have a forced turn."""

ACCESS = Channel("access", ("serial", "mask", "failed", "lows", "highs"), ("offset", "data"))
"""Some lanes of memory instruction `serial` take effect, lowest lane first.

`data` is the rs2 of a store or an atomic, of which only the bytes that are stored count. `failed`
has the lanes whose `sc.w` failed.

An access of 64 bits moves the low words of the lanes `lows` and the high words of `highs`, and
`mask` has both. Half `h` of lane `l` is then word `(2 * l + h) % beat_lanes` of a lane field.
"""

WRITE = Channel("write", ("warp", "register", "mask"), ("value", "flags"))
"""Some lanes of a register are written, and `flags` accrue in their `fflags`.

Every instruction with a destination is reported, and x0 as well if the unit is not the ALU, the
cross-lane unit or warp control. Lanes may come in parts, and a load's come after their access.
The high half of a double comes apart, as `register + isa.HIGH_HALF`.
"""

MOVE = Channel("move", ("warp", "mask"))
"""Some lanes of the oldest unfinished accumulator move take effect."""

OPERAND_READ = Channel("operand_read", ("slot", "offset", "bytes", "last"))
"""A multiply reads shared memory for one of its descriptors. `last` marks its final read."""

COPY_READ = Channel("copy_read", ("offset", "bytes"))
COPY_WRITE = Channel("copy_write", ("offset", "bytes"))
"""The copies read, or write, their next bytes."""

ROW = Channel("row", ("bank", "word", "slice", "columns"), column_fields=("value",))
"""The array adds a row of sums to so many accumulators, which get these values.

The sums are those of one `slice` of K. Slices are `matrix_dim` deep, and count from 0.
"""

COMMAND = Channel("command", ("begun", "number", "ended"))
"""Sets of queues. The one that is `begun` begins its command `number`. Only core 0 has rows."""

TRANSFER = Channel(
    "transfer", ("queue", "is_report", "offset", "first", "bytes"), line_fields=("data",)
)
"""A queue's copy or report writes `bytes` of the line at `offset`, from its byte `first` on.

With no bytes, the copy reads that line. Only core 0 has rows.
"""

QUEUE_CHANNELS = (COMMAND, TRANSFER)
MATRIX_CHANNELS = (MOVE, COPY_WRITE, COPY_READ, OPERAND_READ, ROW)
CHANNELS = (LAUNCH, ISSUE, ACCESS, WRITE, WRITE, WRITE)
"""The ALU, the FPU and the load-store unit can each write in the same cycle."""


def channels(config: Config) -> tuple[Channel, ...]:
    """Those that a device of this configuration has."""
    return (
        CHANNELS + MATRIX_CHANNELS * bool(config.matrix_dim) + QUEUE_CHANNELS * bool(config.queues)
    )


def stages_at(config: Config, core: int) -> int:
    """The word of `trace_data` at which the `stages` of a core start."""
    return config.cores * LAUNCH.words(config) + core * ISSUE.words(config) + len(ISSUE.fields)


def row_words(config: Config) -> int:
    """The length of a row. Shorter records are padded."""
    return HEADER_WORDS + max(channel.words(config) for channel in channels(config))
