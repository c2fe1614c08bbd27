"""Forced turns, which keep a lane that spins from starving the lane that it waits for."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.simt import ATOMIC_IMPATIENCE, PATIENCE, TURN

from ..lib import sets
from ..lib.warp_state import WarpTable


class Turns(wiring.Component):
    """Decides whether a selection must choose one `favoured` lane.

    When lanes have been passed over for too long, the next in rotation is `forced` for `TURN`
    selections. The outputs follow the inputs in the same cycle. Later the selection reports whether
    it `passed_over` any lane.
    """

    contended: Signal
    valid: Signal
    warp: Signal
    overlooked: Signal
    steady: Signal
    forced: Signal
    favoured: Signal
    begins: Signal
    selected: Signal
    passed_over: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "contended": In(config.warps),  # Warps that execute an atomic and keep its result.
                "valid": In(1),  # A selection is being made.
                "warp": In(range(config.warps)),
                "overlooked": In(config.lanes),  # They were runnable, and did not issue.
                "steady": In(1),  # The mask has moved on as one.
                "forced": Out(1),
                "favoured": Out(range(config.lanes)),
                "begins": Out(1),  # A forced turn does, with this selection.
                "selected": In(config.warps),  # The warp, if any, whose selection is complete.
                "passed_over": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, warps = self._config, self._config.warps
        record = data.StructLayout(
            {
                "impatience": range(PATIENCE + ATOMIC_IMPATIENCE),
                "turn_left": range(TURN + 1),
                "favoured": range(config.lanes),
            }
        )
        m.submodules.records = records = WarpTable(record, warps)
        diverged = Signal(warps)  # A warp outside this set starts from a clean record.
        after_atomic = Signal(warps)
        old, new = Signal(record), Signal(record)
        with m.If(sets.has(diverged, self.warp)):
            m.d.comb += old.eq(records.read(self.warp))

        cost = Mux(sets.has(after_atomic, self.warp), ATOMIC_IMPATIENCE, 1)
        m.d.comb += new.favoured.eq(old.favoured)
        with m.If((old.turn_left > 1) & self.steady):
            m.d.comb += new.turn_left.eq(old.turn_left - 1)
        with m.Elif((old.impatience >= PATIENCE) & self.overlooked.any()):
            m.d.comb += [
                new.turn_left.eq(TURN),
                new.favoured.eq(sets.next_after(self.overlooked, old.favoured)),
            ]
        with m.Else():
            m.d.comb += new.impatience.eq(old.impatience + Mux(old.impatience < PATIENCE, cost, 0))
        m.d.comb += [
            self.forced.eq(new.turn_left.any()),
            self.favoured.eq(new.favoured),
            self.begins.eq(new.turn_left == TURN),
        ]
        records.write(self.warp, new, self.valid)

        selecting = sets.only(self.warp, warps, self.valid)
        m.d.sync += [
            after_atomic.eq(after_atomic & ~selecting | self.contended),
            diverged.eq(diverged & ~self.selected | sets.when(self.passed_over, self.selected)),
        ]
        return m
