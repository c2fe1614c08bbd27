"""From an element's bits to the form that the cells multiply."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.formats import ENCODINGS, SCALE_BIAS, SCALE_NAN, Float, Format, Integer, Specials
from eddy_arch.matrix import SIGNIFICAND_BITS

from ..lib.words import named, negate_if
from .numbers import FRACTION_BITS, Numbers


class Decoder(wiring.Component):
    """Decodes an element every cycle; `operand` follows `latency` cycles later.

    `scale` counts only in an MX format. An element that is not `present` is zero, whatever its
    `code` and `scale`: that is how ragged edges are padded. With `mixed_products`, an integer
    becomes a float unless the product is `integer`.
    """

    code: Signal
    format: Signal
    integer: Signal
    scale: Signal
    present: Signal
    operand: data.View

    latency = 2

    def __init__(self, config: Config, formats: Sequence[Format]) -> None:
        self._formats = formats
        self._numbers = Numbers.of(config)
        self._converts = config.mixed_products and self._numbers.has_floats
        super().__init__(
            {
                "code": In(self._numbers.code_bits),
                "format": In(Format),
                "integer": In(1),
                "scale": In(8),
                "present": In(1),
                "operand": Out(self._numbers.operand),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        # Stage 1 takes the fields apart. Only it knows the formats.
        self._negative = Signal()
        self._magnitude = Signal(SIGNIFICAND_BITS)
        self._exponent = Signal.like(self.operand.exponent)
        self._special = Signal()
        is_float = Signal()
        m.d.sync += [self._magnitude.eq(0), self._special.eq(0), is_float.eq(0)]
        m.d.sync += self._exponent.eq(0)
        with m.If(self.present), m.Switch(self.format):
            for each in self._formats:
                with m.Case(each):
                    if isinstance(number := ENCODINGS[each].number, Integer):
                        self._unpack_integer(m, number)
                        with m.If(self._converts & ~self.integer):
                            m.d.sync += is_float.eq(1)
                            m.d.sync += self._exponent.eq(-self._numbers.exponents.start)
                    elif isinstance(number, Float):
                        self._unpack_float(m, number, each.is_scaled)
                        m.d.sync += is_float.eq(1)

        # Stage 2 normalises subnormals, so that exponents alone say which product is largest.
        magnitude: Value = self._magnitude
        distance: list[Value] = []
        for level in reversed(range(FRACTION_BITS.bit_length())):
            shifts = named(m, is_float & (magnitude[-(1 << level) :] == 0))
            moved = magnitude[: -(1 << level)].shift_left(1 << level)
            magnitude = named(m, Mux(shifts, moved, magnitude))
            distance.insert(0, shifts)
        m.d.sync += [
            self.operand.significand.eq(negate_if(self._negative, Cat(magnitude, 0))),
            self.operand.exponent.eq(self._exponent - Cat(distance)),
            self.operand.zero.eq(self._magnitude == 0),
            self.operand.special.eq(self._special),
        ]
        return m

    def _unpack_integer(self, m: Module, number: Integer) -> None:
        negative = self.code[7] & number.signed
        m.d.sync += [
            self._negative.eq(negative),
            self._magnitude.eq(negate_if(negative, self.code[:8])),
        ]

    def _unpack_float(self, m: Module, number: Float, scaled: bool) -> None:
        fraction = self.code[: number.fraction_bits]
        field = self.code[number.fraction_bits :][: number.exponent_bits]
        kept = fraction.shift_left(FRACTION_BITS)[-FRACTION_BITS:]
        offset = -number.bias - FRACTION_BITS - self._numbers.exponents.start
        exponent = (field | (field == 0)) + (
            self.scale + (offset - SCALE_BIAS) if scaled else offset
        )
        m.d.sync += [
            self._negative.eq(self.code[number.fraction_bits + number.exponent_bits]),
            self._magnitude.eq(Cat(kept, field.any())),
            self._exponent.eq(exponent),
        ]

        nan = self.scale == SCALE_NAN if scaled else 0
        if number.specials is Specials.IEEE:
            m.d.sync += self._special.eq(field.all())
            nan |= field.all() & fraction.any()
        elif number.specials is Specials.ALL_ONES_IS_NAN:
            nan |= field.all() & fraction.all()
        with m.If(nan):
            m.d.sync += [self._special.eq(1), self._magnitude.eq(0)]
