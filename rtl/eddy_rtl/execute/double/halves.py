"""From a beat of doubles to the results that commit takes, which have 32 bits a lane."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ...lib.floats.numbers import DOUBLE, answer_in
from ...lib.words import registered
from ...ports import layouts


def answers(config: Config) -> data.StructLayout:
    """A beat that has been computed. Unless its ticket says `double`, only low halves count."""
    lanes = layouts.per_lane(config, answer_in(DOUBLE))
    return data.StructLayout(
        {"lanes": lanes, "ticket": layouts.ticket(config), "mask": config.beat_lanes}
    )


class Halves(wiring.Component):
    """Offers the low halves with the flags, and then the high halves. Latency is one cycle.

    It takes the next beat in the cycle in which the `last` result of this one leaves.
    """

    given: stream.Interface
    result: stream.Interface

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "given": In(stream.Signature(answers(config))),
                "result": Out(stream.Signature(layouts.result(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        result, second = self.result.p, Signal()
        beat = registered(m, self.given.p, self.given.valid & self.given.ready)
        is_last = second | ~beat.ticket.double
        m.d.comb += [
            self.given.ready.eq(~self.result.valid | self.result.ready & is_last),
            result.last.eq(is_last),
            result.ticket.eq(beat.ticket),
            result.ticket.second.eq(second),
            result.ticket.more.eq(beat.ticket.more | ~is_last),
            result.mask.eq(beat.mask),
        ]
        for value, flags, lane in zip(result.value, result.flags, beat.lanes, strict=True):
            m.d.comb += value.eq(Mux(second, lane.value[32:], lane.value[:32]))
            m.d.comb += flags.eq(Mux(second, 0, lane.flags))

        with m.If(self.given.ready):
            m.d.sync += [self.result.valid.eq(self.given.valid), second.eq(0)]
        with m.Elif(self.result.ready):
            m.d.sync += second.eq(1)
        return m
