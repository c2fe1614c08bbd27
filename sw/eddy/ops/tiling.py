"""The tiles of a matrix product, from the configuration and the shape."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from eddy.base.sizes import ceil_div, round_up
from eddy_arch import Config
from eddy_arch.formats import SCALE_BLOCK, Format

from .pipeline import MAX_SIDE, STEP_CYCLES, Pipeline, even_part

_THREAD_ROWS, _THREAD_COLUMNS = (6, 4, 1), (4, 2, 1)
"""6 x 4 sums and their operands fill the 32 floating-point registers."""
_SUM_BYTES = 6 * 4 * 4
_WARPS_TO_FILL_A_CORE = 4
"""If each is one beat."""
_COMMAND_CYCLES = 300
"""Roughly what one warp takes to start a tile."""
_DRAIN_INSTRUCTIONS = 4
"""For each accumulator of a lane."""


@dataclass(frozen=True)
class Shape:
    """`batch` products of m x k by k x n."""

    batch: int
    m: int
    n: int
    k: int

    def tiles(self, rows: int, columns: int) -> tuple[int, int, int]:
        """How many tiles lie down and across one result, and how many there are in all."""
        down, across = ceil_div(self.m, rows), ceil_div(self.n, columns)
        return down, across, self.batch * down * across


class Tile(NamedTuple):
    """Of the result, with the depth of a step."""

    rows: int
    columns: int
    depth: int

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}, {self.depth} deep"


class ArrayTiles:
    """The tiles in which the array can compute a product of these formats."""

    def __init__(self, config: Config, shape: Shape, a: Format, b: Format) -> None:
        self._config, self.pipeline, self._shape = config, Pipeline(config), shape
        self._integer = a.is_integer and b.is_integer
        self._unit = unit = _least_depth(config, a, b)
        self._a_fit, self._b_fit = _fitting(self.pipeline, unit, a, b)
        self._line = max(8 * config.bus_bytes // min(a.bits, b.bits), unit)

    @property
    def best(self) -> Tile:
        """By an estimate."""
        columns = self._widths[0]
        rows = min(self._heights, key=lambda rows: self._cycles(rows, columns))
        return Tile(rows, columns, self._depth(rows, columns, STEP_CYCLES))

    def all(self) -> list[Tile]:
        """The most promising first. The estimate knows nothing of depths, so they come early."""
        sides = sorted(product(self._heights, self._widths), key=lambda each: self._cycles(*each))
        steps = STEP_CYCLES, STEP_CYCLES // 2, STEP_CYCLES * 4
        ranks = sorted(product(range(len(sides)), range(len(steps))), key=lambda x: x[0] + 2 * x[1])
        return [Tile(*sides[i], self._depth(*sides[i], steps[j])) for i, j in ranks]

    @property
    def _widths(self) -> list[int]:
        widest, step = min(self.pipeline.columns, self._b_fit), self.pipeline.column_step
        return _even_parts(self._shape.n, widest, step)

    @property
    def _heights(self) -> list[int]:
        """Lower tiles than fit may share the work out better, and leave less for the last drain."""
        tallest = min(self.pipeline.rows, self._a_fit)
        return _even_parts(self._shape.m, tallest, self._config.matrix_dim)

    def _cycles(self, rows: int, columns: int) -> int:
        config, shape = self._config, self._shape
        down, _, count = shape.tiles(rows, columns)
        rounds, mean_rows = ceil_div(count, config.cores), ceil_div(shape.m, down)
        last_drain = _DRAIN_INSTRUCTIONS * rows * ceil_div(columns, config.beat_lanes)
        tile = self.pipeline.cycles(mean_rows, columns, shape.k, self._integer) + _COMMAND_CYCLES
        return rounds * tile + last_drain

    def _depth(self, rows: int, columns: int, step_cycles: int) -> int:
        unit, k = self._unit, self._shape.k
        units = ceil_div(step_cycles, self.pipeline.cycles(rows, columns, unit, self._integer))
        fit = unit * min(self._a_fit // rows, self._b_fit // columns, MAX_SIDE // unit)
        # Whole lines of a row cost the copy engine least.
        granule = self._line if self._line <= fit else unit
        depth = even_part(k, min(round_up(units * unit, granule), fit), granule)
        # A short last step would not cover the next tile's first copies. Spread it over the others.
        whole_steps, rest = divmod(k, depth)
        if whole_steps and 0 < rest <= depth // 2:
            deeper = round_up(ceil_div(k, whole_steps), granule)
            depth = deeper if deeper <= fit else depth
        return depth


class StreamedTiles:
    """Those of a product with so few rows that each element of B is used hardly more than once.

    They are wide, so that the array spends few of its reads on A, and as deep as fits.
    """

    def __init__(self, config: Config, shape: Shape, a: Format, b: Format, across: bool) -> None:
        """The stored rows of B run `across` K, or else along it."""
        self._config, self._shape = config, shape
        self.pipeline = Pipeline(config, min(1 << (shape.m - 1).bit_length(), config.matrix_dim))
        line = config.line_tiles(b) * config.matrix_dim
        self._unit = max(_least_depth(config, a, b), 0 if across else line)
        self._step = max(self.pipeline.column_step, line if across else 0)
        self._a_fit, self._b_fit = _fitting(self.pipeline, self._unit, a, b)
        self._widest = min(self.pipeline.columns, self._b_fit, MAX_SIDE)
        # A step has a few slices. Along K, each row that it copies is a few lines long.
        _, usual = _fitting(self.pipeline, 4 * (config.matrix_dim if across else line), a, b)
        self._usual = min(max(usual, self._step), self._widest)
        self._rows = round_up(shape.m, 2) if a.bits < 8 else shape.m  # Two may share a byte.
        self.suit = (
            config.line_tiles(b) > 1
            and config.warps > 1
            and shape.m <= self.pipeline.rows
            and self._rows <= self._a_fit
            and self._step <= min(self._widest, shape.n)
        )

    @property
    def best(self) -> Tile:
        shares = ceil_div(self._config.cores, self._shape.batch)
        return self._tile(min(self._usual, round_up(ceil_div(self._shape.n, shares), self._step)))

    def all(self) -> list[Tile]:
        widths = (self._usual * quarters // 4 for quarters in (4, 2, 8, 1))
        return [self._tile(each) for each in widths if self._step <= each <= self._widest]

    def _tile(self, most_columns: int) -> Tile:
        shape, unit = self._shape, self._unit
        columns = even_part(shape.n, most_columns, self._step)
        fit = unit * min(self._a_fit // self._rows, self._b_fit // columns, MAX_SIDE // unit)
        return Tile(shape.m, columns, even_part(shape.k, fit, unit))


def _least_depth(config: Config, a: Format, b: Format) -> int:
    """Steps are whole slices of K, so the tiling has no effect on the rounding."""
    return SCALE_BLOCK if a.is_scaled or b.is_scaled else config.matrix_dim


def _fitting(pipeline: Pipeline, depth: int, *formats: Format) -> list[int]:
    """The rows of A, and the columns of B, that a stage holds at this depth."""
    return [
        size // (depth * each.bits // 8 + each.is_scaled * ceil_div(depth, SCALE_BLOCK))
        for size, each in zip(pipeline.buffer_bytes, formats, strict=True)
    ]


def _even_parts(size: int, most: int, granule: int) -> list[int]:
    """The largest first."""
    limits = (most, *range(most // granule * granule, 0, -granule))
    return list(dict.fromkeys(even_part(size, limit, granule) for limit in limits))


def thread_tile(config: Config, shape: Shape, sum_bytes: int = 4) -> tuple[int, int]:
    """The rows and columns of sums that a thread keeps, for the fewest cycles."""
    beats, enough_warps = config.beats, max(_WARPS_TO_FILL_A_CORE // config.beats, 2)

    def cycles(tile: tuple[int, int]) -> tuple[int, int]:
        """For one step along K. Of tiles that are as fast, the one with fewer loads wins."""
        rows, columns = tile
        warps = ceil_div(shape.tiles(rows, columns * config.lanes)[-1], config.cores)
        # The loads from A are uniform. A step also moves the pointer into B.
        loads = rows * (1 if config.has_scalar_registers else beats) + columns * beats
        pipes = (rows * columns * beats, loads, beats)
        issues = rows * columns + rows + columns + 1
        step = max(*pipes, issues) if config.register_banks > 1 else sum(pipes)
        return max(warps, enough_warps) * step, warps * loads

    fitting = (
        (rows, columns)
        for rows in _THREAD_ROWS
        for columns in _THREAD_COLUMNS
        if rows <= shape.m and (columns == 1 or columns * config.lanes <= shape.n)
        if rows * columns * sum_bytes <= _SUM_BYTES
    )
    return min(fitting, key=cycles)
