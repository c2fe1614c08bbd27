"""Bursts: an instruction takes the result of the one before it from a latch."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..lib.words import named
from ..ports import layouts, payloads
from ..ports.layouts import pulses
from ..ports.payloads import Pipe

LATCHES = 4
"""Each holds one register of a warp."""

LATCH_WRITE = data.StructLayout({"latch": range(LATCHES), "to_latch": 1, "to_bank": 1})
"""Where a result goes."""


class Bursts(wiring.Component):
    """Lends the latches to warps. The words themselves are in the register file.

    An instruction gets a free latch as it issues, if the next one of its warp is already queued and
    uses its result. That one then reads the latch instead of a bank, and may keep the latch for its
    own result. If it also overwrites the register, the first result never goes to a bank at all.
    With no latch free, an instruction goes the long way.
    """

    issued: stream.Interface
    chained: Signal
    successor: data.View
    reading: Signal
    latch: Signal
    from_latch: Signal
    holders: Signal
    tickets: list[data.View]
    writes: list[data.View]

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "issued": In(pulses(payloads.instruction(config))),
                "chained": In(3),  # Its sources that are the result before it.
                "successor": In(payloads.CHAIN),  # What the next one does with its result.
                "reading": In(config.warps),  # Warps that are still reading operands.
                "latch": Out(range(LATCHES)),
                "from_latch": Out(3),  # The sources that `issued` finds in `latch`.
                "holders": Out(config.warps),  # Warps whose next instruction reads a latch.
                "tickets": In(layouts.ticket(config)).array(len(Pipe)),  # Of the results.
                "writes": Out(LATCH_WRITE).array(len(Pipe)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        issued = self.issued.p
        loan = data.StructLayout(
            {"warp": len(issued.warp), "tag": len(issued.tag), "is_only_copy": 1, "is_lent": 1}
        )
        loans = [Signal(loan, name=f"loan_{latch}") for latch in range(LATCHES)]

        own = named(m, Cat(each.is_lent & (each.warp == issued.warp) for each in loans))
        # A latch that has been given back may still have beats to be read.
        free = Cat(~each.is_lent & ~sets.has(self.reading, each.warp) for each in loans)
        usable = named(m, Mux(own.any(), own, sets.only_lowest(free)))
        m.d.comb += [
            self.latch.eq(sets.lowest(own)),
            self.from_latch.eq(sets.when(own.any(), self.chained)),
            self.holders.eq(
                sets.union(sets.only(each.warp, len(self.holders), each.is_lent) for each in loans)
            ),
        ]
        for each, is_usable in zip(loans, usable, strict=True):
            with m.If(self.issued.valid & is_usable):
                m.d.sync += each.is_lent.eq(self.successor.reads)
                with m.If(self.successor.reads):
                    m.d.sync += [
                        each.warp.eq(issued.warp),
                        each.tag.eq(issued.tag),
                        each.is_only_copy.eq(self.successor.overwrites),
                    ]

        for ticket, write in zip(self.tickets, self.writes, strict=True):
            m.d.comb += write.to_bank.eq(1)
            for latch, each in enumerate(loans):
                with m.If(each.is_lent & (each.warp == ticket.warp) & (each.tag == ticket.tag)):
                    m.d.comb += [
                        write.latch.eq(latch),
                        write.to_latch.eq(1),
                        write.to_bank.eq(~each.is_only_copy),
                    ]
        return m
