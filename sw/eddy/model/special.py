"""The special functions, bit for bit. `eddy_arch.special` has the method and the table.

Each acts on every lane at once, in integers of 64 bits. None reads `frm` or raises a flag.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddy_arch.operations import SfuOp
from eddy_arch.special import (
    EXP2_BITS,
    EXP2_LEAST,
    LOG_POINT,
    OFFSET_BITS,
    POINT,
    SEGMENT_BITS,
    Curve,
    parabolas,
)

from .decode import defines
from .floating import INFINITY, SIGN
from .lanes import Truths, Words, floats
from .rounding import SINGLE

Integers = NDArray[np.int64]

_ONE = 1 << POINT
_FRACTION_BITS = 23
_HIDDEN = 1 << _FRACTION_BITS


class _Argument(NamedTuple):
    """Its size is `significand * 2 ** (exponent - 23)`. Subnormals are normalised too."""

    significand: Integers
    exponent: Integers
    sign: Words
    zero: Truths
    infinite: Truths
    nan: Truths

    @property
    def negative(self) -> Truths:
        return np.not_equal(self.sign, 0)

    @property
    def position(self) -> Integers:
        """How far the significand is from 1 towards 2."""
        return (self.significand & _HIDDEN - 1) << POINT - _FRACTION_BITS

    def fixed(self, point: int, bits: int) -> Integers:
        """The low `bits` bits of its size times `2 ** point`, without the fraction."""
        left = np.minimum(self.exponent + (point - _FRACTION_BITS), bits)
        shifted: Integers = self.significand << bits >> np.minimum(bits - left, 63)
        return shifted & (1 << bits) - 1


def _unpack(a: Words) -> _Argument:
    size = a & SIGN - 1
    # An infinity and a NaN go on as the largest number.
    fraction, exponent = np.frexp(floats(np.minimum(size, INFINITY - 1)))
    significand = (fraction * (2 * _HIDDEN)).astype(np.int64)
    classes = np.equal(size, 0), np.equal(size, INFINITY), size > INFINITY
    return _Argument(significand, exponent.astype(np.int64) - 1, a & SIGN, *classes)


@cache
def _columns() -> Integers:
    return np.array(parabolas(), np.int64).T.copy()


def _interpolate(curve: Any, position: Integers) -> Integers:
    """The curve's height. Each product is rounded down."""
    start, slope, bend = _columns().take((curve << SEGMENT_BITS) + (position >> OFFSET_BITS), 1)
    offset = position & (1 << OFFSET_BITS) - 1
    slope += bend * offset >> OFFSET_BITS
    height: Integers = start + (slope * offset >> OFFSET_BITS)
    return height


def _round(total: Integers, exponent: Any) -> Words:
    """The float that is nearest to `total * 2 ** exponent`, or the even one of two."""
    size = np.abs(total)
    # A float64 cannot hold more than 53 bits. One sticky bit does for the lowest nine.
    size = np.where(size >> 53, (size | (size & 0xFF) + 0xFF) & ~0xFF, size)
    exact = np.ldexp(np.copysign(size, total), np.asarray(exponent, np.int32))
    with np.errstate(over="ignore", under="ignore"):
        bits: Words = exact.astype(np.float32).view(np.uint32)
    return bits


def _inverse(x: _Argument, curve: Any, exponent: Integers, nan: Truths) -> Words:
    size = _round(_interpolate(curve, x.position), -exponent - 1 - POINT)
    size[x.zero], size[x.infinite] = INFINITY, 0
    return np.where(nan, SINGLE.nan, size | x.sign)


@defines(SfuOp.RCP)
def reciprocal(a: Words) -> Words:
    x = _unpack(a)
    return _inverse(x, Curve.RECIPROCAL, x.exponent, x.nan)


@defines(SfuOp.RSQRT)
def reciprocal_root(a: Words) -> Words:
    x = _unpack(a)
    curve = np.where(x.exponent & 1, Curve.ROOT_ABOVE_TWO, Curve.ROOT_BELOW_TWO)
    return _inverse(x, curve, x.exponent >> 1, x.nan | x.negative & ~x.zero)


@defines(SfuOp.EXP2)
def exp2(a: Words) -> Words:
    x, bits = _unpack(a), EXP2_BITS + POINT
    size = np.where(x.exponent < EXP2_BITS, x.fixed(POINT, bits), (1 << bits) - 1)
    whole, position = np.divmod(np.where(x.negative, -size, size), _ONE)
    height = _interpolate(Curve.POWER, position) * (whole >= EXP2_LEAST)
    return np.where(x.nan, SINGLE.nan, _round(height, whole - POINT))


@defines(SfuOp.LOG2)
def log2(a: Words) -> Words:
    x = _unpack(a)
    halved = x.significand >= 3 * _HIDDEN // 2
    factor = np.where(halved, x.significand, 2 * x.significand) - (1 << LOG_POINT)
    height = _interpolate(Curve.LOGARITHM, (factor << POINT - LOG_POINT) + _ONE // 2 & _ONE - 1)
    total = (x.exponent + halved << LOG_POINT + POINT) + factor * height
    result = _round(total, -LOG_POINT - POINT)
    result[x.infinite], result[x.zero] = INFINITY, SIGN | INFINITY
    return np.where(x.nan | x.negative & ~x.zero, SINGLE.nan, result)


def _wave(x: _Argument, cosine: bool) -> Words:
    """Of the argument's size. An exact zero is positive."""
    quadrant, within = np.divmod(x.fixed(POINT + 1, POINT + 2) + cosine * _ONE, _ONE)
    # In its odd quadrants the wave runs backwards, and in the last two it is negative.
    position = np.where(quadrant & 1, _ONE - 1 - within, within)
    # The sine of a small angle needs the digits that a fixed point would lose.
    small = (x.exponent < -1) & (not cosine)
    factor = np.where(small, x.significand, np.where(quadrant & 1, _ONE - within, within))
    exponent = np.where(small, x.exponent + 1 - _FRACTION_BITS, -POINT)
    total = np.where(quadrant & 2, -factor, factor) * _interpolate(Curve.SINE, position)
    return _round(total, exponent - POINT)


@defines(SfuOp.SINPI)
def sinpi(a: Words) -> Words:
    x = _unpack(a)
    return np.where(x.nan | x.infinite, SINGLE.nan, _wave(x, cosine=False) ^ x.sign)


@defines(SfuOp.COSPI)
def cospi(a: Words) -> Words:
    x = _unpack(a)
    return np.where(x.nan | x.infinite, SINGLE.nan, _wave(x, cosine=True))
