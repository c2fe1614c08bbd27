"""Operands: the two cycles from issue to the pipes."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config
from eddy_arch.isa import IMMEDIATES

from ..lib import sets
from ..lib.credits import ROOM
from ..lib.words import delayed, registered
from ..ports import layouts, payloads
from ..ports.fields import extract, sources
from ..ports.layouts import pulses
from ..ports.payloads import Pipe
from .collector import OperandCollector
from .latches import LatchOwners
from .register_file import EVENTS as REGISTER_EVENTS
from .register_file import RegisterFile

EVENTS = "alu_beats", "fpu_beats", "load_store_beats", *REGISTER_EVENTS
"""The counters that this stage drives."""


class Operands(wiring.Component):
    """Hands an instruction to the collector of its pipe, and looks up what all its beats share.

    `group`, `place` and `reserved_modes` must be those of `warp`, in the same cycle. An instruction
    is `executed` as its first beat would reach its pipe, unless the core has `faulted` by then. It
    will then finish, however long its beats take. `collector.OperandCollector` has the other ports.
    """

    issued: stream.Interface
    plan: data.View
    is_overwritten: Signal
    warp: Signal
    group: data.View
    place: data.View
    reserved_modes: Signal
    faulted: Signal
    executed: stream.Interface
    writes: list[stream.Interface]
    pause: list[Signal]
    work: list[stream.Interface]
    highs: list[data.View]
    room: list[data.View]
    reading: list[Signal]
    events: data.View
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        events = payloads.events(config).members
        for_each_pipe = {
            "writes": In(pulses(layouts.result(config))),
            "pause": In(1),
            "work": Out(pulses(payloads.work(config))),
            "highs": Out(payloads.high_operands(config)),
            "room": Out(ROOM),
            "reading": Out(config.warps),
        }
        super().__init__(
            {
                "issued": In(pulses(payloads.instruction(config))),
                "plan": In(payloads.plan(config)),
                "is_overwritten": In(1),  # The next instruction of its warp replaces its result.
                "warp": Out(range(config.warps)),
                "group": In(payloads.group(config)),
                "place": In(payloads.place(config)),
                "reserved_modes": In(config.lanes),
                "faulted": In(1),
                "executed": Out(pulses(payloads.context(config))),
                **{name: member.array(len(Pipe)) for name, member in for_each_pipe.items()},
                "events": Out(data.StructLayout({name: events[name] for name in EVENTS})),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, issued = self._config, self.issued
        m.submodules.registers = registers = RegisterFile(config)
        context = self._context(m)
        request, bits = registers.offered, layouts.register_bits(config)
        m.d.comb += [
            request.registers.eq(Cat(each[:bits] for each in sources(issued.p))),
            request.used.eq(self.plan.vector_sources),
            request.doubles.eq(issued.p.form.doubles),
            request.warp.eq(issued.p.warp),
            request.vector_lanes.eq(self.plan.vector_lanes),
            request.routes.eq(self.plan.routes),
            request.beat.eq(sets.lowest(self.plan.steps)),
            registers.scalar_sources.eq(sets.when(issued.valid, self.plan.scalar_sources)),
        ]
        if config.has_latches:
            self._latch_owners(m, registers)

        collectors = [OperandCollector(config, pipe) for pipe in Pipe]
        for pipe, collector in zip(Pipe, collectors, strict=True):
            m.submodules[pipe.name.lower()] = collector
            connect(m, collector.read, registers.reads[pipe.value])
            connect(m, collector.work, flipped(self.work[pipe.value]))
            connect(m, flipped(self.writes[pipe.value]), registers.writes[pipe.value])
            m.d.comb += [
                collector.issued.valid.eq(issued.valid & (issued.p.form.pipe == pipe)),
                collector.issued.p.eq(issued.p),
                collector.request.eq(request),
                collector.steps.eq(self.plan.steps),
                collector.scalars.eq(registers.scalars),
                collector.scalar_highs.eq(registers.scalar_highs),
                collector.context.eq(context),
                collector.pause.eq(self.pause[pipe.value]),
                collector.faulted.eq(self.faulted),
                self.highs[pipe.value].eq(collector.highs),
                self.room[pipe.value].eq(collector.room),
                self.reading[pipe.value].eq(collector.reading),
                self.events[f"{pipe.name.lower()}_beats"].eq(collector.stepping),
            ]
        m.d.comb += self.busy.eq(Cat(each.busy for each in collectors).any())
        m.d.comb += [self.events[name].eq(registers.events[name]) for name in REGISTER_EVENTS]
        return m

    def _context(self, m: Module) -> data.View:
        """That of the instruction whose first operands may arrive now."""
        context, valid, begins = Signal(payloads.context(self._config)), Signal(), Signal()
        delay = self._config.read_delay
        instruction = registered(m, delayed(m, self.issued.p, delay), name="instruction")
        issued = delayed(m, self.issued.valid, delay, reset=True)
        serial = Signal.like(context.serial)
        m.d.sync += [valid.eq(issued), begins.eq(valid), serial.eq(serial + valid)]
        m.d.comb += [
            self.warp.eq(instruction.warp),
            context.instruction.eq(instruction),
            context.serial.eq(serial),
            context.group.eq(self.group),
            context.place.eq(self.place),
            context.reserved_modes.eq(self.reserved_modes),
            self.executed.valid.eq(begins & ~self.faulted),
            self.executed.p.eq(registered(m, context, valid, "executed")),
        ]
        with m.Switch(instruction.form.immediate):
            for number, field in enumerate(IMMEDIATES.values(), 1):
                with m.Case(number):
                    m.d.comb += context.immediate.eq(extract(instruction.word, field))
        return context

    def _latch_owners(self, m: Module, registers: RegisterFile) -> None:
        m.submodules.latch_owners = owners = LatchOwners(self._config)
        connect(m, flipped(self.issued), owners.issued)
        m.d.comb += owners.is_overwritten.eq(self.is_overwritten)
        for pipe, write in enumerate(self.writes):
            m.d.comb += [
                owners.tickets[pipe].eq(write.p.ticket),
                registers.destinations[pipe].eq(owners.destinations[pipe]),
            ]
