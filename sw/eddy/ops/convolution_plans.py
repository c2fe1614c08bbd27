"""The two ways to run a convolution on the array, and the search for the fastest tiles."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Self

from eddy.base.sizes import ceil_div, round_up
from eddy_arch import Config

from .convolution_tiles import Step, Tiling
from .generator import divisor
from .pipeline import MAX_SIDE, Pipeline, even_part
from .windows import Convolution

_MOST_FILTERS = 128


class Taps(Tiling):
    """For `kernels/conv2d_taps.h`. A step is one tap of `depth` channels."""

    @property
    def steps(self) -> int:
        it = self.shape
        return it.down.taps * it.across.taps * ceil_div(it.channels, self.depth)

    @property
    def inputs(self) -> int:
        return self.rows * self.depth

    @property
    def step(self) -> Step:
        channels = min(self.depth, self.shape.channels)
        pieces = self.rows * self.pieces(channels * self.x_bytes)
        if self.shape.down.has_padding or self.shape.across.has_padding:
            pieces += self.padding_pieces
        return Step(1, channels, self.depth * self.x_bytes, self.images * self.lines, pieces)

    @property
    def own_words(self) -> tuple[int, ...]:
        return *divisor(ceil_div(self.shape.channels, self.depth)), *divisor(self.shape.across.taps)

    def deepest(self) -> Self:
        fit = self.room // (self.rows * self.x_bytes + self.filters * self.w_bytes)
        most, dim = min(max(fit, 1), MAX_SIDE), self.config.matrix_dim
        # Whole lines of a row cost the copy engine least.
        line = max(self.config.bus_bytes // self.x_bytes, dim)
        granule = line if line <= most < self.shape.channels else dim
        return replace(self, depth=even_part(self.shape.channels, most, granule))

    @property
    def fits(self) -> bool:
        is_one_piece = self.lines == 1 or self.pixels == self.shape.across.outputs
        return is_one_piece and self.pixels <= MAX_SIDE and super().fits


class Patches(Tiling):
    """For `kernels/conv2d_patches.h`. A step is `depth` taps down, with all taps across."""

    @property
    def steps(self) -> int:
        return ceil_div(self.shape.down.taps, self.depth)

    @property
    def _reach(self) -> int:
        """The image rows from a step's first tap to its last."""
        return (self.depth - 1) * self.shape.down.dilation

    @property
    def planes(self) -> int:
        return min(self.shape.down.stride, self._reach + 1)

    @property
    def plane_lines(self) -> int:
        return self.lines + self._reach // self.shape.down.stride

    @property
    def has_gaps(self) -> bool:
        return self.images * self.lines > 1

    @property
    def pitch(self) -> int:
        across = self.shape.across
        windows = self.pixels - 1 + ceil_div(across.taps, across.stride)
        return round_up(windows, self.rows_in_move)

    @property
    def _window(self) -> int:
        return self.shape.across.stride * self.shape.channels

    @property
    def inputs(self) -> int:
        return self.planes * self.images * self.plane_lines * self.pitch * self._window

    @property
    def step(self) -> Step:
        copies, window_bytes = self.planes * self.images, self._window * self.x_bytes
        pieces = copies * self.plane_lines * self.pieces(self.pitch * window_bytes)
        depth = self.shape.across.taps * self.shape.channels
        return Step(self.depth, depth, window_bytes, 3 * copies, pieces + self.padding_pieces)

    @property
    def own_words(self) -> tuple[int, ...]:
        row = self.pitch * self._window
        strides = self._window, row, self.images * self.plane_lines * row
        return self.planes, self.plane_lines, self.pitch, *strides, self.step.depth

    def deepest(self) -> Self:
        deeper = (replace(self, depth=taps) for taps in _parts(self.shape.down.taps))
        return next((each for each in deeper if each.fits), self)

    @property
    def fits(self) -> bool:
        sides = self.pitch * self._window, self.depth * self.step.depth, self.plane_lines
        return max(sides) <= MAX_SIDE and super().fits


@lru_cache(maxsize=1024)
def best_tiling(
    config: Config, shape: Convolution, x_bytes: int, w_bytes: int, joins_images: bool
) -> Tiling:
    return tilings(config, shape, x_bytes, w_bytes, joins_images)[0]


def tilings(
    config: Config, shape: Convolution, x_bytes: int, w_bytes: int, joins_images: bool
) -> list[Tiling]:
    """The most promising first. With `joins_images`, a tile may have several images."""
    kinds: list[type[Tiling]] = [Taps]
    if shape.groups == 1 and shape.across.dilation == 1:
        kinds.append(Patches)
    widths = {
        even_part(shape.filters, most, config.sweep_tiles * config.matrix_dim)
        for most in _parts(_MOST_FILTERS)
        if most >= config.matrix_dim
    }
    smallest = (
        kind(config, shape, x_bytes, w_bytes, filters, 1, 1, 1)
        for kind in kinds
        for filters in sorted(widths, reverse=True)
    )
    grown = (each.deepest() for one in smallest for each in _grown(one, joins_images))
    return sorted((each for each in grown if each.fits), key=lambda each: each.cycles)


def _grown(one: Tiling, joins_images: bool) -> Iterator[Tiling]:
    """From a tile of one pixel, those that fill a bank, half of it and so on."""
    it, pipeline = one.shape, Pipeline(one.config)
    bank_rows = pipeline.rows * pipeline.columns // one.row_words
    for pixels in _parts(it.across.outputs, bank_rows):
        line = replace(one, pixels=pixels)
        most_lines = max((bank_rows - pixels) // line.pitch + 1, 1)
        yield from (replace(line, lines=n) for n in _parts(it.down.outputs, most_lines))
        if joins_images and pixels == it.across.outputs and most_lines >= 2 * it.down.outputs:
            image = replace(line, lines=it.down.outputs).deepest()
            most = (most_lines - image.lines) // image.plane_lines + 1
            yield from (replace(image, images=n) for n in _parts(it.images, most))


def _parts(size: int, most: int = MAX_SIDE) -> Iterator[int]:
    """Ever smaller parts that cut `size` evenly, from at most `most` down to 1."""
    while most > 0:
        yield (part := even_part(size, most))
        most = part // 2 if part < 4 else ceil_div(part, 2)
