"""The steps of a floating-point sum x + y. A unit puts its registers between them.

The term with the lower exponent moves right, into a window only GUARD_BITS wider than x. That is
enough even for a subnormal factor's product, which is never normalised: bits fall off only if the
other term is so much larger that the sum still reaches a full significand above the guard bits.
"""

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from ..words import invert_if, named, negate_if, shift_right_sticky, shift_to_top
from .numbers import GUARD_BITS, SINGLE, Format, normalised, unnormalised

_RUN_LEVEL = 4
"""A run of zeros has two to this power of them."""


def order(
    m: Module, lead: Value, x_sign: Value, y_exponent: Value, y_sign: Value, form: Format = SINGLE
) -> data.View:
    """The plan of a sum. `lead` is the exponent of x's top bit less that of y's.

    The term whose top bit has the lower exponent moves right by `distance`. `y_exponent` is at
    least 1, so a result too small to be normal is denormalised as it is aligned.
    """
    exponents = {"distance": form.wide_exponent_bits, "y_exponent": form.exponent_bits}
    plan = Signal(data.StructLayout({"x_moves": 1, **exponents, "y_sign": 1, "subtract": 1}))
    m.d.comb += [
        plan.x_moves.eq(lead[-1]),
        plan.distance.eq(negate_if(lead[-1], lead[:-1])),
        plan.y_exponent.eq(y_exponent),
        plan.y_sign.eq(y_sign),
        plan.subtract.eq(x_sign ^ y_sign),
    ]
    return plan


def align(m: Module, plan: data.View, x: Value, y: Value) -> tuple[Value, Value]:
    """The significand that stays and the one that moves, on one scale. `y` may be the shorter."""
    y, swap = y.shift_left(len(x) - len(y)), plan.x_moves
    stays = Mux(swap, y, x).shift_left(GUARD_BITS)
    moves = named(m, Mux(swap, x, y).shift_left(GUARD_BITS))
    return stays, shift_right_sticky(m, moves, plan.distance)


def add(m: Module, plan: data.View, stays: Value, moves: Value, form: Format = SINGLE) -> data.View:
    """The sum in sign and magnitude, one bit wider than its terms."""
    width, swapped = len(stays) + 1, plan.x_moves
    total = Signal(unnormalised(width, form))
    term = invert_if(plan.subtract, Cat(moves, C(0)))
    forwards = named(m, (stays + term + plan.subtract)[:width])
    negative = named(m, plan.subtract & forwards[-1])
    m.d.comb += [
        # A second subtractor is as small as a negation, and does not wait for the first.
        total.significand.eq(Mux(negative, (moves - stays)[:width], forwards)),
        total.headroom.eq(plan.y_exponent + Mux(swapped, 0, plan.distance)),
        total.sign.eq(plan.y_sign ^ (plan.subtract & (swapped == negative))),
    ]
    return total


def normalise_coarsely(m: Module, total: data.View, form: Format = SINGLE) -> data.View:
    """Removes leading zeros in whole runs, so that `normalise` has less than one run left."""
    given, headroom, kept = total.significand, total.headroom, form.precision + GUARD_BITS
    significand, runs = shift_to_top(m, given, headroom, kept, len(given) - 1, _RUN_LEVEL)
    coarse = Signal(unnormalised(len(significand), form))
    m.d.comb += [
        coarse.significand.eq(significand),
        coarse.headroom.eq(Cat(headroom[:_RUN_LEVEL], headroom[_RUN_LEVEL:] - runs)),
        coarse.sign.eq(total.sign),
    ]
    return coarse


def normalise(
    m: Module, total: data.View, form: Format = SINGLE, zeros: int = (1 << _RUN_LEVEL) - 1
) -> data.View:
    """Removes up to `zeros` leading zeros, as far as the lowest exponent allows."""
    number = Signal(normalised(form))
    kept = len(number.significand)
    significand, distance = shift_to_top(m, total.significand, total.headroom, kept, zeros)
    m.d.comb += [
        number.significand.eq(significand),
        number.exponent.eq(total.headroom + 1 - distance),
        number.sign.eq(total.sign),
    ]
    return number
