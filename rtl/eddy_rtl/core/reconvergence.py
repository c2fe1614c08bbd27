"""Reconvergence: every lane's PC and level, and the choice of a warp's next mask."""

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.registers import WarpState
from eddy_arch.simt import LEVEL_BITS, LaneState

from ..lib.warp_state import WarpTable
from ..lib.words import least, registered
from ..ports import payloads
from ..ports.layouts import pulses
from .turns import Turns


def _rank(lane: data.View) -> Value:
    """Lanes of the least rank go first: the deepest level, and in it the lowest PC."""
    return Cat(lane.pc, ~lane.level)


def _in_state(lanes: list[data.View], state: LaneState) -> Value:
    return Cat(lane.state == state for lane in lanes)


class Reconvergence(wiring.Component):
    """Applies a move to a warp's lanes, and selects those that issue next.

    It takes a move every cycle, of different warps. The selection comes in the fourth:

    1. the move is merged with the lanes that it leaves alone;
    2. lanes whose wait is over become runnable;
    3. the least rank among the runnable lanes is found, unless a turn is forced;
    4. the runnable lanes of that rank become the mask.

    `group` is that of the warp `lookup`. While `probing`, `lane_state` and `lane_pc` are those of
    its lane `lookup_lane`. `decoding_mask` is the mask of the warp `decoding`.
    """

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
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        self._lane = data.StructLayout(
            {
                "pc": payloads.pc_bits(config),
                "level": LEVEL_BITS,
                "state": LaneState,
                "members": config.lanes,
            }
        )
        super().__init__(
            {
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
                "busy": Out(1),  # A move is on its way to a selection.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config = self._config
        tables = [WarpTable(self._lane, config.warps) for _ in range(config.lanes)]
        for index, table in enumerate(tables):
            m.submodules[f"lane_{index}"] = table
        m.submodules.groups = groups = WarpTable(payloads.group(config), config.warps)
        m.submodules.turns = turns = Turns(config)

        merging, move = self.move.valid, self.move.p
        releasing, ranking, selecting = stages = [Signal(name=f"valid_{n}") for n in "234"]
        m.d.sync += Cat(stages).eq(Cat(merging, *stages[:-1]))
        m.d.comb += self.busy.eq(Cat(stages).any())

        stored = [table.read(Mux(self.probing, self.lookup, move.warp)) for table in tables]
        probed = self._lane(Value.cast(Array(map(Value.cast, stored))[self.lookup_lane]))
        m.d.comb += [self.lane_state.eq(probed.state), self.lane_pc.eq(probed.pc)]
        lanes = [
            registered(m, self._merged(m, move, index, lane), merging, f"merged_{index}")
            for index, lane in enumerate(stored)
        ]
        warp = registered(m, move.warp, merging, "releasing_warp")
        moved = registered(m, move.moving, merging, "releasing_moved")

        live = ~_in_state(lanes, LaneState.IDLE)
        # Lanes that all wait for their block are selected now; the warp as a whole then waits.
        all_at_sync = _in_state(lanes, LaneState.AT_BLOCK_SYNC) == live
        runnable = Signal(config.lanes)
        m.d.comb += runnable.eq(Mux(all_at_sync, live, self._free_to_run(lanes, live)))
        for table, lane, runs in zip(tables, lanes, runnable, strict=True):
            state = Mux(runs, LaneState.RUNNABLE, lane.state)
            table.write(warp, Cat(lane.pc, lane.level, state, lane.members), releasing)
        m.d.comb += [
            turns.contended.eq(self.contended),
            turns.warp.eq(warp),
            turns.runnable.eq(runnable),
            turns.overlooked.eq(_in_state(lanes, LaneState.RUNNABLE) & ~moved),
            turns.steady.eq(registered(m, move.steady, merging, "releasing_steady")),
            turns.valid.eq(releasing),
        ]

        ranks = [registered(m, _rank(lane), releasing, f"rank_{n}") for n, lane in enumerate(lanes)]
        candidates = registered(m, turns.candidates, releasing, "candidates")
        bids = [
            Mux(bids, rank, -1)[: len(rank)] for bids, rank in zip(candidates, ranks, strict=True)
        ]
        first = registered(m, least(*bids), ranking)

        def onward(value: Value, name: str) -> Value:
            held = registered(m, value, releasing, f"ranking_{name}")
            return registered(m, held, ranking, f"selecting_{name}")

        ranks = [registered(m, rank, ranking, f"final_rank_{n}") for n, rank in enumerate(ranks)]
        warp, live = onward(warp, "warp"), onward(live, "live")
        runnable, all_at_sync = onward(runnable, "runnable"), onward(all_at_sync, "all_at_sync")

        group, selection = Signal(payloads.group(config)), self.selection.p
        m.d.comb += [
            group.mask.eq(runnable & Cat(rank == first for rank in ranks)),
            group.live.eq(live),
            group.level.eq(~first[-LEVEL_BITS:]),
            group.alone.eq(group.mask == runnable),
            group.turn.eq(turns.forced & ~group.alone),
            turns.passed_over.eq(~group.alone),
            self.turn_begins.eq(turns.begins),
            self.selection.valid.eq(selecting),
            selection.warp.eq(warp),
            selection.pc.eq(first),
            selection.waiting.eq(runnable & ~group.mask),
            *(pc.eq(rank) for pc, rank in zip(selection.waiting_pc, ranks, strict=True)),
            self.group.eq(groups.read(self.lookup)),
            self.decoding_mask.eq(groups.read(self.decoding).mask),
        ]
        groups.write(warp, group, selecting)
        with m.If(~live.any()):
            m.d.comb += selection.state.eq(WarpState.IDLE)
        with m.Elif(all_at_sync):
            m.d.comb += selection.state.eq(WarpState.AT_BLOCK_SYNC)
        with m.Elif(runnable.any()):
            m.d.comb += selection.state.eq(WarpState.RUNNING)
        with m.Else():
            m.d.comb += selection.state.eq(WarpState.DEADLOCKED)
        return m

    def _merged(self, m: Module, move: data.View, index: int, stored: data.View) -> data.View:
        lane = Signal(self._lane, name=f"moved_{index}")
        m.d.comb += lane.eq(stored)
        with m.If(move.moving[index]):
            m.d.comb += lane.eq(Cat(move.pc[index], move.level, move.state, move.members[index]))
        with m.Elif(move.leaving[index]):
            m.d.comb += lane.state.eq(LaneState.IDLE)
        return lane

    @staticmethod
    def _free_to_run(lanes: list[data.View], live: Value) -> Value:
        """The lanes that are runnable, or whose `join` or `sync.warp` is over."""
        depths = [Mux(lives, lane.level, 0) for lives, lane in zip(live, lanes, strict=True)]
        deepest = ~least(*(~depth for depth in depths))
        joined = _in_state(lanes, LaneState.AT_JOIN) & Cat(lane.level == deepest for lane in lanes)

        at_sync = _in_state(lanes, LaneState.AT_WARP_SYNC)
        synced = []
        for index, lane in enumerate(lanes):
            wait_for_it = at_sync & Cat(other.members[index] for other in lanes) | 1 << index
            synced.append(~(lane.members & live & ~wait_for_it).any())
        met = Mux(at_sync.any(), at_sync & Cat(synced), 0)
        return _in_state(lanes, LaneState.RUNNABLE) | joined | met
