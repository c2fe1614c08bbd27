"""Range reduction: the only steps in which the special functions differ.

Each function is brought to `(whole + factor * curve(position)) * 2 ** exponent`, by the table in
`eddy_arch.special`. The sum in brackets is the *total*, and is never negative: the sign goes apart.
"""

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from eddy_arch.operations import SfuOp
from eddy_arch.special import EXP2_BITS, EXP2_LEAST, LOG_POINT, POINT, Curve

from ...lib.floats.numbers import EXPONENT_BITS, SINGLE, SPECIAL, unpack
from ...lib.words import invert_if, named, negate_if

TOTAL_BITS = SINGLE.exponent_bits + LOG_POINT + POINT
"""The widest total is that of a logarithm."""

_FIXED_BITS = EXP2_BITS + POINT

ARGUMENT = data.StructLayout(
    {
        "significand": SINGLE.precision,
        "exponent": signed(EXPONENT_BITS),
        "fixed": _FIXED_BITS,
        "sign": 1,
        "zero": 1,
        "infinite": 1,
        "nan": 1,
    }
)
"""A float taken apart, with no bias.

`fixed` is the low bits of its size, with POINT bits after the point. An angle is in quarter turns.
"""

PLACE = data.StructLayout({"curve": Curve, "position": POINT})
"""Where to read the table."""

SCALE = data.StructLayout(
    {"factor": signed(POINT + 2), "whole": SINGLE.exponent_bits, "headroom": EXPONENT_BITS}
)
"""What makes a result of the curve's height. `headroom` holds the exponent: see `_headroom`."""


def leading_zeros(value: Value) -> Value:
    """One less than its width if it is zero.

    No part of this chain is used twice, so a simulator skips it while its register is not enabled.
    """
    zeros: Value = C(len(value) - 1)
    for bit in range(1, len(value)):
        zeros = Mux(value[bit], len(value) - 1 - bit, zeros)
    return zeros


def prepare(m: Module, op: Value, bits: Value) -> tuple[data.View, Value]:
    """A float as an ARGUMENT, and the leading zeros to remove. An angle keeps its own."""
    x, argument = unpack(m, bits), Signal(ARGUMENT)
    angle = named(m, op.matches(SfuOp.SINPI, SfuOp.COSPI))

    # It starts just above the fixed-point number, and moves right. So a large one leaves zeros.
    highest = SINGLE.bias + SINGLE.fraction_bits + EXP2_BITS
    distance = named(m, highest - angle - x.exponent)
    fixed = x.significand.shift_left(_FIXED_BITS) >> distance[:6]
    m.d.comb += [
        argument.significand.eq(x.significand),
        argument.exponent.eq(x.exponent - SINGLE.bias),
        argument.fixed.eq(Mux(distance[6:].any(), 0, fixed)),
        argument.sign.eq(x.sign),
        argument.zero.eq(x.zero),
        argument.infinite.eq(x.infinite),
        argument.nan.eq(x.nan),
    ]
    return argument, Mux(angle, 0, leading_zeros(x.significand))


def normalise(m: Module, argument: data.View, zeros: Value) -> data.View:
    normal = Signal(ARGUMENT)
    m.d.comb += [
        normal.eq(argument),
        normal.significand.eq(argument.significand << zeros),
        normal.exponent.eq(argument.exponent - zeros),
    ]
    return normal


def reduce(m: Module, op: Value, x: data.View) -> tuple[data.View, data.View, data.View]:
    """The PLACE and the SCALE of a result, and what is SPECIAL about it, with its sign."""
    result = (
        Signal(PLACE, name="place"),
        Signal(SCALE, name="scale"),
        Signal(SPECIAL, name="special"),
    )
    with m.Switch(op):
        with m.Case(SfuOp.RCP, SfuOp.RSQRT):
            _inverse(m, x, op == SfuOp.RSQRT, *result)
        with m.Case(SfuOp.EXP2):
            _power(m, x, *result)
        with m.Case(SfuOp.LOG2):
            _logarithm(m, x, *result)
        with m.Case(SfuOp.SINPI, SfuOp.COSPI):
            _wave(m, x, op == SfuOp.COSPI, *result)
    return result


def _headroom(exponent: Value | int) -> Value | int:
    """How far left a total can move before it is subnormal, if a factor of 1 is `2 ** exponent`."""
    return exponent + (TOTAL_BITS - POINT + SINGLE.bias - 2)


def _inverse(
    m: Module, x: data.View, root: Value, place: data.View, scale: data.View, special: data.View
) -> None:
    # A root halves the exponent, and leaves an odd one's last factor of two to the table.
    root_curve = Mux(x.exponent[0], Curve.ROOT_ABOVE_TWO, Curve.ROOT_BELOW_TWO)
    exponent = Mux(root, x.exponent >> 1, x.exponent)
    m.d.comb += [
        place.curve.eq(Mux(root, root_curve, Curve.RECIPROCAL)),
        place.position.eq(x.significand[:-1].shift_left(POINT - SINGLE.fraction_bits)),
        scale.factor.eq(~x.infinite),
        scale.headroom.eq(_headroom(-exponent - 1)),
        special.nan.eq(x.nan | root & x.sign & ~x.zero),
        special.infinite.eq(x.zero),
        special.sign.eq(x.sign),
    ]


def _power(m: Module, x: data.View, place: data.View, scale: data.View, special: data.View) -> None:
    size = Mux(x.exponent < EXP2_BITS, x.fixed, (1 << _FIXED_BITS) - 1)
    # In two's complement, the bits above the point are the floor, and those below it the rest.
    fixed = named(m, negate_if(x.sign, Cat(size, C(0))))
    floor = fixed[POINT:].as_signed()
    m.d.comb += [
        place.curve.eq(Curve.POWER),
        place.position.eq(fixed[:POINT]),
        scale.factor.eq(floor >= EXP2_LEAST),
        scale.headroom.eq(_headroom(floor)),
        special.nan.eq(x.nan),
    ]


def _logarithm(
    m: Module, x: data.View, place: data.View, scale: data.View, special: data.View
) -> None:
    # From 3/2 up a significand is halved, so that arguments just below 1 have the exponent 0 too.
    halved, below_one = x.significand[-2], x.exponent < 0
    factor = named(m, Mux(halved, x.significand, x.significand << 1) - (1 << LOG_POINT))
    m.d.comb += [
        place.curve.eq(Curve.LOGARITHM),
        place.position.eq((factor + (1 << LOG_POINT - 1)).shift_left(POINT - LOG_POINT)),
        scale.factor.eq(Mux(below_one, -factor, factor)),
        scale.whole.eq(abs(x.exponent + halved)),
        scale.headroom.eq(_headroom(-LOG_POINT)),
        special.nan.eq(x.nan | x.sign & ~x.zero),
        special.infinite.eq(x.zero | x.infinite),
        special.sign.eq(below_one),
    ]


def _wave(
    m: Module, x: data.View, cosine: Value, place: data.View, scale: data.View, special: data.View
) -> None:
    # In its odd quadrants the wave runs backwards, and in the last two it is negative.
    quadrant, within = named(m, x.fixed[POINT:] + cosine), x.fixed[:POINT]
    backwards, below = quadrant[0], quadrant[1]
    # The sine of a small angle needs the digits that a fixed point would lose.
    small = ~cosine & (x.exponent < -1)
    zero = ~backwards & (within == 0)
    m.d.comb += [
        place.curve.eq(Curve.SINE),
        place.position.eq(invert_if(backwards, within)),
        scale.factor.eq(Mux(small, x.significand, Mux(backwards, (1 << POINT) - within, within))),
        scale.headroom.eq(_headroom(Mux(small, x.exponent + 1 - SINGLE.fraction_bits, -POINT))),
        special.nan.eq(x.nan | x.infinite),
        special.sign.eq((x.sign & ~cosine) ^ (below & ~zero)),
    ]
