"""Shares a sampler between the warps and the matrix unit's copy engine."""

from amaranth import Module
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ...matrix.sharing import merge
from ...ports.memory import texel_port, texture_misses
from . import shapes

MOST_STAGES = 64
"""More lookups than a sampler holds, apart from those in its cache's queue of misses."""


class SamplerSharer(wiring.Component):
    """To the warps it is a sampler, with a `lookup` and an `answer`. It adds no cycle.

    While both have lookups, they take turns. Answers come in order, so a queue of one bit says
    whose each is.
    """

    lookup: stream.Interface
    answer: stream.Interface
    texels: wiring.PureInterface
    sampler_lookup: stream.Interface
    sampler_answer: stream.Interface

    def __init__(self, config: Config) -> None:
        self._depth = MOST_STAGES + 2 * texture_misses(config)
        lookup, answer = (stream.Signature(each(config)) for each in (shapes.lookup, shapes.answer))
        super().__init__(
            {
                "lookup": In(lookup),
                "answer": Out(answer),
                "texels": In(texel_port(config)),
                "sampler_lookup": Out(lookup),
                "sampler_answer": In(answer),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.owners = owners = SyncFIFOBuffered(width=1, depth=self._depth)
        asked, lookup, answer = self.texels.lookup, self.sampler_lookup, self.sampler_answer
        fetch, either = (lookup.signature.create(path=(name,)) for name in ("fetch", "either"))
        operands = asked.p.x, asked.p.y, asked.p.layer, asked.p.level
        is_for_copy = owners.r_data
        m.d.comb += [
            fetch.valid.eq(asked.valid),
            asked.ready.eq(fetch.ready),
            *(each.eq(value) for each, value in zip(fetch.p.operands, operands, strict=True)),
            fetch.p.handle.eq(asked.p.handle >> shapes.HANDLE_SHIFT),
            fetch.p.fetches.eq(1),
            owners.w_data.eq(merge(m, self.lookup, fetch, either)),
            lookup.valid.eq(either.valid & owners.w_rdy),
            lookup.p.eq(either.p),
            either.ready.eq(lookup.ready & owners.w_rdy),
            owners.w_en.eq(either.valid & either.ready),
        ]
        m.d.comb += [
            self.answer.valid.eq(answer.valid & ~is_for_copy),
            self.answer.p.eq(answer.p),
            self.texels.answer.valid.eq(answer.valid & is_for_copy),
            self.texels.answer.p.eq(answer.p.components),
            answer.ready.eq(is_for_copy | self.answer.ready),
            owners.r_en.eq(answer.valid & answer.ready),
        ]
        return m
