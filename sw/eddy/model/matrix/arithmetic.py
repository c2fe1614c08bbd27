"""The exact arithmetic of the matrix unit. docs/matrix.md has it in words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddy_arch.formats import ENCODINGS, SCALE_BIAS, SCALE_NAN, Format, Integer, Specials
from eddy_arch.matrix import (
    ACCUMULATOR_GUARD_BITS,
    PRODUCT_GUARD_BITS,
    SIGNIFICAND_BITS,
    SUM_GUARD_BITS,
)

Array = NDArray[Any]

CANONICAL_NAN = 0x7FC0_0000
_FRACTION_BITS = SIGNIFICAND_BITS - 1
_NOTHING = -(1 << 12)
"""The exponent of zero. Its sum with any other is below that of every product."""
_FAR = 63
"""A shift that leaves only the sign."""


class Numbers(NamedTuple):
    """`significand * 2**exponent` where `special` is zero. Elsewhere that is NaN or infinite."""

    significand: Array
    exponent: Array
    special: Array

    def part(self, *index: slice) -> "Numbers":
        return Numbers(*(each[index] for each in self))


def decode(format: Format, codes: Array, scales: Array | None = None) -> Numbers:
    """Elements from their bits. In an MX format, `scales` has the E8M0 code of each."""
    number, codes = ENCODINGS[format].number, codes.astype(np.int64)
    if isinstance(number, Integer):
        values = (codes ^ 0x80) - 0x80 if number.signed else codes
        return Numbers(values, np.zeros_like(codes), np.zeros(codes.shape))

    all_fraction, all_field = (1 << number.fraction_bits) - 1, (1 << number.exponent_bits) - 1
    fraction, field = codes & all_fraction, codes >> number.fraction_bits & all_field
    sign = 1 - 2 * (codes >> number.fraction_bits + number.exponent_bits & 1)
    magnitude = (field > 0) << _FRACTION_BITS | fraction << _FRACTION_BITS >> number.fraction_bits
    exponent = np.maximum(field, 1) - number.bias - _FRACTION_BITS

    special = np.zeros(codes.shape)
    if number.specials is Specials.IEEE:
        special = np.where(field == all_field, np.where(fraction, np.nan, sign * np.inf), 0)
    elif number.specials is Specials.ALL_ONES_IS_NAN:
        special = np.where((field == all_field) & (fraction == all_fraction), np.nan, 0)
    if scales is not None:
        exponent += scales.astype(np.int64) - SCALE_BIAS
        special = np.where(scales == SCALE_NAN, np.nan, special)

    leading_zeros = SIGNIFICAND_BITS - np.frexp(magnitude)[1]
    exponent = np.where(magnitude, exponent - leading_zeros, _NOTHING)
    return Numbers(sign * (magnitude << leading_zeros), exponent, special)


def as_floats(integers: Numbers) -> Numbers:
    """For a product with floats. Every 8-bit integer is one exactly."""
    zeros = SIGNIFICAND_BITS - np.frexp(integers.significand)[1].astype(np.int64)
    exponent = np.where(integers.significand, -zeros, _NOTHING)
    return Numbers(integers.significand << zeros, exponent, integers.special)


def _add_aligned(x: Array, x_exponent: Array, y: Array, y_exponent: Array) -> tuple[Array, Array]:
    """The term with the smaller exponent is shifted right, which rounds it down."""
    exponent = np.maximum(x_exponent, y_exponent)
    x = x >> np.minimum(exponent - x_exponent, _FAR)
    return x + (y >> np.minimum(exponent - y_exponent, _FAR)), exponent


def _column_sums(a: Numbers, b: Numbers) -> Numbers:
    """What leaves the foot of the array: products added from the top down, never normalised."""
    products = a.significand.T[:, :, None] * b.significand[:, None, :] << PRODUCT_GUARD_BITS
    exponents = a.exponent.T[:, :, None] + b.exponent[:, None, :] - PRODUCT_GUARD_BITS
    total, exponent = products[0], exponents[0]
    for product, product_exponent in zip(products[1:], exponents[1:], strict=True):
        total, exponent = _add_aligned(total, exponent, product, product_exponent)

    special = np.zeros(total.shape)
    if a.special.any() or b.special.any():
        left, right = (np.sign(each.significand) + each.special for each in (a, b))
        special = _only_special((left[:, :, None] * right).sum(axis=1))
    return Numbers(total, exponent, special)


def _only_special(values: Array) -> Array:
    return np.where(np.isfinite(values), 0, values)


def accumulate(old: Array, sums: Numbers) -> Array:
    """FP32 `old + sums`, as bits: aligned once more, then rounded to nearest even."""
    bits = old.astype(np.int64)
    field = bits >> 23 & 0xFF
    significand = (1 - 2 * (bits >> 31)) * ((field > 0) << 23 | bits & 0x7F_FFFF)
    total, exponent = _add_aligned(
        significand << ACCUMULATOR_GUARD_BITS,
        np.maximum(field, 1) - 127 - 23 - ACCUMULATOR_GUARD_BITS,
        sums.significand << SUM_GUARD_BITS,
        np.where(sums.significand, sums.exponent - SUM_GUARD_BITS, _NOTHING),
    )
    # A double holds the total exactly, so its conversion is the only rounding.
    exact = np.ldexp(total.astype(np.float64), exponent.astype(np.int32))
    special = sums.special + _only_special(old.view(np.float32))
    new = np.where(special == 0, exact, special).astype(np.float32)
    return np.where(np.isnan(new), np.uint32(CANONICAL_NAN), new.view(np.uint32))


def multiply_add(a: Numbers, b: Numbers, old: Array, dim: int, integer: bool) -> Array:
    """The bits of `old + a @ b` on an array of side `dim`, which takes K that much at a time."""
    if integer:
        return np.asarray(old + a.significand @ b.significand).astype(np.uint32)
    everything = slice(None)
    with np.errstate(all="ignore"):
        for start in range(0, len(b.significand), dim):
            depth = slice(start, start + dim)
            old = accumulate(old, _column_sums(a.part(everything, depth), b.part(depth)))
    return old
