"""What a copy of texels must make of their components, by NumPy and `ml_dtypes`."""

import ml_dtypes
import numpy as np

from eddy_arch.formats import Format

NARROW = {Format.FP16: (np.float16, 0x7E00), Format.BF16: (ml_dtypes.bfloat16, 0x7FC0)}


def converted(words, format):
    """The bits of each element."""
    if format not in NARROW:
        return words.astype(f"u{format.bits // 8}")
    (kind, nan), floats = NARROW[format], words.view(np.float32)
    with np.errstate(all="ignore"):
        return np.where(np.isnan(floats), np.uint16(nan), floats.astype(kind).view(np.uint16))


def hard_floats(count):
    """Bits of floats at and beside ties, with the exponents at which a narrow format ends."""
    rng = np.random.default_rng(0)
    exponents = rng.choice([0, 1, *range(100, 116), 127, 141, 142, 143, 200, 254, 255], count)
    fractions = rng.choice([0, 0x7F_FFFF, *rng.integers(1 << 23, size=4)], count)
    place = rng.choice([12, 12, 15, 15, *range(13, 24)], count)
    ties = (fractions >> place | 1) << place
    fractions = np.where(rng.random(count) < 0.8, ties + rng.integers(-1, 2, count), fractions)
    return np.uint32(rng.integers(2, size=count) << 31 | exponents << 23 | fractions % (1 << 23))
