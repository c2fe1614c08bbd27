"""Records as a kernel's `printf` leaves them, made by the description in `eddy/printf.h`."""

import math
import struct

import numpy as np


def record(*values):
    body = b"".join(map(_value, values))
    return struct.pack("<II", 8 + len(body), 0x5EA1ED00) + body


def _value(value):
    if isinstance(value, str):
        tag, data = 4, value.encode()
    elif isinstance(value, int):
        tag, data = 0, struct.pack("<I", value % 2**32)
    else:
        value = np.asarray(value)
        tag, data = {"uint64": 1, "float32": 2, "float64": 3}[value.dtype.name], value.tobytes()
    return struct.pack("<HH", tag, len(data)) + data + bytes(-len(data) % 4)


def random_record(rng):
    """One conversion of any form. Now and then its argument is missing or of the wrong kind."""
    flags = "".join(rng.choices("-+ #0", k=rng.choice([0, 0, 1, 1, 2, 4])))
    width = rng.choice(["", "", "*", str(rng.randrange(1, 30))])
    precision = rng.choice(["", "", ".", ".*", f".{rng.randrange(4)}", f".{rng.randrange(25)}"])
    length = rng.choice(["", "", "", "hh", "h", "l", "ll", "j", "z", "t", "L", "hl"])
    kind = rng.choice("diouxXcspeEfFgGaAefg%C")
    stars = [rng.randrange(-20, 20) for _ in range((width + precision).count("*"))]
    fitting = _text if kind == "s" else _real if kind in "eEfFgGaA" else _integer
    make = fitting if rng.random() < 0.9 else rng.choice([_text, _real, _integer, None])
    form = f"%{flags}{width}{precision}{length}{kind}"
    return record(f"{form.replace('%', '')} <{form}>\n", *stars, *([make(rng)] if make else []))


def _text(rng):
    return rng.choice(["", "a", "two words", "naïve"])


def _integer(rng):
    value = rng.choice([0, -1, 128, 1 << 31, 1 << 63, rng.getrandbits(rng.randrange(1, 65))])
    return value if rng.random() < 0.5 else np.uint64(value % 2**64)


def _real(rng):
    dtype = rng.choice([np.dtype(np.float32), np.dtype(np.float64)])
    any_bits = np.frombuffer(rng.randbytes(dtype.itemsize), dtype)[0]
    subnormal = np.frombuffer(rng.randbytes(2) + bytes(dtype.itemsize - 2), dtype)[0]
    special = rng.choice([0.0, -0.0, math.inf, -math.inf, math.nan, -math.nan])
    tie = rng.randrange(-4000, 4000) / 2 ** rng.randrange(9)
    nines = (1 - 2.0 ** -rng.randrange(1, 30)) * 10.0 ** rng.randrange(-7, 9)
    return dtype.type(rng.choice([any_bits, subnormal, special, tie, tie, nines]))
