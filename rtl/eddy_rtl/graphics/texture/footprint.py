"""From coordinates to the texels round them."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.textures import (
    COORDINATE_BITS,
    NORMALISED_BITS,
    POSITION_BITS,
    WEIGHT_BITS,
    Addressing,
)

from ...lib.pipeline import pipeline
from ...lib.words import invert_if, named, registered
from . import shapes

SAMPLED_SIDE_BITS = 16


class FootprintFinder(wiring.Component):
    """Gives a `footprint` for each of the one or two slices that a pass reads, after 3 cycles."""

    level_pass: stream.Interface
    footprint: stream.Interface

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "level_pass": In(stream.Signature(shapes.level_pass(config))),
                "footprint": Out(stream.Signature(shapes.footprint(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        spanned, given = stream.Signature(0).create(), self.level_pass.p
        moves = pipeline(m, self.level_pass, spanned, stages=2)
        scaled = {name: registered(m, _scaled(m, given[name]), moves) for name in "xyz"}
        given = registered(m, given, moves, "scaled")
        positions = {x: registered(m, _position(given, x, scaled[x]), moves) for x in "xyz"}
        given = registered(m, given, moves, "positioned")

        each, is_second = Signal.like(self.footprint.p), Signal()
        weights = {name: position[:WEIGHT_BITS] for name, position in positions.items()}
        first = {name: x[WEIGHT_BITS:].as_signed() for name, x in positions.items()}
        m.d.comb += [
            each.memory.eq(given.memory),
            each.recipe.eq(given.recipe),
            each.recipe.x_weight.eq(weights["x"]),
            each.recipe.y_weight.eq(weights["y"]),
            each.recipe.slice.weight.eq(weights["z"]),
            each.recipe.slice.is_second.eq(is_second),
        ]
        for name in "xy":
            for step, index in enumerate(each[name]):
                _keep_inside(m, index, first[name] + step, given[name], given.normalised)
        _keep_inside(m, each.z, first["z"] + is_second, given.z, given.normalised)

        ends = named(m, is_second | (weights["z"] == 0))
        moves = pipeline(m, spanned, self.footprint, stages=1, ends=ends)
        m.d.comb += self.footprint.p.eq(registered(m, each, moves, "footprint"))
        with m.If(moves & spanned.valid):
            m.d.sync += is_second.eq(~ends)
        return m


def _scaled(m: Module, axis: data.View) -> Value:
    """A normalised coordinate in texels. To repeat is to drop its whole part."""
    share, mirrors = Signal(signed(COORDINATE_BITS + 2)), axis.addressing == Addressing.MIRROR
    m.d.comb += share.eq(axis.coordinate)
    with m.If(mirrors | (axis.addressing == Addressing.WRAP)):
        is_reflected = mirrors & axis.coordinate[NORMALISED_BITS]
        m.d.comb += share.eq(invert_if(is_reflected, axis.coordinate[:NORMALISED_BITS]))
    return (share * axis.side[:SAMPLED_SIDE_BITS]).shift_right(NORMALISED_BITS - POSITION_BITS)


def _position(given: data.View, name: str, scaled: Value) -> Value:
    """The first texel, and below it the weight of the second. Texel i has its centre at i + 1/2."""
    axis = given[name]
    position = Mux(given.normalised, scaled, axis.coordinate)
    blended = (position - ((1 << POSITION_BITS - 1) - 1)).shift_right(1)
    index = Mux(axis.is_index, axis.coordinate, position.shift_right(POSITION_BITS))
    return Mux(given.linear & ~axis.is_index, blended, index.shift_left(WEIGHT_BITS))


def _keep_inside(
    m: Module, index: data.View, texel: Value, axis: data.View, normalised: Value
) -> None:
    texel, wraps = named(m, texel), normalised & (axis.addressing == Addressing.WRAP)
    m.d.comb += index.texel.eq(texel)
    with m.If((texel < 0) | (texel >= axis.side)):
        m.d.comb += [
            index.texel.eq(Mux((texel < 0) == wraps, axis.side - 1, 0)),
            index.is_border.eq(axis.addressing == Addressing.BORDER),
        ]
