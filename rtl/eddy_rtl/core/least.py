"""The least of a warp's keys, and the lanes that have it."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.words import least, registered
from ..ports.layouts import pulses


class Least(wiring.Component):
    """Takes the keys of one `round` of lanes a cycle. The answer comes a cycle after the last.

    `key` is the least among the candidates. `lanes` has every lane with that key, candidate or not,
    from the first round on in which a candidate had it.
    """

    round: stream.Interface
    key: Signal
    lanes: Signal

    def __init__(self, config: Config, bits: int) -> None:
        self._config = config
        fields = {
            "keys": data.ArrayLayout(bits, config.round_lanes),
            "candidates": config.round_lanes,
            "number": range(config.rounds),
            "first": 1,  # Of a warp.
        }
        super().__init__(
            {
                "round": In(pulses(data.StructLayout(fields))),
                "key": Out(bits),
                "lanes": Out(config.lanes),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        given, valid = self.round.p, self.round.valid

        # First cycle: the least of this round. A bit above the key puts all candidates first.
        entries = [Cat(key, ~each) for key, each in zip(given.keys, given.candidates, strict=True)]
        of_round = registered(m, least(*entries), valid, "of_round")
        kept = registered(m, given, valid, "kept")

        # Second cycle: it takes over from that of the rounds before, or joins it.
        best, bits = Signal.like(of_round), len(self.key)
        having = Cat(key == of_round[:bits] for key in kept.keys)
        m.d.comb += [best.eq(of_round), self.key.eq(best)]
        if self._config.rounds > 1:
            arrived = registered(m, valid, name="arrived")
            earlier = registered(m, best, arrived, "earlier")
            earlier_lanes = registered(m, self.lanes, arrived, "earlier_lanes")
            stays = ~kept.first & (earlier <= of_round)
            having = Mux(stays, Cat(key == earlier[:bits] for key in kept.keys), having)
            with m.If(stays):
                m.d.comb += [best.eq(earlier), self.lanes.eq(earlier_lanes)]
        m.d.comb += self.lanes.word_select(kept.number, len(having)).eq(having)
        return m
