"""Which part of the user's matrix a multiply's operand is, from the copy that brought it."""

from collections.abc import Sequence
from typing import NamedTuple

from eddy_arch.formats import Format
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import SHARED_BASE


class Tile(NamedTuple):
    """A descriptor, and where its block's shared memory starts."""

    descriptor: Descriptor
    shared_base: int

    @property
    def span(self) -> range:
        """Its addresses, with the blocks' shared memories side by side."""
        tile = self.descriptor
        start = tile.address + self.shared_base * (tile.address >= SHARED_BASE)
        return range(start, start + (tile.rows - 1) * tile.stride + tile.row_bytes)


class Origins:
    """A matrix starts at one of the `arrays`, and has the stride that its copy gives it."""

    def __init__(self, arrays: Sequence[int]) -> None:
        self._arrays = arrays
        self._copies: list[tuple[Tile, Tile]] = []

    def copied(self, source: Tile, target: Tile) -> None:
        self._copies = [each for each in self._copies if not _overlap(each[1].span, target.span)]
        self._copies.append((source, target))

    def corner(self, operand: Tile) -> tuple[int, int] | None:
        """Its first row and column. None unless it came in one copy from device memory."""
        tile, span = operand.descriptor, operand.span
        for (source, _), target in self._copies:
            stride = target.descriptor.stride
            is_inside = span[0] in target.span and span[-1] in target.span
            is_alike = stride and source.stride and (tile.stride == stride or tile.rows == 1)
            start = max((each for each in self._arrays if each <= source.address), default=0)
            if is_inside and is_alike and start and source.address < SHARED_BASE:
                row, byte = divmod(source.address - start, source.stride)
                down, across = divmod(span.start - target.span.start, stride)
                row, column = row + down, (byte + across) * 8 // Format(tile.format).bits
                return (column, row) if tile.transposed else (row, column)
        return None


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
