"""Which of the runnable warps the scheduler gets to see."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib import sets
from ..ports.payloads import Pipe

PATIENCE = 255
"""Cycles that a warp may be watched as it waits, before its pipe is kept for it."""


class Fairness(wiring.Component):
    """Lets no warp wait for a pipe for ever.

    A warp is runnable only in the cycles in which its pipe comes free. Even a fair scheduler may be
    looking elsewhere in each of them, if other warps spin with the right rhythm. So this
    watches one `waiting` warp at a time, in rotation, until it has issued. When that one is
    overdue, no other that needs its pipe is `eligible`.
    """

    runnable: Signal
    waiting: Signal
    queue_is_full: Signal
    needs: list[Signal]
    eligible: Signal

    def __init__(self, warps: int) -> None:
        self._warps = warps
        super().__init__(
            {
                "runnable": In(warps),
                "waiting": In(warps),  # Warps that have their operands, and do not issue now.
                "queue_is_full": In(warps),  # Warps that a free pipe would not help.
                "needs": In(warps).array(len(Pipe)),  # The warps that need each pipe next.
                "eligible": Out(warps),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        watched, waited = Signal(self._warps, init=1), Signal(range(PATIENCE + 1))
        with m.If(~(self.waiting & watched).any()):
            m.d.sync += [watched.eq(watched.rotate_left(1)), waited.eq(0)]
        with m.Elif(waited != PATIENCE):
            m.d.sync += waited.eq(waited + 1)

        overdue = sets.when(waited == PATIENCE, watched & ~self.queue_is_full)
        rivals = sets.union(sets.when((needs & overdue).any(), needs) for needs in self.needs)
        m.d.comb += self.eligible.eq(self.runnable & (watched | ~rivals))
        return m
