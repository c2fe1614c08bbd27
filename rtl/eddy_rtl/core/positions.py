"""Where each lane stands: its PC and its level."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.simt import LEVEL_BITS

from ..lib.warp_state import WarpTable
from ..ports import payloads
from ..ports.layouts import pulses


class Positions(wiring.Component):
    """RAMs with a row for each round of each warp. One round of a `move` is stored a cycle.

    Between moves, the PC of the lanes that issue is in fetch, and not here.
    """

    targets: stream.Interface
    move: stream.Interface
    round: Signal
    moved_levels: data.View
    lookup: Signal
    lookup_round: Signal
    pcs: data.View
    levels: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        levels = data.ArrayLayout(LEVEL_BITS, config.round_lanes)
        super().__init__(
            {
                "targets": In(pulses(payloads.lane_operands(config))),  # Of a `jalr`.
                "move": In(pulses(payloads.move(config))),
                "round": In(range(config.rounds)),
                "moved_levels": Out(levels),  # Of that round, as the move leaves them.
                "lookup": In(range(config.warps)),
                "lookup_round": In(range(config.rounds)),  # It selects the next two.
                "pcs": Out(data.ArrayLayout(payloads.pc_bits(config), config.round_lanes)),
                "levels": Out(levels),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, move, given = self._config, self.move.p, self.targets.p
        row, wanted = Cat(self.round, move.warp), Cat(self.lookup_round, self.lookup)
        moving, taken = (
            lanes.word_select(self.round, config.round_lanes) for lanes in (move.moving, move.taken)
        )
        beat_bits = exact_log2(config.round_lanes // config.beat_lanes)

        for lane in range(config.round_lanes):
            pcs, levels, targets = (
                WarpTable(bits, config.warps * config.rounds)
                for bits in (len(move.target), LEVEL_BITS, len(move.target))
            )
            m.submodules[f"pcs_{lane}"], m.submodules[f"levels_{lane}"] = pcs, levels
            m.submodules[f"targets_{lane}"] = targets

            beat, in_beat = divmod(lane, config.beat_lanes)
            targets.write(
                Cat(given.beat[beat_bits:], given.warp),
                given.values[in_beat][2:],
                self.targets.valid & (given.beat[:beat_bits] == beat),
            )
            target = Mux(move.scatters, targets.read(row), move.target)
            moves = self.move.valid & moving[lane]
            pcs.write(row, Mux(taken[lane], target, move.following), moves)
            levels.write(row, move.level, moves)
            m.d.comb += [
                self.moved_levels[lane].eq(Mux(moving[lane], move.level, levels.read(row))),
                self.pcs[lane].eq(pcs.read(wanted)),
                self.levels[lane].eq(levels.read(wanted)),
            ]
        return m
