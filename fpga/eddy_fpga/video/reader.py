"""Copies the picture from device memory to the line buffer, a row ahead of the screen."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_rtl.lib.words import registered
from eddy_rtl.ports.layouts import pulses

from ..memory.words import Words
from .mode import BUFFER_PLACE, COLOUR, COLUMNS, PICTURE, PIXEL_BYTES, ROWS


class RowReader(wiring.Component):
    """Asks for a whole row in one burst, as soon as the row before it is on the screen.

    The row two before it, whose half of the buffer it takes, is then done with.
    """

    picture: data.View
    frame_starts: Signal
    rows_begun: Signal
    """Of this frame: the rows that the screen has reached."""
    rows_read: Signal
    """Of this frame: the rows that have been copied whole."""
    memory: wiring.PureInterface
    store: wiring.PureInterface

    def __init__(self, words: Words) -> None:
        self._words = words
        store = data.StructLayout({"place": BUFFER_PLACE, "colour": COLOUR})
        super().__init__(
            {
                "picture": In(PICTURE),
                "frame_starts": In(1),
                "rows_begun": In(ROWS),
                "rows_read": Out(ROWS),
                "memory": Out(words.port),
                "store": Out(pulses(store)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        picture, access, word = self.picture, self.memory.access, self.memory.word
        in_word, parts = exact_log2(self._words.bytes), PIXEL_BYTES // self._words.bytes
        row_address, restarts = Signal.like(access.p.address), Signal()
        # The row's own copy of the width, since the picture may change while a late row is read.
        width, column = Signal(COLUMNS), Signal(COLUMNS)
        unasked = Signal(range(parts * COLUMNS[-1] + 1))
        wants_row = (self.rows_read < picture.height) & (self.rows_read <= self.rows_begun)

        with m.FSM():
            with m.State("IDLE"):
                with m.If(restarts):
                    m.d.sync += [row_address.eq(picture.offset[in_word:]), self.rows_read.eq(0)]
                    m.d.sync += restarts.eq(0)
                with m.Elif(wants_row & (picture.width != 0)):
                    m.d.sync += [access.valid.eq(1), access.p.address.eq(row_address)]
                    m.d.sync += row_address.eq(row_address + picture.pitch[in_word:])
                    m.d.sync += [width.eq(picture.width), unasked.eq(parts * picture.width)]
                    m.d.sync += column.eq(0)
                    m.next = "READ"
            with m.State("READ"), m.If(column == width):
                m.d.sync += self.rows_read.eq(self.rows_read + 1)
                m.next = "IDLE"
        with m.If(self.frame_starts):
            m.d.sync += restarts.eq(1)

        with m.If(access.valid & access.ready):
            m.d.sync += [access.p.address.eq(access.p.address + 1), unasked.eq(unasked - 1)]
            m.d.sync += access.valid.eq(unasked != 1)

        # The SDRAM's pads and the line buffer may be far apart.
        arrived, bits = Signal(), registered(m, word.p, name="bits")
        pixel, part = Signal(8 * PIXEL_BYTES, reset_less=True), Signal(range(parts))
        m.d.sync += [arrived.eq(word.valid), self.store.valid.eq(arrived & (part == parts - 1))]
        with m.If(arrived):
            m.d.sync += [pixel.eq(Cat(pixel[len(bits) :], bits)), part.eq(part + 1)]
        with m.If(self.store.valid):
            m.d.sync += column.eq(column + 1)
        m.d.comb += [
            self.store.p.colour.eq(pixel),
            self.store.p.place.column.eq(column),
            self.store.p.place.odd_row.eq(self.rows_read[0]),
        ]
        return m
