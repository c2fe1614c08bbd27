"""Lab 16. Which pixels are inside one edge of a triangle."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eddy.labs.rasteriser import EDGE

PIXEL = 256


class EdgeTest(wiring.Component):
    """Tests a block of two rows of `columns` pixels, with no clock.

    `edge` has the signed numbers `value`, `dx` and `dy`. `inside[row][column]` is one bit.
    """

    def __init__(self, columns):
        self.columns = columns
        super().__init__({"edge": In(EDGE), "inside": Out(columns).array(2)})

    def elaborate(self, platform):
        m = Module()
        edge = self.edge
        is_left, is_top = edge.dy < 0, (edge.dy == 0) & (edge.dx > 0)
        for row in range(2):
            for column in range(self.columns):
                here = edge.value + PIXEL * row * edge.dx - PIXEL * column * edge.dy
                has_tie = (here == 0) & (is_top | is_left)
                m.d.comb += self.inside[row][column].eq((here > 0) | has_tie)
        return m
