"""From an operation's registers to the terms of `x + y`, where x is a product."""

from typing import NamedTuple

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from eddy_arch.operations import Rounding

from ...lib.floats.numbers import EXPONENT_BITS, HALF, SINGLE, SPECIAL, Format, unbox, unpack
from ...lib.floats.rounding import integer_exponent
from ...lib.floats.summation import order
from ...lib.words import extend, named
from ..math_control import TO_INTEGER, Addend, Factors, Outcome

PRODUCT_BITS = 2 * SINGLE.precision

_REBIAS = SINGLE.bias - HALF.bias


class Terms(NamedTuple):
    """The two factors of x and the addend y, each taken apart by `unpack`."""

    left: data.View
    right: data.View
    addend: data.View
    product_sign: Value


def terms(m: Module, control: data.View, a: Value, b: Value, c: Value) -> Terms:
    """A conversion sets its result's bias by the power of two that it multiplies with."""
    left_bits, right_bits = Signal(32), Signal(32)
    with m.Switch(control.factors):
        with m.Case(Factors.FLOATS):
            m.d.comb += [left_bits.eq(a), right_bits.eq(b)]
        with m.Case(Factors.FLOAT):
            to_half = control.outcome == Outcome.HALF
            m.d.comb += left_bits.eq(a)
            m.d.comb += right_bits.eq(Mux(to_half, power_of_two(-_REBIAS), power_of_two(0)))
        with m.Case(Factors.HALF):
            m.d.comb += [left_bits.eq(unbox(a)), right_bits.eq(power_of_two(_REBIAS))]
        with m.Default():
            # Only an integer's sign and scale: it has none of a product's fraction bits.
            m.d.comb += left_bits.eq(Cat(power_of_two(0), control.signed_a & a[-1]))
            m.d.comb += right_bits.eq(power_of_two(2 * SINGLE.fraction_bits))
    left = unpack(m, left_bits)
    right = unpack(m, right_bits)
    product_sign = named(m, left.sign ^ right.sign ^ control.negate_product)

    # A missing addend is the zero that leaves a zero product's sign as it is.
    given, missing = Mux(control.addend == Addend.B, b, c), control.addend == Addend.NONE
    sign = Mux(missing, product_sign, given[-1] ^ control.negate_addend)
    addend_bits = named(m, Cat(Mux(missing, 0, given[:-1]), sign))
    addend = unpack(m, addend_bits)
    return Terms(left, right, addend, product_sign)


def multiplier_inputs(
    m: Module, control: data.View, given: Terms, a: Value, b: Value
) -> tuple[Value, Value]:
    multiplicand = Signal(signed(33))
    multiplier = Signal(signed(33))
    with m.Switch(control.factors):
        with m.Case(Factors.INTEGERS):
            m.d.comb += multiplicand.eq(extend(a, control.signed_a))
            m.d.comb += multiplier.eq(extend(b, control.signed_b))
        with m.Case(Factors.INTEGER):
            m.d.comb += multiplicand.eq(extend(a, control.signed_a))
            m.d.comb += multiplier.eq(Mux(given.left.sign, C(-1, multiplier.shape()), 1))
        with m.Default():
            m.d.comb += multiplicand.eq(given.left.significand)
            m.d.comb += multiplier.eq(given.right.significand)
    return multiplicand, multiplier


def plan_sum(m: Module, outcome: Value, given: Terms) -> data.View:
    """How the terms will be aligned and added."""
    left, right, addend, product_sign = given
    # A conversion to an integer adds a zero so large that it aligns the point.
    to_integer = outcome.matches(*TO_INTEGER)
    y_exponent = named(m, Mux(to_integer, integer_exponent(SINGLE), addend.exponent))
    # The product's top bit is worth 2.
    lead = named(m, left.exponent + right.exponent - (SINGLE.bias - 1) - y_exponent)
    # A zero product must not push the addend to the right, and how far it moves does not matter.
    moves = lead[-1] | left.zero | right.zero
    return order(m, Cat(lead[:EXPONENT_BITS], moves), product_sign, y_exponent, addend.sign)


def special_sum(m: Module, given: Terms, mode: Value) -> data.View:
    """The SPECIAL cases. Infinity times zero is invalid even if the addend is a quiet NaN."""
    left, right, addend, sign = given
    nan, opposed = left.nan | right.nan, sign ^ addend.sign
    infinite = named(m, (left.infinite | right.infinite) & ~nan)
    undefined = named(m, infinite & (left.zero | right.zero | (addend.infinite & opposed)))
    zero_sign = Mux(opposed, mode == Rounding.RDN, sign)
    special = Signal(SPECIAL)
    m.d.comb += [
        special.nan.eq(nan | addend.nan | undefined),
        special.infinite.eq(infinite | addend.infinite),
        special.invalid.eq(left.signalling | right.signalling | addend.signalling | undefined),
        special.sign.eq(Mux(infinite, sign, Mux(addend.infinite, addend.sign, zero_sign))),
    ]
    return special


def power_of_two(power: int, form: Format = SINGLE) -> Value:
    """The bits of a float, without its sign."""
    return C(form.bias + power << form.fraction_bits, form.width - 1)
