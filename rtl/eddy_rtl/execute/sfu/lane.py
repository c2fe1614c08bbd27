"""One lane of the special-function unit."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.operations import OPERATION_BITS
from eddy_arch.special import LOG_POINT, OFFSET_BITS, POINT, Parabola, parabolas

from ...lib.floats.numbers import EXPONENT_BITS, SINGLE
from ...lib.words import least, named, registered
from .reduction import TOTAL_BITS, leading_zeros, normalise, prepare, reduce

_HEIGHT_BITS = POINT + 2
"""Every curve stays between 1 and 2."""


class SfuLane(wiring.Component):
    """The data of one lane. A register's suffix is the stage that reads it."""

    moves: Signal
    """A bit for each stage: it has work, and hands that to the next in this cycle."""
    op: data.View
    """Of the work in stages 0 and 1. After those, all functions take the same steps."""
    argument: Signal
    value: Signal

    latency = 5

    def __init__(self) -> None:
        super().__init__(
            {
                "moves": In(self.latency),
                "op": In(data.ArrayLayout(OPERATION_BITS, 2)),
                "argument": In(32),
                "value": Out(32),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        def kept(value: Any, stage: int, until: int) -> Any:
            """A value of one stage, as a later one reads it."""
            for passed in range(stage, until):
                value = registered(m, value, self.moves[passed])
            return value

        # Stage 0: take the argument apart.
        argument_1, zeros_1 = (kept(each, 0, 1) for each in prepare(m, self.op[0], self.argument))

        # Stage 1: find its place on a curve, and read that segment's parabola.
        place, scale, special = reduce(m, self.op[1], normalise(m, argument_1, zeros_1))
        m.submodules.table = table = _table()
        read = table.read_port()
        m.d.comb += [
            read.addr.eq(Cat(place.position[OFFSET_BITS:], place.curve)),
            read.en.eq(self.moves[1]),
        ]
        parabola_2, offset_2 = read.data, kept(place.position[:OFFSET_BITS], 1, 2)

        # Stage 2: height = start + (slope + bend * offset) * offset.
        slope = parabola_2.slope + (parabola_2.bend * offset_2).shift_right(OFFSET_BITS)
        height = parabola_2.start + (slope * offset_2).shift_right(OFFSET_BITS)
        height_3 = kept(height[:_HEIGHT_BITS], 2, 3)

        # Stage 3: total = whole + factor * height. Unless it is 0, that is at least the height.
        scale_3 = kept(scale, 1, 3)
        total = scale_3.whole.shift_left(LOG_POINT + POINT) + scale_3.factor * height_3
        total_4 = kept(total[:TOTAL_BITS], 3, 4)
        zeros_4 = kept(leading_zeros(total[POINT:TOTAL_BITS]), 3, 4)

        # Stage 4: normalise and round.
        value = _pack(m, total_4, zeros_4, kept(scale_3.headroom, 3, 4), kept(special, 1, 4))
        m.d.comb += self.value.eq(kept(value, 4, 5))
        return m


def _pack(m: Module, total: Value, zeros: Value, headroom: Value, special: data.View) -> Value:
    """The float that is nearest to a total, or the even one of two."""
    # It moves left until its top bit is set. If its headroom runs out first, it is subnormal.
    distance = named(m, least(zeros, headroom)[: len(zeros)])
    moved = named(m, (total << distance)[:TOTAL_BITS])
    dropped = TOTAL_BITS - SINGLE.precision
    rounded = (moved + (1 << dropped - 1) - 1 + moved[dropped]).shift_right(dropped)
    # The top bit, if it is set, adds 1 to the exponent. So does a carry out of the rounding.
    size = (headroom - distance)[:EXPONENT_BITS].shift_left(SINGLE.fraction_bits) + rounded
    size = Mux(special.infinite, SINGLE.infinity, Mux(total == 0, 0, least(size, SINGLE.infinity)))
    return Mux(special.nan, SINGLE.canonical_nan, Cat(size[: SINGLE.width - 1], special.sign))


def _table() -> memory.Memory:
    """A ROM whose columns are just wide enough."""
    columns = zip(Parabola.__annotations__, zip(*parabolas(), strict=True), strict=True)
    row = data.StructLayout(
        {name: Shape.cast(range(min(column), max(column) + 1)) for name, column in columns}
    )
    rows = [each._asdict() for each in parabolas()]
    return memory.Memory(shape=row, depth=len(rows), init=rows)
