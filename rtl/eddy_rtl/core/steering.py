"""Steering: the three reasons for which a warp's lanes move, one of them a cycle."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.simt import LEVEL_BITS, LaneState

from ..ports import payloads
from ..ports.layouts import pulses
from ..ports.payloads import Pipe


class Steering(wiring.Component):
    """Passes a `move` on to reconvergence, in the same cycle.

    1. The ALU's pipe has `resolved` an instruction. It cannot wait.
    2. An instruction of another pipe leads to where other lanes wait. Those queue.
    3. A warp starts, if it `may_start`.
    """

    alu_steers: Signal
    resolved: stream.Interface
    executed: stream.Interface
    may_start: Signal
    start: stream.Interface
    move: stream.Interface
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "alu_steers": In(1),  # `resolved` may be valid.
                "resolved": In(pulses(payloads.move(config))),
                "executed": In(pulses(payloads.context(config))),
                "may_start": Out(1),
                "start": In(pulses(payloads.start(config))),
                "move": Out(pulses(payloads.move(config))),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, move, start = self._config, self.move.p, self.start.p
        instruction, group = self.executed.p.instruction, self.executed.p.group
        fields = {"pc": len(start.pc), "warp": len(start.warp), "mask": config.lanes}
        entry = Signal(data.StructLayout(fields | {"level": LEVEL_BITS}))
        # Fetch stops behind each of them, so a warp has one at most.
        m.submodules.rejoins = rejoins = SyncFIFO(width=entry.shape().size, depth=config.warps)
        elsewhere = instruction.steers & (instruction.form.pipe != Pipe.ALU)
        m.d.comb += [
            entry.pc.eq(instruction.pc + 1),
            entry.warp.eq(instruction.warp),
            entry.mask.eq(group.mask),
            entry.level.eq(group.level),
            rejoins.w_data.eq(entry),
            rejoins.w_en.eq(self.executed.valid & elsewhere),
            rejoins.r_en.eq(~self.alu_steers),
            self.may_start.eq(~self.alu_steers & ~rejoins.r_rdy),
            self.busy.eq(rejoins.r_rdy),
            self.move.valid.eq(
                self.resolved.valid | rejoins.r_rdy & rejoins.r_en | self.start.valid
            ),
            move.eq(self.resolved.p),
        ]

        together = Signal.like(entry)
        m.d.comb += together.eq(rejoins.r_data)
        with m.If(~rejoins.r_rdy):
            m.d.comb += [*(together[name].eq(start[name]) for name in fields), together.level.eq(0)]
        with m.If(~self.alu_steers):
            m.d.comb += [
                move.following.eq(together.pc),
                move.taken.eq(0),
                move.warp.eq(together.warp),
                move.leaving.eq((~rejoins.r_rdy).replicate(config.lanes)),
                move.moving.eq(together.mask),
                move.level.eq(together.level),
                move.state.eq(LaneState.RUNNABLE),
                move.steady.eq(rejoins.r_rdy),
            ]
        return m
