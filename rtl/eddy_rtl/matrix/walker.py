"""The loops of a multiply: which lines of shared memory to read, and in what order."""

from collections.abc import Callable, Iterable

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import MAX_ROWS, SIDE_BITS, Slot

from ..lib.words import least, named
from . import layouts


def format_is(value: Value, formats: Iterable[Format], test: Callable[[Format], bool]) -> Value:
    return value.matches(*filter(test, formats))


def bytes_of(count: Value, value: Value, formats: Iterable[Format]) -> Value:
    """The bytes that `count` elements of format `value` take."""
    size: Value = C(0)
    for bits in sorted({each.bits for each in formats}):
        matches = value.matches(*(each for each in formats if each.bits == bits))
        size = Mux(matches, (count * bits + 7)[3:] if bits < 8 else count * (bits // 8), size)
    return size


class Walker(wiring.Component):
    """For each slice of K, asks for a panel of A and then for every tile of B.

    A slice is `dim` deep, and a line is one stored row of a square tile. In an MX format, its
    scales come before it. Each few tiles of B also give a `strip`, whose receiver thereby limits
    how far loading runs ahead.

    With `weight_columns`, a line of B is longer. Across K, it reaches into several tiles of its
    slice. Along K, it reaches into several slices, and so the panel of A must hold all of those.
    """

    command: stream.Interface
    line: stream.Interface
    strip: stream.Interface
    panel_freed: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "command": In(stream.Signature(layouts.multiply(config))),
                "line": Out(stream.Signature(layouts.line(config))),
                "strip": Out(stream.Signature(layouts.strip(config))),
                "panel_freed": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, command, strip = self._config, self.command.payload, self.strip.payload
        dim, formats = config.matrix_dim, config.formats
        strip_tiles = layouts.strip_tiles(config)

        # Where the next panel of each operand starts, and what is left of K.
        a, b = Signal.like(command.a), Signal.like(command.b)
        depth_left = Signal(SIDE_BITS)
        slice_number = Signal.like(strip.slice_number)
        overwrite, integer = Signal(), Signal()

        # The tiles that a line of B reaches into beyond its first: beside that one, or below it.
        beside, below = (Signal(range(layouts.line_tiles(config))) for _ in range(2))

        # The panel in hand. Its offsets and its length move on with every line and tile.
        at = Signal.like(a)
        at_b = Signal()
        a_slice, last_slice = Signal.like(below), Signal.like(below)
        tile_offset = Signal.like(at.offset)
        index = Signal(range(dim))
        has_scales = Signal()
        target = Signal.like(command.target)

        # Room in the buffers.
        panels = Signal(range(layouts.PANELS + 1))
        a_half = Signal(range(layouts.PANELS))
        a_tile = Signal(range(MAX_ROWS // dim))
        b_tile = Signal(range(strip_tiles))
        b_strip = Signal(range(layouts.strips(config)))
        takes_panel = Signal()
        m.d.sync += panels.eq(panels + takes_panel - self.panel_freed)

        # How far the lines in hand reach, and how much of that the operand fills.
        full_span = named(m, dim * (Mux(at_b, beside, 0) + 1))
        full_depth = named(m, dim * (Mux(at_b, below, 0) + 1))
        deeper = named(m, (depth_left - dim * a_slice)[:SIDE_BITS])
        span = named(m, least(at.length, full_span)[: len(self.line.payload.tag.count)])
        depth = named(m, least(deeper, full_depth)[: len(span)])
        count = named(m, Mux(at.across, Mux(index < depth, span, 0), depth))

        scaled = format_is(at.format, formats, lambda each: each.is_scaled)
        # Across K, a tile's lines share their scales.
        wants_scales = named(m, scaled & ~has_scales & (~at.across | (index == 0)))
        ends_tile = named(m, ~wants_scales & (index + 1 == Mux(at.across, dim, span)))
        ends_panel = named(m, at.length <= full_span)
        ends_strip = named(m, at_b & (ends_panel | (b_tile | beside).all()))
        ends_depth = named(m, deeper <= full_depth)
        ends_command = named(m, at_b & ends_panel & ends_depth)

        def begin_panel(operand: data.View, slices: Value, lowest: Value) -> None:
            """Takes so many `slices`, down to the `lowest` of the panel."""
            along = bytes_of(dim * slices, operand.format, formats)
            m.d.sync += [
                at.eq(operand),
                tile_offset.eq(operand.offset),
                operand.offset.eq(
                    operand.offset + Mux(operand.across, operand.stride * dim, along)
                ),
            ]
            with m.If((slice_number | lowest)[: (SCALE_BLOCK // dim - 1).bit_length()].all()):
                step = Mux(operand.across, operand.scales_stride, 1)
                m.d.sync += operand.scales_offset.eq(operand.scales_offset + step)

        def offer_line() -> None:
            line, tag = self.line.payload, self.line.payload.tag
            m.d.sync += [
                self.line.valid.eq(1),
                line.offset.eq(at.offset),
                line.bytes.eq(bytes_of(count, at.format, formats)),
                tag.slot.eq(Mux(at_b, Slot.B, Slot.A)),
                tag.format.eq(at.format),
                tag.integer.eq(integer),
                tag.across.eq(at.across),
                tag.count.eq(count),
                tag.tile.eq(Mux(at_b, Cat(b_tile, b_strip), Cat(a_tile, a_half))),
                tag.index.eq(index),
                tag.slice.eq(a_slice),
                tag.ends_strip.eq(ends_tile & ends_strip),
                tag.ends_panel.eq(ends_tile & ends_panel & at_b),
                tag.ends_command.eq(ends_tile & ends_command),
                has_scales.eq(wants_scales),
            ]
            with m.If(wants_scales):
                step = Mux(at.across, full_span, at.scales_stride)
                m.d.sync += [
                    line.offset.eq(at.scales_offset),
                    line.bytes.eq(Mux(at.across, span, 1)),
                    tag.slot.eq(Mux(at_b, Slot.B_SCALES, Slot.A_SCALES)),
                    at.scales_offset.eq(at.scales_offset + step),
                ]
            with m.Else():
                m.d.sync += [index.eq(index + 1), at.offset.eq(at.offset + at.stride)]

        def end_tile() -> None:
            m.d.sync += [index.eq(0), at.length.eq(at.length - full_span)]
            with m.If(at.across):
                following = tile_offset + bytes_of(full_span, at.format, formats)
                m.d.sync += [tile_offset.eq(following), at.offset.eq(following)]
            with m.If(ends_strip):
                m.d.comb += self.strip.valid.eq(1)
                m.d.sync += [b_tile.eq(0), b_strip.eq(b_strip + 1), target.eq(target + strip_tiles)]
            with m.Elif(at_b):
                m.d.sync += b_tile.eq((b_tile | beside) + 1)
            with m.Else():
                m.d.sync += a_tile.eq(a_tile + 1)

        with m.If(self.line.ready):
            m.d.sync += self.line.valid.eq(0)

        with m.FSM():
            with m.State("idle"), m.If(self.command.valid):
                m.d.sync += [a.eq(command.a), b.eq(command.b), depth_left.eq(command.depth)]
                m.d.sync += [slice_number.eq(0), overwrite.eq(command.overwrite)]
                m.d.sync += integer.eq(self._is_integer(command.a) & self._is_integer(command.b))
                self._choose_reach(m, beside, below)
                m.next = "begin A"

            with m.State("begin A"), m.If((panels != layouts.PANELS) | a_slice.any()):
                begin_panel(a, C(1), a_slice)
                m.d.comb += takes_panel.eq(~a_slice.any())
                m.d.sync += [at_b.eq(0), a_tile.eq(a_slice * (layouts.few_rows(config) // dim))]
                m.next = "lines"

            with m.State("begin B"):
                begin_panel(b, below + 1, below)
                m.d.sync += [at_b.eq(1), target.eq(command.target), a_half.eq(a_half + 1)]
                m.d.sync += [last_slice.eq(a_slice), a_slice.eq(0)]
                m.next = "lines"

            with m.State("lines"):
                with m.If((self.line.ready | ~self.line.valid) & (self.strip.ready | ~at_b)):
                    offer_line()
                    with m.If(ends_tile):
                        end_tile()
                    with m.If(ends_tile & ends_command):
                        m.d.comb += self.command.ready.eq(1)
                        m.next = "idle"
                    with m.Elif(ends_tile & ends_panel & at_b):
                        m.d.sync += [depth_left.eq(depth_left - full_depth), overwrite.eq(0)]
                        m.d.sync += slice_number.eq((slice_number | below) + 1)
                        m.next = "begin A"
                    with m.Elif(ends_tile & ends_panel & (a_slice != below) & ~ends_depth):
                        m.d.sync += a_slice.eq(a_slice + 1)
                        m.next = "begin A"
                    with m.Elif(ends_tile & ends_panel):
                        m.next = "begin B"

        m.d.comb += [
            strip.rows.eq(command.a.length),
            strip.columns.eq(dim * b_tile + span),
            strip.slice_number.eq(slice_number),
            strip.target.eq(target),
            strip.stride.eq(command.stride),
            strip.accumulators.eq(command.accumulators),
            strip.overwrite.eq(overwrite),
            strip.integer.eq(integer),
            strip.last_slice.eq(last_slice),
            strip.in_last_panel.eq(ends_depth),
            strip.ends_panel.eq(ends_panel),
            strip.ends_command.eq(ends_command),
        ]
        return m

    def _is_integer(self, operand: data.View) -> Value:
        return format_is(operand.format, self._config.formats, lambda each: each.is_integer)

    def _choose_reach(self, m: Module, beside: Signal, below: Signal) -> None:
        """Lines are as long as the format allows, but along K they stay under one scale."""
        config, command = self._config, self.command.payload
        has_room = command.a.length <= layouts.few_rows(config)
        with m.Switch(command.b.format):
            for each in config.formats:
                tiles = config.line_tiles(each)
                slices = min(tiles, SCALE_BLOCK // config.matrix_dim) if each.is_scaled else tiles
                with m.Case(each):
                    m.d.sync += beside.eq(Mux(command.b.across, tiles - 1, 0))
                    m.d.sync += below.eq(Mux(~command.b.across & has_room, slices - 1, 0))
