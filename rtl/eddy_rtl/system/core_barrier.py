"""`bar` across cores."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..ports import payloads
from ..ports.layouts import pulses


class CoreBarrier(wiring.Component):
    """Tells the cores that have `arrived` at a barrier when enough of them have `met`.

    The meeting does not pass through memory, so it waits until memory has `settled`: what a core
    stored before the barrier, the others then find after it.
    """

    arrived: list[stream.Interface]
    settled: Signal
    met: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "arrived": In(pulses(payloads.barrier(config))).array(config.cores),
                "settled": In(1),
                "met": Out(config.cores),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        meetings = []
        for core in self.arrived:
            there = Cat(other.valid & (other.p.id == core.p.id) for other in self.arrived)
            meetings.append(sets.when(core.valid & (sum(there) >= core.p.count), there))
        m.d.sync += self.met.eq(sets.when(self.settled & ~self.met.any(), sets.union(meetings)))
        return m
