"""The walk over the screen."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import ReadPort
from amaranth.lib.wiring import In, Out

from eddy_rtl.lib.words import registered

from .mode import BUFFER_PLACE, COLOUR, FRAME, LINE, PICTURE, PIXEL, ROWS, Span


class Axis(wiring.Component):
    """Counts pixels along a line, or lines down a frame, and follows the picture along it."""

    step: Signal
    margin: Signal
    size: Signal
    scale: Signal
    position: Signal
    """From the start of the sync pulse."""
    visible: Signal
    in_picture: Signal
    index: Signal
    """The picture's column or row, while `in_picture`."""

    def __init__(self, span: Span) -> None:
        self._span, count = span, range(span.visible + 1)
        inputs = {"step": In(1), "margin": In(count), "size": In(count), "scale": In(ROWS)}
        outputs = {"position": Out(range(span.total)), "index": Out(count)}
        super().__init__(inputs | outputs | {"visible": Out(1), "in_picture": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        span, position, repeats = self._span, self.position, Signal(ROWS)
        before_picture = registered(m, self.margin + (span.start - 1), name="before_picture")
        last_index = registered(m, self.size - 1, name="last_index")
        with m.If(self.step):
            m.d.sync += position.eq(Mux(position == span.total - 1, 0, position + 1))
            m.d.sync += repeats.eq(repeats + 1)
            with m.If(position == before_picture):
                m.d.sync += [self.in_picture.eq(self.size != 0), self.index.eq(0), repeats.eq(1)]
            with m.Elif(self.in_picture & (repeats == self.scale)):
                m.d.sync += [self.index.eq(self.index + 1), repeats.eq(1)]
                m.d.sync += self.in_picture.eq(self.index != last_index)
            with m.If(position == span.start - 1):
                m.d.sync += self.visible.eq(1)
            with m.If(position == span.end - 1):
                m.d.sync += [self.visible.eq(0), self.in_picture.eq(0)]
        return m


class Scan(wiring.Component):
    """Gives a pixel in each cycle in which one is taken, so the cable sets the pace.

    A line whose row is not in the buffer by its first visible pixel is black, and a `late_line`.
    """

    picture: data.View
    rows_read: Signal
    rows_begun: Signal
    buffer: wiring.PureInterface
    pixels: stream.Interface
    frame_starts: Signal
    """With the vertical sync pulse, which leaves 35 lines to read the first row."""
    frame_ends: Signal
    """After the last visible line."""
    late_line: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "picture": In(PICTURE),
                "rows_read": In(ROWS),
                "rows_begun": Out(ROWS),
                "buffer": In(ReadPort.Signature(addr_width=BUFFER_PLACE.size, shape=COLOUR)),
                "pixels": Out(stream.Signature(PIXEL, always_valid=True)),
                "frame_starts": Out(1),
                "frame_ends": Out(1),
                "late_line": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        picture, step = self.picture, self.pixels.ready
        m.submodules.across = across = Axis(LINE)
        m.submodules.down = down = Axis(FRAME)
        line_ends = step & (across.position == LINE.total - 1)
        m.d.comb += [
            across.step.eq(step),
            across.margin.eq(picture.left),
            across.size.eq(picture.width),
            across.scale.eq(picture.scale),
            down.step.eq(line_ends),
            down.margin.eq(picture.top),
            down.size.eq(Mux(picture.width == 0, 0, picture.height)),
            down.scale.eq(picture.scale),
        ]
        m.d.sync += [
            self.frame_starts.eq(line_ends & (down.position == FRAME.total - 1)),
            self.frame_ends.eq(line_ends & (down.position == FRAME.end - 1)),
            self.rows_begun.eq(Mux(down.in_picture, down.index + 1, 0)),
        ]

        has_row, must_have_row = Signal(), step & (across.position == LINE.start - 1)
        is_late = self.rows_read <= down.index
        with m.If(must_have_row):
            m.d.sync += has_row.eq(down.in_picture & ~is_late)
        m.d.sync += self.late_line.eq(must_have_row & down.in_picture & is_late)

        # The buffer answers a step later, and the rest of the pixel waits for it.
        place, out, is_lit = BUFFER_PLACE(self.buffer.addr), self.pixels.p, Signal()
        m.d.comb += [
            self.buffer.en.eq(step),
            place.column.eq(across.index),
            place.odd_row.eq(down.index[0]),
            out.colour.eq(Mux(is_lit, self.buffer.data, 0)),
        ]
        with m.If(step):
            m.d.sync += [
                is_lit.eq(has_row & across.in_picture),
                out.visible.eq(across.visible & down.visible),
                out.hsync.eq(across.position >= LINE.sync),
                out.vsync.eq(down.position >= FRAME.sync),
            ]
        return m
