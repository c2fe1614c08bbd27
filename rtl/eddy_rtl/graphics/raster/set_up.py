"""From a triangle's vertices to its three edges."""

from amaranth import Array, C, Cat, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch.raster import SUBPIXEL_BITS, TILE, TILE_NUMBER_BITS, VERTEX_BITS

from ...lib.words import delayed, named, registered, saturated
from ...ports.layouts import pulses
from .edge import EDGE, REACH_BITS

PIXEL_BITS = TILE_NUMBER_BITS + exact_log2(TILE)

AXIS = data.StructLayout(
    {"vertices": data.ArrayLayout(signed(VERTEX_BITS), 3), "pixel": PIXEL_BITS}
)
"""One coordinate of each vertex, and of the pixel at which the edge functions are wanted."""


class SetUp(wiring.Component):
    """After `start`, the three edges come in a row, from the third cycle on. `x` and `y` must hold.

    They take turns at one pair of multipliers. A value too large for any pixel of the tile to
    change its sign is cut down.
    """

    start: Signal
    x: data.View
    y: data.View
    edge: stream.Interface

    def __init__(self) -> None:
        super().__init__({"start": In(1), "x": In(AXIS), "y": In(AXIS), "edge": Out(pulses(EDGE))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        number = Signal(range(3))
        works = named(m, self.start | (number != 0))
        with m.If(works):
            m.d.sync += number.eq(Mux(number == 2, 0, number + 1))

        steps, distances = [], []
        for axis in self.x, self.y:
            vertices = [*axis.vertices]
            start, end = Array(vertices)[number], Array([*vertices[1:], vertices[0]])[number]
            centre = Cat(C(1 << SUBPIXEL_BITS - 1, SUBPIXEL_BITS), axis.pixel)
            steps.append(registered(m, end - start, name="step"))
            distances.append(registered(m, centre - start, name="distance"))

        (dx, dy), (across, down) = steps, distances
        value = named(m, registered(m, dx * down) - registered(m, dy * across))
        m.d.comb += [
            self.edge.valid.eq(delayed(m, works, 2, reset=True)),
            self.edge.p.value.eq(saturated(value, REACH_BITS)),
            self.edge.p.dx.eq(registered(m, dx)),
            self.edge.p.dy.eq(registered(m, dy)),
        ]
        return m
