"""The matrix unit's descriptors, the limits of its commands, and the widths of its arithmetic.

docs/matrix.md explains them.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from .formats import Format
from .operations import MatrixOp

QUEUE_DEPTH = 8
"""Unfinished commands that each of the two queues holds."""
MAX_ROWS = 256
"""The largest M of a multiply."""
MAX_SWEEP_COLUMNS = 32
"""The most sums that leave the array in a cycle. A block's part of a bank is a multiple of this."""
SPARSE_GROUP = 4
"""Weights are 2:4 sparse if at most half of each such group along K are not zero."""


class Slot(IntEnum):
    """The descriptors that every warp has. They keep their values, as registers do."""

    A = 0  # Also the source of a copy.
    A_SCALES = 1
    B = 2
    B_SCALES = 3
    TARGET = 4  # Given by the command itself.


COPIES = (MatrixOp.COPY, MatrixOp.COPY_TEXELS)
COMMANDS = (*COPIES, MatrixOp.MULTIPLY, MatrixOp.MULTIPLY_ADD)
WAITS = (MatrixOp.WAIT_COPIES, MatrixOp.WAIT_MULTIPLIES)

SLOTS = {
    MatrixOp.SET_A: Slot.A,
    MatrixOp.SET_A_SCALES: Slot.A_SCALES,
    MatrixOp.SET_B: Slot.B,
    MatrixOp.SET_B_SCALES: Slot.B_SCALES,
    **dict.fromkeys(COMMANDS, Slot.TARGET),
}
"""The descriptor that each instruction sets from its three registers."""

SIDE_BITS = 13
SHAPE_FIELDS = {"rows": SIDE_BITS, "columns": SIDE_BITS, "format": 4, "transposed": 1}
"""The widths of the fields of a descriptor's third word, from bit 0 up."""


def first_bit(field: str) -> int:
    """Where a field lies in a descriptor's third word."""
    return sum(list(SHAPE_FIELDS.values())[: list(SHAPE_FIELDS).index(field)])


@dataclass(frozen=True)
class Descriptor:
    """A tile of `rows` by `columns` elements as stored, with a row every `stride` bytes."""

    address: int = 0
    stride: int = 0
    rows: int = 0
    columns: int = 0
    format: int = Format.UINT8
    transposed: int = 0

    @classmethod
    def from_words(cls, address: int, stride: int, shape: int) -> Self:
        fields = {}
        for name, width in SHAPE_FIELDS.items():
            shape, fields[name] = divmod(shape, 1 << width)
        return cls(address, stride, **fields)

    @property
    def words(self) -> tuple[int, int, int]:
        shape = sum(getattr(self, name) << first_bit(name) for name in SHAPE_FIELDS)
        return self.address, self.stride, shape

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns after transposition."""
        return (self.columns, self.rows) if self.transposed else (self.rows, self.columns)

    @property
    def row_bytes(self) -> int:
        return -(-self.columns * Format(self.format).bits // 8)


TEXEL_FORMATS = (Format.UINT8, Format.INT8, Format.FP16, Format.BF16, Format.TF32)
"""What a copy can convert the components of texels to."""
TEXEL_COMPONENTS = (1, 2, 4)
ORIGIN_BITS = 16
"""Of each signed coordinate of a copy's first texel."""


class TexelSource(NamedTuple):
    """What descriptor A means to a copy of texels. It starts in column `x` of row `y`."""

    handle: int
    x: int
    y: int
    components: int
    layer: int = 0
    level: int = 0

    @classmethod
    def of(cls, tile: Descriptor) -> Self:
        half = 1 << ORIGIN_BITS - 1
        y, x = ((bits ^ half) - half for bits in divmod(tile.stride, 2 * half))
        return cls(tile.address, x, y, tile.columns, tile.rows, tile.format)

    @property
    def descriptor(self) -> Descriptor:
        x, y = (each % (1 << ORIGIN_BITS) for each in (self.x, self.y))
        origin = x | y << ORIGIN_BITS
        return Descriptor(self.handle, origin, self.layer, self.components, self.level)


SIGNIFICAND_BITS = 11
"""Every format decodes to `significand * 2**exponent`. A float's significand is normalised."""
PRODUCT_GUARD_BITS = 4
"""Zeros put below a product before it is aligned with the sum that comes down the column."""
SUM_GUARD_BITS = 2
"""Zeros put below a column's sum before it is aligned with the accumulator."""
ACCUMULATOR_GUARD_BITS = 5
"""Zeros put below the accumulator's 24 bits for the same addition."""
