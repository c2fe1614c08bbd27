"""One lane of the special-function unit."""

from typing import Any

from amaranth import C, Cat, Module, Shape, Signal
from amaranth.build import Platform
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.operations import OPERATION_BITS, Rounding
from eddy_arch.special import LOG_POINT, OFFSET_BITS, POINT, Parabola, parabolas

from ...lib.floats.numbers import unnormalised
from ...lib.floats.rounding import round_to_float
from ...lib.floats.summation import normalise
from ...lib.words import registered
from .reduction import TOTAL_BITS, prepare, reduce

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

    latency = 7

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
        argument_1 = kept(prepare(m, self.op[0], self.argument), 0, 1)

        # Stage 1: find its place on a curve, and read that segment's parabola.
        place, scale, special = reduce(m, self.op[1], argument_1)
        m.submodules.table = table = _table()
        read = table.read_port()
        m.d.comb += [
            read.addr.eq(Cat(place.position[OFFSET_BITS:], place.curve)),
            read.en.eq(self.moves[1]),
        ]
        parabola_2 = read.data
        offset_2 = kept(place.position[:OFFSET_BITS], 1, 2)

        # Stages 2 and 3: start + (slope + bend * offset) * offset.
        slope_3 = kept(
            parabola_2.slope + (parabola_2.bend * offset_2).shift_right(OFFSET_BITS), 2, 3
        )
        rise = (slope_3 * kept(offset_2, 2, 3)).shift_right(OFFSET_BITS)
        height_4 = kept((kept(parabola_2.start, 2, 3) + rise)[:_HEIGHT_BITS], 3, 4)

        # Stage 4: whole + factor * height.
        scale_4 = kept(scale, 1, 4)
        total = scale_4.whole.shift_left(LOG_POINT + POINT) + scale_4.factor * height_4
        total_5 = kept(total[: TOTAL_BITS + 1].as_signed(), 4, 5)

        # Stage 5: normalise. A height is at least 1, so that bounds the leading zeros.
        number = Signal(unnormalised(TOTAL_BITS))
        m.d.comb += [
            number.significand.eq(abs(total_5)),
            number.headroom.eq(kept(scale_4.headroom, 4, 5)),
            number.sign.eq(kept(scale_4.negated, 4, 5) ^ (total_5 < 0)),
        ]
        number_6 = kept(normalise(m, number, zeros=TOTAL_BITS - 1 - POINT), 5, 6)

        # Stage 6: round.
        answer = round_to_float(m, number_6, kept(special, 1, 6), C(Rounding.RNE))
        m.d.comb += self.value.eq(kept(answer.value, 6, 7))
        return m


def _table() -> memory.Memory:
    """A ROM whose columns are just wide enough."""
    columns = zip(Parabola._fields, zip(*parabolas(), strict=True), strict=True)
    row = data.StructLayout(
        {name: Shape.cast(range(min(column), max(column) + 1)) for name, column in columns}
    )
    rows = [each._asdict() for each in parabolas()]
    return memory.Memory(shape=row, depth=len(rows), init=rows)
