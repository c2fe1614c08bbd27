"""One lane of the multiply-add unit, with an FPU or without."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.operations import OPERATION_BITS

from ..lib.floats.numbers import ANSWER, HALF, box
from ..lib.floats.rounding import round_to_float, round_to_integer
from ..lib.floats.summation import add, align, normalise, normalise_coarsely
from ..lib.words import extend, registered
from .fpu.operands import PRODUCT_BITS, Terms, multiplier_inputs, plan_sum, special_sum, terms
from .fpu.simple import simple_answer
from .math_control import CONTROL, TO_INTEGER, Outcome
from .multiplier import Multiplier


class Lane(wiring.Component):
    """The data of one lane. Control is decoded once for all lanes, and is pipelined outside.

    Bit `s` of `valid` and element `s` of `outcome` belong to the operation that came in `s` cycles
    ago. The other inputs belong to the one that comes in now. `answer` comes from a register.
    """

    valid: Signal
    outcome: data.View
    control: data.View
    op: Signal
    rounding: Signal
    a: Signal
    b: Signal
    c: Signal
    answer: data.View

    latency: int

    def __init__(self) -> None:
        super().__init__(
            {
                "valid": In(self.latency),
                "outcome": In(data.ArrayLayout(Outcome, self.latency)),
                "control": In(CONTROL),
                "op": In(OPERATION_BITS),
                "rounding": In(3),
                "a": In(32),
                "b": In(32),
                "c": In(32),
                "answer": Out(ANSWER),
            }
        )

    def _multiply(self, m: Module, a: Value, b: Value) -> tuple[Value, Value]:
        """In stage 2: the whole product, and the word of it that an integer operation wants."""
        m.submodules.multiplier = multiplier = Multiplier()
        m.d.comb += [
            multiplier.enable.eq(self.valid[1]),
            multiplier.a.eq(registered(m, a)),
            multiplier.b.eq(registered(m, b)),
        ]
        product = multiplier.product
        return product, Mux(self.outcome[2] == Outcome.PRODUCT_HIGH, product[32:], product[:32])


class IntegerLane(Lane):
    """Multiplies integers."""

    latency = 3

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        a, b = extend(self.a, self.control.signed_a), extend(self.b, self.control.signed_b)
        _, word = self._multiply(m, a, b)
        m.d.comb += self.answer.value.eq(registered(m, word, self.valid[2]))
        return m


class FloatLane(Lane):
    """A fused multiply-add, which also multiplies integers and converts.

    An answer that is known before the last stage waits in `early`. A register's suffix is the
    stage that reads it.
    """

    latency = 7

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        valid, outcome = self.valid, self.outcome

        def kept(value: Any, stage: int, until: int) -> Any:
            """A value of one stage, as a later one reads it. `valid[0]` is too late to be used."""
            for passed in range(stage, until):
                value = registered(m, value, valid[passed] if passed else 1)
            return value

        # Stage 0: take the operands apart.
        given = terms(m, self.control, self.a, self.b, self.c)
        factors = multiplier_inputs(m, self.control, given, self.a, self.b)
        simple = simple_answer(m, self.op, self.a, self.b)
        given_1 = Terms(*(kept(each, 0, 1) for each in given))
        mode_1 = kept(self.rounding, 0, 1)

        # Stage 1: multiply, and compare exponents.
        product, word = self._multiply(m, *factors)
        plan_2 = kept(plan_sum(m, outcome[1], given_1), 1, 2)
        special_4 = kept(special_sum(m, given_1, mode_1), 1, 4)
        mode_4 = kept(mode_1, 1, 4)

        # Stage 2: align.
        addend_2 = kept(given_1.addend.significand, 1, 2)
        stays, moves = align(m, plan_2, product[:PRODUCT_BITS], addend_2)
        early_4 = kept(Mux(outcome[2] == Outcome.SIMPLE, kept(simple, 0, 2), word), 2, 4)

        # Stage 3: add.
        total_4 = kept(add(m, *(kept(each, 2, 3) for each in (plan_2, stays, moves))), 3, 4)

        # Stages 4 and 5: normalise, or round to an integer.
        integer = round_to_integer(m, total_4, special_4, mode_4, outcome[4] == Outcome.SIGNED)
        early_6 = kept(Mux(outcome[4].matches(*TO_INTEGER), integer, early_4), 4, 6)
        total_5 = kept(normalise_coarsely(m, total_4), 4, 5)
        number_6 = kept(normalise(m, total_5), 5, 6)
        special_6, mode_6 = kept(special_4, 4, 6), kept(mode_4, 4, 6)

        # Stage 6: round to a float.
        single = round_to_float(m, number_6, special_6, mode_6)
        half = round_to_float(m, number_6, special_6, mode_6, HALF)
        answer = Signal(ANSWER)
        with m.Switch(outcome[6]):
            with m.Case(Outcome.SINGLE):
                m.d.comb += answer.eq(single)
            with m.Case(Outcome.HALF):
                m.d.comb += answer.value.eq(box(half.value[: HALF.width]))
                m.d.comb += answer.flags.eq(half.flags)
            with m.Default():
                m.d.comb += answer.eq(early_6)
        m.d.comb += self.answer.eq(kept(answer, 6, 7))
        return m
