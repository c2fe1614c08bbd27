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
    """Decides which lanes a selection may choose from.

    Usually `candidates` is all of `runnable`. When lanes have been passed over for too long, it is
    the next lane in rotation, for `TURN` selections. It follows its inputs in the same cycle. Two
    cycles later the selection reports whether it `passed_over` any lane, and learns whether it was
    `forced`.
    """

    contended: Signal
    valid: Signal
    warp: Signal
    runnable: Signal
    overlooked: Signal
    steady: Signal
    candidates: Signal
    passed_over: Signal
    forced: Signal
    begins: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "contended": In(config.warps),  # Warps that execute an atomic and keep its result.
                "valid": In(1),  # A selection is being made.
                "warp": In(range(config.warps)),
                "runnable": In(config.lanes),
                "overlooked": In(config.lanes),  # They were runnable, and did not issue.
                "steady": In(1),  # The mask has moved on as one.
                "candidates": Out(config.lanes),
                "passed_over": In(1),
                "forced": Out(1),
                "begins": Out(1),  # A forced turn does, with this selection.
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
        m.d.comb += self.candidates.eq(
            Mux(new.turn_left.any(), sets.only(new.favoured, config.lanes), self.runnable)
        )
        records.write(self.warp, new, self.valid)

        selecting = sets.only(self.warp, warps, self.valid)
        m.d.sync += after_atomic.eq(after_atomic & ~selecting | self.contended)

        ranked, selected, turn_left = Signal(warps), Signal(warps), Signal.like(new.turn_left)
        m.d.sync += [
            ranked.eq(selecting),
            turn_left.eq(Mux(self.valid, new.turn_left, 0)),
            selected.eq(ranked),
            self.forced.eq(turn_left.any()),
            self.begins.eq(turn_left == TURN),
            diverged.eq(diverged & ~selected | sets.when(self.passed_over, selected)),
        ]
        return m
