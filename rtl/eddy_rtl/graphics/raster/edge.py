"""Which pixels are inside one edge of a triangle.

For the edge from (x0, y0) to (x0 + dx, y0 + dy), the *edge function* at (x, y) is
`dx * (y - y0) - dy * (x - x0)`. With y running down, it is above zero to the right of someone who
walks along the edge, which is the inside of a clockwise triangle. All are in 256ths of a pixel.
"""

from amaranth import Module, Signal, signed
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch.raster import SUBPIXEL_BITS, TILE, VERTEX_BITS

from ...lib.words import named

REACH_BITS = VERTEX_BITS + SUBPIXEL_BITS + exact_log2(2 * TILE)
"""An edge function changes by less than 2 to this power within a tile."""

EDGE = data.StructLayout(
    {"value": signed(REACH_BITS + 2), "dx": signed(VERTEX_BITS + 1), "dy": signed(VERTEX_BITS + 1)}
)
"""`value` is the edge function at the centre of a block's top left pixel."""


class EdgeTest(wiring.Component):
    """Tests a block of two rows of `columns` pixels. Combinational.

    A pixel whose centre is on the edge is inside only if that is a top or a left edge. So of two
    triangles that share an edge, exactly one has each pixel.
    """

    edge: data.View
    inside: list[Signal]

    def __init__(self, columns: int) -> None:
        super().__init__({"edge": In(EDGE), "inside": Out(columns).array(2)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        edge = self.edge
        is_top_or_left = (edge.dy < 0) | (edge.dy == 0) & (edge.dx > 0)
        # A step of a pixel leaves the low bits alone, so they can go once the tie is broken.
        first = named(m, (edge.value - ~is_top_or_left).shift_right(SUBPIXEL_BITS))
        rows = first, named(m, first + edge.dx)
        for column in range(len(self.inside[0])):
            drop = named(m, edge.dy * column)
            m.d.comb += [
                x[column].eq(row >= drop) for x, row in zip(self.inside, rows, strict=True)
            ]
        return m
