"""The tables of the special-function unit.

Each function is reduced to a smooth curve, at a position from 0 up to 1. A curve is cut into
segments, and the table holds a parabola for each. The result is then

    (whole + factor * curve(position)) * 2 ** exponent

| Function  | With x as                  | Curve            | Factor | Whole | Exponent |
|-----------|----------------------------|------------------|--------|-------|----------|
| 1 / x     | m * 2^e, m from 1 to 2     | 2 / m            | 1      | 0     | -e - 1   |
| 1 / √x    | m * 4^e, m from 1 to 4     | 2 / √m           | 1      | 0     | -e - 1   |
| 2^x       | n + f, f from 0 to 1       | 2^f              | 1      | 0     | n        |
| log2(x)   | m * 2^e, m from 3/4 to 3/2 | log2(m) / (m-1)  | m - 1  | e     | 0        |
| sin(πx)   | n ± u/2, u from 0 to 1     | sin(πu/2) / u    | ±u     | 0     | 0        |

The factor is what keeps a logarithm and a sine accurate where they approach zero. A cosine is the
sine of a quarter turn more. `eddy.model.special` gives every bit of every step.
"""

import math
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

SEGMENT_BITS = 7
OFFSET_BITS = 21
POINT = SEGMENT_BITS + OFFSET_BITS
"""Bits after the point: of a position, which is a segment and an offset in it, and of a curve."""

LOG_POINT = 24
"""Bits after the point of a logarithm's factor."""

EXP2_BITS = 8
"""Bits before the point of an argument of exp2. A larger one acts as the largest that fits."""

EXP2_LEAST = -152
"""exp2 gives zero below this."""


class Curve(IntEnum):
    RECIPROCAL = 0
    ROOT_BELOW_TWO = 1
    ROOT_ABOVE_TWO = 2
    POWER = 3
    LOGARITHM = 4
    SINE = 5


_CURVES: dict[Curve, Callable[[float], float]] = {
    Curve.RECIPROCAL: lambda p: 2 / (1 + p),
    Curve.ROOT_BELOW_TWO: lambda p: 2 / math.sqrt(1 + p),
    Curve.ROOT_ABOVE_TWO: lambda p: 2 / math.sqrt(2 + 2 * p),
    Curve.POWER: lambda p: 2**p,
    Curve.LOGARITHM: lambda p: math.log2(p + 0.5) / (p - 0.5) if p != 0.5 else 1 / math.log(2),
    Curve.SINE: lambda p: math.sin(math.pi / 2 * p) / p if p else math.pi / 2,
}


class Parabola(NamedTuple):
    """`start + (slope + bend * t) * t`, as t runs from 0 to 1 over a segment."""

    start: int
    slope: int
    bend: int


def _parabola(curve: Curve, segment: int) -> Parabola:
    """The one that meets the curve at the segment's start, middle and end."""
    positions = ((segment + t) / (1 << SEGMENT_BITS) for t in (0, 0.5, 1))
    start, middle, end = (round(_CURVES[curve](each) * (1 << POINT)) for each in positions)
    bend = 2 * (start - 2 * middle + end)
    return Parabola(start, end - start - bend, bend)


@cache
def parabolas() -> tuple[Parabola, ...]:
    """The table. A segment of a curve is in the row `curve << SEGMENT_BITS | segment`."""
    return tuple(_parabola(curve, n) for curve in Curve for n in range(1 << SEGMENT_BITS))
