"""The payloads that cross between the parts of the matrix unit."""

from amaranth import Shape, unsigned
from amaranth.lib import data

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.formats import Format
from eddy_arch.matrix import MAX_ROWS, SHAPE_FIELDS, SIDE_BITS, Slot
from eddy_arch.operations import AccumulatorOp, MatrixOp

from ..ports import layouts

WEIGHT_TILES = 8
"""Tiles of B that can wait, decoded, for the array."""
PANELS = 2
"""Panels of A: the array reads one while the next is loaded."""

ROW_BYTES_BITS = SIDE_BITS + 2

DESCRIPTOR = data.StructLayout({"address": 32, "stride": 32, **SHAPE_FIELDS})


def shared_row_bytes(config: Config) -> int:
    """A row of shared memory is a word of every bank."""
    return 4 * config.beat_lanes


def shared_offset(config: Config) -> Shape:
    return Shape.cast(range(config.shared_bytes))


def allocation(config: Config) -> data.StructLayout:
    """A block's part of the accumulators, in bytes. Half of it lies in each bank."""
    size = config.accumulator_bytes
    return data.StructLayout({"base": range(size), "bytes": range(size + 1)})


def origin(config: Config) -> data.StructLayout:
    """Who issued an instruction: whom a fault names, and what its block owns."""
    return data.StructLayout(
        {
            "pc": 32,
            "warp": range(config.warps),
            "lane": range(config.lanes),
            "shared_base": shared_offset(config),
            "shared_bytes": range(config.shared_bytes + 1),
            "accumulators": allocation(config),
        }
    )


def instruction(config: Config) -> data.StructLayout:
    """A `MatrixOp` with its three scalars. A wait's count takes the place of the address."""
    return data.StructLayout({"descriptor": DESCRIPTOR, "op": MatrixOp, "origin": origin(config)})


def move(config: Config) -> data.StructLayout:
    """A beat of an `AccumulatorOp`. `pointer` is that of lane 0 of the warp."""
    return data.StructLayout(
        {
            "data": layouts.per_lane(config, 32),
            "pointer": 32,
            "accumulators": allocation(config),
            "op": AccumulatorOp,
            "mask": config.beat_lanes,
            "ticket": layouts.ticket(config),
        }
    )


def fault(config: Config) -> data.StructLayout:
    return data.StructLayout({"address": 32, "origin": origin(config), "kind": Fault})


def copy_side(config: Config) -> data.StructLayout:
    """Where a copy reads or writes: `rows` runs of `bytes`, in `shared` memory or device memory."""
    offset = unsigned(config.offset_bits)
    return data.StructLayout(
        {
            "offset": offset,
            "stride": offset,
            "rows": SIDE_BITS,
            "bytes": ROW_BYTES_BITS,
            "shared": 1,
        }
    )


def copy(config: Config) -> data.StructLayout:
    return data.StructLayout({"source": copy_side(config), "target": copy_side(config)})


def widest_line(config: Config) -> int:
    return max(config.bus_bytes, shared_row_bytes(config))


def store(config: Config) -> data.StructLayout:
    """Writes `bytes` within one line: those of the last line fetched, or zeros if it `fills`."""
    return data.StructLayout(
        {
            "offset": config.offset_bits,
            "shared": 1,
            "bytes": range(widest_line(config) + 1),
            "rotation": range(widest_line(config)),
            "fills": 1,
            "last": 1,
        }
    )


def fetch(config: Config) -> data.StructLayout:
    """Reads a line, of which the copy needs `bytes`."""
    return data.StructLayout(
        {"offset": config.offset_bits, "shared": 1, "bytes": range(widest_line(config) + 1)}
    )


def piece(config: Config) -> data.StructLayout:
    """A step of a copy. The first piece to need a line `fetches` it, for those that follow too."""
    return data.StructLayout({"fetch": fetch(config), "fetches": 1, "store": store(config)})


def operand(config: Config) -> data.StructLayout:
    """A or B. `length` is its M or N. Its stored rows run `across` K, or else along it."""
    offset = shared_offset(config)
    scales = offset if any(each.is_scaled for each in config.formats) else unsigned(0)
    return data.StructLayout(
        {
            "offset": offset,
            "stride": offset,
            "scales_offset": scales,
            "scales_stride": scales,
            "length": SIDE_BITS,
            "format": Format,
            "across": 1,
        }
    )


def group(config: Config) -> Shape:
    """Counts groups of `matrix_dim` accumulators, which is what the array adds to in a cycle."""
    return Shape.cast(range(config.accumulator_bytes // (4 * config.matrix_dim)))


def multiply(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "a": operand(config),
            "b": operand(config),
            "depth": SIDE_BITS,
            "target": group(config),
            "stride": group(config),
            "accumulators": allocation(config),
            "overwrite": 1,
        }
    )


def line_tag(config: Config) -> data.StructLayout:
    """A line is `count` elements of stored row `index` of a square `tile` of a buffer."""
    return data.StructLayout(
        {
            "slot": Slot,
            "format": Format,
            "across": 1,
            "count": range(config.matrix_dim + 1),
            "tile": range(PANELS * MAX_ROWS // config.matrix_dim),
            "index": range(config.matrix_dim),
            "ends_tile": 1,
            "ends_command": 1,
        }
    )


def line(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "offset": shared_offset(config),
            "bytes": range(4 * config.matrix_dim + 1),
            "tag": line_tag(config),
        }
    )


def sweep(config: Config) -> data.StructLayout:
    """The `rows` of a panel of A, past one tile of B."""
    return data.StructLayout(
        {
            "rows": range(MAX_ROWS + 1),
            "columns": range(config.matrix_dim + 1),
            "target": group(config),
            "stride": group(config),
            "accumulators": allocation(config),
            "overwrite": 1,
            "integer": 1,
            "ends_panel": 1,
            "ends_command": 1,
        }
    )


def place(config: Config) -> data.StructLayout:
    """A word of the accumulator RAM."""
    return data.StructLayout({"word": range(config.accumulator_bytes // 8), "bank": 1})


def row(config: Config) -> data.StructLayout:
    """Travels beside a row of A, and says where its sums go."""
    return data.StructLayout(
        {
            "valid": 1,
            "place": place(config),
            "columns": range(config.matrix_dim + 1),
            "overwrite": 1,
            "integer": 1,
            "ends_command": 1,
        }
    )
