"""The payloads that cross between a core, its execution units and its memory system."""

from amaranth import Shape
from amaranth.lib import data, stream

from eddy_arch import Config
from eddy_arch.memory_map import Space
from eddy_arch.operations import OPERATION_BITS, MemoryOp, Unit
from eddy_arch.trace import ARITHMETIC_TAGS, SERIAL_BITS, Channel

FLAG_BITS = 5
MODE_BITS = 3


def tags(config: Config) -> int:
    """Scoreboard entries of a warp: those for arithmetic, then those for loads."""
    return ARITHMETIC_TAGS + config.warp_loads


def register_bits(config: Config) -> int:
    """Of a register's number. The float registers follow the integer ones."""
    return 6 if config.fpu else 5


def queue_beats(config: Config) -> int:
    """Depth of a queue that must take a beat a cycle, though it is booked at issue.

    With one bank the pipes take turns, and room for two instructions is enough.
    """
    if config.register_banks == 1:
        return max(16, 2 * config.beats)
    return 12 + 4 * config.beats


def per_lane(config: Config, shape: Shape | int) -> data.ArrayLayout:
    """One for each lane of a beat."""
    return data.ArrayLayout(shape, config.beat_lanes)


def per_thread(config: Config, shape: Shape | int) -> data.ArrayLayout:
    """One for each lane of a warp."""
    return data.ArrayLayout(shape, config.lanes)


def pulses(payload: Shape) -> stream.Signature:
    """A stream whose receiver is always ready."""
    return stream.Signature(payload, always_ready=True)


def ticket(config: Config) -> data.StructLayout:
    """Where the result of a beat goes. An execution unit hands it back unchanged."""
    return data.StructLayout(
        {
            "warp": range(config.warps),
            "tag": range(tags(config)),
            "register": 6,
            "beat": range(config.beats),
            "more": 1,  # Another beat of this instruction follows.
            "scalar": 1,  # Lane 0 of beat 0 stands for the whole warp.
            "double": int(config.has_fp64),  # The beat has 64 bits a lane, and travels as two.
            "second": int(config.has_fp64),  # Of those two results, the one with the high halves.
        }
    )


def arithmetic(config: Config, operand_bits: int = 32) -> data.StructLayout:
    """A beat for a unit of the FPU's pipe. `rounding` is never DYN or invalid."""
    return data.StructLayout(
        {
            "ticket": ticket(config),
            "unit": Unit,
            "op": OPERATION_BITS,
            "mask": config.beat_lanes,
            "rounding": per_lane(config, MODE_BITS),
            "a": per_lane(config, operand_bits),
            "b": per_lane(config, operand_bits),
            "c": per_lane(config, operand_bits),
        }
    )


def result(config: Config) -> data.StructLayout:
    """Values for the lanes of `mask`. Memory answers in parts, and only the final one is `last`."""
    return data.StructLayout(
        {
            "ticket": ticket(config),
            "mask": config.beat_lanes,
            "last": 1,
            "value": per_lane(config, 32),
            "flags": per_lane(config, FLAG_BITS),
        }
    )


def memory_request(config: Config) -> data.StructLayout:
    """A beat of a load, store or atomic, translated and checked. `mask` is never empty.

    `data` is rs2, not yet shifted to its bytes. `compare` is what `amocas.w` expects to find.
    A beat of doubles is two requests, in which each thread has two lanes: see `execute.word_pairs`.
    """
    return data.StructLayout(
        {
            "ticket": ticket(config),
            "serial": SERIAL_BITS,
            "op": MemoryOp,
            "mask": config.beat_lanes,
            "space": per_lane(config, Space),
            "offset": per_lane(config, config.offset_bits),
            "data": per_lane(config, 32),
            "compare": per_lane(config, 32),
        }
    )


IO_WRITE = data.StructLayout({"address": 16, "data": 32})
"""One lane's store to I/O. Bytes that it did not store are zero."""


def trace_record(config: Config, channel: Channel) -> data.StructLayout:
    """The payload of a trace channel."""
    columns = config.sweep_tiles * config.matrix_dim
    return data.StructLayout(
        dict.fromkeys(channel.fields, 32)
        | dict.fromkeys(channel.lane_fields, per_lane(config, 32))
        | dict.fromkeys(channel.column_fields, data.ArrayLayout(32, columns))
        | dict.fromkeys(channel.line_fields, 8 * config.bus_bytes)
    )
