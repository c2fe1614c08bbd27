"""The one video mode: 640 x 480 at 60 Hz, which every DVI and HDMI monitor must take."""

from typing import NamedTuple

from amaranth.lib import data


class Span(NamedTuple):
    """The parts of a line in pixels, or of a frame in lines, in the order that they are sent."""

    sync: int
    back_porch: int
    visible: int
    front_porch: int

    @property
    def start(self) -> int:
        """Of the visible part."""
        return self.sync + self.back_porch

    @property
    def end(self) -> int:
        return self.start + self.visible

    @property
    def total(self) -> int:
        return self.end + self.front_porch


LINE = Span(96, 48, 640, 16)
FRAME = Span(2, 33, 480, 10)

PIXEL_HZ = 25_000_000
"""The standard has 25.175 MHz, which the PLL cannot make. So there are 59.5 frames a second."""
WORD_BITS = 10
"""Each of the cable's channels carries a word for each pixel."""
SERIAL_HZ = PIXEL_HZ * WORD_BITS // 2
"""The pads send a bit on each of this clock's edges."""
LEAST_CLOCK_MHZ = 30
"""The GPU's clock makes at most a pixel a cycle, and has to stay ahead of the cable."""

PIXEL_BYTES = 4
"""In memory: red, green, blue, and one that is ignored."""
COLOUR = data.StructLayout({"red": 8, "green": 8, "blue": 8})
PIXEL = data.StructLayout({"colour": COLOUR, "visible": 1, "hsync": 1, "vsync": 1})
"""One cycle of the pixel clock. `hsync` and `vsync` are levels, and a pulse is low."""

COLUMNS = range(LINE.visible + 1)
ROWS = range(FRAME.visible + 1)
PICTURE = data.StructLayout(
    {
        "offset": 32,  # Of the first pixel in device memory. A multiple of 4, as is the next.
        "pitch": 32,  # Bytes from a row to the next. It may be negative.
        "width": COLUMNS,
        "height": ROWS,
        "scale": ROWS,  # Each pixel becomes a square with this side.
        "left": COLUMNS,  # The black margins, in pixels of the screen.
        "top": ROWS,
    }
)
"""With no `width` or no `height`, the screen is black."""

BUFFER_PLACE = data.StructLayout({"column": COLUMNS, "odd_row": 1})
"""An address in the line buffer, which holds the row on the screen and the next."""
