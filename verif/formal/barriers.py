"""A barrier releases exactly when all have arrived."""

from amaranth import Cat, Const, Fragment, Module, Mux, Signal

from eddy_arch.registers import WarpState
from eddy_rtl.core.barriers import Barriers
from eddy_rtl.lib.internals import signals_in

from .harness import assume, cover, free, implies, past, prove

BAR_IDS = 2


def _launcher(m, barriers):
    """Fills a slot that is not in use, one free warp at a time, and ends with a start."""
    start, filling, slot = barriers.start, barriers.filling, barriers.slot
    free(m, start.valid, start.p.warp, filling, slot, barriers.unfinished)
    m.d.comb += start.p.slot.eq(slot)
    was_filling = past(m, filling)
    assume(m, implies(start.valid, filling & ~barriers.live.bit_select(start.p.warp, 1)))
    assume(m, implies(filling, slot == past(m, slot)))
    assume(m, implies(filling & ~was_filling, ~past(m, barriers.slot_in_use)))
    assume(m, implies(was_filling & ~filling, past(m, start.valid)))


def _barriers(m, config, table, in_use):
    """The block, and one of its tables.

    Induction needs to be told what that holds, and that only one set of parked warps is in use.
    """
    barriers = Barriers(config)
    m.submodules.barriers = fragment = Fragment.get(barriers, platform=None)
    assignments = (each for each in fragment.statements["comb"] if hasattr(each, "lhs"))
    [union] = [each.rhs for each in assignments if each.lhs is barriers.parked]
    at_block_sync, at_bar, _, deadlocked = signals_in(union)
    prove(m, (deadlocked | (at_block_sync if in_use is WarpState.AT_BAR else at_bar)) == 0)
    return barriers, fragment.find_subfragment(table).origins[0]


def _comes_from_a_running_warp(m, barriers, event):
    free(m, event.valid, event.p.warp)
    running = barriers.live & ~barriers.parked
    assume(m, implies(event.valid, running.bit_select(event.p.warp, 1)))


def block_sync(config):
    """A warp is parked until a cycle after all of its block have started, and arrived or ended."""
    m = Module()
    barriers, slots = _barriers(m, config, "slots", WarpState.AT_BLOCK_SYNC)
    start, selection, warps = barriers.start, barriers.selection, range(config.warps)
    _launcher(m, barriers)
    _comes_from_a_running_warp(m, barriers, selection)
    free(m, selection.p.state)
    assume(m, selection.p.state != WarpState.DEADLOCKED)

    def become(state):
        return (selection.valid & (selection.p.state == state)) << selection.p.warp

    live, waiting, complete = (Signal(len(warps)) for _ in range(3))
    blocks = [Signal.like(barriers.slot) for _ in warps]
    for warp, block in enumerate(blocks):
        with m.If(start.valid & (start.p.warp == warp)):
            m.d.sync += block.eq(start.p.slot)
        missing = Cat(other == block for other in blocks) & live & ~waiting
        unstarted = barriers.filling & (barriers.slot == block)
        m.d.comb += complete[warp].eq(waiting[warp] & ~missing.any() & ~unstarted)
    m.d.sync += [
        live.eq(live & ~become(WarpState.IDLE) | start.valid << start.p.warp),
        waiting.eq(waiting & ~complete | become(WarpState.AT_BLOCK_SYNC)),
    ]

    labelled = Cat(slots.of(warp) == block for warp, block in enumerate(blocks)).all()
    prove(m, (barriers.parked == waiting) & (barriers.live == live) & labelled)
    prove(m, (waiting & ~live) == 0)
    cover(m, (sum(complete) == 2) & (waiting & ~complete).any())  # Another block goes on waiting.
    cover(m, complete.any() & past(m, become(WarpState.IDLE).any()))
    return m


def bar(config):
    """A warp is parked until a cycle after an arrival at its `bar` makes the count it asks for."""
    m = Module()
    barriers, ids = _barriers(m, config, "bars", WarpState.AT_BAR)
    arrival = barriers.barrier
    _comes_from_a_running_warp(m, barriers, arrival)
    free(m, barriers.start.valid, barriers.start.p.warp)
    free(m, arrival.p.id[0], arrival.p.count[: config.warps.bit_length()])

    parked = labelled = 0
    for number in range(BAR_IDS):
        here, after, full = Signal(config.warps), Signal(config.warps), Signal()
        arrives = arrival.valid & (arrival.p.id == number)
        m.d.comb += after.eq(Mux(full, 0, here) | arrives << arrival.p.warp)
        m.d.sync += [here.eq(after), full.eq(arrives & (sum(after) >= arrival.p.count))]
        parked |= here
        labelled |= (ids.among(barriers.parked, Const(number, len(ids.label))) == here) << number
    prove(m, (barriers.parked == parked) & (labelled == (1 << BAR_IDS) - 1))
    cover(m, full & (sum(here) == 2) & (parked != here))  # The other goes on waiting.
    return m
