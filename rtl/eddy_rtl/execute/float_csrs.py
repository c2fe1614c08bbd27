"""Every thread's `fcsr`."""

from amaranth import Cat, Const, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..ports import beats, layouts, payloads
from ..ports.layouts import per_thread, pulses
from ..ports.payloads import FCSR
from .csr import new_fcsrs


class FloatCsrs(wiring.Component):
    """`fcsrs` are those of the warp `lookup`, in the same cycle. Without an FPU they are zero.

    Flags accrue from each `result` of the FPU's pipe, and a warp that starts has none.
    """

    lookup: Signal
    fcsrs: data.View
    written: stream.Interface
    result: stream.Interface
    start: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "lookup": In(range(config.warps)),
                "fcsrs": Out(per_thread(config, FCSR)),
                "written": In(pulses(new_fcsrs(config))),  # By a CSR instruction.
                "result": In(pulses(layouts.result(config))),
                "start": In(pulses(payloads.start(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, result, ticket = self._config, self.result.p, self.result.p.ticket
        if not config.fpu:
            return m
        m.submodules.table = table = WarpTable(per_thread(config, FCSR), config.warps)
        m.d.comb += self.fcsrs.eq(table.read(self.lookup))

        lanes = beats.in_warp(config, ticket, result.mask)
        flags = beats.each_lane(ticket, result.flags) * config.beats
        raised = Cat(
            Cat(sets.when(active, own), Const(0, 3))
            for active, own in zip(lanes, flags, strict=True)
        )
        table.write(ticket.warp, table.read(ticket.warp).as_value() | raised, self.result.valid)
        table.write(self.start.p.warp, 0, self.start.valid)
        table.write(self.written.p.warp, self.written.p.fcsrs, self.written.valid)
        return m
