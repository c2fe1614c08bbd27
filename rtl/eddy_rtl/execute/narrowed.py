"""Lets a unit with few lanes serve a whole beat."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform

from eddy_arch import Config

from ..lib import sets
from ..lib.words import registered
from .unit import ExecutionUnit


class Narrowed(ExecutionUnit):
    """Gives the `narrow` unit one part of a beat after another, and leaves out the empty ones.

    The request stays where it is until its result is taken.
    """

    def __init__(self, config: Config, narrow: ExecutionUnit) -> None:
        self._narrow = narrow
        super().__init__(config)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.narrow = narrow = self._narrow
        request, result, width = self.request.p, self.result.p, narrow.config.beat_lanes
        parts = self.config.beat_lanes // width
        served, part = Signal(parts), Signal(range(parts))
        left = Cat(request.mask.word_select(each, width).any() for each in range(parts)) & ~served

        with m.FSM():
            with m.State("choose"), m.If(self.request.valid):
                m.d.sync += [part.eq(sets.lowest(left)), served.eq(served | sets.only_lowest(left))]
                with m.If(left.any()):
                    m.next = "send"
                with m.Else():
                    m.next = "offer"
            with m.State("send"):
                m.d.comb += narrow.request.valid.eq(1)
                with m.If(narrow.request.ready):
                    m.next = "wait"
            with m.State("wait"), m.If(narrow.result.valid):
                m.next = "choose"
            with m.State("offer"):
                m.d.comb += [self.result.valid.eq(1), self.request.ready.eq(self.result.ready)]
                with m.If(self.result.ready):
                    m.d.sync += served.eq(0)
                    m.next = "choose"

        m.d.comb += [
            narrow.request.p.unit.eq(request.unit),
            narrow.request.p.op.eq(request.op),
            narrow.result.ready.eq(1),
            result.ticket.eq(registered(m, request.ticket, name="ticket")),
            result.mask.eq(request.mask),
            result.last.eq(1),
        ]
        for name in "mask", "rounding", "a", "b", "c":
            own, whole = (Cat(each[name]) for each in (narrow.request.p, request))
            m.d.comb += own.eq(whole.word_select(part, len(own)))
        for name in "value", "flags":
            answers = (
                registered(m, narrow.result.p[name], narrow.result.valid & (part == each), name)
                for each in range(parts)
            )
            m.d.comb += result[name].eq(Cat(answers))
        return m
