"""From texels to their offsets in device memory."""

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.textures import DESCRIPTOR_BYTES

from ...lib.pipeline import pipeline
from ...lib.words import named, registered
from . import shapes


class AddressFinder(wiring.Component):
    """Latency is two cycles. The border is one more texel, which lies behind the descriptor."""

    footprint: stream.Interface
    located: stream.Interface

    def __init__(self, config: Config) -> None:
        self._bits = config.offset_bits
        super().__init__(
            {
                "footprint": In(stream.Signature(shapes.footprint(config))),
                "located": Out(stream.Signature(shapes.located(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        moves = pipeline(m, self.footprint, self.located, stages=2)

        def term(value: Value, name: str) -> Value:
            kept: Value = registered(m, value[: self._bits], moves, name)
            return kept

        given, memory = self.footprint.p, self.footprint.p.memory
        columns = [
            term(memory.column + x.texel << memory.log_texel_bytes, "column") for x in given.x
        ]
        rows = [term(y.texel * memory.row_pitch, "row") for y in given.y]
        slice_start = term(given.z.texel * memory.slice_pitch, "slice")
        word_start = term(memory.offset + 4 * given.recipe.word, "word")

        given, each = registered(m, given, moves, "multiplied"), Signal.like(self.located.p)
        start = named(m, slice_start + word_start)
        handle = given.memory.handle << shapes.HANDLE_SHIFT
        border = handle | DESCRIPTOR_BYTES | Cat(C(0, 2), given.recipe.word)
        for offsets, y, row in zip(each.offsets, given.y, rows, strict=True):
            for offset, x, column in zip(offsets, given.x, columns, strict=True):
                is_border = x.is_border | y.is_border | given.z.is_border
                m.d.comb += offset.eq(Mux(is_border, border, start + (row + column)))
        m.d.comb += [
            each.starts_odd.eq(given.y[0].texel[0]),
            each.recipe.eq(given.recipe),
            self.located.p.eq(registered(m, each, moves, "located")),
        ]
        return m
