"""Reconvergence: the choice of a warp's next mask."""

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.registers import WarpState
from eddy_arch.simt import LEVEL_BITS, LaneState

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..lib.words import named, registered
from ..ports import payloads
from ..ports.layouts import pulses
from .least import Least
from .positions import Positions
from .turns import Turns
from .warp_sync import WarpSync

_LIVE_STATES = {each.name.lower(): each for each in LaneState if each is not LaneState.IDLE}


class Reconvergence(wiring.Component):
    """Applies a move to a warp's lanes, and selects those that issue next. It has four stages:

    1. the lanes move, and the deepest level among the live ones is found;
    2. lanes whose wait is over become runnable;
    3. the least rank among the runnable lanes is found, unless a turn is forced;
    4. the runnable lanes of that rank become the mask.

    Stages 1 and 3 take a cycle for each *round* of `Config.select_width` lanes. It takes a move
    every cycle, of different warps: with more than one round, they queue.

    `group` is that of the warp `lookup`. While `probing`, `lane_state` and `lane_pc` are those of
    its lane `lookup_lane`. `decoding_mask` is the mask of the warp `decoding`.
    """

    targets: stream.Interface
    members: stream.Interface
    move: stream.Interface
    contended: Signal
    selection: stream.Interface
    probing: Signal
    lookup: Signal
    lookup_lane: Signal
    group: data.View
    decoding: Signal
    decoding_mask: Signal
    lane_state: Signal
    lane_pc: Signal
    turn_begins: Signal
    ranks: Signal
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "targets": In(pulses(payloads.lane_operands(config))),  # Before a `jalr`'s move.
                "members": In(pulses(payloads.lane_operands(config))),  # Before a `sync.warp`'s.
                "move": In(pulses(payloads.move(config))),
                "contended": In(config.warps),  # Warps that execute an atomic and keep its result.
                "selection": Out(pulses(payloads.selection(config))),
                "probing": In(1),
                "lookup": In(range(config.warps)),
                "lookup_lane": In(range(config.lanes)),
                "group": Out(payloads.group(config)),
                "decoding": In(range(config.warps)),
                "decoding_mask": Out(config.lanes),
                "lane_state": Out(LaneState),
                "lane_pc": Out(payloads.pc_bits(config)),
                "turn_begins": Out(1),  # For the counter.
                "ranks": Out(1),  # Stage 3 has a round.
                "busy": Out(1),  # A move is on its way to a selection.
            }
        )
        self._positions, self._turns = Positions(config), Turns(config)
        self._deepest = Least(config, LEVEL_BITS)
        self._first = Least(config, payloads.pc_bits(config) + LEVEL_BITS)
        # For each warp, the set of its lanes in each state.
        self._sets = data.StructLayout(dict.fromkeys(_LIVE_STATES, config.lanes))
        self._states = WarpTable(self._sets, config.warps)
        self._round_bits = exact_log2(config.round_lanes)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        for name in "positions", "turns", "deepest", "first", "states":
            m.submodules[name] = getattr(self, f"_{name}")
        in_flight = Signal(range(self._config.warps + 1))
        m.d.sync += in_flight.eq(in_flight + self.move.valid - self.selection.valid)
        m.d.comb += self.busy.eq(in_flight.any())

        releasing, move, states = self._move(m)
        released = self._release(m, releasing, move, states)
        self._select(m, *self._rank(m, releasing, released))
        return m

    def _move(self, m: Module) -> tuple[Signal, data.View, data.View]:
        """Stage 1. Gives stage 2 its valid bit, the move, and the states that the move leaves."""
        config, positions, deepest = self._config, self._positions, self._deepest.round
        move, valid, number = positions.move.p, positions.move.valid, positions.round
        finishes = valid & (number == config.rounds - 1)
        connect(m, flipped(self.targets), positions.targets)
        if config.rounds == 1:
            connect(m, flipped(self.move), positions.move)
        else:
            queue = SyncFIFOBuffered(width=move.shape().size, depth=config.warps)
            m.submodules.moves = queue
            m.d.comb += [queue.w_en.eq(self.move.valid), queue.w_data.eq(self.move.p)]
            m.d.comb += [valid.eq(queue.r_rdy), move.eq(queue.r_data), queue.r_en.eq(finishes)]
            m.d.sync += number.eq(number + valid)

        stored = self._states.read(Mux(self.probing, self.lookup, move.warp))
        states, stay = Signal(self._sets), ~(move.moving | move.leaving)
        for name, state in _LIVE_STATES.items():
            arrive = sets.when(move.state == state, move.moving)
            m.d.comb += states[name].eq(stored[name] & stay | arrive)
            with m.If(sets.has(stored[name], self.lookup_lane)):
                m.d.comb += self.lane_state.eq(state)
        m.d.comb += [
            deepest.valid.eq(valid),
            deepest.p.keys.eq(~positions.moved_levels.as_value()),
            deepest.p.candidates.eq(_live(states).word_select(number, config.round_lanes)),
            deepest.p.number.eq(number),
            deepest.p.first.eq(number == 0),
        ]
        releasing = Signal()
        m.d.sync += releasing.eq(finishes)
        return releasing, registered(m, move, finishes), registered(m, states, finishes)

    def _release(self, m: Module, valid: Value, move: data.View, states: data.View) -> data.View:
        """Stage 2. Gives what the later stages need to know of the warp."""
        config, turns, live = self._config, self._turns, named(m, _live(states))
        m.submodules.warp_sync = warp_sync = WarpSync(config)
        connect(m, flipped(self.members), warp_sync.members)
        flags = dict.fromkeys(["all_at_sync", "forced", "turn_begins"], 1)
        lanes = dict.fromkeys(["live", "runnable", "candidates"], config.lanes)
        released = Signal(data.StructLayout({"warp": range(config.warps)} | lanes | flags))

        joined = states.at_join & self._deepest.lanes
        runnable = released.runnable
        m.d.comb += [
            warp_sync.warp.eq(move.warp),
            warp_sync.live.eq(live),
            warp_sync.waiting.eq(states.at_warp_sync),
            # Lanes that all wait for their block are selected now; the warp as a whole then waits.
            released.all_at_sync.eq(states.at_block_sync == live),
            runnable.eq(Mux(released.all_at_sync, live, states.runnable | joined | warp_sync.met)),
            turns.contended.eq(self.contended),
            turns.valid.eq(valid),
            turns.warp.eq(move.warp),
            turns.overlooked.eq(states.runnable & ~move.moving),
            turns.steady.eq(move.steady),
            released.warp.eq(move.warp),
            released.live.eq(live),
            released.forced.eq(turns.forced),
            released.turn_begins.eq(turns.begins),
            released.candidates.eq(
                Mux(turns.forced, sets.only(turns.favoured, config.lanes), runnable)
            ),
        ]
        left = Signal(self._sets)
        m.d.comb += [left[name].eq(states[name] & ~runnable) for name in _LIVE_STATES]
        m.d.comb += left.runnable.eq(runnable)
        self._states.write(move.warp, left, valid)
        return released

    def _rank(self, m: Module, begins: Value, released: data.View) -> tuple[Signal, data.View]:
        """Stage 3. Lanes of the least rank go first: the deepest level, and in it the lowest PC."""
        config, positions, first = self._config, self._positions, self._first.round
        ranking, number = registered(m, released, begins, "ranking"), first.p.number
        rounds_left = Signal(range(config.rounds))
        finishes = first.valid & (rounds_left == 0)
        m.d.sync += [first.p.first.eq(begins), first.valid.eq(begins | first.valid & ~finishes)]
        with m.If(begins):
            # A forced turn's one candidate must come first, so that all lanes are compared with it.
            m.d.sync += number.eq(self._turns.favoured[self._round_bits :])
            m.d.sync += rounds_left.eq(config.rounds - 1)
        with m.Else():
            m.d.sync += [number.eq(number + 1), rounds_left.eq(rounds_left - 1)]

        probed_round = self.lookup_lane[self._round_bits :]
        m.d.comb += [
            self.ranks.eq(first.valid),
            positions.lookup.eq(Mux(self.probing, self.lookup, ranking.warp)),
            positions.lookup_round.eq(Mux(self.probing, probed_round, number)),
            self.lane_pc.eq(Array(positions.pcs)[self.lookup_lane[: self._round_bits]]),
            first.p.candidates.eq(ranking.candidates.word_select(number, config.round_lanes)),
        ]
        for rank, pc, level in zip(first.p.keys, positions.pcs, positions.levels, strict=True):
            m.d.comb += rank.eq(Cat(pc, ~level))
        for lane, waiting_pc in enumerate(self.selection.p.waiting_pc):
            own_round, in_round = divmod(lane, config.round_lanes)
            with m.If(first.valid & (number == own_round)):
                m.d.sync += waiting_pc.eq(positions.pcs[in_round])

        selecting = Signal()
        m.d.sync += selecting.eq(finishes)
        return selecting, registered(m, ranking, finishes, "ranked")

    def _select(self, m: Module, valid: Value, ranked: data.View) -> None:
        """Stage 4."""
        config, first, selection = self._config, self._first, self.selection.p
        m.submodules.groups = groups = WarpTable(payloads.group(config), config.warps)
        group = Signal(payloads.group(config))
        groups.write(ranked.warp, group, valid)
        m.d.comb += [
            group.mask.eq(ranked.runnable & first.lanes),
            group.live.eq(ranked.live),
            group.level.eq(~first.key[-LEVEL_BITS:]),
            group.alone.eq(~selection.waiting.any()),
            group.turn.eq(ranked.forced & ~group.alone),
            self._turns.selected.eq(sets.only(ranked.warp, config.warps, valid)),
            self._turns.passed_over.eq(~group.alone),
            self.turn_begins.eq(valid & ranked.turn_begins),
            self.selection.valid.eq(valid),
            selection.warp.eq(ranked.warp),
            selection.pc.eq(first.key),
            selection.waiting.eq(ranked.runnable & ~first.lanes),
            self.group.eq(groups.read(self.lookup)),
            self.decoding_mask.eq(groups.read(self.decoding).mask),
        ]
        with m.If(~ranked.live.any()):
            m.d.comb += selection.state.eq(WarpState.IDLE)
        with m.Elif(ranked.all_at_sync):
            m.d.comb += selection.state.eq(WarpState.AT_BLOCK_SYNC)
        with m.Elif(ranked.runnable.any()):
            m.d.comb += selection.state.eq(WarpState.RUNNING)
        with m.Else():
            m.d.comb += selection.state.eq(WarpState.DEADLOCKED)


def _live(states: data.View) -> Value:
    return sets.union(states[name] for name in _LIVE_STATES)
