"""From a word for each cycle of the pixel clock, to two bits for each of the serial clock."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, data, wiring
from amaranth.lib.wiring import In, Out

from .mode import WORD_BITS


class Serialiser(wiring.Component):
    """Runs on the serial clock. `words` and `running` come from registers of the pixel clock.

    One PLL makes both clocks, so they never drift. The words are taken three cycles after
    `running` rises, and then in every fifth: that is half way between their changes.
    """

    words: data.View
    running: Signal
    first: Signal
    """A bit for each channel, which its pad sends in the first half of the cycle."""
    second: Signal

    def __init__(self, channels: int) -> None:
        inputs = {"words": In(data.ArrayLayout(WORD_BITS, channels)), "running": In(1)}
        super().__init__(inputs | {"first": Out(channels), "second": Out(channels)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        running, phase = Signal(), Signal(WORD_BITS // 2, init=1)
        m.submodules.synchroniser = cdc.FFSynchronizer(self.running, running)
        m.d.sync += phase.eq(Mux(running, phase.rotate_left(1), phase.init))
        for channel, word in enumerate(self.words):
            unsent = Signal(WORD_BITS, name=f"unsent_{channel}")
            m.d.sync += unsent.eq(Mux(phase[0], word, unsent >> 2))
            m.d.comb += [self.first[channel].eq(unsent[0]), self.second[channel].eq(unsent[1])]
        return m
