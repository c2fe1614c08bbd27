"""A copy and a multiply. `perform` does one whole; the other methods take single steps."""

from collections.abc import Iterator, Mapping
from math import prod

import numpy as np

from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import Descriptor, Slot

from ..difference import Difference
from ..state import State
from ..warp import Warp
from .arithmetic import Array, Numbers, decode, multiply_add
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

    def __init__(self, state: State, warp: Warp) -> None:
        self.warp, self.block, self.pc = warp, warp.block, warp.pc
        self._memory = state.memory
        source, target = Judge(state, warp).copy().values()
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


class Multiply:
    def __init__(self, state: State, warp: Warp, overwrite: bool) -> None:
        self.warp, self.block, self.pc = warp, warp.block, warp.pc
        self._tiles = tiles = Judge(state, warp).multiply()
        self._overwrite = overwrite
        self.integer = Format(tiles[Slot.A].format).is_integer
        self._dim = state.config.matrix_dim
        self._accumulators = state.cores[warp.core].accumulators
        start = state.memory.shared_location(warp.core)
        self._start, self._shared = start, state.memory.bytes[start:][: state.config.shared_bytes]
        self._seen: dict[int, Array] = {}
        target = tiles[Slot.TARGET]
        rows = target.address + target.stride * np.arange(target.rows)
        words = rows[:, None] // 4 + np.arange(target.columns)
        self._indices = accumulator_indices(state, warp, words)
        sweeps = prod(-(-side // self._dim) for side in tiles[Slot.B].shape)
        state.cores[warp.core].counters["matrix_rows"] += target.rows * sweeps

    def perform(self) -> None:
        a, b = self.operands()
        old = self._accumulators[self._indices]
        self._accumulators[self._indices] = self._add(a, b, old, self._overwrite)

    def operands(self) -> list[Numbers]:
        """A and B, as shared memory has them now."""
        memories: dict[int, Array] = dict.fromkeys(Slot, self._shared)
        everything = slice(None)
        return [self._operand(slot, memories, everything, everything) for slot in _SCALES]

    def read(self, slot: int, offset: int, size: int) -> None:
        """Notes some bytes of shared memory as they are now, for `rows` to use."""
        if slot not in self._seen:
            self._seen[slot] = np.full(len(self._shared), _UNREAD, np.int16)
        self._seen[slot][offset : offset + size] = self._shared[offset : offset + size]

    def rows(self) -> Iterator[tuple[int, list[int], bool]]:
        """Adds one row of sums at each step, in the array's order.

        Gives the index of its first accumulator, their new values, and whether it is the last.
        """
        dim, everything = self._dim, slice(None)
        (height, depth), width = self._tiles[Slot.A].shape, self._indices.shape[1]
        for slot in self._tiles:
            self.read(slot, 0, 0)
        for k in range(0, depth, dim):
            a = self._operand(Slot.A, self._seen, everything, slice(k, k + dim))
            overwrite = self._overwrite and k == 0
            for n in range(0, width, dim):
                b = self._operand(Slot.B, self._seen, slice(k, k + dim), slice(n, n + dim))
                indices = self._indices[:, n : n + dim]
                old = self._accumulators[indices]
                new = self._add(a, b, old, overwrite)
                for m, first in enumerate(indices[:, 0].tolist()):
                    words = self._accumulators[first : first + indices.shape[1]]
                    if words.tobytes() != old[m].tobytes():  # A lane has written them since.
                        new[m] = self._add(a.part(slice(m, m + 1)), b, words[None], overwrite)
                    words[:] = new[m]
                    last = m + 1 == height and n + dim >= width and k + dim >= depth
                    yield first, words.tolist(), last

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
        return decode(Format(tile.format), codes, scales)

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
