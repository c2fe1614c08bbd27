"""One lane of the divider: restoring division and square root, on one pair of subtractors."""

from enum import Enum

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.floats.numbers import ANSWER, EXPONENT_BITS, SINGLE, SPECIAL, unnormalised, unpack
from ..lib.floats.rounding import round_to_float
from ..lib.floats.summation import normalise
from ..lib.words import named, negate_if, registered

BITS_PER_CYCLE = 2

FLOAT_BITS = SINGLE.precision + 2
"""Quotient bits of a float: one that may be a leading zero, the significand, and one to round."""


class Phase(Enum):
    """`OFFER` has a bit to itself: commit, and all that waits for commit, looks at it."""

    EMPTY = 0
    MEASURE = 1
    """Integers find how long the quotient can be."""
    PREPARE = 2
    """Integers skip the quotient's leading zeros. Subnormal operands move left, a bit a cycle."""
    ITERATE = 3
    FINISH = 4
    """A subnormal quotient moves right, a bit a cycle. An integer takes its sign."""
    ROUND = 5
    OFFER = 8


KIND = data.StructLayout({"signed": 1, "remainder": 1, "float": 1, "root": 1})
"""A DivideOp, decoded."""


class DividerLane(wiring.Component):
    """The data of one lane. All lanes go through the phases together.

    The lane takes `a`, `b` and `rounding` on `load`, as `incoming` says. `kind` describes the
    operation from then on. It asks with `shifting` for PREPARE or FINISH to last another cycle.
    """

    load: Signal
    incoming: data.View
    a: Signal
    b: Signal
    rounding: Signal
    dividend: Signal
    """The magnitude of `a` as an integer."""
    divisor: Signal
    """The magnitude of `b` as an integer."""

    phase: Signal
    kind: data.View
    skip: Signal
    """Cycles of an integer division that would only give leading zeros."""
    place: Signal
    """One-hot: the weight of the first bit that this cycle adds to a root. Zero in a division."""
    shifting: Signal
    answer: data.View

    def __init__(self, fpu: bool) -> None:
        self._fpu = fpu
        super().__init__(
            {
                "load": In(1),
                "incoming": In(KIND),
                "a": In(32),
                "b": In(32),
                "rounding": In(3),
                "dividend": Out(32),
                "divisor": Out(32),
                "phase": In(Phase),
                "kind": In(KIND),
                "skip": In(range(32 // BITS_PER_CYCLE)),
                "place": In(FLOAT_BITS),
                "shifting": Out(1),
                "answer": Out(ANSWER),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        remainder = Signal(32, reset_less=True)
        # The dividend leaves at the top as the quotient comes in at the bottom.
        quotient = Signal(32, reset_less=True)
        # Twice the root so far is what a square root divides by.
        divisor = Signal(32, reset_less=True)

        answer = self._integer(m, remainder, quotient, divisor)
        if self._fpu:
            answer = Mux(self.kind.float, self._float(m, remainder, quotient, divisor), answer)
        self._iterate(m, remainder, quotient, divisor)
        ending = self.phase.matches(Phase.FINISH, Phase.ROUND)
        m.d.comb += self.answer.eq(registered(m, answer, ending))
        return m

    def _iterate(self, m: Module, remainder: Value, quotient: Value, divisor: Value) -> None:
        rest, root, bits = remainder, divisor, quotient
        for step in range(BITS_PER_CYCLE):
            place = self.place.shift_right(step)
            doubled = named(m, Cat(bits[-1], rest))
            # The remainder is below the divisor, so a top bit in the difference means a borrow.
            difference = named(m, (doubled - (root | place))[:33])
            fits = ~difference[-1]
            rest = named(m, Mux(fits, difference[:32], doubled[:32]))
            root = named(m, root | Mux(fits, place.shift_left(1), 0))
            bits = Cat(fits, bits[:-1])
        with m.If(self.phase == Phase.ITERATE):
            m.d.sync += [remainder.eq(rest), quotient.eq(bits), divisor.eq(root)]

    def _integer(self, m: Module, remainder: Value, quotient: Value, divisor: Value) -> Value:
        a_negative, b_negative = (self.incoming.signed & x[-1] for x in (self.a, self.b))
        negative = a_negative ^ (b_negative & ~self.incoming.remainder)
        negate = registered(m, negative, self.load)
        all_ones = registered(m, (self.b == 0) & ~self.incoming.remainder, self.load)
        m.d.comb += self.dividend.eq(negate_if(a_negative, self.a))
        m.d.comb += self.divisor.eq(negate_if(b_negative, self.b))
        with m.If(self.load):
            m.d.sync += [quotient.eq(self.dividend), divisor.eq(self.divisor)]

        with m.If((self.phase == Phase.PREPARE) & ~self.kind.float):
            distance = Cat(C(0, (BITS_PER_CYCLE - 1).bit_length()), self.skip)
            m.d.sync += Cat(quotient, remainder).eq(quotient << distance)

        magnitude = Mux(self.kind.remainder, remainder, quotient)
        return Mux(all_ones, ~C(0, 32), negate_if(negate, magnitude))

    def _float(self, m: Module, remainder: Value, quotient: Value, divisor: Value) -> data.View:
        a = unpack(m, self.a)
        b = unpack(m, self.b)
        root = self.incoming.root
        special = registered(m, special_quotient(m, root, a, b), self.load)
        mode = registered(m, self.rounding, self.load)
        # A root's is half of this, once this is even.
        headroom = Signal(signed(EXPONENT_BITS + 1), reset_less=True)
        lost = Signal(reset_less=True)

        # A step starts by doubling the remainder, which brings it level with the divisor.
        with m.If(self.load & self.incoming.float):
            m.d.sync += [
                remainder.eq(Mux(b.infinite & ~root, 0, a.significand.shift_left(1))),
                quotient.eq(0),
                divisor.eq(Mux(root, 0, b.significand.shift_left(2))),
                headroom.eq(a.exponent - Mux(root, 1, b.exponent) + (SINGLE.bias - 1)),
                lost.eq(0),
            ]

        has_remainder = named(m, remainder.any())
        finite = self.kind.float & ~special.nan & ~special.infinite
        with m.If(finite & (self.phase == Phase.PREPARE) & has_remainder):
            subnormal = remainder[SINGLE.precision :] == 0
            with m.If(subnormal | (self.kind.root & headroom[0])):
                m.d.comb += self.shifting.eq(1)
                m.d.sync += [remainder.eq(remainder.shift_left(1)), headroom.eq(headroom - 1)]
            with m.Elif(~self.kind.root & ~divisor[FLOAT_BITS - 1]):
                m.d.comb += self.shifting.eq(1)
                m.d.sync += [divisor.eq(divisor.shift_left(1)), headroom.eq(headroom + 1)]

        digits = quotient[:FLOAT_BITS]
        with m.If(finite & (self.phase == Phase.FINISH) & headroom[-1] & digits.any()):
            m.d.comb += self.shifting.eq(1)
            m.d.sync += [digits.eq(digits[1:]), headroom.eq(headroom + 1)]
            m.d.sync += lost.eq(lost | digits[0])

        exact = Signal(unnormalised(FLOAT_BITS + 1))
        m.d.comb += [
            exact.significand.eq(Cat(lost | has_remainder, digits)),
            exact.headroom.eq(Mux(self.kind.root, headroom[1:], headroom)),
            exact.sign.eq(special.sign),
        ]
        number = registered(m, normalise(m, exact, zeros=1), self.phase == Phase.FINISH)
        return round_to_float(m, number, special, mode)


def special_quotient(m: Module, root: Value, a: data.View, b: data.View) -> data.View:
    """The SPECIAL cases of `a / b`, or of the `root` of `a`."""
    special = Signal(SPECIAL)
    with m.If(root):
        undefined = a.sign & ~a.zero & ~a.nan
        m.d.comb += [
            special.nan.eq(a.nan | undefined),
            special.infinite.eq(a.infinite),
            special.invalid.eq(a.signalling | undefined),
            special.sign.eq(a.sign),
        ]
    with m.Else():
        undefined = (a.zero & b.zero) | (a.infinite & b.infinite)
        m.d.comb += [
            special.nan.eq(a.nan | b.nan | undefined),
            special.infinite.eq(a.infinite | b.zero),
            special.invalid.eq(a.signalling | b.signalling | undefined),
            special.divide_by_zero.eq(b.zero & ~a.zero & ~a.infinite & ~a.nan),
            special.sign.eq(a.sign ^ b.sign),
        ]
    return special
