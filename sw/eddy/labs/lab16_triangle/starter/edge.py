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
        for row in range(2):
            for column in range(self.columns):
                # TODO: this gives every pixel the answer of the top left one.
                m.d.comb += self.inside[row][column].eq(edge.value >= 0)
        return m
