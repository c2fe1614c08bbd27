"""Faster ways to the results of `floating`, for rounding to nearest even. They add no meaning.

Each works in float64 on every lane at once, and returns the result, the inexact flag and the
lanes whose answer it cannot vouch for. A float64 has more than twice the digits of a float32, so
a sum, product, quotient or root that is rounded to one and then to the other is rounded
correctly. A fused multiply-add is too, unless the first rounding lands on a tie of the second.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from eddy_arch.operations import DivideOp, FpuOp

from .decode import Function
from .lanes import Truths, Words, floats, mask_of, signed

Shortcut = tuple[Words, Words, int]
_Wide = NDArray[np.float64]
_Narrow = NDArray[np.float32]

# By a float's top byte: whether an inexact result may have underflowed or overflowed, or is a NaN.
_EXTREME = bytes(top % 128 in (0, 127) for top in range(256))
_THREE_ZEROS = bytes(3)
_DROPPED_BITS = np.uint64((1 << 29) - 1)
_TIE = np.uint64(1 << 28)


def _wide(a: Words) -> _Wide:
    return floats(a).astype(np.float64)


def _answer(result: _Narrow, inexact: Truths, doubtful: int = 0) -> Shortcut:
    if 1 in (extreme := result.tobytes()[3::4].translate(_EXTREME)):
        doubtful |= mask_of(inexact & np.frombuffer(extreme, np.bool_))
    return result.view(np.uint32), inexact.astype(np.uint32), doubtful


def _narrow(exact: _Wide) -> Shortcut:
    result = exact.astype(np.float32)
    return _answer(result, result != exact)


def _sum(a: _Wide, b: _Wide) -> Shortcut:
    total = a + b
    if _THREE_ZEROS not in total.tobytes():
        # Each has a 1 among its lowest 24 bits, so it is neither a float32 nor a tie of two.
        result = total.astype(np.float32)
        return _answer(result, result != total)
    # Taking the larger term from the total is exact, so it shows whether the total is.
    rounded = (total - a != b) | (total - b != a)
    if doubtful := mask_of(rounded):
        doubtful &= mask_of(total.view(np.uint64) & _DROPPED_BITS == _TIE)
    result = total.astype(np.float32)
    return _answer(result, rounded | (result != total), doubtful)


def _quotient(a: Words, b: Words) -> Shortcut:
    divisor = _wide(b)
    result = (floats(a) / divisor).astype(np.float32)
    return _answer(result, result * divisor != floats(a))


def _root(a: Words) -> Shortcut:
    result = np.sqrt(floats(a))
    return _answer(result, result.astype(np.float64) * result != floats(a))


SHORTCUTS: dict[tuple[type[IntEnum], int], Function] = {
    (FpuOp, FpuOp.ADD): lambda a, b: _sum(_wide(a), _wide(b)),
    (FpuOp, FpuOp.SUB): lambda a, b: _sum(_wide(a), -_wide(b)),
    (FpuOp, FpuOp.MUL): lambda a, b: _narrow(_wide(a) * _wide(b)),
    (FpuOp, FpuOp.MADD): lambda a, b, c: _sum(_wide(a) * _wide(b), _wide(c)),
    (FpuOp, FpuOp.MSUB): lambda a, b, c: _sum(_wide(a) * _wide(b), -_wide(c)),
    (FpuOp, FpuOp.NMSUB): lambda a, b, c: _sum(-_wide(a) * _wide(b), _wide(c)),
    (FpuOp, FpuOp.NMADD): lambda a, b, c: _sum(-_wide(a) * _wide(b), -_wide(c)),
    (FpuOp, FpuOp.FROM_INT): lambda a: _narrow(signed(a).astype(np.float64)),
    (FpuOp, FpuOp.FROM_UINT): lambda a: _narrow(a.astype(np.float64)),
    (DivideOp, DivideOp.FDIV): _quotient,
    (DivideOp, DivideOp.FSQRT): _root,
}
