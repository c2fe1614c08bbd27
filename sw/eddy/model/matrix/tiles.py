"""Which descriptors a command may use, and where they lead.

Descriptors are judged in the order of their slots: each by format, then shape, then place.
"""

from dataclasses import dataclass, replace

from eddy_arch.faults import Fault
from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import (
    MAX_ROWS,
    TEXEL_COMPONENTS,
    TEXEL_FORMATS,
    Descriptor,
    Slot,
    TexelSource,
)
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT

from ..launch import LaneFault
from ..state import State
from ..warp import Warp

Tiles = dict[Slot, Descriptor]
"""Their addresses are locations in `Memory`, or bytes from the block's first accumulator."""

_FORMATS = frozenset(Format)


@dataclass(frozen=True)
class Judge:
    """Judges the descriptors of the command that `warp` is issuing."""

    state: State
    warp: Warp

    def copy(self) -> Tiles:
        tiles = {}
        for slot in (Slot.A, Slot.TARGET):
            tile = self.warp.descriptors[slot]
            self._require(tile.format in _FORMATS, Fault.TILE_FORMAT, tile.format)
            if tile.address >= SHARED_BASE:
                tiles[slot] = self._in_shared(tile)
            else:
                tiles[slot] = self._within(tile, MEMORY_BASE, self.state.config.heap_bytes)
        return tiles

    def copy_texels(self) -> tuple[TexelSource, Descriptor]:
        source, tile = (
            TexelSource.of(self.warp.descriptors[Slot.A]),
            self.warp.descriptors[Slot.TARGET],
        )
        handles = range(
            MEMORY_BASE, MEMORY_BASE + self.state.config.heap_bytes, DESCRIPTOR_ALIGNMENT
        )
        self._require(source.components in TEXEL_COMPONENTS, Fault.TILE_SHAPE, source.handle)
        self._require(source.handle in handles, Fault.TILE_OUT_OF_RANGE, source.handle)
        self._require(tile.format in TEXEL_FORMATS, Fault.TILE_FORMAT, tile.format)
        self._require(tile.columns % source.components == 0, Fault.TILE_SHAPE, tile.address)
        return source, self._in_shared(tile)

    def multiply(self) -> Tiles:
        a, b, c = (self.warp.descriptors[slot] for slot in (Slot.A, Slot.B, Slot.TARGET))
        (m, k), (_, n) = a.shape, b.shape
        built = self.state.config.formats

        self._require(a.format in built, Fault.TILE_FORMAT, a.format)
        self._require(0 < m <= MAX_ROWS and k > 0, Fault.TILE_SHAPE, a.address)
        tiles = {Slot.A: self._in_shared(a)} | self._scales(Slot.A_SCALES, a, bool(a.transposed))

        self._require(b.format in built, Fault.TILE_FORMAT, b.format)
        alike = Format(a.format).is_integer == Format(b.format).is_integer
        self._require(alike or self.state.config.mixed_products, Fault.TILE_FORMAT, b.format)
        self._require(b.shape == (k, n) and n > 0, Fault.TILE_SHAPE, b.address)
        tiles |= {Slot.B: self._in_shared(b)} | self._scales(Slot.B_SCALES, b, not b.transposed)

        fits = (c.rows, c.columns, c.transposed) == (m, n, 0) and c.stride >= 4 * n
        self._require(fits, Fault.TILE_SHAPE, c.address)
        aligned = (c.address | c.stride) % (4 * self.state.config.matrix_dim) == 0
        self._require(aligned, Fault.ACCUMULATOR_MISALIGNED, c.address)
        words, size = replace(c, format=Format.TF32), self.state.launch.accumulator_bytes
        target = self._within(words, ACCUMULATOR_BASE, size, Fault.ACCUMULATOR_OUT_OF_RANGE)
        return tiles | {Slot.TARGET: target}

    def _scales(self, slot: Slot, operand: Descriptor, k_runs_down: bool) -> Tiles:
        """Scales are stored as their operand is, with one for each block of K."""
        if not Format(operand.format).is_scaled:
            return {}
        tile, rows, columns = self.warp.descriptors[slot], operand.rows, operand.columns
        if k_runs_down:
            rows = -(-rows // SCALE_BLOCK)
        else:
            columns = -(-columns // SCALE_BLOCK)
        self._require(tile.format == Format.E8M0, Fault.TILE_FORMAT, tile.format)
        self._require((tile.rows, tile.columns) == (rows, columns), Fault.TILE_SHAPE, tile.address)
        return {slot: self._in_shared(tile)}

    def _in_shared(self, tile: Descriptor) -> Descriptor:
        tile = self._within(tile, SHARED_BASE, self.state.launch.shared_bytes)
        base = self.state.memory.shared_location(self.warp.core) + self.warp.block.shared_base
        return replace(tile, address=base + tile.address)

    def _within(
        self, tile: Descriptor, start: int, size: int, kind: Fault = Fault.TILE_OUT_OF_RANGE
    ) -> Descriptor:
        """The tile with its address counted from `start`. An empty one may be anywhere."""
        if tile.rows and tile.columns:
            end = tile.address + (tile.rows - 1) * tile.stride + tile.row_bytes
            self._require(start <= tile.address and end <= start + size, kind, tile.address)
        return replace(tile, address=tile.address - start)

    def _require(self, condition: bool, kind: Fault, address: int) -> None:
        if not condition:
            raise LaneFault(kind, self.warp.mask.bit_length() - 1, address)
