"""Operands for the operations on doubles, and what SoftFloat and the RISC-V manual make of them."""

import itertools
import struct

import softfloatpy as sf

from eddy.verify.stimulus import values
from eddy_arch.operations import DoubleOp, WidenOp
from verif.execute.reference import BOX, MODES, WORD

OPERATIONS = [*DoubleOp, *WidenOp]
SIGN, INFINITY, NAN, NORMAL, ONE = 1 << 63, 0x7FF << 52, 0xFFF << 51, 1 << 52, 0x3FF << 52
_SIZES = [0, 1, NORMAL - 1, NORMAL, ONE, INFINITY - 1, INFINITY]
_CORNERS = [*_SIZES, *(x | SIGN for x in _SIZES), INFINITY + 1, SIGN + NAN + 1]
_FUSED = {"MADD": (0, 0), "MSUB": (0, SIGN), "NMSUB": (SIGN, 0), "NMADD": (SIGN, SIGN)}
_EXPONENTS = [0, 0, 0, 1, 1, 2, 52, 53, 54, 511, 512, 970, 1022, 1023, 1535, 2045, 2046, 2047]


def _soft(bits):
    return sf.Float64.from_bytes(bits.to_bytes(8))


def _bits(number):
    return int.from_bytes(number.to_bytes())


def _select(choose, a, b):
    sf.f64_eq(_soft(a), _soft(b))  # For its flag: a quiet comparison.
    numbers = [each for each in (a, b) if not _soft(each).is_nan()]
    return choose(numbers, key=lambda n: ~n + SIGN if n & SIGN else n, default=NAN)


def _classify(a):
    if (size := a & ~SIGN) > INFINITY:
        return 1 << (9 if size >= NAN else 8)
    rank = sum(size >= lowest for lowest in (1, NORMAL, INFINITY))
    return 1 << (3 - rank if a & SIGN else 4 + rank)


def _from_half(a):
    half = sf.Float16.from_bytes((a & 0xFFFF).to_bytes(2))
    return _bits(sf.f16_to_f64(half)) if a & BOX == BOX else NAN


def _value(name, a, b, c):
    x, y, word = _soft(a), _soft(b), (a & WORD).to_bytes(4)
    if name in _FUSED:
        return _bits(sf.f64_mul_add(_soft(a ^ _FUSED[name][0]), y, _soft(c ^ _FUSED[name][1])))
    if name in ("ADD", "SUB", "MUL", "DIV"):
        return _bits(getattr(sf, f"f64_{name.lower()}")(x, y))
    if name in ("EQ", "LT", "LE"):
        return int(getattr(sf, f"f64_{name.lower()}")(x, y))
    return {
        "SQRT": lambda: _bits(sf.f64_sqrt(x)),
        "SGNJ": lambda: a & ~SIGN | b & SIGN,
        "SGNJN": lambda: a & ~SIGN | ~b & SIGN,
        "SGNJX": lambda: a ^ b & SIGN,
        "MIN": lambda: _select(min, a, b),
        "MAX": lambda: _select(max, a, b),
        "CLASS": lambda: _classify(a),
        "TO_INT": lambda: _bits(sf.f64_to_i32(x)),
        "TO_UINT": lambda: _bits(sf.f64_to_ui32(x)),
        "TO_SINGLE": lambda: _bits(sf.f64_to_f32(x)),
        "TO_HALF": lambda: BOX | _bits(sf.f64_to_f16(x)),
        "FROM_SINGLE": lambda: _bits(sf.f32_to_f64(sf.Float32.from_bytes(word))),
        "FROM_HALF": lambda: _from_half(a),
        "FROM_INT": lambda: _bits(sf.i32_to_f64(sf.Int32.from_bytes(word))),
        "FROM_UINT": lambda: _bits(sf.ui32_to_f64(sf.UInt32.from_bytes(word))),
        "JOIN_HALVES": lambda: (b & WORD) << 32 | a & WORD,
        "HIGH_HALF": lambda: a >> 32,
    }[name]()


def answer(op, mode, a, b, c):
    """The value and the flags. A source that is not a double is the low word of its operand."""
    sf.set_tininess_mode(sf.TininessMode.AFTER_ROUNDING)
    sf.set_rounding_mode(MODES[mode])
    sf.set_exception_flags(0)
    return _value(op.name, a, b, c), int(sf.get_exception_flags())


def corners(op):
    """Every combination of corner values."""
    return list(itertools.product(_CORNERS, _CORNERS, _CORNERS if op.name in _FUSED else [0]))


def _float(bits):
    return struct.unpack(">d", bits.to_bytes(8))[0]


def _near(rng, value):
    return (int.from_bytes(struct.pack(">d", value)) + rng.choice([0, 0, -2, -1, 1, 2])) % 2**64


def _scaled(rng, exponent):
    """Runs of ones, lone bits and short fractions make ties, carries and exact results."""
    one, other, noise = 1 << rng.randint(0, 52), 1 << rng.randint(0, 52), rng.getrandbits(52)
    shapes = [noise, noise, one - other, one + other, one - 1, -one, ~one, noise & -one]
    field = min(max(exponent, 0), 2047)
    return rng.getrandbits(1) << 63 | field << 52 | rng.choice(shapes) % NORMAL


def double(rng):
    """One from anywhere, but mostly from the ends and the middle of the range."""
    exponents = rng.choice(_EXPONENTS), rng.getrandbits(11), rng.randint(1000, 1056)
    return _scaled(rng, rng.choice(exponents))


def _target(rng):
    """A result to aim at: an edge of the range, or any."""
    edges = [5e-324, 2.0**-1022, 1.0, _float(INFINITY - 1), _float(_scaled(rng, 0))]
    return rng.choice([*edges, _float(double(rng))]) * rng.choice([1, -1])


def _addend(rng, term):
    """One that cancels `term`, overlaps it in part, or brings the sum to an edge."""
    overlapping = _scaled(rng, (_near(rng, term) >> 52 & 2047) + rng.randint(-110, 58))
    solved = _near(rng, rng.choice([term, term, term - _target(rng)])) ^ rng.getrandbits(1) << 63
    return rng.choice([double(rng), overlapping, solved])


def operands(rng, op):
    """Three of them. Most aim at a result: they solve for an operand, and then nudge it."""
    name, (a, b, c) = op.name, (double(rng) for _ in range(3))
    x, y, aims = _float(a), _float(b), rng.random() < 0.7
    if name in ("FROM_INT", "FROM_UINT", "JOIN_HALVES"):
        return values.integer(rng), values.integer(rng), c
    if name in ("FROM_SINGLE", "FROM_HALF"):
        word = values.single(rng)
        return word >> 16 | BOX if name == "FROM_HALF" and rng.random() < 0.9 else word, b, c
    if not aims:
        return a, b, c
    if name in ("TO_INT", "TO_UINT"):
        limit = rng.choice([0, 2**31, -(2**31), 2**32]) + rng.randint(-6, 6) / 4
        return rng.choice([_near(rng, limit), _scaled(rng, rng.randint(1019, 1057))]), b, c
    if name in ("TO_SINGLE", "TO_HALF"):
        bias, digits = (127, 24) if name == "TO_SINGLE" else (15, 11)
        power = rng.choice([bias, -bias, -bias - rng.randint(0, digits), rng.randint(-bias, bias)])
        return _scaled(rng, 1023 + power), b, c
    if name == "SQRT":
        return rng.choice([a & ~SIGN, _near(rng, x * x)]), b, c
    if name == "DIV":
        return _near(rng, _target(rng) * y), b, c
    if name != "MUL" and name not in _FUSED:
        return a, _addend(rng, x), c
    if x and rng.getrandbits(1):
        b = _near(rng, _target(rng) / x)
    if rng.random() < 0.05:  # Less than a unit in the last place, where tininess is decided.
        edge = rng.getrandbits(1) << 63 | NORMAL - rng.getrandbits(1)
        return _scaled(rng, rng.randint(483, 486)), _scaled(rng, 485), edge
    return a, b, _addend(rng, x * _float(b))
