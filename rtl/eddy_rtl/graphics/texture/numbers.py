"""The arithmetic of a filter, as `eddy.model.graphics.filtering` has it.

A word has up to four channels, each with a lane of the filter. Only lane 0 can meet a float, and
lane 1 a half, so the other two need no exponent.
"""

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from eddy_arch.textures import SCALING_BITS, SIGNIFICAND_BITS, WEIGHT_BITS, Encoding

from ...lib.words import least, named, negate_if, registered, shift_to_top

BLEND_CYCLES, ENCODE_CYCLES = 3, 4
_FACTOR_BITS = 17
"""An FPGA's multiplier takes so many, and a sign."""

NUMBER = data.StructLayout(
    {
        "significand": signed(SIGNIFICAND_BITS + 1),
        "exponent": 8,
        **dict.fromkeys(("plus_infinity", "minus_infinity", "minus_zero"), 1),
    }
)

_BIAS, _FRACTION_BITS = 127, 23


def encodings_of(lane: int) -> list[Encoding]:
    """Those that the filter's lane has to blend."""
    return [each for each in Encoding if not each.is_integer and lane < 32 // each.bits]


def decode(m: Module, lane: int, encoding: Value, word: Value, light: Value) -> data.View:
    """The lane's channel of a word. `light` is what that stands for in sRGB."""
    number = Signal(NUMBER)
    m.d.comb += number.exponent.eq(_BIAS - 1)
    with m.Switch(encoding):
        for each in encodings_of(lane):
            code = word.word_select(lane, each.bits)
            with m.Case(each):
                if each.is_float:
                    _decode_float(m, number, code, 5 if each.bits == 16 else 8)
                    continue
                if each is Encoding.SRGB8:
                    code = light
                elif each.is_signed:  # The least code means what the one above it does.
                    code = (code | (code == 1 << each.bits - 1)).as_signed()
                m.d.comb += number.significand.eq(code << SIGNIFICAND_BITS - each.divisor_bits)
    return number


def _decode_float(m: Module, number: data.View, code: Value, exponent_bits: int) -> None:
    fraction, exponent, negative = (
        code[: -1 - exponent_bits],
        code[-1 - exponent_bits : -1],
        code[-1],
    )
    size = Cat(fraction, exponent.any(), 0)
    rebias = _BIAS - ((1 << exponent_bits - 1) - 1)
    m.d.comb += [
        number.significand.eq(negate_if(negative, size) << SIGNIFICAND_BITS + 1 - len(size)),
        number.exponent.eq((exponent | ~exponent.any()) + rebias),
        number.plus_infinity.eq(exponent.all() & (fraction.any() | ~negative)),
        number.minus_infinity.eq(exponent.all() & (fraction.any() | negative)),
        number.minus_zero.eq(negative & ~code[:-1].any()),
    ]


def blend(
    m: Module, lane: int, a: data.View, b: data.View, weight: Value, moves: Value
) -> data.View:
    """`BLEND_CYCLES` later: `weight` 256ths of the way from `a` to `b`."""
    start, end = Signal(NUMBER), Signal.like(b.significand)
    m.d.comb += [start.eq(a), end.eq(b.significand)]
    if any(each.is_float for each in encodings_of(lane)):
        excess = named(m, b.exponent - a.exponent)
        shifts_b = excess < 0
        distance = least(Mux(shifts_b, a.exponent - b.exponent, excess)[:-1], 31)[:5]
        shifted = named(m, Mux(shifts_b, b.significand, a.significand) >> distance)
        with m.If(weight.any()):  # Else `b` may be anything.
            m.d.comb += [
                start.plus_infinity.eq(a.plus_infinity | b.plus_infinity),
                start.minus_infinity.eq(a.minus_infinity | b.minus_infinity),
                start.minus_zero.eq(a.minus_zero & b.minus_zero),
            ]
            with m.If(shifts_b):
                m.d.comb += end.eq(shifted)
            with m.Else():
                m.d.comb += [start.significand.eq(shifted), start.exponent.eq(b.exponent)]

    start, end, weight = (registered(m, each, moves) for each in (start, end, weight))
    gap = named(m, end - start.significand)
    low, high = gap[:_FACTOR_BITS] * weight, gap[_FACTOR_BITS:].as_signed() * weight

    start, low, high = (registered(m, each, moves) for each in (start, low[WEIGHT_BITS:], high))
    blended, step = Signal(NUMBER), high.shift_left(_FACTOR_BITS - WEIGHT_BITS) + low
    m.d.comb += [blended.eq(start), blended.significand.eq(start.significand + step)]
    result: data.View = registered(m, blended, moves, "blended")
    return result


def encode(m: Module, lane: int, number: data.View, encoding: Value, moves: Value) -> Value:
    """`ENCODE_CYCLES` later: the nearest float. `encoding` comes two cycles after `number`."""
    negative = number.significand < 0
    size, limit = negate_if(negative, number.significand)[:SIGNIFICAND_BITS], number.exponent - 1
    size, limit, number = (registered(m, each, moves) for each in (size, limit[:8], number))

    size, zeros = shift_to_top(m, size, limit, len(size), len(size))
    size, zeros, number = (registered(m, each, moves) for each in (size, zeros, number))
    exponent = (number.exponent - zeros)[:8]

    # 1 / (1 - x) = (1 + x) (1 + x^2) (1 + x^4) ... divides by 2^n - 1.
    size = Cat(C(0, SCALING_BITS), size, 0)
    for power in 1, 2, 4:
        addend = Signal.like(size)
        with m.Switch(encoding):
            for each in (each for each in encodings_of(lane) if each.divisor_bits):
                with m.Case(each):
                    m.d.comb += addend.eq(size >> power * each.divisor_bits)
        size = named(m, (size + addend)[: len(size)])
    size, exponent, number = (registered(m, each, moves) for each in (size, exponent, number))

    kept = _FRACTION_BITS + 2  # With the hidden bit, and the one that decides the rounding.
    top = Mux(size[-1], size[-kept:], size[-kept - 1 : -1])
    # The hidden bit adds one to the exponent, and a carry out of the fraction one more.
    magnitude = (exponent - ~size[-1] << _FRACTION_BITS) + top[1:] + top[0]
    bits = Signal(32)
    with m.If(number.plus_infinity & number.minus_infinity):
        m.d.comb += bits.eq(0x7FC0_0000)
    with m.Elif(number.plus_infinity | number.minus_infinity):
        m.d.comb += bits.eq(Cat(C(0x7F80_0000, 31), number.minus_infinity))
    with m.Elif(number.significand == 0):
        m.d.comb += bits[31].eq(number.minus_zero)
    with m.Else():
        m.d.comb += bits.eq(Cat(magnitude[:31], number.significand < 0))
    result: Value = registered(m, bits, moves, "encoded")
    return result
