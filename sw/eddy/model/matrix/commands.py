"""A copy and a multiply. `perform` does one whole; the other methods take single steps."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import Descriptor, Slot

from ..difference import Difference
from ..state import State
from ..warp import Warp
from .arithmetic import Array, Numbers, as_floats, decode, multiply_add
from .sweeps import count_sweeps
from .tiles import Judge

_SCALES = {Slot.A: Slot.A_SCALES, Slot.B: Slot.B_SCALES}
_UNREAD = -1


def accumulator_indices(state: State, warp: Warp, words: Array) -> Array:
    """Where a block's words lie in its core's accumulators: half of them in each bank."""
    half, bank = state.launch.accumulator_bytes // 8, state.config.accumulator_bytes // 8
    return np.where(words < half, words, words - half + bank) + warp.block.accumulator_base // 8


class Cursor:
    """Runs through the first `width` bytes of a tile's first `rows` rows."""

    def __init__(self, tile: Descriptor, rows: int, width: int) -> None:
        self._tile, self._rows, self._width = tile, rows if width else 0, width
        self.row = self.column = 0

    @property
    def location(self) -> int:
        return self._tile.address + self.row * self._tile.stride + self.column

    @property
    def left_in_row(self) -> int:
        """Zero at the end of the tile."""
        return self._width - self.column if self.row < self._rows else 0

    def advance(self, size: int) -> None:
        rows, self.column = divmod(self.column + size, self._width)
        self.row += rows


class Copy:
    """Writes every byte of the target: from the source where that reaches, and else zero."""

    def __init__(self, state: State, warp: Warp, source: Descriptor, target: Descriptor) -> None:
        self.warp, self.block, self.pc = warp, warp.block, warp.pc
        self._memory = state.memory
        self._rows = min(source.rows, target.rows)
        self._width = min(source.row_bytes, target.row_bytes)
        self.source = Cursor(source, self._rows, self._width)
        self.target = Cursor(target, target.rows, target.row_bytes)
        self._under_way = bytearray()

    def perform(self) -> None:
        while size := self.source.left_in_row:
            self.read(size)
        while size := self.target.left_in_row:
            self.write(size)

    def read(self, size: int) -> None:
        self._under_way += self._memory.bytes.data[self.source.location :][:size]
        self.source.advance(size)

    def write(self, size: int) -> bool:
        """Says whether what it wrote had been read."""
        copied = self._width - self.target.column if self.target.row < self._rows else 0
        copied = min(max(copied, 0), size)
        data = self._under_way[:copied]
        del self._under_way[:copied]
        self._memory.store_bytes(self.target.location, data.ljust(size, b"\0"))
        self.target.advance(size)
        return len(data) == copied


class Row(NamedTuple):
    """Row `m` of a sweep from column `n`, and the new values of its accumulators."""

    m: int
    n: int
    first: int
    """The index of the first of them in the core."""
    values: list[int]


class Multiply:
    def __init__(self, state: State, warp: Warp, overwrite: bool) -> None:
        self.warp, self.block, self.pc = warp, warp.block, warp.pc
        self._tiles = tiles = Judge(state, warp).multiply()
        self._overwrite = overwrite
        self.integer = all(Format(tiles[slot].format).is_integer for slot in _SCALES)
        self._config, self._dim = state.config, state.config.matrix_dim
        self._counters = state.cores[warp.core].counters
        self._accumulators = state.cores[warp.core].accumulators
        start = state.memory.shared_location(warp.core)
        self._start, self._shared = start, state.memory.bytes[start:][: state.config.shared_bytes]
        self._seen: dict[int, Array] = {}
        target = tiles[Slot.TARGET]
        rows = target.address + target.stride * np.arange(target.rows)
        words = rows[:, None] // 4 + np.arange(target.columns)
        self._indices = accumulator_indices(state, warp, words)
        # How much of K each tile of columns has had, and the sweep that is under way.
        self._reached = [0] * -(-target.columns // self._dim)
        self._sweep: Iterator[Row] = iter(())
        self.is_over = False

    def perform(self) -> None:
        a, b = self.operands()
        old = self._accumulators[self._indices]
        self._accumulators[self._indices] = self._add(a, b, old, self._overwrite)
        target = self._tiles[Slot.TARGET]
        self._counters += count_sweeps(self._config, a, b, target, self.integer, self._overwrite)

    def operands(self) -> list[Numbers]:
        """A and B, as shared memory has them now."""
        memories: dict[int, Array] = dict.fromkeys(Slot, self._shared)
        everything = slice(None)
        return [self._operand(slot, memories, everything, everything) for slot in _SCALES]

    def read(self, slot: int, offset: int, size: int) -> None:
        """Notes some bytes of shared memory as they are now, for `step` to use."""
        if slot not in self._seen:
            self._seen[slot] = np.full(len(self._shared), _UNREAD, np.int16)
        self._seen[slot][offset : offset + size] = self._shared[offset : offset + size]

    def step(self, first: int, slice_number: int, columns: int) -> Row:
        """Adds the next row of sums. At the start of a sweep, the arguments say which that is.

        The array may take the tiles of B in any order, but for that of K. What it has skipped of K
        is multiplied here all the same, so a skip that matters shows as a wrong sum.
        """
        if (row := next(self._sweep, None)) is None:
            self._sweep = self._begin_sweep(first, slice_number, columns)
            row = next(self._sweep)
        self._counters["matrix_rows"] += 1
        if row.m + 1 == len(self._indices):
            self.is_over = min(self._reached) >= self._tiles[Slot.A].shape[1]
        return row

    def _begin_sweep(self, first: int, slice_number: int, columns: int) -> Iterator[Row]:
        dim, (depth, width) = self._dim, self._tiles[Slot.B].shape
        starts = self._indices[0, ::dim].tolist()
        if first not in starts:
            what = "the accumulator that a row of sums goes to"
            raise self._differs(what, first, starts[self._reached.index(min(self._reached))])
        n = dim * starts.index(first)
        if not 0 < columns <= width - n or (columns % dim and n + columns != width):
            raise self._differs("the columns of a row of sums", columns, min(dim, width - n))
        tiles = range(n // dim, -(-(n + columns) // dim))
        if slice_number * dim not in range(reached := max(self._reached[t] for t in tiles), depth):
            raise self._differs("the slice of K of a row of sums", slice_number, reached // dim)

        sums = [self._sums(tile, (slice_number + 1) * dim) for tile in tiles]
        return (
            Row(m, n, int(self._indices[m, n]), [value for part in parts for value in part])
            for m, parts in enumerate(zip(*sums, strict=True))
        )

    def _sums(self, tile: int, end: int) -> Iterator[list[int]]:
        """Takes a tile of columns on to `end` of K, a row at each step."""
        depth, self._reached[tile] = slice(self._reached[tile], end), end
        columns = slice(tile * self._dim, (tile + 1) * self._dim)
        overwrite = self._overwrite and depth.start == 0
        for slot in self._tiles:
            self.read(slot, 0, 0)
        a = self._operand(Slot.A, self._seen, slice(None), depth)
        b = self._operand(Slot.B, self._seen, depth, columns)
        indices = self._indices[:, columns]
        old = self._accumulators[indices]
        new = self._add(a, b, old, overwrite)
        for m, first in enumerate(indices[:, 0].tolist()):
            words = self._accumulators[first : first + indices.shape[1]]
            if words.tobytes() != old[m].tobytes():  # A lane has written them since.
                new[m] = self._add(a.part(slice(m, m + 1)), b, words[None], overwrite)
            words[:] = new[m]
            yield words.tolist()

    def _differs(self, what: str, rtl: int, model: int) -> Difference:
        return Difference(what, rtl, model, self.warp, self.pc)

    def _add(self, a: Numbers, b: Numbers, old: Array, overwrite: bool) -> Array:
        return multiply_add(a, b, np.zeros_like(old) if overwrite else old, self._dim, self.integer)

    def _operand(
        self, slot: Slot, memories: Mapping[int, Array], rows: slice, columns: slice
    ) -> Numbers:
        """Part of A or B, after transposition."""
        tile = self._tiles[slot]
        row, column = np.arange(tile.shape[0])[rows, None], np.arange(tile.shape[1])[None, columns]
        order = -1 if tile.transposed else 1
        codes, scales = self._codes(slot, memories[slot], *(row, column)[::order]), None
        if (scales_slot := _SCALES[slot]) in self._tiles:
            block = (row, column // SCALE_BLOCK) if slot is Slot.A else (row // SCALE_BLOCK, column)
            scales = self._codes(scales_slot, memories[scales_slot], *block[::order])
        numbers = decode(format := Format(tile.format), codes, scales)
        return as_floats(numbers) if format.is_integer and not self.integer else numbers

    def _codes(self, slot: Slot, shared: Array, row: Array, column: Array) -> Array:
        """The bits of the elements in these stored rows and columns."""
        tile = self._tiles[slot]
        bits = Format(tile.format).bits
        first = tile.address - self._start + row * tile.stride + column * bits // 8
        codes: Array = shared[first].astype(np.int64)
        for byte in range(1, bits // 8):
            codes |= shared[first + byte].astype(np.int64) << 8 * byte
        if (codes < 0).any():
            what = f"a multiply used bytes of {slot.name} that it had not read"
            raise Difference(what, warp=self.warp, pc=self.pc)
        codes >>= column * bits % 8
        return codes & (1 << bits) - 1
