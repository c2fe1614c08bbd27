"""The payloads that cross between the parts of the matrix unit."""

from collections.abc import Iterable

from amaranth import Shape, ShapeLike, unsigned
from amaranth.lib import data

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.formats import Format
from eddy_arch.matrix import MAX_ROWS, SHAPE_FIELDS, SIDE_BITS, Slot
from eddy_arch.operations import AccumulatorOp, MatrixOp

from ..ports import layouts
from ..ports.memory import texel_place

PANELS = 2
"""Panels of A: the array reads one while the next is loaded."""

ROW_BYTES_BITS = SIDE_BITS + 2

SWEEP_EVENTS = data.StructLayout({"paired_rows": 1, "sparse_rows": 1, "skipped_sweeps": 1})

DESCRIPTOR = data.StructLayout({"address": 32, "stride": 32, **SHAPE_FIELDS})


MAX_TEXEL_BYTES = 16


def built(config: Config, operations: Iterable[MatrixOp]) -> list[MatrixOp]:
    """Those of them that this GPU has."""
    return [op for op in operations if config.has_texel_copies or op is not MatrixOp.COPY_TEXELS]


def line_tiles(config: Config) -> int:
    """The most tiles that a line of B reaches into. The array loads as many columns at once."""
    return max(map(config.line_tiles, config.formats))


def line_bytes(config: Config) -> int:
    """The longest line, of elements or of their scales."""
    bits = (max(each.bits, 8) * config.line_tiles(each) for each in config.formats)
    return config.matrix_dim * max(bits) // 8


def strip_tiles(config: Config) -> int:
    """B is loaded in strips of so many tiles side by side."""
    return max(line_tiles(config), config.sweep_tiles)


def strips(config: Config) -> int:
    """Those that can wait, decoded, for the array."""
    return max(8 // strip_tiles(config), 4)


def few_rows(config: Config) -> int:
    """With an M up to this, a panel of A has room for `line_tiles` slices of K."""
    return 2 * config.matrix_dim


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


CONVERSION = data.StructLayout({"format": Format, "log_bytes": range(MAX_TEXEL_BYTES.bit_length())})
"""What a texel becomes: elements of `format`, as many as fill 2 ** `log_bytes` bytes."""


def texel(config: Config) -> data.StructLayout:
    """If it is `wanted`, the source is no memory, but a texture from this `place` on."""
    return data.StructLayout({"wanted": 1, "place": texel_place(config), "conversion": CONVERSION})


def _texel_field(config: Config) -> dict[str, ShapeLike]:
    return {"texel": texel(config)} if config.has_texel_copies else {}


def copy(config: Config) -> data.StructLayout:
    """With a `texel`, `source` has the rows and bytes of `target`, and each row starts at 0."""
    side = copy_side(config)
    return data.StructLayout({"source": side, "target": side, **_texel_field(config)})


def widest_line(config: Config) -> int:
    return max(
        config.bus_bytes, shared_row_bytes(config), MAX_TEXEL_BYTES * config.has_texel_copies
    )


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
    line = {"offset": config.offset_bits, "shared": 1, "bytes": range(widest_line(config) + 1)}
    return data.StructLayout(line | _texel_field(config))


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
    """A line is `count` elements of stored row `index` of a square `tile` of a buffer.

    A line of B may go on into the tiles beside that one, or into those below it.
    """
    return data.StructLayout(
        {
            "slot": Slot,
            "format": Format,
            "integer": 1,  # Both operands are.
            "across": 1,
            "count": range(line_tiles(config) * config.matrix_dim + 1),
            "tile": range(PANELS * MAX_ROWS // config.matrix_dim),
            "index": range(config.matrix_dim),
            "slice": range(line_tiles(config)),  # Of a panel of A.
            "ends_strip": 1,
            "ends_panel": 1,
            "ends_command": 1,
        }
    )


def line(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "offset": shared_offset(config),
            "bytes": range(line_bytes(config) + 1),
            "tag": line_tag(config),
        }
    )


def _slice_number(config: Config) -> Shape:
    """Counts from the start of a command. Only the trace has a use for it."""
    return Shape.cast(range((1 << SIDE_BITS) // config.matrix_dim))


def _work(config: Config, tiles: int) -> dict[str, ShapeLike]:
    """The `rows` of a panel of A, times so many `columns` of B."""
    return {
        "rows": range(MAX_ROWS + 1),
        "columns": range(tiles * config.matrix_dim + 1),
        "slice_number": _slice_number(config),
        "target": group(config),
        "stride": group(config),
        "accumulators": allocation(config),
        "overwrite": 1,
        "integer": 1,
        "ends_panel": 1,
        "ends_command": 1,
    }


def strip(config: Config) -> data.StructLayout:
    """What lies in one place of B's buffer: tiles side by side, of slices 0 to `last_slice`."""
    return data.StructLayout(
        {
            **_work(config, strip_tiles(config)),
            "last_slice": range(line_tiles(config)),
            "in_last_panel": 1,
        }
    )


def survey(config: Config) -> data.StructLayout:
    """For each slice of a strip, the tiles that are `needed`, and those that are `dense`."""
    tiles, slices = strip_tiles(config), line_tiles(config)
    return data.StructLayout(
        {
            "needed": data.ArrayLayout(tiles * config.skip_zeros, slices),
            "dense": data.ArrayLayout(tiles * config.sparsity, slices),
        }
    )


def sweep(config: Config) -> data.StructLayout:
    """Every row of A, past `tile` and the `more_tiles` beside it, in one `slice` of a strip.

    One that is skipped has one row and no columns.
    """
    return data.StructLayout(
        {
            **_work(config, config.sweep_tiles),
            "slice": range(line_tiles(config)),
            "tile": range(strip_tiles(config)),
            "more_tiles": range(config.sweep_tiles),
            "sparse": int(config.sparsity),
            "ends_strip": 1,
        }
    )


def array_control(config: Config) -> data.StructLayout:
    """As the ports of the arrays. The plain one has only the first two."""
    return data.StructLayout({"load": 1, "swap": 1, "tile": range(config.sweep_tiles), "sparse": 1})


def vector_index(vectors: int, slices: int) -> data.StructLayout:
    """Where a buffer is read."""
    return data.StructLayout({"vector": range(vectors), "slice": range(slices)})


def row_index(config: Config) -> data.StructLayout:
    return vector_index(PANELS * MAX_ROWS, 1)


def weights_index(config: Config) -> data.StructLayout:
    columns = strips(config) * strip_tiles(config) * config.matrix_dim
    return vector_index(columns, line_tiles(config))


def place(config: Config) -> data.StructLayout:
    """A word of the accumulator RAM."""
    return data.StructLayout({"word": range(config.accumulator_bytes // 8), "bank": 1})


def row(config: Config) -> data.StructLayout:
    """Travels beside a row of A, and says where its sums go."""
    return data.StructLayout(
        {
            "valid": 1,
            "place": place(config),
            "columns": range(config.sweep_tiles * config.matrix_dim + 1),
            "slice_number": _slice_number(config),
            "overwrite": 1,
            "integer": 1,
            "ends_command": 1,
        }
    )
