"""A user's scheduler, with counters whose totals Eddy's own counters predict."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_rtl import count


class Counting(wiring.Component):
    def __init__(self, warps):
        choice = stream.Signature(range(warps))
        super().__init__({"runnable": In(warps), "launched": In(warps), "choice": Out(choice)})

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.choice.valid.eq(self.runnable.any())
        for warp, runnable in enumerate(self.runnable):
            with m.If(runnable):
                m.d.sync += self.choice.payload.eq(warp)

        count(m, "ticks", "cycles <b>×</b> 2³² - 1", 2**32 - 1)  # noqa: RUF001
        for launched in self.launched:
            with m.If(launched):
                count(m, "starts", "warps that the scheduler saw start")
        return m
