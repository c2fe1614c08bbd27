"""Looks for zeros in the weights as they are loaded."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.matrix import SPARSE_GROUP, Slot

from ..lib import sets
from ..lib.words import named
from ..ports.layouts import pulses
from . import layouts
from .numbers import Numbers, is_nonzero


class Surveyor(wiring.Component):
    """Watches the lines that go to the buffers, and gives a `survey` with the last of each strip.

    A tile is `needed` unless it is all zeros, and `dense` unless it is 2:4 sparse. Zero times NaN
    or infinity is NaN, so in a slice where A has one of those, every tile is both.
    """

    write: Signal
    tag: data.View
    elements: list[Signal]
    survey: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        elements = layouts.line_tiles(config) * config.matrix_dim
        super().__init__(
            {
                "write": In(1),
                "tag": In(layouts.line_tag(config)),
                "elements": In(Numbers.of(config).operand).array(elements),
                "survey": Out(pulses(layouts.survey(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, tag, survey = self._config, self.tag, self.survey.payload
        nonzero = named(m, Cat(map(is_nonzero, self.elements)))

        # The slices of this panel in which A is not finite.
        special = Signal(layouts.line_tiles(config))
        has_special = Cat(each.special for each in self.elements[: config.matrix_dim]).any()
        with m.If(self.write & tag.ends_panel):
            m.d.sync += special.eq(0)
        with m.Elif(self.write & (tag.slot == Slot.A)):
            m.d.sync += special.eq(special | sets.only(tag.slice, len(special), has_special))

        if config.skip_zeros:
            self._mark(m, survey.needed, nonzero, special)
        if config.sparsity:
            self._mark(m, survey.dense, self._excess(m, nonzero), special)
        m.d.comb += self.survey.valid.eq(self.write & tag.ends_strip)
        return m

    def _excess(self, m: Module, nonzero: Value) -> Value:
        """The elements that follow two others of their group that are not zero."""
        tag = self.tag

        # Across K, a group has one element in each of four lines.
        one_before, two_before = Signal.like(nonzero), Signal.like(nonzero)
        with m.If(self.write & (tag.index % SPARSE_GROUP == SPARSE_GROUP - 1)):
            m.d.sync += [one_before.eq(0), two_before.eq(0)]
        with m.Elif(self.write & tag.across):
            m.d.sync += one_before.eq(one_before | nonzero)
            m.d.sync += two_before.eq(two_before | one_before & nonzero)

        along = []
        for first in range(0, len(nonzero), SPARSE_GROUP):
            a, b, c, d = nonzero[first : first + SPARSE_GROUP]
            along += [Cat(0, 0, a & b & c, (a & b | a & c | b & c) & d)]
        return named(m, Mux(tag.across, two_before & nonzero, Cat(along)))

    def _mark(self, m: Module, marks: data.View, elements: Value, special: Value) -> None:
        """Marks each tile of the strip that has one of these `elements`."""
        tag, dim, tiles = self.tag, self._config.matrix_dim, layouts.strip_tiles(self._config)
        found = named(m, Cat(elements.word_select(n, dim).any() for n in range(len(special))))
        tile = tag.tile[: tiles.bit_length() - 1]
        for number, mark in enumerate(marks):
            new = Mux(tag.across, 0 if number else found, found[number]) << tile
            earlier = Signal(tiles)
            m.d.comb += mark.eq(earlier | new | special[number].replicate(tiles))
            with m.If(self.write & (tag.slot == Slot.B)):
                m.d.sync += earlier.eq(Mux(tag.ends_strip, 0, mark))
