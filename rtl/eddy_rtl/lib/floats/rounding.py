"""The last step of an operation: from an exact result to a float or an integer, with its flags."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from eddy_arch.operations import Rounding

from ..words import invert_if, jam, named
from .numbers import ANSWER, GUARD_BITS, SINGLE, Format, answer_in


def integer_exponent(form: Format) -> int:
    """A sum aligned to this has a carry, the upper bit of a product, and the 32 of an integer."""
    return form.bias + 32


class _Rounder:
    """A rounding mode, as it acts on magnitudes of one sign."""

    def __init__(self, m: Module, mode: Value, sign: Value) -> None:
        self.nearest = named(m, (mode == Rounding.RNE) | (mode == Rounding.RMM))
        self.outwards = named(m, Mux(sign, mode == Rounding.RDN, mode == Rounding.RUP))
        self._ties_away = mode == Rounding.RMM

    def increments(self, bits: Value, dropped: int) -> Value:
        """Whether the magnitude goes up when it loses its `dropped` lowest bits."""
        odd, half, sticky = bits[dropped], bits[dropped - 1], bits[: dropped - 1].any()
        past_half = half & (sticky | odd | self._ties_away)
        return (self.nearest & past_half) | (self.outwards & (half | sticky))


def round_to_float(
    m: Module, number: data.View, special: data.View, mode: Value, form: Format = SINGLE
) -> data.View:
    """Rounds and packs a `normalised` number, whose exponent has the bias of `form`."""
    rounder = _Rounder(m, mode, number.sign)
    bits = named(m, jam(number.significand, form.precision + GUARD_BITS))
    normal, inexact = bits[-1], bits[:GUARD_BITS].any()

    # A carry out of the fraction raises the exponent, and makes the largest subnormal normal.
    truncated = Cat(bits[GUARD_BITS:-1], Mux(normal, number.exponent, 0))
    rounded = named(m, truncated + rounder.increments(bits, GUARD_BITS))
    exponent = rounded[form.fraction_bits :]
    overflow = named(m, exponent[: form.exponent_bits].all() | exponent[form.exponent_bits :].any())

    # Tininess is judged as if the exponent had no floor, which would keep one more bit.
    reaches_normal = bits[GUARD_BITS - 1 : -1].all() & rounder.increments(bits, GUARD_BITS - 1)
    tiny = ~normal & ~reaches_normal

    answer = Signal(answer_in(form))
    finite = ~special.nan & ~special.infinite
    infinite = special.infinite | (overflow & (rounder.nearest | rounder.outwards))
    in_range = Mux(overflow, form.infinity - 1, rounded[: form.width - 1])
    magnitude = Mux(infinite, form.infinity, in_range)
    sign = Mux(special.infinite | (bits == 0), special.sign, number.sign)
    m.d.comb += [
        answer.value.eq(Mux(special.nan, form.canonical_nan, Cat(magnitude, sign))),
        answer.flags.inexact.eq(finite & (inexact | overflow)),
        answer.flags.underflow.eq(finite & inexact & tiny),
        answer.flags.overflow.eq(finite & overflow),
        answer.flags.divide_by_zero.eq(special.divide_by_zero),
        answer.flags.invalid.eq(special.invalid),
    ]
    return answer


def round_to_integer(
    m: Module,
    number: data.View,
    special: data.View,
    mode: Value,
    signed: Value,
    form: Format = SINGLE,
) -> data.View:
    """Rounds a sum that was aligned to `integer_exponent`, or was too large to be."""
    bits = named(m, jam(number.significand[:-2], 32 + 2))
    whole, negative = bits[2:], named(m, number.sign & ~special.nan)
    increment = named(m, _Rounder(m, mode, negative).increments(bits, 2))

    # A single with a fraction is far below 2**31, so rounding can only cross the limit at zero.
    size = whole if form is SINGLE else named(m, whole + increment)
    beyond_signed = size[31] & (~negative | size[:31].any())
    beyond_unsigned = negative & (whole.any() | increment)
    too_large = (number.headroom != integer_exponent(form)) | size[32:].any()
    beyond = too_large | Mux(signed, beyond_signed, beyond_unsigned)
    saturated = Cat(Mux(negative, 0, (1 << 31) - 1), ~(negative ^ signed))

    answer = Signal(ANSWER)
    rounded = invert_if(negative, whole) + (negative ^ increment)
    m.d.comb += [
        answer.value.eq(Mux(beyond, saturated, rounded[:32])),
        answer.flags.inexact.eq(~beyond & bits[:2].any()),
        answer.flags.invalid.eq(beyond),
    ]
    return answer
