"""Lab 3. Chooses the warp that issues next."""

from amaranth import Module, Signal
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

        # TODO: this gives every warp a slot in turn, and wastes the slots of those that wait.
        slot = Signal(range(self.warps))
        m.d.sync += [
            slot.eq(slot + 1),
            self.choice.payload.eq(slot),
            self.choice.valid.eq(self.runnable.bit_select(slot, 1)),
        ]

        return m
