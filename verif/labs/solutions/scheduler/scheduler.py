"""Lab 3. Chooses the warp that issues next."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class Scheduler(wiring.Component):
    """Offers one of the warps that were runnable a cycle ago.

    runnable        bit w is set if warp w could issue
    choice.valid    high if you offer a warp
    choice.payload  the warp's number
    """

    def __init__(self, warps):
        self.warps = warps
        super().__init__({"runnable": In(warps), "choice": Out(stream.Signature(range(warps)))})

    def elaborate(self, platform):
        m = Module()

        # Round robin. The last assignment wins: the lowest warp above `last`, or else the lowest.
        last = self.choice.payload
        m.d.sync += self.choice.valid.eq(self.runnable.any())
        for warp in reversed(range(self.warps)):
            with m.If(self.runnable[warp]):
                m.d.sync += last.eq(warp)
        for warp in reversed(range(self.warps)):
            with m.If(self.runnable[warp] & (last < warp)):
                m.d.sync += last.eq(warp)

        return m
