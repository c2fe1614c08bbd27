"""The first steps of a lookup: its operands in fixed point, and the levels that it reads."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.textures import (
    COORDINATE_BITS,
    DETAIL_BITS,
    NORMALISED_BITS,
    POSITION_BITS,
    WEIGHT_BITS,
    Addressing,
    Encoding,
    Shape,
)

from ...lib.pipeline import pipeline
from ...lib.words import least, named, registered, saturated, shift_right_sticky
from . import shapes
from .shapes import encoding_is


class LevelChooser(wiring.Component):
    """Gives a `level_pass` for each word of a texel and each of one or two levels.

    Latency is four cycles. A lookup of several passes holds up those behind it.
    """

    described: stream.Interface
    level_pass: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "described": In(stream.Signature(shapes.described(config))),
                "level_pass": Out(stream.Signature(shapes.level_pass(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        chosen = stream.Signature(0).create()
        moves = pipeline(m, self.described, chosen, stages=3)

        # Stage 1 shifts each float, and stage 2 gives it its sign.
        lookup, texture = self.described.p.lookup, self.described.p.texture
        point = Mux(texture.normalised, NORMALISED_BITS, POSITION_BITS)
        points = point, point, point, C(WEIGHT_BITS)
        *numbers, detail = (
            _fixed(m, *each, moves) for each in zip(lookup.operands, points, strict=True)
        )
        lookup, texture = (
            registered(m, lookup, moves, "lookup"),
            registered(m, texture, moves, "texture"),
        )
        axes = self._axes(m, lookup, texture, numbers)
        detail = registered(m, saturated(detail, DETAIL_BITS), moves, "detail")
        axes = [registered(m, each, moves, "axis") for each in axes]
        lookup, texture = (
            registered(m, lookup, moves, "lookup"),
            registered(m, texture, moves, "texture"),
        )

        # Stage 3.
        detail, linear = (registered(m, x, moves) for x in self._detail(m, lookup, texture, detail))
        axes = [registered(m, each, moves, "axis") for each in axes]
        lookup, texture = (
            registered(m, lookup, moves, "lookup"),
            registered(m, texture, moves, "texture"),
        )

        # Stage 4.
        each = Signal.like(self.level_pass.p)
        m.d.comb += [
            *(each[name].eq(axis) for name, axis in zip("xyz", axes, strict=True)),
            each.normalised.eq(texture.normalised),
            each.linear.eq(linear),
            each.memory.handle.eq(lookup.handle),
            each.recipe.lane.eq(lookup.lane),
            each.recipe.level.weight.eq(detail[:WEIGHT_BITS]),
        ]
        self._describe_texels(m, each, texture)
        self._describe_level(m, each, texture, detail[WEIGHT_BITS:] + each.recipe.level.is_second)
        self._count_passes(m, each, chosen)
        return m

    def _axes(
        self, m: Module, lookup: data.View, texture: data.View, numbers: list[Value]
    ) -> list[Any]:
        """A fetch, a layer and the missing axis of a line are indices."""
        axes = x, y, z = [Signal(shapes.axis(name), name=name) for name in "xyz"]
        for name, axis, number, bits in zip("xyz", axes, numbers, lookup.operands, strict=False):
            # With this last bit, i / side lands in texel i however the division was rounded.
            m.d.comb += [
                axis.coordinate.eq(number + texture.normalised),
                axis.addressing.eq(texture[f"addressing_{name}"]),
            ]
            is_layer = (texture.axes != Shape.VOLUME) & (axis is z)
            with m.If(lookup.fetches | is_layer):
                m.d.comb += [
                    axis.coordinate.eq(saturated(bits.as_signed(), shapes.COORDINATE.width - 1)),
                    axis.addressing.eq(Mux(lookup.fetches, Addressing.BORDER, Addressing.CLAMP)),
                    axis.is_index.eq(1),
                ]
        with m.If(~lookup.fetches & (texture.axes == Shape.LINE)):
            m.d.comb += [y.coordinate.eq(0), y.is_index.eq(1)]
        with m.If(lookup.fetches & (lookup.operands[3] > texture.last_level)):
            m.d.comb += x.coordinate.eq(-1)
        return axes

    def _detail(
        self, m: Module, lookup: data.View, texture: data.View, asked: Value
    ) -> tuple[Value, Value]:
        """The level with the weight of the next below it, and whether texels are blended."""
        biased = named(m, asked + texture.bias.as_signed())
        raised = Mux(biased < texture.least_detail, texture.least_detail, biased[:-1])
        minifies = raised.any() & texture.most_detail.any()
        filters = encoding_is(texture.encoding, lambda x: not x.is_integer) & ~lookup.fetches
        linear = filters & Mux(minifies, texture.minify_linear, texture.magnify_linear)

        detail = Signal(len(texture.last_level) + WEIGHT_BITS)
        present = named(m, least(raised, texture.most_detail, texture.last_level << WEIGHT_BITS))
        with m.If(lookup.fetches):
            m.d.comb += detail[WEIGHT_BITS:].eq(lookup.operands[3])
        with m.Elif(filters & texture.levels_linear):
            m.d.comb += detail.eq(present)
        with m.Else():  # The nearest level, and of two the larger.
            m.d.comb += detail[WEIGHT_BITS:].eq(present + (1 << WEIGHT_BITS - 1) - 1 >> WEIGHT_BITS)
        return detail, linear

    def _describe_texels(self, m: Module, each: data.View, texture: data.View) -> None:
        encoding = Mux(texture.encoding > max(Encoding), Encoding.UINT32, texture.encoding)
        wider = (encoding.matches(*(x for x in Encoding if x.bits > bits)) for bits in (8, 16))
        m.d.comb += [
            each.recipe.encoding.eq(encoding),
            each.recipe.sources.eq(Cat(texture.red, texture.green, texture.blue, texture.alpha)),
            each.memory.log_texel_bytes.eq(sum(wider) + least(texture.log_channels, 2)),
            each.memory.offset.eq(texture.address),
            each.memory.row_pitch.eq(texture.row_pitch),
            each.memory.slice_pitch.eq(texture.slice_pitch),
        ]

    def _describe_level(self, m: Module, each: data.View, texture: data.View, level: Value) -> None:
        """As `eddy_arch.textures.level_side` and `level_column` do."""
        level = named(m, level[: len(texture.last_level)])
        m.d.comb += [
            each.x.side.eq(_at_least_one(texture.width >> level)),
            each.y.side.eq(_at_least_one(texture.height >> level)),
            each.z.side.eq(
                _at_least_one(texture.depth >> Mux(texture.axes == Shape.VOLUME, level, 0))
            ),
        ]
        width = _at_least_one(texture.width >> level)
        m.d.comb += each.memory.column.eq(2 * (_at_least_one(texture.width) - width) + level)

    def _count_passes(self, m: Module, each: data.View, chosen: stream.Interface) -> None:
        """Both levels of one word, and then the next word."""
        word, is_second, log_bytes = Signal(2), Signal(), each.memory.log_texel_bytes
        ends_word, is_last_word = Signal(), Signal()
        moves = pipeline(m, chosen, self.level_pass, stages=1, ends=ends_word & is_last_word)
        m.d.comb += [
            ends_word.eq(is_second | (each.recipe.level.weight == 0)),
            is_last_word.eq(word == Cat(log_bytes >= 3, log_bytes >= 4)),
            each.recipe.word.eq(word),
            each.recipe.is_last_word.eq(is_last_word),
            each.recipe.level.is_second.eq(is_second),
            self.level_pass.p.eq(registered(m, each, moves, "level_pass")),
        ]
        with m.If(moves & chosen.valid):
            m.d.sync += is_second.eq(~ends_word)
            with m.If(ends_word):
                m.d.sync += word.eq(Mux(is_last_word, 0, word + 1))


def _fixed(m: Module, bits: Value, point: Value, moves: Value) -> Value:
    """A cycle later: a float times 2^`point`, rounded down. A large one keeps its low bits."""
    fraction, exponent, negative = bits[:23], bits[23:31], bits[31]
    # The significand starts above all that is kept. Bit 0 is for what falls off.
    raised = Cat(C(0, 1 + COORDINATE_BITS), fraction, exponent.any())
    distance = named(m, 127 + 23 + COORDINATE_BITS - point - exponent)
    shifted = shift_right_sticky(m, raised, Mux(distance[-1], 0, distance[:-1]))
    kept = Cat(shifted[: 1 + COORDINATE_BITS], shifted[1 + COORDINATE_BITS :].any())
    kept = registered(m, Mux(exponent.all() & fraction.any(), 0, kept), moves, "size")
    size = Cat(kept[1:], 0).as_signed()
    return Mux(registered(m, negative, moves), ~size + ~kept[0], size)


def _at_least_one(side: Value) -> Value:
    return Cat(side[0] | ~side[1:].any(), side[1:])
