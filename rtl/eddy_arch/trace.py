"""What the RTL reports to the lockstep checker.

Each core has a port for each entry of `channels`. A record is a row of 32-bit words: the cycle of
the launch, the core and the port's index in `channels`, then the channel's `fields`, then each of
its `lane_fields` for the lanes of a beat, and likewise its `column_fields` for the columns of the
array. Rows come in order of cycle, then channel, then core, and that is an order in which they
could have happened.

A mask has a bit for each lane of the warp, and lane `l` has word `l % beat_lanes` of a lane field.
So the lanes of a record are of one beat, or else they all have the same value.

The top level has the ports `trace_valid`, with bit `channel * cores + core` for each, and
`trace_data`, which holds their payloads one after another in the same order.
"""

from dataclasses import dataclass

from .config import Config

HEADER_WORDS = 3
SERIAL_BITS = 16


@dataclass(frozen=True)
class Channel:
    name: str
    fields: tuple[str, ...]
    lane_fields: tuple[str, ...] = ()
    column_fields: tuple[str, ...] = ()

    def words(self, config: Config) -> int:
        """The length of a payload."""
        columns = len(self.column_fields) * config.matrix_dim
        return len(self.fields) + len(self.lane_fields) * config.beat_lanes + columns


LAUNCH = Channel(
    "launch", ("warp", "block_x", "block_y", "block_z", "index", "shared_base", "accumulator_base")
)
"""Warp `index` of a block starts. A bare program's warps are not reported."""

ISSUE = Channel("issue", ("serial", "warp", "pc", "mask", "turn"))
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

ROW = Channel("row", ("bank", "word"), column_fields=("value",))
"""The array adds its next row of sums to the accumulators, which get these values."""

MATRIX_CHANNELS = (MOVE, COPY_WRITE, COPY_READ, OPERAND_READ, ROW)
CHANNELS = (LAUNCH, ISSUE, ACCESS, WRITE, WRITE, WRITE)
"""The ALU, the FPU and the load-store unit can each write in the same cycle."""


def channels(config: Config) -> tuple[Channel, ...]:
    """Those that a device of this configuration has."""
    return CHANNELS + MATRIX_CHANNELS if config.matrix_dim else CHANNELS


def row_words(config: Config) -> int:
    """The length of a row. Shorter records are padded."""
    return HEADER_WORDS + max(channel.words(config) for channel in channels(config))
