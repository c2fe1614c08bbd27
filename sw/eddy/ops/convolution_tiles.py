"""The host's side of `kernels/conv2d_tiles.h`: whether a tile fits, and what it would cost."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eddy.base.sizes import ceil_div, round_up
from eddy_arch import Config
from eddy_arch.matrix import MAX_ROWS

from .generator import divisor, words
from .pipeline import Pipeline
from .windows import Convolution

_PADDING_BYTES = 32
"""Padding is written in rows of this length, from one at the end of a stage."""
_MOVES_AT_ONCE = 4
_DRAIN_WARPS = 8
"""Enough to keep the pipes busy. Each has to find its place in every tile."""

# Roughly the cycles that the first warp takes over a tile, a step, a command and a wait for copies.
_TILE, _STEP, _COPY, _MULTIPLY, _LATENCY = 300, 350, 35, 70, 130
# Roughly the instructions that a warp takes to start on a band, and for each move down it.
_BAND, _MOVE = 20, 5
_OVERLAP_LOSS = 0.02
"""The share of its time by which each part holds the slowest up."""


class Step(NamedTuple):
    """What one asks of the matrix unit. It has `products` of `rows` by `depth`."""

    products: int
    depth: int
    row_bytes: int
    """From one row of a product's first operand to the next."""
    copies: int
    pieces: int
    """The cycles of the copy engine, but for the weights."""


class Runs(NamedTuple):
    """`total` of them, `rows` apart. A band has `band`, and the next starts `band_pitch` on."""

    total: int
    rows: int
    hop: int
    band: int
    band_pitch: int
    moves: int


@dataclass(frozen=True)
class Tiling(ABC):
    """A tile's sides, the `depth` of a step, and the bytes of an input and of a weight."""

    config: Config
    shape: Convolution
    x_bytes: int
    w_bytes: int
    filters: int
    images: int
    lines: int
    pixels: int
    depth: int = 1

    def __str__(self) -> str:
        sides = f"{self.images}x{self.lines}x{self.pixels}x{self.filters}"
        return f"{type(self).__name__.lower()} {sides}, {self.depth} deep"

    @property
    @abstractmethod
    def steps(self) -> int: ...

    @property
    @abstractmethod
    def step(self) -> Step: ...

    @property
    @abstractmethod
    def inputs(self) -> int:
        """The elements that a step takes from the images, with padding."""

    @property
    @abstractmethod
    def own_words(self) -> tuple[int, ...]:
        """The last members of the `Plan`."""

    @abstractmethod
    def deepest(self) -> Self:
        """With the longest steps that fit, if any do."""

    @property
    def pitch(self) -> int:
        """The rows of accumulators from one line to the next."""
        return self.pixels

    @property
    def plane_lines(self) -> int:
        """Likewise, the lines from one image to the next."""
        return self.lines

    @property
    def has_gaps(self) -> bool:
        return False

    @property
    def rows(self) -> int:
        return ((self.images - 1) * self.plane_lines + self.lines - 1) * self.pitch + self.pixels

    @property
    def row_words(self) -> int:
        return 1 << (max(self.filters, self.config.matrix_dim) - 1).bit_length()

    @property
    def rows_in_move(self) -> int:
        return max(self.config.lanes // self.row_words, 1)

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Of tiles: along the images, down, across, and along the filters of a group."""
        it = self.shape
        sides = it.images, it.down.outputs, it.across.outputs, it.filters
        a, b, c, d = map(ceil_div, sides, (self.images, self.lines, self.pixels, self.filters))
        return a, b, c, d

    @property
    def tiles(self) -> int:
        return math.prod(self.counts) * self.shape.groups

    @property
    def stage_bytes(self) -> tuple[int, int]:
        """Of the weights, and of the inputs."""
        weights = self.step.products * self.step.depth * self.filters * self.w_bytes
        inputs = self.inputs * self.x_bytes
        return round_up(weights, self._alignment), round_up(inputs, _PADDING_BYTES)

    @property
    def room(self) -> int:
        """The bytes of a stage that are sure to be left for operands."""
        return sum(Pipeline(self.config).buffer_bytes) - _PADDING_BYTES - self._alignment

    @property
    def _alignment(self) -> int:
        return max(4 * self.config.beat_lanes, _PADDING_BYTES)

    @property
    def fits(self) -> bool:
        pipeline = Pipeline(self.config)
        has_sums = self.rows * self.row_words <= pipeline.rows * pipeline.columns
        return has_sums and sum(self.stage_bytes) <= self.room + self._alignment

    @property
    def drain_warps(self) -> int:
        return min(self.config.warps - 1, _DRAIN_WARPS)

    @property
    def runs(self) -> Runs:
        if self.has_gaps:
            count, length = self.images * self.lines, self.pixels
            rows, hop = self.pitch, self.shape.across.outputs
        else:
            length = rows = hop = self.rows_in_move
            count = ceil_div(self.rows, length)
        moves = ceil_div((length - 1) * self.row_words + self.filters, self.config.lanes)
        if self.has_gaps and self.images > 1:
            return Runs(count, rows, hop, self.lines, self.plane_lines, moves)
        band = round_up(ceil_div(count, max(self.drain_warps // moves, 1)), _MOVES_AT_ONCE)
        return Runs(count, rows, hop, band, band, moves)

    @property
    def cycles(self) -> float:
        """An estimate. The first warp, the copy engine, the array and the lanes work at once."""
        config, step, runs, dim = self.config, self.step, self.runs, self.config.matrix_dim
        multiplies, slices = (
            ceil_div(self.rows, MAX_ROWS),
            step.products * ceil_div(step.depth, dim),
        )
        pairs = config.has_int8_pairs and self.x_bytes == self.w_bytes == 1
        array = slices * max(self.rows, dim) * ceil_div(self.filters, dim * (1 + pairs))
        pieces = step.pieces + step.products * step.depth * self.pieces(self.filters * self.w_bytes)
        # The array's operands and the copies share the one port of shared memory.
        reads = self.reads(min(dim, step.depth) * self.x_bytes, step.row_bytes)
        port = slices * (self.rows * reads + multiplies * (self.filters + 3)) + pieces
        cores = min(config.cores, self.tiles)
        fetch = (
            _STEP
            + max(step.copies * _COPY, pieces * max(cores, 1 + min(port / array, 1)))
            + _LATENCY
        )
        commands = fetch + step.products * multiplies * _MULTIPLY
        beats = min(config.beats, ceil_div(runs.hop * self.filters, config.beat_lanes))
        drain = runs.moves * beats * (runs.total * _MOVE + ceil_div(runs.total, runs.band) * _BAND)
        users = self.steps * array, self.steps * port, self.steps * commands + _TILE, drain + _TILE
        tile = max(users) + _OVERLAP_LOSS * (sum(users) - max(users))
        first_and_last = min(commands, tile / self.steps) + drain
        return ceil_div(self.tiles, cores) * tile + first_and_last

    @property
    def padding_pieces(self) -> int:
        return self.inputs * self.x_bytes // min(4 * self.config.beat_lanes, _PADDING_BYTES)

    def pieces(self, size: int) -> int:
        """The copy engine's cycles for a row. A line takes two if the ends are out of step."""
        line = min(self.config.bus_bytes, 4 * self.config.beat_lanes)
        lines = ceil_div(size, line)
        return lines if size % line == 0 or line % size == 0 else 2 * lines

    def reads(self, size: int, stride: int) -> float:
        """Of shared memory, on average, for rows of so many bytes."""
        line = 4 * self.config.beat_lanes
        return ceil_div(size, line) if stride % size == 0 else 1 + size / line

    @property
    def argument(self) -> NDArray[np.uint32]:
        """The `Plan`."""
        it, runs, row_words = self.shape, self.runs, self.row_words
        _, down, across, in_group = self.counts
        run_words = runs.rows * row_words
        return words(
            [
                *(self.tiles, self.steps, self.images, self.lines, self.pixels, self.filters),
                *(x for n in (down, across, in_group * it.groups, in_group) for x in divisor(n)),
                *(self.has_gaps, row_words, row_words.bit_length() - 1, run_words, runs.hop),
                *(
                    runs.band,
                    runs.band_pitch * run_words,
                    *divisor(runs.moves),
                    max(self.drain_warps, 1),
                ),
                *(self.depth, *self.stage_bytes),
                *self.own_words,
            ]
        )
