"""A pass of the renderer: its draws, the cycles of their launches, and its overdraw."""

import base64
import io
from dataclasses import dataclass
from typing import Self

import numpy as np

from eddy.base.sizes import ceil_div

from . import tables
from .tables import Table

MAX_SIDE = 512
"""Of a heat map. In that of a larger pass, a square of pixels is one with the most of them."""
LEVELS = {
    0: "#14181e",
    1: "#24528f",
    2: "#2a9d8f",
    3: "#8fd05a",
    4: "#fde047",
    5: "#f59323",
    9: "#d6204b",
    17: "#f9c6f3",
}
"""The colours of a heat map, each by the fewest fragments that a pixel of that colour has."""


@dataclass(frozen=True)
class DrawCycles:
    topology: str
    primitives: int
    vertex_cycles: int
    set_up_cycles: int

    @property
    def cycles(self) -> int:
        return self.vertex_cycles + self.set_up_cycles


@dataclass(frozen=True)
class Overdraw:
    """The fragments that were shaded. `levels` has the number of pixels at each of `LEVELS`."""

    fragments: int
    levels: list[int]
    step: int
    """Pixels along the side of one square of the `table`."""
    columns: int
    table: str

    @classmethod
    def of(cls, counts: Table) -> Self:
        """From a count for each pixel, by row and column."""
        step = ceil_div(max(counts.shape), MAX_SIDE)
        squares = counts
        for axis, side in enumerate(counts.shape):
            squares = np.maximum.reduceat(squares, range(0, side, step), axis)
        levels = np.bincount(_levels(counts).ravel(), minlength=len(LEVELS)).tolist()
        table = tables.pack(squares.reshape(-1, 1))
        return cls(int(counts.sum(dtype=np.uint64)), levels, step, squares.shape[1], table)

    @property
    def counts(self) -> Table:
        """By row and column."""
        return tables.unpack(self.table, 1).reshape(-1, self.columns)

    @property
    def pixels(self) -> int:
        """Those with any fragment."""
        return sum(self.levels[1:])

    @property
    def legend(self) -> list[tuple[str, str, int]]:
        """For each level: its colour, its numbers of fragments, and its pixels."""
        lasts = [*(each - 1 for each in LEVELS), None][1:]
        names = (
            f"{first}" + ("" if first == last else f" to {last}" if last else " or more")
            for first, last in zip(LEVELS, lasts, strict=True)
        )
        return list(zip(LEVELS.values(), names, self.levels, strict=True))

    def heat_map(self) -> str:
        """A PNG, in base64."""
        from PIL import Image

        picture, file = Image.fromarray(_levels(self.counts)), io.BytesIO()
        picture.putpalette(bytes.fromhex("".join(LEVELS.values()).replace("#", "")))
        picture.save(file, "PNG")
        return base64.b64encode(file.getvalue()).decode()


def _levels(counts: Table) -> np.typing.NDArray[np.uint8]:
    return (np.digitize(counts, [*LEVELS]) - 1).astype(np.uint8)


@dataclass(frozen=True)
class PassProfile:
    """Each of its `batches` has a launch for the tiles. `overdraw` is None if not counted."""

    width: int
    height: int
    draws: list[DrawCycles]
    batches: int
    tile_cycles: int
    overdraw: Overdraw | None

    @property
    def cycles(self) -> int:
        return self.tile_cycles + sum(each.cycles for each in self.draws)

    @property
    def primitives(self) -> int:
        return sum(each.primitives for each in self.draws)

    @property
    def is_consistent(self) -> bool:
        """For one from a file. It may also raise `ValueError`."""
        if not (self.width and self.height and self.tile_cycles):
            return False
        if not (found := self.overdraw):
            return True
        step = ceil_div(max(self.width, self.height), MAX_SIDE)
        shape = ceil_div(self.height, step), ceil_div(self.width, step)
        has_levels = (len(found.levels), sum(found.levels)) == (
            len(LEVELS),
            self.width * self.height,
        )
        return (
            has_levels
            and (found.step, found.columns) == (step, shape[1])
            and found.counts.shape == shape
        )

    def __str__(self) -> str:
        text = (
            f"{self.width} x {self.height} pixels, {counted(len(self.draws), 'draw')}, "
            f"{counted(self.primitives, 'primitive')} and {self.cycles:,} cycles"
        )
        if not (found := self.overdraw):
            return text
        each = f", {found.fragments / found.pixels:.2f} for each" if found.pixels else ""
        shaded = f"{counted(found.fragments, 'fragment')} in {counted(found.pixels, 'pixel')}"
        return f"{text}; it shades {shaded}{each}"


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{plural * (count != 1)}"
