"""The operations on doubles, for one lane, in each of RISC-V's rounding modes.

Each takes the mode and the bits of its operands, and gives the bits of the result and the flags.
A float64 is too short to find them in, as `rounding` does for floats. So a finite result is found
exactly, as `digits * 2**exponent` in Python's integers, and rounded once. The host's own arithmetic
only tells where an infinity, a NaN or a zero comes out.
"""

import math
from collections.abc import Callable

from eddy_arch.operations import DoubleOp, Rounding, WidenOp

from . import rounding
from .decode import Function, defines
from .floating import HALF_BOX, unbox_half
from .rounding import (
    DIVIDE_BY_ZERO,
    DOUBLE,
    HALF,
    INEXACT,
    INVALID,
    OVERFLOW,
    SINGLE,
    UNDERFLOW,
    Rounded,
)

SIGN = 1 << 63
INFINITY = 0x7FF << 52
SMALLEST_NORMAL = 1 << 52
ONE = 0x3FF << 52
_LEAST_EXPONENT = DOUBLE.least_exponent - DOUBLE.fraction_bits
"""The weight of the last bit of a subnormal number."""
_SPARE_BITS = 128
"""What a dividend is lengthened by, so that its quotient has more digits than a double."""

_value = DOUBLE.value


def _exact(a: int) -> tuple[int, int]:
    """The signed digits and the exponent of a finite number."""
    size = a & ~SIGN
    binade = max((size >> 52) - 1, 0)
    digits = size - (binade << 52)
    return -digits if a & SIGN else digits, _LEAST_EXPONENT + binade


def _shorten(mode: int, digits: int, dropped: int) -> tuple[int, bool]:
    """The magnitude without its lowest bits, rounded, and whether any of those was set."""
    if dropped <= 0:
        return abs(digits) << -dropped, False
    kept, rest = divmod(abs(digits), 1 << dropped)
    half = 1 << dropped - 1
    if mode == Rounding.RNE:
        up = rest + kept % 2 > half
    elif mode == Rounding.RMM:
        up = rest >= half
    else:
        up = rest > 0 and not rounding.truncates(mode, -(digits < 0))
    return kept + up, rest > 0


def _round(mode: int, digits: int, exponent: int) -> Rounded:
    """Rounds a number that is not zero."""
    sign = SIGN * (digits < 0)
    last = exponent + digits.bit_length() - 53  # The weight of its last bit, were it normal.
    kept, inexact = _shorten(mode, digits, max(last, _LEAST_EXPONENT) - exponent)
    # The leading bit of `kept` adds one to the exponent's field.
    size = (max(last - _LEAST_EXPONENT, 0) << 52) + kept
    if size >= INFINITY:
        return sign | INFINITY - rounding.truncates(mode, -sign), OVERFLOW | INEXACT
    # RISC-V calls a result tiny if, rounded with no limit on its exponent, it would be subnormal.
    carries = last < _LEAST_EXPONENT and _shorten(mode, digits, last - exponent)[0] >> 53
    return sign | size, inexact * (INEXACT | UNDERFLOW * (last + carries < _LEAST_EXPONENT))


def _special(x: float, *operands: int) -> Rounded:
    """A result that needs no rounding. A NaN is invalid, unless it only passes on quiet NaNs."""
    if not math.isnan(x):
        return DOUBLE.bits(x), 0
    nans = [each for each in operands if _is_nan(each)]
    return DOUBLE.nan, INVALID * (not nans or _any_signals(*nans))


def _is_nan(a: int) -> bool:
    return a & ~SIGN > INFINITY


def _any_signals(*operands: int) -> bool:
    return any(map(DOUBLE.signals, operands))


def _finite(*operands: int) -> bool:
    return all(each & INFINITY != INFINITY for each in operands)


def _multiply_add(mode: int, a: int, b: int, c: int) -> Rounded:
    if not _finite(a, b, c):
        product = 0.0 if _finite(a, b) else _value(a) * _value(b)
        if math.isnan(product):  # Zero times infinity is invalid even beside a quiet NaN.
            return DOUBLE.nan, _special(product, a, b)[1] | INVALID * DOUBLE.signals(c)
        return _special(product + _value(c), c)
    (x, x_exponent), (y, y_exponent), (z, z_exponent) = _exact(a), _exact(b), _exact(c)
    exponent = min(x_exponent + y_exponent, z_exponent)
    if total := (x * y << x_exponent + y_exponent - exponent) + (z << z_exponent - exponent):
        return _round(mode, total, exponent)
    # Terms of opposite signs give -0 in one mode alone.
    return SIGN * (mode == Rounding.RDN) if (a ^ b ^ c) & SIGN else c & SIGN, 0


def add(mode: int, a: int, b: int) -> Rounded:
    return _multiply_add(mode, a, ONE, b)


def _divide(mode: int, a: int, b: int) -> Rounded:
    if not b & ~SIGN:
        bits, flags = _special(_value(a) * math.copysign(math.inf, _value(b)), a)
        return bits, DIVIDE_BY_ZERO if a & ~SIGN and _finite(a) else flags
    if not a & ~SIGN or not _finite(a, b):
        return _special(_value(a) / _value(b), a, b)
    (x, x_exponent), (y, y_exponent) = _exact(a & ~SIGN), _exact(b & ~SIGN)
    quotient, rest = divmod(x << _SPARE_BITS, y)
    digits = quotient | (rest > 0)  # The last bit stands for all that follow.
    exponent = x_exponent - y_exponent - _SPARE_BITS
    return _round(mode, -digits if (a ^ b) & SIGN else digits, exponent)


def _square_root(mode: int, a: int) -> Rounded:
    if not 0 < a < INFINITY:
        return _special(math.nan if _value(a) < 0 else _value(a), a)
    x, exponent = _exact(a)
    x <<= _SPARE_BITS + exponent % 2
    root = math.isqrt(x)
    return _round(mode, root | (root * root < x), (exponent - _SPARE_BITS) // 2)


def _choose(choice: Callable[..., int], a: int, b: int) -> Rounded:
    """A NaN loses to a number, and -0 comes before +0."""
    numbers = [each for each in (a, b) if not _is_nan(each)]
    chosen = choice(numbers, key=lambda each: (_value(each), -each), default=DOUBLE.nan)
    return chosen, INVALID * _any_signals(a, b)


def _classify(mode: int, a: int) -> Rounded:
    if _is_nan(a):
        return 1 << (8 if DOUBLE.signals(a) else 9), 0
    # 0 for a zero, 1 for a subnormal, 2 for a normal number and 3 for an infinity.
    size = sum(a & ~SIGN >= least for least in (1, SMALLEST_NORMAL, INFINITY))
    return 1 << (3 - size if a & SIGN else 4 + size), 0


def _to_half(mode: int, a: int) -> Rounded:
    half, flags = rounding.convert(mode, a, DOUBLE, HALF)
    return HALF_BOX | half, flags


def _unordered(a: int, b: int) -> int:
    return INVALID * (_is_nan(a) or _is_nan(b))


_ARITHMETIC: dict[DoubleOp, Function] = {
    DoubleOp.ADD: add,
    DoubleOp.SUB: lambda mode, a, b: add(mode, a, b ^ SIGN),
    DoubleOp.MUL: lambda mode, a, b: _multiply_add(mode, a, b, (a ^ b) & SIGN),
    DoubleOp.MADD: _multiply_add,
    DoubleOp.MSUB: lambda mode, a, b, c: _multiply_add(mode, a, b, c ^ SIGN),
    DoubleOp.NMSUB: lambda mode, a, b, c: _multiply_add(mode, a ^ SIGN, b, c),
    DoubleOp.NMADD: lambda mode, a, b, c: _multiply_add(mode, a ^ SIGN, b, c ^ SIGN),
    DoubleOp.DIV: _divide,
    DoubleOp.SQRT: _square_root,
    DoubleOp.SGNJ: lambda mode, a, b: (a & ~SIGN | b & SIGN, 0),
    DoubleOp.SGNJN: lambda mode, a, b: (a & ~SIGN | ~b & SIGN, 0),
    DoubleOp.SGNJX: lambda mode, a, b: (a ^ b & SIGN, 0),
    DoubleOp.MIN: lambda mode, a, b: _choose(min, a, b),
    DoubleOp.MAX: lambda mode, a, b: _choose(max, a, b),
    DoubleOp.EQ: lambda mode, a, b: (_value(a) == _value(b), INVALID * _any_signals(a, b)),
    DoubleOp.LT: lambda mode, a, b: (_value(a) < _value(b), _unordered(a, b)),
    DoubleOp.LE: lambda mode, a, b: (_value(a) <= _value(b), _unordered(a, b)),
    DoubleOp.CLASS: _classify,
    DoubleOp.TO_INT: lambda mode, a: rounding.to_integer(mode, a, -(2**31), 2**31 - 1, DOUBLE),
    DoubleOp.TO_UINT: lambda mode, a: rounding.to_integer(mode, a, 0, 2**32 - 1, DOUBLE),
    DoubleOp.TO_SINGLE: lambda mode, a: rounding.convert(mode, a, DOUBLE, SINGLE),
    DoubleOp.TO_HALF: _to_half,
}

_WIDENING: dict[WidenOp, Function] = {
    WidenOp.FROM_SINGLE: lambda mode, a: rounding.convert(mode, a, SINGLE, DOUBLE),
    WidenOp.FROM_HALF: lambda mode, a: rounding.convert(mode, unbox_half(a), HALF, DOUBLE),
    WidenOp.FROM_INT: lambda mode, a: (DOUBLE.bits((a ^ 2**31) - 2**31), 0),
    WidenOp.FROM_UINT: lambda mode, a: (DOUBLE.bits(a), 0),
    WidenOp.JOIN_HALVES: lambda mode, low, high: (high << 32 | low, 0),
    WidenOp.HIGH_HALF: lambda mode, a: (a >> 32, 0),
}

for _op, _function in (*_ARITHMETIC.items(), *_WIDENING.items()):
    defines(_op)(_function)
