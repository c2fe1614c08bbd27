"""The rasteriser. Pixel (x, y) has its centre at (x + 1/2, y + 1/2), and y runs down."""

from collections.abc import Sequence

import numpy as np

from eddy_arch.operations import RasterOp
from eddy_arch.raster import (
    COVERED,
    QUAD_LANES,
    SLOT_AT,
    SUBPIXEL_BITS,
    TILE,
    TILE_NUMBER_BITS,
    VERTEX_BITS,
)

from ..decode import defines
from ..lanes import Truths, Words, broadcast
from ..state import State
from ..warp import Warp
from .filtering import signed

_ROW_QUADS = TILE // 2


def covered(xs: Sequence[int], ys: Sequence[int], tile: int) -> Truths:
    """The pixels of a tile, by row and column, that a clockwise triangle covers.

    `xs` and `ys` have its three vertices, and then the scissor: the first pixel in the low half,
    and the one after the last in the high half. `tile` has the tile's column and row likewise.
    """
    left, top = (TILE * ((tile >> low) % (1 << TILE_NUMBER_BITS)) for low in (0, 16))
    x, y = left + np.arange(TILE, dtype=np.int64), top + np.arange(TILE, dtype=np.int64)[:, None]
    inside: Truths = (xs[3] & 0xFFFF <= x) & (x < xs[3] >> 16)
    inside = inside & (ys[3] & 0xFFFF <= y) & (y < ys[3] >> 16)

    x, y = (2 * each + 1 << SUBPIXEL_BITS - 1 for each in (x, y))
    vertices = [[signed(n % (1 << VERTEX_BITS), VERTEX_BITS) for n in each] for each in (xs, ys)]
    for start, end in (0, 1), (1, 2), (2, 0):
        (x0, dx), (y0, dy) = ((each[start], each[end] - each[start]) for each in vertices)
        edge = dx * (y - y0) - dy * (x - x0)
        # Of two triangles that share an edge, exactly one has it as its top or its left.
        is_top_or_left = dy < 0 or (dy == 0 and dx > 0)
        inside &= edge >= 0 if is_top_or_left else edge > 0
    return inside


def quads_of(pixels: Truths) -> list[tuple[int, int]]:
    """Those with a covered pixel, row by row. Each has its number, and a bit for each corner."""
    corners = pixels.reshape(_ROW_QUADS, 2, _ROW_QUADS, 2).swapaxes(1, 2).reshape(-1, QUAD_LANES)
    return [(n, bits) for n, bits in enumerate((corners @ (1, 2, 4, 8)).tolist()) if bits]


@defines(RasterOp.BEGIN)
def _begin(state: State, warp: Warp, *operands: Words) -> Words:
    """A lane that is not active gives zeros."""
    zeros = broadcast(0, warp.lanes)
    xs, ys, tiles = (warp.merge(warp.mask, each, zeros)[:QUAD_LANES].tolist() for each in operands)
    warp.quads = quads_of(covered(xs, ys, tiles[3]))
    state.cores[warp.core].counters["raster_triangles"] += 1
    return zeros


@defines(RasterOp.LEFT)
def _left(state: State, warp: Warp) -> Words:
    return broadcast(len(warp.quads), warp.lanes)


@defines(RasterOp.NEXT)
def _next(state: State, warp: Warp) -> Words:
    """Four lanes take a quad if any of them is active. Once none is left, they get zeros."""
    pixels = np.zeros(warp.lanes, np.uint32)
    takers = [first for first in range(0, warp.lanes, QUAD_LANES) if warp.mask >> first & 0xF]
    for first, (number, corners) in zip(takers, warp.quads, strict=False):
        row, column = divmod(number, _ROW_QUADS)
        for corner in range(QUAD_LANES):
            pixel = TILE * (2 * row + corner // 2) + 2 * column + corner % 2
            slot = QUAD_LANES * number + corner
            pixels[first + corner] = pixel + COVERED * (corners >> corner & 1) + (slot << SLOT_AT)
        state.cores[warp.core].counters["raster_quads"] += 1
    warp.quads = warp.quads[len(takers) :]
    return pixels
