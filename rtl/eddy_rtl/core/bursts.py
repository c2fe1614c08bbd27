"""Bursts: an instruction takes a recent result of its warp from a latch, and not from a bank."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.warp_state import WarpTable
from ..ports import payloads
from ..ports.fields import destination, sources
from ..ports.layouts import pulses
from ..ports.payloads import Pipe, Route
from .latches import takes_latch


class Bursts(wiring.Component):
    """Follows each warp's instructions in order, and knows what its latches will hold.

    Each pipe has a latch for each warp, with the last result that was not a scalar: see `latches`.
    This block gives the `routes` by which a `planned` instruction gets its `vector_sources`.
    Combinational.
    """

    planned: stream.Interface
    vector_sources: Signal
    launched: Signal
    routes: data.View
    overwrites: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "planned": In(pulses(payloads.instruction(config))),
                "vector_sources": In(3),
                "launched": In(config.warps),
                "routes": Out(payloads.routes(config)),
                "overwrites": Out(1),  # Its result replaces that of the instruction before it.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        instruction = self.planned.p
        written = destination(instruction)
        # These are numbers of registers. x0 stands for none.
        history = data.StructLayout(
            {"latches": data.ArrayLayout(len(written), len(Pipe)), "previous": len(written)}
        )
        m.submodules.history = table = WarpTable(history, self._config.warps)
        before, after = table.read(instruction.warp), Signal(history)
        table.write(instruction.warp, after, self.planned.valid)
        table.clear(self.launched)

        registers = sources(instruction)
        for index, (register, route) in enumerate(zip(registers, self.routes, strict=True)):
            if index > 0:
                with m.If(self.vector_sources[0] & (register == registers[0])):
                    m.d.comb += route.eq(Route.FIRST_SOURCE)
            for pipe, held in zip(Pipe, before.latches, strict=True):
                with m.If(held.any() & (register == held)):
                    m.d.comb += route.eq(Route.latch_of(pipe))
        m.d.comb += self.overwrites.eq(instruction.has_result & (written == before.previous))

        m.d.comb += [after.latches.eq(before.latches), after.previous.eq(written)]
        for pipe, held, will_hold in zip(Pipe, before.latches, after.latches, strict=True):
            # A latch has only the lanes of its mask, and the mask may now become another.
            with m.If(instruction.steers):
                m.d.comb += will_hold.eq(0)
            with m.Elif(takes_latch(instruction, pipe)):
                m.d.comb += will_hold.eq(written)
            with m.Elif(instruction.has_result & (written == held)):
                m.d.comb += will_hold.eq(0)
        return m
