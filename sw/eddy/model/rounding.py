"""The operations of IEEE 754 that round, for one lane, in each of RISC-V's rounding modes.

Each takes the mode and the bits of its operands, and gives the bits of the result and the flags.
It works in Python's floats, which are float64, and then rounds that value by the mode:

- A product of two float32 is exact in a float64.
- A quotient or a root is not, but is never so near to a float32, or to a tie between two, that the
  float64 lands on it. So the second rounding decides as if it were the only one.
- A sum can be that near, so it is *rounded to odd*: if bits were lost, the last one is set.
"""

import math
import struct
import sys
from dataclasses import dataclass

from eddy_arch.operations import Rounding

from .lanes import WORD

INEXACT, UNDERFLOW, OVERFLOW, DIVIDE_BY_ZERO, INVALID = (1 << bit for bit in range(5))
"""The bits of `fflags`."""

Rounded = tuple[int, int]
"""The bits of a result, and its flags."""


@dataclass(frozen=True)
class Format:
    """`code` is that of `struct`. The smallest normal number is 2 ** `least_exponent`."""

    code: str
    size: int
    fraction_bits: int
    least_exponent: int
    largest: float
    nan: int
    """The one NaN that operations give."""

    def value(self, bits: int) -> float:
        value: float = struct.unpack(self.code, bits.to_bytes(self.size))[0]
        return value

    def bits(self, value: float) -> int:
        return int.from_bytes(struct.pack(self.code, value))

    def signals(self, bits: int) -> bool:
        """A NaN signals if the first bit of its fraction is clear."""
        return math.isnan(self.value(bits)) and not bits >> self.fraction_bits - 1 & 1


DOUBLE = Format(">d", 8, 52, -1022, sys.float_info.max, 0x7FF8 << 48)
SINGLE = Format(">f", 4, 23, -126, 2.0**128 - 2.0**104, 0x7FC0_0000)
HALF = Format(">e", 2, 10, -14, 65504.0, 0x7E00)


def add(mode: int, a: int, b: int) -> Rounded:
    return _result(mode, _sum(mode, SINGLE.value(a), SINGLE.value(b)), a, b)


def multiply(mode: int, a: int, b: int) -> Rounded:
    return _result(mode, SINGLE.value(a) * SINGLE.value(b), a, b)


def multiply_add(mode: int, a: int, b: int, c: int) -> Rounded:
    product = SINGLE.value(a) * SINGLE.value(b)
    if math.isnan(product):  # Zero times infinity is invalid even beside a quiet NaN.
        return SINGLE.nan, _nan_flags(a, b) | INVALID * SINGLE.signals(c)
    return _result(mode, _sum(mode, product, SINGLE.value(c)), a, b, c)


def divide(mode: int, a: int, b: int) -> Rounded:
    x, y = SINGLE.value(a), SINGLE.value(b)
    if y != 0:
        return _result(mode, x / y, a, b)
    bits, flags = _result(mode, x * math.copysign(math.inf, y), a, b)
    return bits, DIVIDE_BY_ZERO if 0 < abs(x) < math.inf else flags


def square_root(mode: int, a: int) -> Rounded:
    x = SINGLE.value(a)
    return _result(mode, math.sqrt(x) if x >= 0 else math.nan, a)


def convert(mode: int, a: int, source: Format, target: Format) -> Rounded:
    if math.isnan(x := source.value(a)):
        return target.nan, INVALID * source.signals(a)
    return to_format(mode, x, target)


def to_integer(mode: int, a: int, least: int, most: int, source: Format = SINGLE) -> Rounded:
    """A value out of range gives the nearer end, and a NaN the upper one."""
    x = source.value(a)
    if math.isfinite(x) and least <= (whole := int(_to_multiple(mode, x, 0))) <= most:
        return whole & WORD, INEXACT * (whole != x)
    return (least if x < 0 else most) & WORD, INVALID


def to_format(mode: int, x: float, target: Format) -> Rounded:
    """Rounds any number but a NaN."""
    if x == 0 or math.isinf(x):
        return target.bits(x), 0
    if abs(x) > 2 * target.largest:  # It overflows anyway, and must not overflow a float64.
        x = math.copysign(2 * target.largest, x)
    exponent = math.frexp(x)[1] - 1
    rounded = _to_multiple(mode, x, max(exponent, target.least_exponent) - target.fraction_bits)
    if abs(rounded) > target.largest:
        limit = target.largest if truncates(mode, x) else math.inf
        return target.bits(math.copysign(limit, x)), OVERFLOW | INEXACT
    if rounded == x:
        return target.bits(x), 0
    # RISC-V calls a result tiny if, rounded with no limit on its exponent, it would be subnormal.
    unlimited = _to_multiple(mode, x, exponent - target.fraction_bits)
    return target.bits(rounded), INEXACT | UNDERFLOW * (abs(unlimited) < 2.0**target.least_exponent)


def _result(mode: int, x: float, *operands: int) -> Rounded:
    return (SINGLE.nan, _nan_flags(*operands)) if math.isnan(x) else to_format(mode, x, SINGLE)


def _nan_flags(*operands: int) -> int:
    """A NaN result is invalid, unless it only passes on quiet NaNs."""
    nans = [bits for bits in operands if math.isnan(SINGLE.value(bits))]
    return INVALID * (not nans or any(map(SINGLE.signals, nans)))


def _sum(mode: int, x: float, y: float) -> float:
    total = x + y
    if total == 0 and mode == Rounding.RDN:  # Terms that cancel give -0 in this mode alone.
        return -(-x - y)
    lost = math.fsum((x, y, -total)) if math.isfinite(total) else 0
    if lost and total / math.ulp(total) % 2 == 0:
        return math.nextafter(total, math.copysign(math.inf, lost))
    return total


def truncates(mode: int, x: float) -> bool:
    """Whether the mode takes a number of this sign towards zero."""
    return mode in (Rounding.RTZ, Rounding.RUP if x < 0 else Rounding.RDN)


def _to_multiple(mode: int, x: float, exponent: int) -> float:
    """Rounds to a multiple of 2 ** `exponent`."""
    steps, rest = divmod(math.ldexp(abs(x), -exponent), 1)
    if mode == Rounding.RNE:
        up = rest > 0.5 or (rest == 0.5 and steps % 2 == 1)
    elif mode == Rounding.RMM:
        up = rest >= 0.5
    else:
        up = rest > 0 and not truncates(mode, x)
    return math.copysign(math.ldexp(steps + up, exponent), x)
