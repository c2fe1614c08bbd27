"""The rasteriser, as the FPU's pipe sees it."""

from collections.abc import Callable
from typing import Any, ClassVar

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Out

from eddy_arch import Config
from eddy_arch.operations import RasterOp
from eddy_arch.raster import COVERED, QUAD_LANES, SLOT_AT, TILE_QUADS

from ...execute.unit import ExecutionUnit
from ...lib import sets
from ...lib.pipeline import pipeline
from ...lib.warp_state import WarpTable
from ...lib.words import named, registered
from ...ports import beats
from .edge import EdgeTest
from .walker import Walker

EVENTS = "raster_triangles", "raster_quads"


class Rasteriser(ExecutionUnit):
    """Finds all of a triangle's quads in a tile at once, and keeps them for the warp that asked.

    The last beat of `rast.begin` holds the unit for 10 cycles, and one more for each block. Any
    other beat takes one.
    """

    operations = (RasterOp,)
    credits = 4
    sleeps = True
    edge_test: ClassVar[Callable[[int], Any]] = EdgeTest

    events: data.View

    @staticmethod
    def is_built(config: Config) -> bool:
        return config.has_rasteriser

    def __init__(self, config: Config) -> None:
        self._beat_quads = max(1, config.beat_lanes // QUAD_LANES)
        events = data.StructLayout(dict.fromkeys(EVENTS, range(self._beat_quads + 1)))
        super().__init__(config, events=Out(events))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, request, result = self.config, self.request.p, self.result.p
        m.submodules.walker = walker = Walker(config.raster_width, type(self).edge_test)
        m.submodules.quads = quads = WarpTable(TILE_QUADS, config.warps)
        blocks = TILE_QUADS // config.raster_width
        corners = Memory(
            shape=walker.block.p.corners.shape().size, depth=config.warps * blocks, init=[]
        )
        m.submodules.corners = corners

        walks = named(m, (request.op == RasterOp.BEGIN) & ~request.ticket.more)
        offered = stream.Signature(0).create()
        moves = pipeline(m, offered, self.result, stages=1)
        takes = named(m, offered.valid & offered.ready)
        m.d.comb += [
            offered.valid.eq(self.request.valid & (~walks | walker.triangle.ready)),
            self.request.ready.eq(takes),
            self.events.raster_triangles.eq(takes & walks),
        ]
        self._gather(m, walker, walks, moves)
        found = self._keep(m, walker, corners)

        had = quads.read(request.ticket.warp)
        numbers, rest = self._next(m, had, takes)
        changes = takes & (walks | (request.op == RasterOp.NEXT))
        quads.write(request.ticket.warp, Mux(walks, found, rest), changes)

        answered, had = registered(m, request, moves, "answered"), registered(m, had, moves, "had")
        m.d.comb += [
            result.ticket.eq(answered.ticket),
            result.mask.eq(answered.mask),
            result.last.eq(1),
        ]
        left = named(m, sets.count(had))
        with m.If(answered.op == RasterOp.LEFT):
            m.d.comb += [value.eq(left) for value in result.value]
        with m.If(answered.op == RasterOp.NEXT):
            self._pixels(m, numbers, corners, answered.ticket)
        return m

    def _gather(self, m: Module, walker: Walker, walks: Value, moves: Value) -> None:
        """Lanes 0 to 3 may come in several beats. Those that never come give zeros."""
        request, triangle = self.request.p, walker.triangle.p
        # The result before it must have left, since that reads the corners which a walk replaces.
        with m.If(self.request.valid & (request.op == RasterOp.BEGIN) & moves):
            m.d.sync += walker.triangle.valid.eq(walks)
            for number in range(QUAD_LANES):
                beat, lane = divmod(number, self.config.beat_lanes)
                with m.If((request.ticket.beat == beat) & request.mask[lane]):
                    for side, given, low in (triangle.x, request.a, 0), (triangle.y, request.b, 16):
                        if number < 3:
                            m.d.sync += side.vertices[number].eq(given[lane])
                        else:
                            m.d.sync += Cat(side.first, side.end).eq(given[lane])
                            m.d.sync += side.tile.eq(request.c[lane][low:])
        with m.If(walker.triangle.ready):
            m.d.sync += [walker.triangle.valid.eq(0), triangle.eq(0)]

    def _keep(self, m: Module, walker: Walker, corners: Memory) -> Value:
        """Stores each block. Gives the set of the triangle's quads that have a pixel."""
        block, write, found = walker.block.p, corners.write_port(), Signal(TILE_QUADS)
        m.d.comb += [
            write.en.eq(walker.block.valid),
            write.addr.eq(Cat(block.number, self.request.p.ticket.warp)),
            write.data.eq(block.corners),
        ]
        with m.If(walker.block.valid):
            touched = Cat(each.any() for each in block.corners)
            m.d.sync += found.word_select(block.number, len(touched)).eq(touched)
        with m.If(walker.triangle.ready):
            m.d.sync += found.eq(0)
        return found

    def _next(self, m: Module, quads: Value, takes: Value) -> tuple[list[Any], Value]:
        """Takes a quad for each four lanes that have an active one. Also gives those that are left.

        A number is there a cycle later, with a bit above it if there was a quad.
        """
        config, request = self.config, self.request.p
        # Beats of fewer than four lanes share a quad, which the first of them takes.
        group = beats.first_lane(config, request.ticket.beat) // QUAD_LANES
        before = Signal(len(group) + 1)
        with m.If(takes):
            m.d.sync += before.eq(Cat(group, request.ticket.more))
        shares = named(m, (before == Cat(group, 1)) & (config.beat_lanes < QUAD_LANES))

        numbers, taken = [], []
        for first in range(0, config.beat_lanes, QUAD_LANES):
            wants = request.mask[first : first + QUAD_LANES].any() & ~shares
            numbers.append(
                registered(m, Cat(sets.lowest(quads), quads.any()), takes & wants, "number")
            )
            taken.append(wants & quads.any())
            quads = named(m, Mux(wants, quads & ~sets.only_lowest(quads), quads))
        m.d.comb += self.events.raster_quads.eq(
            sets.when(takes & (request.op == RasterOp.NEXT), sum(taken))
        )
        return numbers, quads

    def _pixels(self, m: Module, numbers: list[Any], corners: Memory, ticket: data.View) -> None:
        within = (self.config.raster_width - 1).bit_length()
        for first, found in zip(range(0, self.config.beat_lanes, QUAD_LANES), numbers, strict=True):
            number, read = found[:-1], corners.read_port(domain="comb")
            m.d.comb += read.addr.eq(Cat(number[within:], ticket.warp))
            covered = read.data.word_select(number[:within], QUAD_LANES)
            for lane in range(first, min(first + QUAD_LANES, self.config.beat_lanes)):
                corner = (beats.first_lane(self.config, ticket.beat) | Const(lane, 5))[:2]
                pixel = Cat(corner[0], number[:3], corner[1], number[3:])
                word = pixel | COVERED * sets.has(covered, corner) | Cat(corner, number) << SLOT_AT
                m.d.comb += self.result.p.value[lane].eq(sets.when(found[-1], word))
