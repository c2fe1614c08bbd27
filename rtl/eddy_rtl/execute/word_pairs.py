"""How accesses of 64 bits pass through a memory system whose lanes have 32.

A beat becomes two requests, in which each thread has two neighbouring lanes. With four lanes:

    first request    low 0   high 0   low 1   high 1
    second request   low 2   high 2   low 3   high 3

The two words of a double lie in one line, or one row of shared memory. So the coalescer keeps them
in one part, and they take effect together. Only in a stack do they lie apart.
"""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.memory_map import Space

from ..lib.words import named
from ..ports import beats, layouts


def high_operands(config: Config) -> data.StructLayout:
    """The high halves of a request's `data` and `compare`."""
    return data.StructLayout(dict.fromkeys(["data", "compare"], layouts.per_lane(config, 32)))


class Pairing(wiring.Component):
    """Makes those requests of a `beat` of doubles that have a lane. Others pass. Combinational."""

    beat: stream.Interface
    high: data.View
    request: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        requests = stream.Signature(layouts.memory_request(config))
        super().__init__(
            {"beat": In(requests), "high": In(high_operands(config)), "request": Out(requests)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, beat, request = self._config, self.beat.p, self.request.p
        width = config.beat_lanes
        masks = named(m, Cat(active.replicate(2) for active in beat.mask))
        sent_first = Signal()
        second = named(m, sent_first | ~masks[:width].any())
        has_more = named(m, beat.ticket.double & ~second & masks[width:].any())
        m.d.comb += [
            self.request.valid.eq(self.beat.valid),
            self.beat.ready.eq(self.request.ready & ~has_more),
            request.eq(beat),
        ]
        with m.If(self.request.valid & self.request.ready):
            m.d.sync += sent_first.eq(has_more)

        words = []
        for lane, (space, offset) in enumerate(zip(beat.space, beat.offset, strict=True)):
            in_stack = (space == Space.GLOBAL) & (offset >= config.heap_bytes)
            above = offset | Mux(in_stack, 4 * config.lanes, 4)
            words.append((space, offset, beat.data[lane], beat.compare[lane]))
            words.append((space, above, self.high.data[lane], self.high.compare[lane]))
        with m.If(beat.ticket.double):
            m.d.comb += [
                request.ticket.second.eq(second),
                request.ticket.more.eq(beat.ticket.more | has_more),
                request.mask.eq(Mux(second, masks[width:], masks[:width])),
            ]
            for index, name in enumerate(["space", "offset", "data", "compare"]):
                for lane, field in enumerate(request[name]):
                    m.d.comb += field.eq(
                        Mux(second, words[width + lane][index], words[lane][index])
                    )
        return m


class Unpairing(wiring.Component):
    """Turns an `answer` to such a request into results: its low halves, then its high halves.

    Other answers pass. Combinational.
    """

    answer: stream.Interface
    result: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        results = stream.Signature(layouts.result(config))
        super().__init__({"answer": In(results), "result": Out(results)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, answer, result = self._config, self.answer.p, self.result.p
        lows, highs = beats.halves(answer.ticket, answer.mask)
        sent_lows = Signal()
        second = named(m, sent_lows | ~lows.any())
        has_more = named(m, answer.ticket.double & ~second & highs.any())
        m.d.comb += [
            self.result.valid.eq(self.answer.valid),
            self.answer.ready.eq(self.result.ready & ~has_more),
            result.eq(answer),
        ]
        with m.If(self.result.valid & self.result.ready):
            m.d.sync += sent_lows.eq(has_more)

        with m.If(answer.ticket.double):
            m.d.comb += [
                result.ticket.second.eq(second),
                result.last.eq(answer.last & ~has_more),
                result.mask.eq(Mux(second, highs, lows)),
            ]
            for lane, value in enumerate(result.value):
                low, high = (answer.value[(2 * lane + h) % config.beat_lanes] for h in (0, 1))
                m.d.comb += value.eq(Mux(second, high, low))
        return m
