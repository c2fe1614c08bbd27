"""A floating-point adder on its own, for atomics."""

from collections.abc import Collection
from typing import Any

from amaranth import C, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.operations import Rounding

from ..words import named, registered
from .numbers import SINGLE, SPECIAL, Format, unpack
from .rounding import round_to_float
from .summation import add, align, normalise, normalise_coarsely, order


class FloatAdder(wiring.Component):
    """`a + b`, rounded to nearest even, with subnormals and canonical NaNs but no flags.

    It takes a pair every cycle, and answers `latency` cycles later. The steps are 1 order, 2 align,
    3 add, 4 normalise and 5 round. Those in `registers_after` end a cycle.
    """

    a: Signal
    b: Signal
    sum: Signal

    def __init__(
        self, form: Format = SINGLE, registers_after: Collection[int] = (1, 2, 3, 4, 5)
    ) -> None:
        self._form, self._registers_after = form, registers_after
        self.latency = len(registers_after)
        super().__init__({"a": In(form.width), "b": In(form.width), "sum": Out(form.width)})

    def elaborate(self, platform: Platform | None) -> Module:
        m, form = Module(), self._form

        a = unpack(m, self.a, form)
        b = unpack(m, self.b, form)
        plan = order(m, a.exponent - b.exponent, a.sign, b.exponent, b.sign, form)
        special = Signal(SPECIAL)
        m.d.comb += [
            special.nan.eq(a.nan | b.nan | (a.infinite & b.infinite & plan.subtract)),
            special.infinite.eq(a.infinite | b.infinite),
            special.sign.eq(Mux(a.infinite, a.sign, b.sign & (b.infinite | a.sign))),
        ]

        def after(step: int, *values: Any) -> list[Any]:
            keep = registered if step in self._registers_after else named
            return [keep(m, each) for each in values]

        plan, special, x, y = after(1, plan, special, a.significand, b.significand)
        plan, special, stays, moves = after(2, plan, special, *align(m, plan, x, y))
        special, total = after(
            3, special, normalise_coarsely(m, add(m, plan, stays, moves, form), form)
        )
        special, number = after(4, special, normalise(m, total, form))
        [answer] = after(5, round_to_float(m, number, special, C(Rounding.RNE), form).value)
        m.d.comb += self.sum.eq(answer)
        return m
