"""Rows of bytes with gaps between them: what a command reads or writes of one memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from .codes import require


@dataclass(frozen=True)
class Box:
    """`slices` of `rows` of `width` bytes, the first of which is at `start`."""

    start: int
    width: int
    rows: int = 1
    slices: int = 1
    row_pitch: int = 0
    slice_pitch: int = 0

    @classmethod
    def of(
        cls, origin: Sequence[int], region: Sequence[int], row_pitch: int = 0, slice_pitch: int = 0
    ) -> Self:
        (x, y, z), (width, rows, slices) = origin, region
        row_pitch = row_pitch or width
        slice_pitch = slice_pitch or rows * row_pitch
        require(all(region) and row_pitch >= width and slice_pitch >= rows * row_pitch)
        start = z * slice_pitch + y * row_pitch + x
        return cls(start, width, rows, slices, row_pitch, slice_pitch)

    @property
    def end(self) -> int:
        last = (self.slices - 1) * self.slice_pitch + (self.rows - 1) * self.row_pitch
        return self.start + last + self.width

    @property
    def region(self) -> tuple[int, int, int]:
        return self.width, self.rows, self.slices

    @property
    def has_gaps(self) -> bool:
        return self.end - self.start > self.width * self.rows * self.slices

    def as_one_row(self) -> "Box":
        return Box(self.start, self.end - self.start)

    def moved(self, by: int) -> Self:
        return replace(self, start=self.start + by)

    def starts(self) -> Iterator[int]:
        """Of its rows, in rising order."""
        for z in range(self.slices):
            for y in range(self.rows):
                yield self.start + z * self.slice_pitch + y * self.row_pitch
