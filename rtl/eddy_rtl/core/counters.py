"""A core's counters."""

from amaranth import Array, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.counters import COUNTER_BITS, COUNTERS, STALLS

from ..lib import sets
from ..ports import payloads


class Counters(wiring.Component):
    """Adds up `events` while `running`, two cycles late. `value` follows `select` a cycle late.

    Any number of stall events may be set. A cycle without an instruction goes to the first of them
    alone, and to the last stall if none is set, so instructions and stalls add up to the cycles.
    """

    running: Signal
    events: data.View
    select: Signal
    value: Signal
    thread_instructions: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "running": In(1),
                "events": In(payloads.events(config)),
                "select": In(range(len(COUNTERS))),
                "value": Out(COUNTER_BITS),
                "thread_instructions": Out(COUNTER_BITS),  # That counter, for the CSR `minstret`.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        events, counting = Signal.like(self.events), Signal()
        m.d.sync += [events.eq(self.events), counting.eq(self.running)]

        gains: dict[str, Value] = {counter.name: events[counter.name] for counter in COUNTERS}
        unexplained = ~events.instructions
        for stall in STALLS[:-1]:
            gains[stall.name] = unexplained & events[stall.name]
            unexplained &= ~events[stall.name]
        gains[STALLS[-1].name] = unexplained

        totals = {name: Signal(COUNTER_BITS, name=name) for name in gains}
        for name, total in totals.items():
            gain = Signal(len(gains[name]), name=f"{name}_gain")
            m.d.sync += [gain.eq(sets.when(counting, gains[name])), total.eq(total + gain)]
        m.d.sync += self.value.eq(Array(totals.values())[self.select])
        m.d.comb += self.thread_instructions.eq(totals["thread_instructions"])
        return m
