"""One core: its stages, wired together."""

from collections.abc import Sequence
from typing import Any

from amaranth import Array, Cat, Module, ResetInserter, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config, trace
from eddy_arch.counters import COUNTER_BITS, COUNTERS
from eddy_arch.isa import InstructionSet
from eddy_arch.registers import WarpState

from ..components import Components
from ..graphics import TextureUnit
from ..lib import sets
from ..ports import payloads
from ..ports.layouts import pulses
from ..ports.memory import code_port, data_port, shared_events, texture_port
from ..ports.payloads import Pipe
from ..ports.queues import launches_port
from .observation import record_layout, wire_counters, wire_owners, wire_probe, wire_trace
from .parts import Parts

TRACED = trace.LAUNCH, trace.ISSUE, trace.WRITE


def control_port(config: Config) -> wiring.Signature:
    """A core, as the sequencer and the control registers see it.

    With `halt`, nothing more starts or issues, and the core becomes `quiet`. It can go on from
    there, unless it was told to `abandon` the matrix unit's commands. It is `idle` when it has no
    warp. When it is not `running`, `probe` describes the thread `probed`.
    """
    return wiring.Signature(
        {
            "launches": Out(payloads.launch(config)).array(config.launches),
            "running": Out(1),
            "halt": Out(1),
            "abandon": Out(1),
            "cycles": Out(COUNTER_BITS),
            "idle": In(1),
            "quiet": In(1),
            "probed": Out(range(config.threads)),
            "probe": In(payloads.probe(config)),
            "counter": Out(range(len(COUNTERS))),  # Selects `count`.
            "count": In(COUNTER_BITS),
            "shared_events": Out(shared_events(config)),  # Only core 0 gets any.
        }
    )


class Core(wiring.Component):
    """Runs the blocks that it is given. A reset prepares it for the next launch."""

    number: Signal
    control: wiring.PureInterface
    launches: wiring.PureInterface
    block: stream.Interface
    offered: Signal
    arrived: stream.Interface
    cores_met: Signal
    code: wiring.PureInterface
    data: wiring.PureInterface
    samplers: list[wiring.PureInterface]
    trace: wiring.PureInterface
    matrix: wiring.PureInterface
    matrix_trace: wiring.PureInterface

    def __init__(self, config: Config, isa: InstructionSet, components: Components) -> None:
        self._config = config
        self._parts = Parts(config, isa, components)
        records = {each.name: Out(pulses(record_layout(config, each))) for each in TRACED}
        records["write"] = records["write"].array(len(Pipe))
        link = self._parts.matrix.signature.members
        matrix = {"matrix": "memory", "matrix_trace": "records"} if config.matrix_dim else {}
        super().__init__(
            {
                "number": In(range(config.cores)),  # Of this core.
                "control": In(control_port(config)),
                "launches": In(launches_port(config)),
                "offered": In(payloads.queue(config)),  # The queue that `block` would be of.
                "block": In(stream.Signature(payloads.block(config))),  # The next one to run.
                "arrived": Out(pulses(payloads.barrier(config))),  # At a `bar` across cores.
                "cores_met": In(1),  # Ends that `bar`.
                "code": Out(code_port(config)),
                "data": Out(data_port(config)),
                "samplers": Out(texture_port(config)).array(config.samplers),
                "trace": Out(wiring.Signature(records)),
                **{name: link[member] for name, member in matrix.items()},
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        parts = self._parts
        # A launch that is dropped may have booked entries that it never used. Nothing else has any.
        forgetful = {"resources": ResetInserter(self.launches.dropped.any())(parts.resources)}
        for name, part in (vars(parts) | forgetful).items():
            m.submodules[name] = part
        self._front_end(m, parts)
        self._operands(m, parts)
        self._alu_pipe(m, parts)
        self._other_pipes(m, parts)
        self._matrix_unit(m, parts)
        self._warps(m, parts)
        self._launches(m, parts)
        self._progress(m, parts)
        wire_probe(m, self._config, parts, self.control)
        wire_counters(m, self._config, parts, self.control, self.data.events)
        wire_trace(m, self._config, parts, self.control, self.trace)
        return m

    def _front_end(self, m: Module, parts: Parts) -> None:
        """An instruction's way from fetch to issue."""
        fetch, planner, scoreboard = parts.fetch, parts.planner, parts.scoreboard
        resources, issue, decoded = parts.resources, parts.issue, parts.decode.decoded
        connect(m, fetch.code, flipped(self.code))
        connect(m, fetch.fetched, parts.decode.fetched)
        connect(m, decoded, planner.decoded)
        connect(m, planner.planned, scoreboard.decoded)
        connect(m, scoreboard.tagged, issue.tagged)
        connect(m, issue.issued, resources.issued)
        # Only a selection parks a warp as fetch learns its PC. Other reasons can come a cycle late.
        selection, running = parts.reconvergence.selection, Signal.like(fetch.allowed)
        parks = selection.valid & (selection.p.state != WarpState.RUNNING)
        parked = sets.only(selection.p.warp, len(running), parks)
        m.d.sync += running.eq(parts.running_warps & ~parked)
        m.d.comb += [
            fetch.allowed.eq(running & issue.has_room),
            fetch.halt.eq(self.control.halt),
            parts.reconvergence.decoding.eq(decoded.p.warp),
            planner.mask.eq(parts.reconvergence.decoding_mask),
            resources.decoded.eq(decoded.p),
            resources.outputs.eq(issue.issued_plan.outputs),
            issue.halt.eq(self.control.halt),
            issue.plan.eq(planner.plan),
            issue.demand.overwrites.eq(planner.overwrites),
            issue.demand.tags.eq(scoreboard.needed),
            issue.demand.resources.eq(resources.needs),
            *_each(issue.busy, scoreboard.busy),
            *_each(issue.room, resources.room),
            scoreboard.claim.valid.eq(issue.issued.valid & issue.issued.p.has_result),
            scoreboard.claim.p.eq(issue.issued.p),
        ]

    def _operands(self, m: Module, parts: Parts) -> None:
        """Its way into a pipe, and its result's way back."""
        operands, commit = parts.operands, parts.commit
        connect(m, parts.issue.issued, operands.issued)
        pipes: list[Any] = [parts.alu, parts.fpu, parts.load_store]
        judges: list[Any] = [parts.resolve, parts.fpu, parts.load_store]
        for index, (pipe, judge) in enumerate(zip(pipes, judges, strict=True)):
            connect(m, operands.work[index], pipe.work)
            connect(m, judge.verdict, parts.first_fault.verdicts[index])
            connect(m, commit.writes[index], operands.writes[index])
            connect(m, commit.releases[index], parts.scoreboard.releases[index])
        m.d.comb += [
            operands.plan.eq(parts.issue.issued_plan),
            operands.is_overwritten.eq(parts.issue.is_overwritten),
            parts.float_csrs.collecting.eq(operands.warp),
            operands.reserved_modes.eq(parts.float_csrs.reserved_modes),
            operands.group.eq(parts.reconvergence.group),
            operands.place.eq(parts.launcher.place),
            operands.faulted.eq(sets.has(parts.first_fault.found, operands.executed.p.place.queue)),
            parts.first_fault.core.eq(self.number),
            *_each(parts.resources.pipes, operands.room),
            *_each(parts.issue.reading, operands.reading),
        ]

    def _alu_pipe(self, m: Module, parts: Parts) -> None:
        alu, resolve, environment = parts.alu, parts.resolve, parts.alu.environment
        connect(m, alu.result, parts.commit.alu)
        connect(m, alu.fcsrs, parts.float_csrs.access)
        connect(m, alu.targets, parts.reconvergence.targets)
        connect(m, alu.members, parts.reconvergence.members)
        connect(m, alu.outcome, resolve.outcome)
        m.d.sync += parts.resources.returned.alu_results.eq(parts.commit.returned)
        m.d.comb += [
            environment.launch.eq(self._launch_of(alu.work.p.context.place.queue)),
            environment.begun.eq(self.launches.begun),
            environment.threads.eq(parts.launcher.threads),
            environment.cycles.eq(self.control.cycles),
            environment.thread_instructions.eq(parts.counters.thread_instructions),
            environment.live_warps.eq(parts.barriers.live),
            environment.core.eq(self.number),
            resolve.odd.eq(alu.odd),
            resolve.taken.eq(alu.taken),
            resolve.bare.eq(self.control.launches[0].bare),
            resolve.core.eq(self.number),
        ]

    def _other_pipes(self, m: Module, parts: Parts) -> None:
        fpu, load_store, returned = parts.fpu, parts.load_store, parts.resources.returned
        connect(m, fpu.due, parts.commit.due)
        connect(m, fpu.result, parts.commit.fpu)
        connect(m, fpu.result, parts.float_csrs.result)
        connect(m, load_store.request, flipped(self.data.request))
        connect(m, flipped(self.data.result), load_store.answer)
        connect(m, load_store.result, parts.commit.loaded)
        m.d.comb += [
            parts.operands.pause[Pipe.FPU.value].eq(fpu.pause),
            *(returned[f"unit_{n}"].eq(fpu.returned[n]) for n in range(1, len(fpu.returned))),
            parts.float_csrs.executing.warp.eq(fpu.work.p.context.instruction.warp),
            parts.float_csrs.executing.beat.eq(fpu.work.p.step.beat),
            fpu.modes.eq(parts.float_csrs.modes),
            fpu.highs.eq(parts.operands.highs[Pipe.FPU.value]),
            load_store.highs.eq(parts.operands.highs[Pipe.LOAD_STORE.value]),
            load_store.launch.eq(
                self._launch_of(parts.launches.queue_of(load_store.verdict.p.warp))
            ),
        ]
        m.d.sync += returned.requests.eq(load_store.returned)
        m.d.comb += fpu.launch_begins.eq(self.launches.begun.any())
        for unit in (each for each in fpu.units if isinstance(each, TextureUnit)):
            for sampler, port in zip(unit.memory, self.samplers, strict=True):
                connect(m, sampler, flipped(port))
            if self._config.has_texel_copies:
                connect(m, parts.matrix.texels, unit.texels)

    def _matrix_unit(self, m: Module, parts: Parts) -> None:
        matrix, result = parts.matrix, parts.matrix.result
        connect(m, parts.alu.outcome, matrix.outcome)
        connect(m, result, parts.commit.moved)
        if self._config.matrix_dim:
            connect(m, matrix.memory, flipped(self.matrix))
            connect(m, matrix.records, flipped(self.matrix_trace))
            m.d.sync += parts.resources.returned.move_results.eq(result.valid & result.ready)
        m.d.comb += [
            matrix.launch.eq(self._launch_of(parts.alu.outcome.p.context.place.queue)),
            matrix.core.eq(self.number),
            matrix.accessing.eq(parts.load_store.accessing),
            matrix.halt.eq(self.control.abandon),
            parts.first_fault.matrix.eq(matrix.fault),
            parts.barriers.unfinished.eq(matrix.busy),
        ]

    def _warps(self, m: Module, parts: Parts) -> None:
        """How warps start, steer, wait and end."""
        launcher, resolve, barriers = parts.launcher, parts.resolve, parts.barriers
        steering, reconvergence, start = parts.steering, parts.reconvergence, parts.launcher.start
        connect(m, flipped(self.block), launcher.block)
        for part in barriers, steering:
            connect(m, start, part.start)
        connect(m, resolve.jump, parts.fetch.jump)
        connect(m, resolve.move, steering.resolved)
        connect(m, resolve.barrier, barriers.barrier)
        connect(m, resolve.spawn, launcher.spawn)
        connect(m, parts.operands.executed, steering.executed)
        connect(m, steering.move, reconvergence.move)
        connect(m, reconvergence.selection, parts.fetch.selection)
        connect(m, reconvergence.selection, barriers.selection)
        connect(m, barriers.arrived, flipped(self.arrived))

        launched = Signal(self._config.warps)  # A cycle late, and long before they fetch.
        m.d.sync += launched.eq(sets.only(start.p.warp, self._config.warps, start.valid))
        for part in parts.planner, parts.issue, parts.float_csrs, self.data:
            m.d.comb += part.launched.eq(launched)
        m.d.comb += [
            steering.alu_steers.eq(resolve.steers),
            *_each(launcher.launches, self.control.launches),
            launcher.may_start.eq(steering.may_start & ~self.control.halt),
            launcher.live.eq(barriers.live),
            launcher.occupied.eq(
                sets.union([barriers.live, parts.matrix.busy, *parts.scoreboard.busy])
            ),
            launcher.slot_in_use.eq(barriers.slot_in_use),
            barriers.slot.eq(launcher.slot),
            barriers.filling.eq(launcher.filling),
            barriers.at_wspawn.eq(launcher.at_wspawn),
            barriers.cores_met.eq(self.cores_met),
            reconvergence.contended.eq(parts.load_store.contended),
        ]

    def _launches(self, m: Module, parts: Parts) -> None:
        """How the launches of several queues share the core, and how one is taken out of it."""
        port, launches, launcher = self.launches, parts.launches, parts.launcher
        own = Array(launches.warps)[launcher.started.queue]
        for part in parts.fetch, parts.scoreboard, parts.issue, parts.matrix, parts.barriers:
            m.d.comb += part.dropped.eq(launches.dropped_warps)
        for part in launches, launcher, parts.first_fault:
            m.d.comb += part.dropped.eq(port.dropped)
        m.d.comb += [
            launches.starts.eq(launcher.start.valid),
            launches.warp.eq(launcher.start.p.warp),
            launches.queue.eq(launcher.started.queue),
            launches.filling.eq(launcher.filling),
            launches.occupied.eq(launcher.occupied),
            launches.accessing.eq(parts.load_store.accessing),
            launches.settled.eq(self.data.settled),
            launcher.begun.eq(port.begun),
            launcher.offered.eq(self.offered),
            launcher.others.eq((parts.barriers.live | parts.matrix.busy) & ~own),
            parts.fetch.invalidate.eq((port.begun | port.dropped).any()),
            *_each(parts.first_fault.warps, launches.warps),
            *_each(port.faults, parts.first_fault.faults),
            port.resident.eq(launches.resident),
            port.unsettled.eq(launches.unsettled),
            port.gains.eq(parts.counters.gains),
        ]
        wire_owners(m, parts, port.owners)

    def _launch_of(self, queue: Value) -> Value:
        return Value.cast(Array(each.as_value() for each in self.control.launches)[queue])

    def _progress(self, m: Module, parts: Parts) -> None:
        """Whether anything is in flight. Tags cannot tell: a fault leaves some busy for good."""
        stages = parts.fetch, parts.operands, parts.fpu, parts.load_store, parts.commit
        in_flight = Cat(
            *(part.busy for part in (*stages, parts.steering, parts.reconvergence)),
            parts.alu.outcome.valid,
            ~parts.matrix.quiet,
        )
        m.d.comb += [
            self.control.quiet.eq(~in_flight.any()),
            self.control.idle.eq(parts.launcher.idle & ~parts.barriers.live.any()),
        ]


def _each(ports: Sequence[Value], values: Sequence[Value]) -> list[Any]:
    return [port.eq(value) for port, value in zip(ports, values, strict=True)]
