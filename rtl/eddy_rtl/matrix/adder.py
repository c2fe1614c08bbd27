"""The foot of a column: adds its sum to an accumulator, and rounds once."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.matrix import ACCUMULATOR_GUARD_BITS, SUM_GUARD_BITS

from ..lib.floats.numbers import SINGLE
from ..lib.words import delayed, named, negate_if, registered, shift_to_top
from .numbers import Numbers
from .wires import saturated

# Exponents here count from the weight of a subnormal accumulator's lowest guard bit.
_ORIGIN = 1 - SINGLE.bias - SINGLE.fraction_bits - ACCUMULATOR_GUARD_BITS


class ColumnAdder(wiring.Component):
    """`new` is `old` plus the column's sum, `latency` cycles later: FP32, or INT32 if `integer`."""

    sum: Signal
    scale: data.View
    old: Signal
    integer: Signal
    new: Signal

    latency = 6

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        super().__init__(
            {
                "sum": In(numbers.sum),
                "scale": In(numbers.scale),
                "old": In(32),
                "integer": In(1),
                "new": Out(32),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        wrapped = (self.old + self.sum.shift_right(self._numbers.guard_bits))[:32]
        new = delayed(m, wrapped, self.latency - 1)
        if self._numbers.has_floats:
            new = Mux(delayed(m, self.integer, self.latency - 1), new, self._add_floats(m))
        m.d.comb += self.new.eq(registered(m, new))
        return m

    def _add_floats(self, m: Module) -> Value:
        """The logic of the last stage, and the five registered stages before it."""
        fraction, field, sign = self.old[: SINGLE.fraction_bits], self.old[-9:-1], self.old[-1]
        nan = field.all() & fraction.any()
        plus_infinity = self.scale.plus_infinity | nan | (field.all() & ~sign)
        minus_infinity = self.scale.minus_infinity | nan | (field.all() & sign)

        # 1: find the term whose lowest bit weighs more.
        old = negate_if(sign, Cat(fraction, field.any(), 0)).as_signed()
        old_term = named(m, old.shift_left(ACCUMULATOR_GUARD_BITS))
        old_exponent = named(m, (field - field.any())[: len(field)])
        sum_term = self.sum.shift_left(SUM_GUARD_BITS)
        offset = 2 * self._numbers.exponents.start - self._numbers.guard_bits - SUM_GUARD_BITS
        sum_exponent = named(m, self.scale.exponent + (offset - _ORIGIN))
        difference = named(m, sum_exponent - old_exponent)
        leads = named(m, (difference >= 0) & self.sum.any())
        stays = registered(m, Mux(leads, sum_term, old_term))
        moves = registered(m, Mux(leads, old_term, sum_term))
        distance = registered(m, saturated(abs(difference), len(sum_term).bit_length()))
        exponent = Signal(range(max(1 << len(field), 2 * self._numbers.exponents.stop - _ORIGIN)))
        m.d.sync += exponent.eq(Mux(leads, sum_exponent, old_exponent))

        # 2: align and add.
        total = registered(m, stays + (moves >> distance))
        width = len(total) - 1
        room = registered(m, exponent + (width - SINGLE.precision - ACCUMULATOR_GUARD_BITS))

        # 3: take the magnitude.
        magnitude = registered(m, abs(total)[:width])
        room = registered(m, room)

        # 4 and 5: normalise as far as the smallest exponent allows, by bytes and then by bits.
        zero_bytes = Signal(range(width // 8 + 1))
        for count in range(1, width // 8 + 1):
            with m.If((magnitude[-8 * count :] == 0) & (room[3:] >= count)):
                m.d.comb += zero_bytes.eq(count)
        room = registered(m, Mux(magnitude.any(), room - 8 * zero_bytes, 0)[: len(room)])
        magnitude = registered(m, (magnitude << zero_bytes.shift_left(3))[:width])

        top, shifted = shift_to_top(m, magnitude, room, keep=SINGLE.precision + 2, zeros=7)
        top = registered(m, top)
        below = registered(m, (room - shifted)[: len(room)])

        # 6: round to nearest even. A carry goes on into the exponent, even as far as infinity.
        sticky, half, fraction, hidden = top[0], top[1], top[2:-1], top[-1]
        field = saturated(below + hidden, SINGLE.exponent_bits)
        rounded = Cat(fraction, field) + (half & (sticky | fraction[0]))
        finite = Cat(Mux(field.all(), SINGLE.infinity, rounded[:-1]), delayed(m, total[-1], 3))
        plus, minus = (delayed(m, each, 5) for each in (plus_infinity, minus_infinity))
        infinite = Mux(plus & minus, SINGLE.canonical_nan, SINGLE.infinity | minus << 31)
        return Mux(plus | minus, infinite, finite)
