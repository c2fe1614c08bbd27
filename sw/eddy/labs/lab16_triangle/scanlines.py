"""What a triangle covers, found row by row in exact fractions, and with no edge function."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ..rasteriser import Triangle

_HALF = Fraction(1, 2)


def _edges(triangle: Triangle) -> Iterator[tuple[Fraction, ...]]:
    """Each from its upper end to its lower: y, x, y and x."""
    ends = [(Fraction(y), Fraction(x)) for x, y in triangle]
    for pair in zip(ends, [*ends[1:], ends[0]], strict=True):
        yield *min(pair), *max(pair)


def covered(triangle: Triangle, side: int) -> NDArray[np.bool_]:
    """An edge has its upper end but not its lower, and a span its left end but not its right."""
    pixels = np.zeros((side, side), bool)
    for row in range(side):
        y = row + _HALF
        crossings = [
            x0 + (x1 - x0) * (y - y0) / (y1 - y0)
            for y0, x0, y1, x1 in _edges(triangle)
            if y0 <= y < y1
        ]
        if crossings:
            left, right = sorted(crossings)
            pixels[row] = [left <= column + _HALF < right for column in range(side)]
    return pixels


def on_edges(triangle: Triangle, side: int) -> NDArray[np.bool_]:
    """The pixels whose centres are in line with an edge."""
    pixels = np.zeros((side, side), bool)
    for y0, x0, y1, x1 in _edges(triangle):
        for row in range(side):
            if y0 == y1:
                pixels[row] |= y0 == row + _HALF
            else:
                column = x0 + (x1 - x0) * (row + _HALF - y0) / (y1 - y0) - _HALF
                if column.denominator == 1 and 0 <= column < side:
                    pixels[row, int(column)] = True
    return pixels
