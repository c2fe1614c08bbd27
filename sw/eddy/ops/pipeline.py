"""The host's side of `kernels/pipeline.h`: what fits in a core, and how to cut work to that."""

from dataclasses import dataclass

from eddy.base.sizes import ceil_div, round_up
from eddy_arch import Config
from eddy_arch.matrix import MAX_ROWS, SIDE_BITS

MAX_SIDE = (1 << SIDE_BITS) - 1
STEP_CYCLES = 2048
"""Work for the array that safely covers the next step's commands and the latency of its copies.

A longer step gains nothing, and the array idles while the first one is fetched.
"""
_STAGE_ALIGNMENT = 128
_STREAM_DRAIN_WARPS = 4
"""More would take too many turns from the warp that gives the commands."""


@dataclass(frozen=True)
class Pipeline:
    """One block has all of a core's accumulators, in two banks, and all of its shared memory.

    One with `streamed_rows` is that of `kernels/matmul_streamed.cu`, for an M of at most so many.
    """

    config: Config
    streamed_rows: int = 0

    @property
    def streams(self) -> bool:
        return self.streamed_rows > 0

    @property
    def granule(self) -> int:
        """A row of accumulators is a multiple of this."""
        return max(self.config.matrix_dim, self.config.lanes)

    @property
    def column_step(self) -> int:
        """A tile that is a multiple of this wide fills the array, and the beats that drain it."""
        return max(self.config.sweep_tiles * self.config.matrix_dim, self.config.beat_lanes)

    @property
    def columns(self) -> int:
        """Of a bank. The squarest tile needs the fewest operands."""
        if self.streams:
            return max(self._bank_words // self.streamed_rows, self.granule)
        return max(1 << self._bank_words.bit_length() // 2, self.granule)

    @property
    def rows(self) -> int:
        return min(self._bank_words // self.columns, MAX_ROWS)

    @property
    def _bank_words(self) -> int:
        return self.config.accumulator_bytes // 4 // 2

    @property
    def buffer_bytes(self) -> tuple[int, int]:
        """For A and for B, in one stage."""
        shared = self.config.shared_bytes
        if self.streams:
            a = round_up(shared // 32, _STAGE_ALIGNMENT)
            return a, shared // 3 // _STAGE_ALIGNMENT * _STAGE_ALIGNMENT - a
        return shared // 4, shared // 4

    @property
    def bands(self) -> int:
        """Warps that share the rows of a column. One of several beats cannot keep a pipe busy."""
        return min(self.config.beats, power_of_two_below(max(self.config.warps - 1, 1)))

    @property
    def macros(self) -> dict[str, int | str]:
        return {
            "TILE_ROWS": self.rows,
            "TILE_COLUMNS": self.columns,
            **dict(zip(("A_BYTES", "B_BYTES"), self.buffer_bytes, strict=True)),
            "BANDS": self.bands,
        }

    def launch(self, tiles: int, columns: int) -> tuple[int, int]:
        """The grid and the block: a warp for the commands, and lanes for each column of a tile."""
        config = self.config
        if self.streams:
            warps = min(ceil_div(columns, config.lanes), config.warps - 1, _STREAM_DRAIN_WARPS)
            return min(tiles, config.cores), (1 + warps) * config.lanes
        across = min(ceil_div(columns, config.lanes), (config.warps - 1) // self.bands)
        return min(tiles, config.cores), (1 + across * self.bands) * config.lanes

    def cycles(self, rows: int, columns: int, depth: int, integer: bool = False) -> int:
        """Of one multiply: those of the array, or those of loading its operands if more.

        It counts on no zeros in B, and on lines that are one tile long.
        """
        dim = self.config.matrix_dim
        sweeps = ceil_div(columns, dim * (1 + (integer and self.config.has_int8_pairs)))
        return max(max(rows, dim) * sweeps, rows + columns) * ceil_div(depth, dim)


def even_part(size: int, most: int, granule: int = 1) -> int:
    """The size of the fewest equal parts of at most `most`, so that the last is not a sliver.

    It is a multiple of `granule` if `most` allows.
    """
    if most < granule:
        granule = power_of_two_below(most)
    parts = ceil_div(size, most // granule * granule)
    return round_up(ceil_div(size, parts), granule)


def power_of_two_below(number: int) -> int:
    """The largest that is not above `number`."""
    return 1 << number.bit_length() - 1
