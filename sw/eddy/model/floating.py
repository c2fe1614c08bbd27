"""Floating-point operations, on the bits of their operands.

One that has a rounding mode takes that first, and acts on one lane: see `rounding`. The others act
on every lane at once. Each returns the result and the flags.
"""

import numpy as np
from numpy.typing import NDArray

from eddy_arch.operations import DivideOp, FpuOp

from . import rounding
from .decode import Function, defines
from .lanes import WORD, Truths, Words, floats, signed
from .rounding import HALF, INVALID, SINGLE, Rounded

SIGN = 0x8000_0000
INFINITY = 0x7F80_0000
QUIET = 0x0040_0000
SMALLEST_NORMAL = 0x0080_0000
HALF_BOX = 0xFFFF_0000

Flags = NDArray[np.uint32] | None
"""What accrues in each lane's `fflags`, if anything can."""


def _to_half(mode: int, a: int) -> Rounded:
    half, flags = rounding.convert(mode, a, SINGLE, HALF)
    return HALF_BOX | half, flags


def unbox_half(a: int) -> int:
    return a & 0xFFFF if a & HALF_BOX == HALF_BOX else HALF.nan


def _is_nan(a: Words) -> Truths:
    return np.isnan(floats(a))


def _signals(a: Words) -> Truths:
    return _is_nan(a) & ~(a & QUIET).astype(np.bool_)


def _invalid(where: Truths) -> Flags:
    return where * np.uint32(INVALID)


def _with_sign(a: Words, sign: Words) -> tuple[Words, Flags]:
    return a & (SIGN - 1) | sign & SIGN, None


def _below(a: Words, b: Words) -> Truths:
    """An order in which -0 comes before +0."""
    return (floats(a) < floats(b)) | np.equal(a, SIGN) & np.equal(b, 0)


def _choose(a: Words, b: Words, prefer_a: Truths) -> tuple[Words, Flags]:
    """A NaN loses to a number."""
    chosen = np.where(prefer_a | _is_nan(b), a, b)
    return np.where(_is_nan(chosen), SINGLE.nan, chosen), _invalid(_signals(a) | _signals(b))


def _classify(a: Words) -> tuple[Words, Flags]:
    # 0 for a zero, 1 for a subnormal, 2 for a normal number and 3 for an infinity.
    size = np.digitize(a & (SIGN - 1), [1, SMALLEST_NORMAL, INFINITY])
    bit = np.select([_signals(a), _is_nan(a), signed(a) < 0], [8, 9, 3 - size], 4 + size)
    return (1 << bit).astype(np.uint32), None


_ROUNDED: dict[FpuOp, Function] = {
    FpuOp.ADD: rounding.add,
    FpuOp.SUB: lambda mode, a, b: rounding.add(mode, a, b ^ SIGN),
    FpuOp.MUL: rounding.multiply,
    FpuOp.MADD: rounding.multiply_add,
    FpuOp.MSUB: lambda mode, a, b, c: rounding.multiply_add(mode, a, b, c ^ SIGN),
    FpuOp.NMSUB: lambda mode, a, b, c: rounding.multiply_add(mode, a ^ SIGN, b, c),
    FpuOp.NMADD: lambda mode, a, b, c: rounding.multiply_add(mode, a ^ SIGN, b, c ^ SIGN),
    FpuOp.TO_INT: lambda mode, a: rounding.to_integer(mode, a, -SIGN, SIGN - 1),
    FpuOp.TO_UINT: lambda mode, a: rounding.to_integer(mode, a, 0, WORD),
    FpuOp.FROM_INT: lambda mode, a: rounding.to_format(mode, (a ^ SIGN) - SIGN, SINGLE),
    FpuOp.FROM_UINT: lambda mode, a: rounding.to_format(mode, a, SINGLE),
    FpuOp.TO_HALF: _to_half,
    FpuOp.FROM_HALF: lambda mode, a: rounding.convert(mode, unbox_half(a), HALF, SINGLE),
}

_DIVIDED: dict[DivideOp, Function] = {
    DivideOp.FDIV: rounding.divide,
    DivideOp.FSQRT: rounding.square_root,
}

_EXACT: dict[FpuOp, Function] = {
    FpuOp.SGNJ: _with_sign,
    FpuOp.SGNJN: lambda a, b: _with_sign(a, ~b),
    FpuOp.SGNJX: lambda a, b: _with_sign(a, a ^ b),
    FpuOp.MIN: lambda a, b: _choose(a, b, _below(a, b)),
    FpuOp.MAX: lambda a, b: _choose(a, b, _below(b, a)),
    FpuOp.EQ: lambda a, b: (floats(a) == floats(b), _invalid(_signals(a) | _signals(b))),
    FpuOp.LT: lambda a, b: (floats(a) < floats(b), _invalid(_is_nan(a) | _is_nan(b))),
    FpuOp.LE: lambda a, b: (floats(a) <= floats(b), _invalid(_is_nan(a) | _is_nan(b))),
    FpuOp.CLASS: _classify,
    FpuOp.MOVE: lambda a: (a, None),
    FpuOp.BOX_HALF: lambda a: (a | HALF_BOX, None),
    FpuOp.UNBOX_HALF: lambda a: (a.astype(np.int16), None),
}

for _op, _function in (*_ROUNDED.items(), *_DIVIDED.items(), *_EXACT.items()):
    defines(_op)(_function)
