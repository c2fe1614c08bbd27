"""How a core sees the memory system."""

from enum import Enum

from amaranth import signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config, trace
from eddy_arch.counters import MEMORY_COUNTERS
from eddy_arch.matrix import ORIGIN_BITS, SHAPE_FIELDS
from eddy_arch.textures import DESCRIPTOR_BYTES

from . import layouts

EVENTS = (
    *("dcache_hits", "dcache_misses", "dcache_writes", "shared_accesses", "bank_conflicts"),
    *("atomic_cycles", "prefetches"),
)
"""The counters that a core's share of the memory system drives."""

COMMAND_READS = 64
"""Lines that the command processor may have asked for, and not yet have."""


class LineOp(Enum):
    READ = 0
    WRITE = 1
    INVALIDATE = 2  # The host has written the line in memory, so every cache forgets its copy.


def shared_events(config: Config) -> data.StructLayout:
    """What each counter of the L2 and of the bus gains in a cycle."""
    most = config.l2_banks if config.l2_kib else 1
    return data.StructLayout({each.name: range(most + 1) for each in MEMORY_COUNTERS})


def icache_line_bytes(config: Config) -> int:
    return max(64, config.bus_bytes)


def code_port(config: Config) -> wiring.Signature:
    """An instruction cache asks for the line at a byte offset, and gets its beats in order."""
    return wiring.Signature(
        {
            "request": Out(stream.Signature(config.offset_bits)),
            "beat": In(layouts.pulses(8 * config.bus_bytes)),
        }
    )


def texture_port(config: Config) -> wiring.Signature:
    """A sampler asks for lines by their number, and gets them in order."""
    return wiring.Signature(
        {
            "request": Out(stream.Signature(range(config.memory_bytes // config.bus_bytes))),
            "line": In(layouts.pulses(8 * config.bus_bytes)),
        }
    )


def texture_misses(config: Config) -> int:
    """Lines of texels that a sampler may have asked for, and not yet used. A pass may need four."""
    return min(max(config.dcache_misses, 4), 32)


def descriptor_lines(config: Config) -> int:
    return max(1, DESCRIPTOR_BYTES // config.bus_bytes)


def texture_reads(config: Config) -> int:
    """All that a sampler may have in flight."""
    return texture_misses(config) + descriptor_lines(config)


def data_port(config: Config) -> wiring.Signature:
    """A core's loads, stores and atomics.

    Requests take effect in the order in which they are made, and `access` reports each part at
    that moment. The beats of an instruction must come one after another, and one result of theirs
    is `last`. Everything but a store has a result. `launched` is the set of warps that start
    this cycle, whose lanes hold no reservation. `settled` marks an instruction's last `access`.
    """
    return wiring.Signature(
        {
            "request": Out(stream.Signature(layouts.memory_request(config))),
            "result": In(stream.Signature(layouts.result(config))),
            "launched": Out(config.warps),
            "access": In(layouts.pulses(layouts.trace_record(config, trace.ACCESS))),
            "settled": In(1),
            "events": In(data.StructLayout(dict.fromkeys(EVENTS, 1))),
        }
    )


def matrix_port(config: Config) -> wiring.Signature:
    """A core's matrix unit, which moves whole rows of shared memory and whole lines.

    A row is one word of every bank, and a `mask` has a bit for each byte. Each item takes effect
    in the cycle that accepts it, after that cycle's `access`, and a `shared_read` sees a
    `shared_write` of the same cycle. `shared_data` follows its read by one cycle. `line` answers
    the reads among `request`, in order. `settled` pulses at the last `access` of each instruction
    on the core's data port.
    """
    row_bytes = 4 * config.beat_lanes
    row = range(config.shared_bytes // row_bytes)
    shared_write = {"data": 8 * row_bytes, "mask": row_bytes, "row": row}
    request = {
        "data": 8 * config.bus_bytes,
        "mask": config.bus_bytes,
        "line": range(config.memory_bytes // config.bus_bytes),
        "write": 1,
    }
    return wiring.Signature(
        {
            "shared_read": Out(stream.Signature(row)),
            "shared_data": In(layouts.pulses(8 * row_bytes)),
            "shared_write": Out(stream.Signature(data.StructLayout(shared_write))),
            "request": Out(stream.Signature(data.StructLayout(request))),
            "line": In(layouts.pulses(8 * config.bus_bytes)),
            "settled": In(1),
        }
    )


def texel_place(config: Config) -> data.StructLayout:
    """One texel. `handle` is the offset of its texture's descriptor in device memory."""
    return data.StructLayout(
        {
            "handle": config.offset_bits,
            **dict.fromkeys("xy", signed(ORIGIN_BITS + 1)),
            "layer": SHAPE_FIELDS["rows"],
            "level": SHAPE_FIELDS["format"],
        }
    )


def texel_port(config: Config) -> wiring.Signature:
    """A core's copy engine, as its texture unit sees it.

    Each `lookup` gets an `answer` of four components, in order, which cannot be refused. The engine
    is `waiting` from when it offers a lookup until it has every answer.
    """
    return wiring.Signature(
        {
            "lookup": Out(stream.Signature(texel_place(config))),
            "answer": In(layouts.pulses(data.ArrayLayout(32, 4))),
            "waiting": Out(1),
        }
    )


def command_port(config: Config) -> wiring.Signature:
    """The command processor, which moves whole lines.

    A `request` takes effect in the cycle that accepts it, after all else that does so in that
    cycle. `line` answers the reads, in order. A `fence` is accepted once memory holds every write,
    of any client, that had taken effect when it was first offered. Requests go on meanwhile.
    """
    request = {
        "data": 8 * config.bus_bytes,
        "mask": config.bus_bytes,
        "line": range(config.memory_bytes // config.bus_bytes),
        "op": LineOp,
    }
    return wiring.Signature(
        {
            "request": Out(stream.Signature(data.StructLayout(request))),
            "line": In(layouts.pulses(8 * config.bus_bytes)),
            "fence": Out(stream.Signature(0)),
        }
    )
