"""Floating-point formats, and the forms that a number takes on its way through a unit."""

from dataclasses import dataclass

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data


@dataclass(frozen=True)
class Format:
    """An IEEE 754 binary format."""

    exponent_bits: int
    fraction_bits: int

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def precision(self) -> int:
        """Bits of a significand, the hidden one included."""
        return self.fraction_bits + 1

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def infinity(self) -> int:
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    @property
    def canonical_nan(self) -> int:
        return self.infinity | 1 << self.fraction_bits - 1

    @property
    def wide_exponent_bits(self) -> int:
        """Enough for the biased exponent of any product or quotient, before it overflows."""
        return self.exponent_bits + 1

    def split(self, bits: Value) -> tuple[Value, Value, Value]:
        """The fraction, the exponent and the sign."""
        sign = self.width - 1
        return bits[: self.fraction_bits], bits[self.fraction_bits : sign], bits[sign]


DOUBLE = Format(exponent_bits=11, fraction_bits=52)
SINGLE = Format(exponent_bits=8, fraction_bits=23)
HALF = Format(exponent_bits=5, fraction_bits=10)

GUARD_BITS = 3
"""Bits kept below a significand until it is rounded. The lowest is sticky."""

EXPONENT_BITS = SINGLE.wide_exponent_bits

FLAGS = data.StructLayout(
    {"inexact": 1, "underflow": 1, "overflow": 1, "divide_by_zero": 1, "invalid": 1}
)
"""The exceptions, as in `fflags`."""


def answer_in(form: Format) -> data.StructLayout:
    """What an operation gives one lane."""
    return data.StructLayout({"value": max(32, form.width), "flags": FLAGS})


ANSWER = answer_in(SINGLE)

SPECIAL = data.StructLayout({"nan": 1, "infinite": 1, "invalid": 1, "divide_by_zero": 1, "sign": 1})
"""What the operands' classes say of a result. `sign` applies if it is infinite or exactly zero."""


def unnormalised(width: int, form: Format = SINGLE) -> data.StructLayout:
    """A finite sum or quotient. Its top bit has the biased exponent `headroom + 1`.

    So `headroom` is how far it can move left before it is subnormal.
    """
    return data.StructLayout({"significand": width, "headroom": form.wide_exponent_bits, "sign": 1})


def normalised(form: Format) -> data.StructLayout:
    """Ready for rounding. If its top bit is clear it is subnormal, and `exponent` is ignored."""
    return data.StructLayout(
        {"significand": form.precision + GUARD_BITS, "exponent": form.wide_exponent_bits, "sign": 1}
    )


def unpack(m: Module, bits: Value, form: Format = SINGLE) -> data.View:
    """A float taken apart. A subnormal is not normalised: it has exponent 1 and no hidden bit."""
    fraction, exponent, sign = form.split(bits)
    normal, extreme, whole = exponent.any(), exponent.all(), fraction == 0
    classes = dict.fromkeys(["sign", "zero", "infinite", "nan", "signalling"], 1)
    layout = {"significand": form.precision, "exponent": form.exponent_bits, **classes}
    operand = Signal(data.StructLayout(layout), src_loc_at=1)
    m.d.comb += [
        operand.significand.eq(Cat(fraction, normal)),
        operand.exponent.eq(Mux(normal, exponent, 1)),
        operand.sign.eq(sign),
        operand.zero.eq(~normal & whole),
        operand.infinite.eq(extreme & whole),
        operand.nan.eq(extreme & ~whole),
        operand.signalling.eq(extreme & ~whole & ~fraction[-1]),
    ]
    return operand


def box(half: Value) -> Value:
    """A half as a register holds it: inside a NaN."""
    return Cat(half, C(-1, SINGLE.width - HALF.width))


def unbox(bits: Value) -> Value:
    """The half in a register as a float of its class and digits, which still has a half's bias.

    One that is not properly boxed reads as a NaN.
    """
    fraction, exponent, sign = HALF.split(bits)
    widened = Cat(
        fraction.shift_left(SINGLE.fraction_bits - HALF.fraction_bits),
        Mux(exponent.all(), ~C(0, SINGLE.exponent_bits), exponent),
        sign,
    )
    return Mux(bits[HALF.width :].all(), widened, SINGLE.canonical_nan)
