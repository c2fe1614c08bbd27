"""Turns texels into the elements of a tile."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.formats import Format
from eddy_arch.operations import Rounding

from ..lib.floats import numbers
from ..lib.floats.rounding import round_to_float
from ..lib.words import delays, jam, least, named, registered, shift_right_sticky
from ..ports.layouts import pulses
from ..ports.memory import texel_port
from . import layouts

TEXELS_IN_FLIGHT = 64
"""Enough to cover the latency of a sampler that hits, and of the steps on either side of it."""
_NARROW = {Format.FP16: numbers.HALF, Format.BF16: numbers.Format(8, 7)}


class TexelReader(wiring.Component):
    """Has the texture unit fetch each `texel`, and gives its `line` 2 cycles after the answer.

    A line is the texel's elements, repeated until it is full. It cannot be refused. The reader is
    `busy` while it owes one.
    """

    texel: stream.Interface
    texels: Any
    line: stream.Interface
    busy: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "texel": In(stream.Signature(layouts.texel(config))),
                "texels": Out(texel_port(config)),
                "line": Out(pulses(8 * layouts.MAX_TEXEL_BYTES)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        lookup, answer = self.texels.lookup, self.texels.answer
        m.submodules.conversions = conversions = fifo.SyncFIFOBuffered(
            width=layouts.CONVERSION.size, depth=TEXELS_IN_FLIGHT
        )
        _, *valid = delays(m, answer.valid, 2, reset=True)
        m.d.comb += [
            lookup.valid.eq(self.texel.valid & conversions.w_rdy),
            lookup.p.eq(self.texel.p.place),
            self.texel.ready.eq(lookup.ready & conversions.w_rdy),
            conversions.w_en.eq(lookup.valid & lookup.ready),
            conversions.w_data.eq(self.texel.p.conversion),
            conversions.r_en.eq(answer.valid),
            self.texels.waiting.eq(lookup.valid | conversions.level.any()),
            self.busy.eq(Cat(conversions.level, *valid).any()),
            self.line.valid.eq(valid[-1]),
        ]

        conversion = registered(m, layouts.CONVERSION(conversions.r_data), name="conversion")
        elements = self._elements(m, answer.p, conversion.format)
        with m.Switch(conversion.log_bytes):
            for log_bytes in range(layouts.MAX_TEXEL_BYTES.bit_length()):
                with m.Case(log_bytes):
                    copies = layouts.MAX_TEXEL_BYTES >> log_bytes
                    m.d.sync += self.line.p.eq(elements[: 8 << log_bytes].replicate(copies))
        return m

    def _elements(self, m: Module, components: data.View, format: Value) -> Signal:
        """A cycle later: all four components in that format, side by side."""
        words, elements = registered(m, components, name="words"), Signal.like(self.line.p)
        narrow = {
            name: Cat(_narrowed(m, x, form) for x in components) for name, form in _NARROW.items()
        }
        with m.Switch(format):
            for name, floats in narrow.items():
                with m.Case(name):
                    m.d.comb += elements.eq(floats)
            with m.Case(Format.TF32):
                m.d.comb += elements.eq(words)
            with m.Default():
                m.d.comb += elements.eq(Cat(word[:8] for word in words))
        return elements


def _narrowed(m: Module, bits: Value, form: numbers.Format) -> Value:
    """A cycle later: the float of that `form` which is nearest to a single."""
    single = numbers.unpack(m, bits)
    number, special = Signal(numbers.normalised(form)), Signal(numbers.SPECIAL)
    exponent = named(m, single.exponent - (numbers.SINGLE.bias - form.bias))
    significand = jam(single.significand, len(number.significand))
    # Below the least exponent, the significand moves right instead.
    distance = named(m, Mux(exponent < 1, 1 - exponent, 0)[: len(single.exponent)])
    m.d.sync += [
        number.significand.eq(shift_right_sticky(m, significand, distance)),
        number.exponent.eq(least(exponent, (1 << form.exponent_bits) - 1)),
        number.sign.eq(single.sign),
        *(special[name].eq(single[name]) for name in ("nan", "infinite", "sign")),
    ]
    rounded: Value = round_to_float(m, number, special, C(Rounding.RNE, 3), form).value
    return rounded[: form.width]
