"""Operands that favour the corners of integer and floating-point arithmetic."""

from random import Random

import numpy as np

INTEGER_CORNERS = (0, 1, 2, 31, 32, 0x7F, 0x80, 0xFF00, 0x8000, 2**24 + 1, 2**31 - 1, 2**31)
EXPONENTS = (0, 0, 1, 2, 63, 64, 103, 112, 125, 126, 127, 128, 142, 150, 157, 158, 190, 254, 255)
FRACTIONS = (0, 0, 1, 0x400000, 0x400001, 0x3FFFFF, 0x7FFFFE, 0x7FFFFF, 0x1000, 0x800)


def integer(rng: Random) -> int:
    magnitude = rng.choice([rng.choice(INTEGER_CORNERS), rng.getrandbits(rng.randint(1, 32))])
    return rng.choice([magnitude, -magnitude]) % 2**32


def single(rng: Random) -> int:
    exponent = rng.choice([rng.choice(EXPONENTS), rng.randint(115, 140), rng.getrandbits(8)])
    short = rng.getrandbits(23) >> (zeros := rng.randrange(23)) << zeros
    fraction = rng.choice([rng.choice(FRACTIONS), short, rng.getrandbits(23)])
    return rng.getrandbits(1) << 31 | exponent << 23 | fraction


def operands(rng: Random, floating: bool) -> tuple[int, int, int]:
    """Three of them. Some are equal, and some floats nearly cancel in `a * b + c`."""
    a, b, c = ((single if floating else integer)(rng) for _ in range(3))
    if rng.random() < 0.15:
        b = a ^ rng.choice([0, 1 << 31])
    if floating and rng.random() < 0.25:
        with np.errstate(all="ignore"):
            product = np.array([a, b], np.uint32).view(np.float32).prod()
        c = int(product.view(np.uint32)) ^ rng.getrandbits(1) << 31 ^ rng.getrandbits(1)
    return a, b, c
