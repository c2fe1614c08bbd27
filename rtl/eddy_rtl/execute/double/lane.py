"""One lane for doubles. It is `math_lane.FloatLane` with wider numbers, and a divider in front."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.operations import OPERATION_BITS, DoubleOp

from ...lib.floats.numbers import DOUBLE, HALF, SINGLE, answer_in, box, unpack
from ...lib.floats.rounding import integer_exponent, round_to_float, round_to_integer
from ...lib.floats.summation import add, align, normalise, normalise_coarsely, order
from ...lib.words import named, registered
from ..divider_lane import special_quotient
from ..fpu.operands import Terms, power_of_two, special_sum
from ..fpu.simple import simple_answer
from .quotient import Quotient

DIVIDING = DoubleOp.DIV, DoubleOp.SQRT
_SUMS = DoubleOp.ADD, DoubleOp.SUB
_FUSED = DoubleOp.MADD, DoubleOp.MSUB, DoubleOp.NMSUB, DoubleOp.NMADD
_TO_INTEGER = DoubleOp.TO_INT, DoubleOp.TO_UINT
_PRODUCT_BITS = 2 * DOUBLE.precision
_LOW_BITS = 27
"""Where a significand is cut, so that no partial product has more than 64 bits."""


class DoubleLane(wiring.Component):
    """Computes `x + y` and rounds it once, where x is a product, a quotient or a root.

    Stage `s` passes its operation on if bit `s` of `moves` is set, and `ops[s]` is that operation.
    The operands belong to stage 0, and `answer` comes from a register after the last stage.
    A division or root must wait in stage 0, from a pulse on `divide` until it has `divided`.
    """

    moves: Signal
    ops: data.View
    rounding: Signal
    a: Signal
    b: Signal
    c: Signal
    divide: Signal
    divided: Signal
    answer: data.View

    latency = 8

    def __init__(self) -> None:
        super().__init__(
            {
                "moves": In(self.latency),
                "ops": In(data.ArrayLayout(OPERATION_BITS, self.latency)),
                "rounding": In(3),
                **{name: In(64) for name in "abc"},
                "divide": In(1),
                "divided": Out(1),
                "answer": Out(answer_in(DOUBLE)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        ops = self.ops

        def kept(value: Any, stage: int, until: int) -> Any:
            """A value of one stage, as a later one reads it. The suffix of a name is its stage."""
            for passed in range(stage, until):
                value = registered(m, value, self.moves[passed])
            return value

        # Stage 0: take the operands apart.
        m.submodules.quotient = quotient = Quotient()
        m.d.comb += [
            quotient.load.eq(self.divide),
            quotient.root.eq(ops[0] == DoubleOp.SQRT),
            quotient.a.eq(self.a),
            quotient.b.eq(self.b),
            self.divided.eq(quotient.done),
        ]
        given = Terms(*(kept(each, 0, 1) for each in self._terms(m, ops[0])))
        left, right, addend, product_sign = given
        digits_2, exponent_1 = kept(quotient.digits, 0, 2), kept(quotient.exponent, 0, 1)
        simple_5 = kept(simple_answer(m, ops[0], self.a, self.b, DOUBLE), 0, 5)
        mode_1 = kept(self.rounding, 0, 1)

        # Stage 1: multiply in parts, and compare exponents. A product's top bit is worth 2.
        divides, is_root = ops[1].matches(*DIVIDING), ops[1] == DoubleOp.SQRT
        low_2, middle_2, high_2 = (kept(x, 1, 2) for x in _partial_products(left, right))
        x_exponent = Mux(divides, exponent_1, left.exponent + right.exponent - (DOUBLE.bias - 1))
        y_exponent = Mux(ops[1].matches(*_TO_INTEGER), integer_exponent(DOUBLE), addend.exponent)
        lead = named(m, x_exponent - y_exponent)
        # A zero product must not push the addend to the right.
        lead = Cat(lead[: DOUBLE.wide_exponent_bits], lead[-1] | left.zero | right.zero)
        plan_3 = kept(order(m, lead, product_sign, y_exponent, addend.sign, DOUBLE), 1, 3)
        of_sum, of_quotient = (
            special_sum(m, given, mode_1),
            special_quotient(m, is_root, left, right),
        )
        special_5 = kept(of_sum.shape()(Mux(divides, of_quotient, of_sum)), 1, 5)
        mode_5 = kept(mode_1, 1, 5)

        # Stage 2: add the partial products.
        product = Cat(low_2[:_LOW_BITS], Cat(low_2[_LOW_BITS:], high_2) + middle_2)
        digits = digits_2.shift_left(_PRODUCT_BITS - len(digits_2))
        x_3 = kept(Mux(ops[2].matches(*DIVIDING), digits, product[:_PRODUCT_BITS]), 2, 3)

        # Stages 3 and 4: align, and add.
        stays, moves = align(m, plan_3, x_3, kept(addend.significand, 1, 3))
        plan_4, stays_4, moves_4 = (kept(each, 3, 4) for each in (plan_3, stays, moves))
        total_5 = kept(add(m, plan_4, stays_4, moves_4, DOUBLE), 4, 5)

        # Stages 5 and 6: normalise, or round to an integer.
        integer = round_to_integer(m, total_5, special_5, mode_5, ops[5] == DoubleOp.TO_INT, DOUBLE)
        converted = Cat(Cat(integer.value, integer.value), integer.flags)
        early_7 = kept(Mux(ops[5].matches(*_TO_INTEGER), converted, simple_5), 5, 7)
        total_6 = kept(normalise_coarsely(m, total_5, DOUBLE), 5, 6)
        exact_7 = (
            kept(normalise(m, total_6, DOUBLE), 6, 7),
            kept(special_5, 5, 7),
            kept(mode_5, 5, 7),
        )

        # Stage 7: round to a float.
        double, single, half = (
            round_to_float(m, *exact_7, form) for form in (DOUBLE, SINGLE, HALF)
        )
        answer = Signal.like(self.answer)
        with m.Switch(ops[7]):
            with m.Case(*_SUMS, DoubleOp.MUL, *_FUSED, *DIVIDING):
                m.d.comb += answer.eq(double)
            with m.Case(DoubleOp.TO_SINGLE):
                m.d.comb += [answer.value.eq(single.value), answer.flags.eq(single.flags)]
            with m.Case(DoubleOp.TO_HALF):
                m.d.comb += answer.value.eq(box(half.value[: HALF.width]))
                m.d.comb += answer.flags.eq(half.flags)
            with m.Default():
                m.d.comb += answer.eq(early_7)
        m.d.comb += self.answer.eq(kept(answer, 7, 8))
        return m

    def _terms(self, m: Module, op: Value) -> Terms:
        """A conversion sets its result's bias by the power of two that it multiplies with."""
        factor = Signal(64)
        with m.Switch(op):
            with m.Case(DoubleOp.MUL, DoubleOp.DIV, *_FUSED):
                m.d.comb += factor.eq(self.b)
            for narrowing, form in (DoubleOp.TO_SINGLE, SINGLE), (DoubleOp.TO_HALF, HALF):
                with m.Case(narrowing):
                    m.d.comb += factor.eq(power_of_two(form.bias - DOUBLE.bias, DOUBLE))
            with m.Default():
                m.d.comb += factor.eq(power_of_two(0, DOUBLE))
        left = unpack(m, self.a, DOUBLE)
        right = unpack(m, factor, DOUBLE)
        sign = named(m, left.sign ^ right.sign ^ op.matches(DoubleOp.NMSUB, DoubleOp.NMADD))

        # A missing addend is the zero that leaves a zero product's sign as it is.
        given = Mux(op.matches(*_SUMS), self.b, self.c)
        subtracts = op.matches(DoubleOp.SUB, DoubleOp.MSUB, DoubleOp.NMADD)
        present, missing = Cat(given[:-1], given[-1] ^ subtracts), sign.shift_left(63)
        addend = unpack(m, named(m, Mux(op.matches(*_SUMS, *_FUSED), present, missing)), DOUBLE)
        return Terms(left, right, addend, sign)


def _partial_products(left: data.View, right: data.View) -> tuple[Value, Value, Value]:
    """Each is worth `2 ** _LOW_BITS` times the one before."""
    a_low, a_high = left.significand[:_LOW_BITS], left.significand[_LOW_BITS:]
    b_low, b_high = right.significand[:_LOW_BITS], right.significand[_LOW_BITS:]
    return a_low * b_low, a_low * b_high + a_high * b_low, a_high * b_high
