"""The arithmetic of a filter. One kind of number serves every encoding."""

from typing import NamedTuple

from eddy_arch.textures import (
    SCALING_BITS,
    SIGNIFICAND_BITS,
    WEIGHT_BITS,
    Encoding,
    linear_of_srgb,
)

_BIAS, _FRACTION_BITS = 127, 23
_SIGN, _INFINITY, _NAN = 0x8000_0000, 0x7F80_0000, 0x7FC0_0000


class Number(NamedTuple):
    """`significand * 2**(exponent - 127 - 27)`, unless a flag is set. Both infinities are a NaN."""

    significand: int
    exponent: int
    plus_infinity: bool = False
    minus_infinity: bool = False
    minus_zero: bool = False


def signed(code: int, bits: int) -> int:
    return code - (code >> bits - 1 << bits)


def decode(encoding: Encoding, code: int, channel: int) -> Number:
    """A normalised channel is left as a fraction of 2^n. `encode` makes that 2^n - 1."""
    if encoding.is_float:
        return _float(code, *((5, 10) if encoding is Encoding.FLOAT16 else (8, _FRACTION_BITS)))
    if encoding is Encoding.SRGB8:
        code = linear_of_srgb()[code] if channel < 3 else code * 0x101
    elif encoding.is_signed:
        code = max(signed(code, encoding.bits), 1 - (1 << encoding.divisor_bits))
    return Number(code << SIGNIFICAND_BITS - encoding.divisor_bits, _BIAS - 1)


def _float(code: int, exponent_bits: int, fraction_bits: int) -> Number:
    rest, fraction = divmod(code, 1 << fraction_bits)
    negative, exponent = divmod(rest, 1 << exponent_bits)
    size = (fraction | bool(exponent) << fraction_bits) << SIGNIFICAND_BITS - 1 - fraction_bits
    is_special = exponent == (1 << exponent_bits) - 1
    return Number(
        -size if negative else size,
        max(exponent, 1) + _BIAS - ((1 << exponent_bits - 1) - 1),
        plus_infinity=is_special and bool(fraction or not negative),
        minus_infinity=is_special and bool(fraction or negative),
        minus_zero=bool(negative and not size),
    )


def blend(a: Number, b: Number, weight: int) -> Number:
    """`weight` 256ths of the way from `a` to `b`. Every shift rounds down."""
    if not weight:
        return a
    exponent = max(a.exponent, b.exponent)
    start, end = a.significand >> exponent - a.exponent, b.significand >> exponent - b.exponent
    return Number(
        start + ((end - start) * weight >> WEIGHT_BITS),
        exponent,
        a.plus_infinity or b.plus_infinity,
        a.minus_infinity or b.minus_infinity,
        a.minus_zero and b.minus_zero,
    )


def encode(encoding: Encoding, number: Number) -> int:
    """The bits of the nearest float. A tie goes away from zero."""
    if number.plus_infinity or number.minus_infinity:
        both = number.plus_infinity and number.minus_infinity
        return _NAN if both else _INFINITY | _SIGN * number.minus_infinity
    if not (size := abs(number.significand)):
        return _SIGN * number.minus_zero
    zeros = min(SIGNIFICAND_BITS - size.bit_length(), number.exponent - 1)
    size, exponent = size << zeros + SCALING_BITS, number.exponent - zeros
    if n := encoding.divisor_bits:  # 1 / (1 - x) = (1 + x) (1 + x^2) (1 + x^4) ...
        for distance in n, 2 * n, 4 * n:
            size += size >> distance
    if size >> SIGNIFICAND_BITS + SCALING_BITS:
        size, exponent = size >> 1, exponent + 1
    dropped = SIGNIFICAND_BITS + SCALING_BITS - 1 - _FRACTION_BITS
    rounded = (size >> dropped - 1) + 1 >> 1
    # The hidden bit adds one to the exponent, and a carry out of the fraction one more.
    return (exponent - 1 << _FRACTION_BITS) + rounded | _SIGN * (number.significand < 0)
