"""The digits of a quotient or a root of doubles, by restoring division."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...lib.floats.numbers import DOUBLE, unpack
from ...lib.words import named

BITS_PER_CYCLE = 4
DIGITS = DOUBLE.precision + 3
"""One that may be a leading zero, the significand, and two to round it."""

_SPARE = DIGITS - DOUBLE.precision
_WIDTH = DIGITS + 3  # A root's remainder is below 8.


class Quotient(wiring.Component):
    """Takes `a` and `b` on `load`, and is `done` 15 cycles later. It then holds its outputs.

    Subnormal operands take a cycle more for each leading zero, and some roots one more.
    `digits` end in a sticky bit, and the first has the biased `exponent`. They are zero if the
    quotient is, and anything if it is infinite or a NaN.
    """

    load: Signal
    root: Signal
    a: Signal
    b: Signal
    done: Signal
    digits: Signal
    exponent: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "load": In(1),
                "root": In(1),  # Of `a`. It must stay as it is while the outputs are needed.
                "a": In(64),
                "b": In(64),
                "done": Out(1),
                "digits": Out(DIGITS + 1),
                "exponent": Out(signed(DOUBLE.wide_exponent_bits + 1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # Bit DIGITS - 1 of each is worth 1. Twice the root so far is what a root divides by.
        remainder, divisor = (Signal(_WIDTH, name=n, reset_less=True) for n in ("rest", "divisor"))
        quotient = Signal(DIGITS, reset_less=True)
        place = Signal(DIGITS)  # One-hot: the weight of the next digit.
        exponent = Signal.like(self.exponent, reset_less=True)  # A root's is half of this.
        m.d.comb += [
            self.done.eq(~place.any()),
            self.digits.eq(Cat(remainder.any(), quotient)),
            self.exponent.eq(Mux(self.root, exponent >> 1, exponent)),
        ]

        a = unpack(m, self.a, DOUBLE)
        b = unpack(m, self.b, DOUBLE)
        starting, one = place[-1], DIGITS - 1
        is_small = remainder.any() & ~remainder[one:].any()
        with m.If(self.load):
            m.d.sync += [
                remainder.eq(Mux(b.infinite & ~self.root, 0, a.significand.shift_left(_SPARE))),
                divisor.eq(Mux(self.root, 0, b.significand.shift_left(_SPARE))),
                exponent.eq(a.exponent - Mux(self.root, 0, b.exponent) + DOUBLE.bias),
                place.eq(1 << one),
            ]
        with m.Elif(starting & (is_small | self.root & exponent[0])):
            m.d.sync += [remainder.eq(remainder.shift_left(1)), exponent.eq(exponent - 1)]
        with m.Elif(starting & divisor.any() & ~divisor[one]):
            m.d.sync += [divisor.eq(divisor.shift_left(1)), exponent.eq(exponent + 1)]
        with m.Elif(~self.done):
            rest, twice_root, digits = remainder, divisor, quotient
            for step in range(BITS_PER_CYCLE):
                weight = Mux(self.root, place.shift_right(step), 0)
                difference = named(m, rest - (twice_root | weight))
                fits = ~difference[-1]
                rest = named(m, Mux(fits, difference, rest).shift_left(1)[:_WIDTH])
                twice_root = named(m, twice_root | Mux(fits, weight.shift_left(1), 0))
                digits = Cat(fits, digits[:-1])
            m.d.sync += [remainder.eq(rest), divisor.eq(twice_root), quotient.eq(digits)]
            m.d.sync += place.eq(place.shift_right(BITS_PER_CYCLE))
        return m
