"""How the warps of a bare program start: warp 0 at the launch, and the others by `wspawn`."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..ports import payloads
from ..ports.layouts import pulses


class Spawner(wiring.Component):
    """Says which warps are `wanted`, and at what `pc`, until they have `started`.

    A warp that executes `wspawn` is `waiting` until it is the only live one and its warps have all
    started. So of two that wait at once neither goes on, and one request is enough to remember.
    """

    launch: data.View
    spawn: stream.Interface
    live: Signal
    started: Signal
    wanted: Signal
    pc: Signal
    waiting: Signal
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "launch": In(payloads.launch(config)),
                "spawn": In(pulses(payloads.spawn(config))),  # A warp executes `wspawn`.
                "live": In(config.warps),
                "started": In(config.warps),
                "wanted": Out(config.warps),
                "pc": Out(payloads.pc_bits(config)),
                "waiting": Out(config.warps),
                "busy": Out(1),  # A warp is still to be started.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        warps = self._config.warps
        request = Signal(payloads.spawn(self._config))
        asking, spawning, begun = Signal(warps), Signal(warps), Signal()
        m.d.comb += [self.waiting.eq(asking | spawning), self.busy.eq(~begun | self.wanted.any())]

        with m.If(~begun):
            m.d.sync += [
                begun.eq(1),
                self.wanted.eq(self.launch.bare),
                self.pc.eq(self.launch.entry),
            ]
        with m.Elif(self.wanted.any()):
            m.d.sync += self.wanted.eq(self.wanted & ~self.started)
        with m.Elif(spawning.any()):
            m.d.sync += spawning.eq(0)
        with m.Elif(asking.any() & (self.live == sets.only(request.warp, warps))):
            m.d.sync += [
                self.wanted.eq(request.warps),
                self.pc.eq(request.pc),
                spawning.eq(asking),
                asking.eq(0),
            ]
        with m.If(self.spawn.valid):
            m.d.sync += [
                request.eq(self.spawn.p),
                asking.eq(asking | sets.only(self.spawn.p.warp, warps)),
            ]
        return m
