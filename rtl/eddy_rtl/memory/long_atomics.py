"""The arithmetic of atomics on 64 bits."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform

from eddy_arch.operations import MemoryOp

from ..lib import sets
from ..lib.floats.adder import FloatAdder
from ..lib.floats.numbers import DOUBLE
from ..lib.words import named
from .atomics import BeatAtomics, update


class LongAtomics(BeatAtomics):
    """Applies the threads of `operands` one after another, lowest first. Each has a pair of lanes.

    A thread takes one cycle to fetch its operands, and one to write. A sum of doubles waits for the
    adder between those.
    """

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        operands, served = self.operands, Signal.like(self.lanes)
        left = named(m, operands.mask & ~served)
        pair, adds_doubles = sets.lowest(left[::2]), operands.op == MemoryOp.FADD
        old, given, expected = (
            Signal(64, name=name, reset_less=True) for name in ("old", "given", "expected")
        )

        m.submodules.adder = adder = FloatAdder(DOUBLE)
        m.d.comb += [adder.a.eq(old), adder.b.eq(given)]
        integer = Signal(64)
        update(m, operands.op, integer, old, given, expected)
        new = named(m, Mux(adds_doubles, adder.sum, integer))
        m.d.comb += self.new.eq(new.replicate(len(left) // 2))

        cycle = Signal(range(adder.latency + 2))  # Of the thread whose turn it is.
        with m.If(self.active):
            m.d.sync += cycle.eq(cycle + 1)
            with m.If(cycle == 0):
                fields = self.old, operands.data, operands.compare
                for kept, words in zip((old, given, expected), fields, strict=True):
                    m.d.sync += kept.eq(words.as_value().word_select(pair, 64))
            with m.Elif(~adds_doubles | (cycle == adder.latency + 1)):
                m.d.comb += self.lanes.eq(Cat(x.replicate(2) for x in sets.only_lowest(left[::2])))
                m.d.comb += self.done.eq(self.lanes == left)
                m.d.sync += [cycle.eq(0), served.eq(Mux(self.done, 0, served | self.lanes))]
        return m
