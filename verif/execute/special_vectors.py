"""Arguments for the special functions, as bits, and what mathematics says of them."""

import numpy as np

from eddy_arch.operations import SfuOp
from verif.compiler.accuracy import cospi, sinpi

EXACT = {
    SfuOp.RCP: lambda x: 1 / x,
    SfuOp.RSQRT: lambda x: 1 / np.sqrt(x),
    SfuOp.EXP2: np.exp2,
    SfuOp.LOG2: np.log2,
    SfuOp.SINPI: sinpi,
    SfuOp.COSPI: cospi,
}
"""In float64."""


def _both_signs(bits):
    return np.concatenate([bits, bits | 1 << 31]).astype(np.uint32)


def corners():
    """Each power of two with the float below it, and the edges of exp2's range and of quadrants."""
    powers = np.concatenate([1 << np.arange(23), np.arange(1, 256) << 23])
    edges = np.float32(
        [0.75, 1.5, 2.5, 3, 3.5, 126, 127, 149, 149.5, 150, 152, 153, 255, 2**22 + 0.5]
    )
    around = np.add.outer(edges.view(np.uint32).astype(int), [-1, 0, 1]).ravel()
    return _both_signs(np.concatenate([powers, powers - 1, around, [0x7F80_0001, 0x7FC0_0000]]))


def drawn(rng, count):
    """Any bits, subnormals, numbers of ordinary size, and some within a few digits of 1."""
    size = count // 8
    subnormal = rng.integers(1 << 23, size=size) >> rng.integers(23, size=size)
    ordinary = rng.integers(120 << 23, 135 << 23, size)
    near_one = (127 << 23) + (rng.integers(-1 << 23, 1 << 23, size) >> rng.integers(23, size=size))
    return _both_signs(
        np.concatenate([rng.integers(1 << 31, size=size), subnormal, ordinary, near_one])
    )


def segments(rng):
    """An argument in every segment of every curve."""
    steps = (np.arange(256) + rng.random(256)) / 256
    return np.float32(np.concatenate([0.5 + steps / 2, 1 + steps, steps / 2])).view(np.uint32)
