"""From a picture in device memory to a stream of pixels."""

from amaranth import Module, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch.registers import ADDRESS_BITS
from eddy_rtl.ports import axi

from ..memory.words import Words
from .mode import BUFFER_PLACE, COLOUR, LINE, PIXEL, PIXEL_BYTES, PIXEL_HZ
from .reader import RowReader
from .registers import Registers
from .scan import Scan

USABLE_CYCLES = 0.9
"""The share that a burst is sure to get. Refreshes and changes of row take less than the rest."""


class Scanout(wiring.Component):
    """memory -> reader -> line buffer -> scan -> pixels.

    `clear` resets the registers, and so makes the screen black. The sync pulses go on.
    """

    control: wiring.PureInterface
    clear: Signal
    memory: wiring.PureInterface
    pixels: stream.Interface

    def __init__(self, words: Words, clock_hz: int) -> None:
        line_cycles = clock_hz * LINE.total / PIXEL_HZ
        self._words = words
        self._row_pixels = int(USABLE_CYCLES * line_cycles * words.bytes / PIXEL_BYTES)
        super().__init__(
            {
                "control": In(axi.axi4_lite(ADDRESS_BITS)),
                "clear": In(1),
                "memory": Out(words.port),
                "pixels": Out(stream.Signature(PIXEL, always_valid=True)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        registers = Registers(self._row_pixels)
        m.submodules.registers = ResetInserter(self.clear)(registers)
        m.submodules.reader = reader = RowReader(self._words)
        m.submodules.buffer = buffer = Memory(shape=COLOUR, depth=1 << BUFFER_PLACE.size, init=[])
        m.submodules.scan = scan = Scan()
        writer = buffer.write_port()

        connect(m, flipped(self.control), registers.bus)
        connect(m, reader.memory, flipped(self.memory))
        connect(m, scan.buffer, buffer.read_port())
        connect(m, scan.pixels, flipped(self.pixels))
        m.d.comb += [
            registers.frame_ends.eq(scan.frame_ends),
            registers.late_line.eq(scan.late_line),
            reader.picture.eq(registers.picture),
            reader.frame_starts.eq(scan.frame_starts),
            reader.rows_begun.eq(scan.rows_begun),
            scan.picture.eq(registers.picture),
            scan.rows_read.eq(reader.rows_read),
            writer.en.eq(reader.store.valid),
            writer.addr.eq(reader.store.p.place),
            writer.data.eq(reader.store.p.colour),
        ]
        return m
