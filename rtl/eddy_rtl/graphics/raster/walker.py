"""Walks over a tile, and finds what a triangle covers."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch.raster import (
    QUAD_LANES,
    SUBPIXEL_BITS,
    TILE,
    TILE_NUMBER_BITS,
    TILE_QUADS,
    VERTEX_BITS,
)

from ...lib import sets
from ...lib.words import named, registered
from ...ports.layouts import pulses
from .edge import EDGE
from .set_up import SetUp

SIDE = data.StructLayout(
    {
        "vertices": data.ArrayLayout(signed(VERTEX_BITS), 3),
        "first": 16,  # The scissor's first pixel, and the one after its last.
        "end": 16,
        "tile": TILE_NUMBER_BITS,
    }
)
TRIANGLE = data.StructLayout({"x": SIDE, "y": SIDE})


def block(quads: int) -> data.StructLayout:
    """So many quads side by side, each with a bit for each corner that is covered."""
    corners = data.ArrayLayout(QUAD_LANES, quads)
    return data.StructLayout({"corners": corners, "number": range(TILE_QUADS // quads)})


class Walker(wiring.Component):
    """Gives a `block` a cycle: those that the scissor touches, row by row, from the 8th cycle on.

    The `triangle` is taken in the cycle after its last block.
    """

    triangle: stream.Interface
    block: stream.Interface

    def __init__(self, quads: int, edge_test: Callable[[int], Any]) -> None:
        self._columns, self._edge_test = 2 * quads, edge_test
        super().__init__(
            {"triangle": In(stream.Signature(TRIANGLE)), "block": Out(pulses(block(quads)))}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        triangle, columns = self.triangle.p, self._columns
        m.submodules.set_up = set_up = SetUp()
        (left, right), (top, bottom) = (_within_tile(m, triangle[name]) for name in "xy")
        first_x, first_y = left & -columns, top & -2
        for axis, side, first in (set_up.x, triangle.x, first_x), (set_up.y, triangle.y, first_y):
            m.d.comb += [axis.vertices.eq(side.vertices), axis.pixel.eq(Cat(first[:4], side.tile))]

        x, y = Signal(range(TILE)), Signal(range(TILE))
        edges = [Signal(EDGE, name=f"edge_{n}", reset_less=True) for n in range(3)]
        at_row_start = [Signal.like(x.value, name="at_row_start", reset_less=True) for x in edges]
        arrived, walks = Signal(range(3)), Signal()
        with m.FSM():
            with m.State("IDLE"), m.If(self.triangle.valid):
                m.next = "SCISSOR"
            with m.State("SCISSOR"):
                is_empty = (left >= right) | (top >= bottom)
                m.d.comb += [set_up.start.eq(~is_empty), self.triangle.ready.eq(is_empty)]
                m.d.sync += [x.eq(first_x), y.eq(first_y), arrived.eq(0)]
                m.next = "SET_UP"
                with m.If(is_empty):
                    m.next = "IDLE"
            with m.State("SET_UP"), m.If(set_up.edge.valid):
                for edge, start, new in zip(
                    edges, at_row_start, [*edges[1:], set_up.edge.p], strict=True
                ):
                    m.d.sync += [edge.eq(new), start.eq(new.value)]
                m.d.sync += arrived.eq(arrived + 1)
                with m.If(arrived == 2):
                    m.next = "WALK"
            with m.State("WALK"):
                m.d.comb += walks.eq(1)
                with m.If(x + columns < right):
                    m.d.sync += x.eq(x + columns)
                    step = exact_log2(columns) + SUBPIXEL_BITS
                    m.d.sync += [each.value.eq(each.value - (each.dy << step)) for each in edges]
                with m.Elif(y + 2 < bottom):
                    m.d.sync += [x.eq(first_x), y.eq(y + 2)]
                    for edge, start in zip(edges, at_row_start, strict=True):
                        below = start + (edge.dx << 1 + SUBPIXEL_BITS)
                        m.d.sync += [edge.value.eq(below), start.eq(below)]
                with m.Else():
                    m.next = "LAST_BLOCK"
            with m.State("LAST_BLOCK"):
                m.next = "DONE"
            with m.State("DONE"):
                m.d.comb += self.triangle.ready.eq(1)
                m.next = "IDLE"

        across = (_between(left, right) >> x)[:columns]
        rows = [sets.when(sets.has(_between(top, bottom), y + n), across) for n in (0, 1)]
        self._test(m, edges, rows, walks)
        m.d.sync += self.block.p.number.eq(Cat(x[exact_log2(columns) :], y[1:]))
        return m

    def _test(self, m: Module, edges: list[Any], rows: list[Value], walks: Value) -> None:
        """Of the pixels in `rows`, a block has those that are inside all three edges."""
        for number, edge in enumerate(edges):
            m.submodules[f"edge_test_{number}"] = test = self._edge_test(self._columns)
            m.d.comb += test.edge.eq(edge)
            rows = [row & inside for row, inside in zip(rows, test.inside, strict=True)]
        corners = (row[x : x + 2] for x in range(0, self._columns, 2) for row in rows)
        m.d.sync += [self.block.valid.eq(walks), self.block.p.corners.eq(Cat(corners))]


def _within_tile(m: Module, side: data.View) -> list[Value]:
    """A cycle later: both ends of the scissor, from 0 to `TILE`."""
    ends = []
    for end in side.first, side.end:
        offset = named(m, end - side.tile * TILE)
        inside = Mux(offset < 0, 0, Mux(offset >= TILE, TILE, offset[: exact_log2(TILE)]))
        ends.append(registered(m, inside, name="scissor"))
    return ends


def _between(first: Value, end: Value) -> Value:
    """A set of a tile's rows or columns."""
    return Cat((first <= n) & (n < end) for n in range(TILE))
