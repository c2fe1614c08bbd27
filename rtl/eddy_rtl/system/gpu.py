"""The top level."""

from amaranth import Cat, Elaboratable, Module, ResetInserter, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.registers import ADDRESS_BITS, Register
from eddy_arch.table import ISA
from eddy_arch.trace import MATRIX_CHANNELS, channels

from ..components import OWN_COMPONENTS, Components
from ..core.core import Core
from ..lib import internals
from ..lib.ram import corrupting_collisions
from ..memory import MemorySystem
from ..ports import axi
from ..user_counters import ElaboratedNow, UserCounters, collecting
from .axi_lite import AxiLiteSubordinate
from .clearing import Clearing
from .commands.processor import CommandProcessor
from .commands.registers import QueueRegisters
from .console import Console
from .core_barrier import CoreBarrier
from .dispatcher import Dispatcher
from .registers import Registers
from .sequencer import Sequencer


def _records(config: Config, core: Core) -> list[stream.Interface]:
    """A core's port for each of `channels` that is its own."""
    own = [core.trace.launch, core.trace.issue, core.data.access, *core.trace.write]
    matrix = MATRIX_CHANNELS if config.matrix_dim else ()
    return own + [getattr(core.matrix_trace, each.name) for each in matrix]


class Gpu(wiring.Component):
    """Eddy: an AXI4 manager for memory, an AXI4-Lite subordinate for control, and an interrupt.

    `trace` is for simulation. It adds the ports that `eddy_arch.trace` describes, and corrupts
    each read of a block RAM that meets a write, as an FPGA may.

    With `clears`, it needs no initial values: see `clearing`. A launch that is started before the
    RAMs are clear waits for them.
    """

    m_axi: wiring.PureInterface
    s_axil: wiring.PureInterface
    irq: Signal
    trace_valid: Signal
    trace_data: Signal
    trace_launches: Signal

    def __init__(
        self,
        config: Config,
        isa: InstructionSet = ISA,
        components: Components = OWN_COMPONENTS,
        trace: bool = False,
        clears: bool = False,
    ) -> None:
        self.config, self._traced, self._clears = config, trace, clears
        isa = isa.built_for(config)
        self._cores = [Core(config, isa, components) for _ in range(config.cores)]
        self._memory = MemorySystem(config, components)
        ports = {
            "m_axi": self._memory.signature.members["axi"],
            "s_axil": In(axi.axi4_lite(ADDRESS_BITS)),
            "irq": Out(1),
        }
        if trace:
            words = sum(channel.words(config) for channel in channels(config))
            ports["trace_valid"] = Out(config.cores * len(channels(config)))
            ports["trace_data"] = Out(config.cores * 32 * words)
        if trace and config.queues:
            ports["trace_launches"] = Out(config.queues)
        super().__init__(ports)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config = self.config
        m.submodules.axi_lite = axi_lite = AxiLiteSubordinate()
        m.submodules.registers = registers = Registers(config)
        m.submodules.sequencer = sequencer = Sequencer(config)
        dispatcher = Dispatcher(config)
        connect(m, flipped(self.s_axil), axi_lite.bus)
        connect(m, axi_lite.registers, registers.port)

        def per_launch(part: Elaboratable) -> ElaboratedNow:
            return ElaboratedNow(ResetInserter(sequencer.start)(part), platform)

        with collecting() as declared, corrupting_collisions(self._traced):
            assembled = self._assemble(m, registers, sequencer, dispatcher)
            parts = {name: per_launch(part) for name, part in assembled.items()}
        running, port = Signal(), axi_lite.registers
        gains: list[Signal] = []
        if declared:
            users = UserCounters(declared)
            gains = users.gains
            m.submodules.user_counters = ResetInserter(sequencer.start)(users)
            m.d.comb += [users.running.eq(running), users.address.eq(port.read_address)]
            with m.If(port.read_address >= Register.USER_COUNTERS):
                m.d.comb += port.read_data.eq(users.data)

        records = [
            [*each] for each in zip(*(_records(config, c) for c in self._cores), strict=True)
        ]
        if config.queues:
            processor = CommandProcessor(config, gains)
            self._serve(m, processor, port, registers, sequencer, dispatcher)
            parts["commands"] = per_launch(processor)
            for record in processor.command, processor.transfer:
                records.append([record, *(record.signature.create() for _ in self._cores[1:])])
            if self._traced:
                m.d.comb += self.trace_launches.eq(processor.in_launch)
        if self._traced:
            m.d.comb += [
                self.trace_valid.eq(Cat(each.valid for ports in records for each in ports)),
                self.trace_data.eq(Cat(each.payload for ports in records for each in ports)),
            ]
        m.d.comb += running.eq(self._add_parts(m, parts, sequencer))
        return m

    def _assemble(
        self, m: Module, registers: Registers, sequencer: Sequencer, dispatcher: Dispatcher
    ) -> dict[str, Elaboratable]:
        """Wires all that `START` needs. Gives the parts that it resets."""
        config, cores, memory = self.config, self._cores, self._memory
        barrier, console = CoreBarrier(config), Console()
        connect(m, registers.command, sequencer.command)
        connect(m, memory.axi, flipped(self.m_axi))
        connect(m, memory.io, console.io)
        connect(m, console.characters, registers.characters)
        requesting = Cat(core.data.request.valid for core in cores).any()
        # A `bar` takes longer than this register to reach the barrier.
        m.d.sync += barrier.settled.eq(memory.idle & ~requesting)
        are_idle = Cat(core.control.idle for core in cores).all()
        are_quiet = Cat(core.control.quiet for core in cores).all()
        m.d.comb += [
            self.irq.eq(registers.irq),
            memory.memory_base.eq(registers.memory_base),
            dispatcher.launches[0].eq(registers.launch),
            console.discards.eq(sequencer.aborted),
            sequencer.complete.eq(dispatcher.queues.done[0] & are_idle),
            sequencer.quiet.eq(memory.idle & memory.clean & are_quiet),
            memory.flush.eq(sequencer.complete | sequencer.halt),
            cores[0].control.shared_events.eq(memory.events),
            sequencer.bus_error.eq(memory.bus_error),
            registers.report.exit_status.eq(console.exit_status),
            *(
                registers.report[name].eq(getattr(sequencer, name))
                for name in ("cycles", "fault", "running", "done", "aborted")
            ),
        ]

        for number, core in enumerate(cores):
            connect(m, dispatcher.blocks[number], core.block)
            connect(m, core.arrived, barrier.arrived[number])
            connect(m, core.code, memory.code[number])
            connect(m, core.data, memory.data[number])
            for sampler, port in zip(core.samplers, memory.samplers[number], strict=True):
                connect(m, sampler, port)
            if config.matrix_dim:
                connect(m, core.matrix, memory.matrix[number])
            launches = zip(core.control.launches, dispatcher.launches, strict=True)
            m.d.comb += [
                core.number.eq(number),
                core.offered.eq(dispatcher.offered),
                core.cores_met.eq(barrier.met[number]),
                *(own.eq(given) for own, given in launches),
                core.control.running.eq(sequencer.running),
                core.control.halt.eq(sequencer.halt),
                core.control.abandon.eq(sequencer.halt),
                core.control.cycles.eq(sequencer.cycles),
                core.control.probed.eq(registers.probed),
                core.control.counter.eq(registers.counter),
                sequencer.faults[number].eq(core.launches.faults[0]),
                registers.probes[number].eq(core.control.probe),
                registers.counts[number].eq(core.control.count),
            ]
        named = {f"core_{number}": core for number, core in enumerate(cores)}
        shared = {"dispatcher": dispatcher, "core_barrier": barrier, "console": console}
        return {**shared, "memory": memory, **named}

    def _serve(
        self,
        m: Module,
        processor: CommandProcessor,
        port: wiring.PureInterface,
        registers: Registers,
        sequencer: Sequencer,
        dispatcher: Dispatcher,
    ) -> None:
        """After `SERVE`, the command processor takes the place of the launch registers."""
        memory, host = self._memory, processor.host
        own = QueueRegisters(self.config, len(host.counts[0]))
        m.submodules.queue_registers = ResetInserter(sequencer.start)(own)
        connect(m, own.processor, host)
        connect(m, processor.memory, memory.commands)
        for core, launches in zip(self._cores, processor.cores, strict=True):
            connect(m, launches, core.launches)
        connect(m, processor.dispatcher, dispatcher.queues)
        served = sequencer.serving & sequencer.running
        m.d.comb += [
            *(
                getattr(own.port, name).eq(getattr(port, name))
                for name in ("write", "write_address", "write_data", "read_address")
            ),
            own.served.eq(served),
            own.probed_core.eq(registers.probed_core),
            registers.queue.eq(own.selected),
            registers.report.retired.eq(served & own.has_retired),
            registers.report.stopped.eq(served & host.stopped),
            processor.quiet.eq(sequencer.quiet),
            processor.halt.eq(sequencer.halt),
        ]
        with m.If(own.answers):
            m.d.comb += port.read_data.eq(own.port.read_data)
        with m.If(sequencer.serving):
            for given, launch in zip(dispatcher.launches, processor.launches, strict=True):
                m.d.comb += given.eq(launch)
            m.d.comb += memory.flush.eq(processor.paused | sequencer.halt)
            for core in self._cores:
                m.d.comb += [
                    core.control.halt.eq(processor.paused | sequencer.halt),
                    core.control.running.eq(sequencer.running & ~host.stopped),
                ]
        with m.Else():
            m.d.comb += dispatcher.queues.allowed.eq(1)

    def _add_parts(self, m: Module, parts: dict[str, ElaboratedNow], sequencer: Sequencer) -> Value:
        if not self._clears:
            for name, part in parts.items():
                m.submodules[name] = part
            return sequencer.running
        rows = max(internals.most_rows(part.fragment) for part in parts.values())
        m.submodules.clearing = clearing = Clearing(rows)
        for name, part in parts.items():
            m.submodules[name] = clearing.covers(part)
        with m.If(clearing.busy):  # They look idle, but the launch must not end.
            m.d.comb += sequencer.quiet.eq(0)
        return sequencer.running & ~clearing.busy
