"""From a stream of pixels to the bits of a DVI cable."""

from amaranth import Cat, DomainRenamer, Module, Mux, ResetSignal, Signal
from amaranth.build import Platform
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from .mode import PIXEL
from .serialiser import Serialiser
from .tmds import TmdsEncoder

CHANNELS = 4
"""Blue, green, red, and the clock."""
CLOCK_WORD = 0b0000011111


class Dvi(wiring.Component):
    """pixels -> queue -> encoders -> serialiser, in the domains `sync`, `pixel` and `serial`.

    The queue is all that leaves the GPU's clock. That clock is the faster, and keeps it full.
    """

    pixels: stream.Interface
    first: Signal
    """As the serialiser's."""
    second: Signal

    def __init__(self) -> None:
        pixels = stream.Signature(PIXEL, always_valid=True)
        super().__init__({"pixels": In(pixels), "first": Out(CHANNELS), "second": Out(CHANNELS)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.queue = queue = fifo.AsyncFIFO(
            width=PIXEL.size, depth=16, w_domain="sync", r_domain="pixel"
        )
        m.submodules.serialiser = serialiser = DomainRenamer("serial")(Serialiser(CHANNELS))
        pixel, blank = Signal(PIXEL), PIXEL.const({"hsync": 1, "vsync": 1})
        m.d.pixel += pixel.eq(Mux(queue.r_rdy, queue.r_data, blank))
        m.d.comb += [
            queue.w_en.eq(1),
            queue.w_data.eq(self.pixels.p),
            self.pixels.ready.eq(queue.w_rdy),
            queue.r_en.eq(1),
            serialiser.words[CHANNELS - 1].eq(CLOCK_WORD),
            serialiser.running.eq(~ResetSignal("pixel")),
            self.first.eq(serialiser.first),
            self.second.eq(serialiser.second),
        ]
        for channel, name in enumerate(("blue", "green", "red")):
            m.submodules[name] = encoder = DomainRenamer("pixel")(TmdsEncoder())
            m.d.comb += [
                encoder.byte.eq(pixel.colour[name]),
                encoder.control.eq(0 if channel else Cat(pixel.hsync, pixel.vsync)),
                encoder.visible.eq(pixel.visible),
                serialiser.words[channel].eq(encoder.word),
            ]
        return m
