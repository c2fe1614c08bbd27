"""What a core shows of itself: the probe, the counters and the trace."""

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.utils import exact_log2

from eddy_arch import Config, trace
from eddy_arch.isa import HIGH_HALF
from eddy_arch.operations import Unit
from eddy_arch.registers import WarpState
from eddy_arch.simt import LaneState

from ..graphics import Rasteriser, TextureUnit
from ..lib import sets
from ..lib.warp_state import WarpTable
from ..lib.words import delayed, registered
from ..matrix import EVENTS as MATRIX_EVENTS
from ..ports import beats, layouts, payloads
from ..ports.memory import EVENTS, shared_events
from .operands import EVENTS as OPERAND_EVENTS
from .parts import Parts


def wire_probe(m: Module, config: Config, parts: Parts, control: wiring.PureInterface) -> None:
    """Between launches, the tables that serve the operand stage serve the host."""
    probe, executed = control.probe, parts.operands.executed
    launcher, reconvergence = parts.launcher, parts.reconvergence
    lane, warp = Signal(range(config.lanes)), Signal(range(config.warps))
    m.submodules.last_pcs = last_pcs = WarpTable(payloads.pc_bits(config), config.warps)
    last_pcs.write(executed.p.instruction.warp, executed.p.instruction.pc, executed.valid)
    last_pcs.write(launcher.start.p.warp, launcher.start.p.pc, launcher.start.valid)

    lookup = Mux(control.running, parts.operands.warp, warp)
    work, bits = parts.alu.work.p, exact_log2(config.beat_lanes)
    probed_beat = registered(m, Cat(lane[bits:], launcher.place.index), name="probed_beat")
    own_beat = Cat(work.step.beat, work.context.place.index)
    state = parts.barriers.state
    in_sync = (state == WarpState.AT_BLOCK_SYNC) & (reconvergence.lane_state != LaneState.IDLE)
    m.d.comb += [
        Cat(lane, warp).eq(control.probed),
        launcher.lookup.eq(lookup),
        launcher.threads_lookup.eq(Mux(control.running, own_beat, probed_beat)),
        launcher.threads_queue.eq(Mux(control.running, work.context.place.queue, probe.queue)),
        probe.queue.eq(registered(m, launcher.place.queue, name="probed_queue")),
        reconvergence.probing.eq(~control.running),
        reconvergence.lookup.eq(lookup),
        reconvergence.lookup_lane.eq(lane),
        parts.barriers.lookup.eq(warp),
        probe.warp_state.eq(state),
        probe.warp_pc.eq(payloads.address_of(last_pcs.read(warp))),
        probe.mask.eq(reconvergence.group.mask),
        probe.lane_pc.eq(payloads.address_of(reconvergence.lane_pc)),
        probe.thread.eq(Array(each.as_value() for each in launcher.threads)[lane[:bits]]),
        probe.block.eq(launcher.place.block.id),
    ]
    with m.If(state != WarpState.IDLE):
        lane_state = Mux(in_sync, LaneState.AT_BLOCK_SYNC, reconvergence.lane_state)
        m.d.comb += probe.lane_state.eq(lane_state)


def wire_counters(
    m: Module, config: Config, parts: Parts, control: wiring.PureInterface, memory: data.View
) -> None:
    """Says what each counter counts. `memory` has the events of the memory system."""
    counters, events, waits = parts.counters, parts.counters.events, parts.issue.waits
    fetch, issued, executed = parts.fetch, parts.issue.issued, parts.operands.executed
    running = parts.running_warps
    # These are seen a cycle before the one in which nothing issues, as `waits` were.
    earlier = {
        "stall_icache": fetch.missed,
        "stall_branch": running & fetch.steering & ~parts.issue.queued,
        "stall_fetch": running,
        "stall_matrix": parts.matrix.parked | parts.matrix.busy,
        "stall_barrier": parts.barriers.live,
    }
    for name, warps in earlier.items():
        seen = Signal(name=name)
        m.d.sync += seen.eq(warps.any())
        m.d.comb += events[name].eq(seen)
    m.d.comb += [
        counters.running.eq(control.running),
        counters.select.eq(control.counter),
        control.count.eq(counters.value),
        events.instructions.eq(issued.valid),
        events.thread_instructions.eq(sets.count(sets.when(executed.valid, executed.p.group.mask))),
        events.stall_scheduler.eq(waits.scheduler),
        events.stall_memory.eq(waits.load),
        events.stall_dependency.eq(waits.arithmetic),
        events.warps_launched.eq(parts.launcher.start.valid),
        events.divergences.eq(parts.resolve.diverges),
        events.turns.eq(parts.reconvergence.turn_begins),
        events.rounds.eq(parts.reconvergence.ranks),
        events.icache_misses.eq(fetch.refill),
        events.memory_instructions.eq(parts.load_store.accessing),
        *(events[name].eq(parts.operands.events[name]) for name in OPERAND_EVENTS),
        *(events[name].eq(memory[name]) for name in EVENTS),
        *(events[name].eq(control.shared_events[name]) for name, _ in shared_events(config)),
        *(events[name].eq(parts.matrix.events[name]) for name in MATRIX_EVENTS),
    ]
    for each in parts.fpu.units:
        if isinstance(each, TextureUnit | Rasteriser):
            seen = delayed(m, each.events, 1, reset=True)
            m.d.comb += [events[name].eq(seen[name]) for name, _ in seen.shape()]
    if config.has_sfu:
        work = parts.fpu.work
        m.d.comb += events.sfu_beats.eq(
            work.valid & (work.p.context.instruction.form.unit == Unit.SFU)
        )
    if config.has_fp64:
        unit = parts.fpu.work.p.context.instruction.form.unit
        m.d.comb += events.double_beats.eq(
            parts.fpu.work.valid & unit.matches(Unit.DOUBLE, Unit.WIDEN)
        )
    stalls = parts.resources.stalls
    for stall in dict.fromkeys(stalls):
        full = Cat(bit for bit, name in zip(waits.resources, stalls, strict=True) if name == stall)
        m.d.comb += events[stall].eq(full.any())

    instruction, active = executed.p.instruction, beats.active(config, executed.p.group.mask)
    with m.If(executed.valid & instruction.uniform):
        m.d.comb += events.saved_beats.eq(sets.count(active) - 1)
    with m.If(executed.valid & (instruction.uniform | config.skip_beats)):
        m.d.comb += events.skipped_beats.eq(sets.count(~active))


def wire_owners(m: Module, parts: Parts, owners: data.View) -> None:
    """Says whose launch each of the counters' `gains` belongs to, a cycle late as those are."""
    queue_of = parts.launches.queue_of
    m.d.sync += [
        owners.instructions.eq(queue_of(parts.issue.issued.p.warp)),
        owners.thread_instructions.eq(parts.operands.executed.p.place.queue),
        owners.warps_launched.eq(parts.launcher.started.queue),
        owners.memory_instructions.eq(queue_of(parts.load_store.verdict.p.warp)),
        owners.divergences.eq(parts.alu.outcome.p.context.place.queue),
    ]


def record_layout(config: Config, channel: trace.Channel) -> data.StructLayout:
    """The payload of one of the core's trace ports."""
    members = dict(layouts.trace_record(config, channel).members)
    if channel.has_stages:
        fields = trace.stages(config)
        members["stages"] = data.StructLayout({**fields, "padding": -sum(fields.values()) % 32})
    return data.StructLayout(members)


def wire_trace(
    m: Module,
    config: Config,
    parts: Parts,
    control: wiring.PureInterface,
    records: wiring.PureInterface,
) -> None:
    """Reports starts, issues and writes to the lockstep checker, and the stages to the profiler."""
    start, place, executed = parts.launcher.start, parts.launcher.started, parts.operands.executed
    launch, issue, context = records.launch, records.issue, executed.p
    m.d.comb += [
        launch.valid.eq(start.valid & ~control.launches[0].bare),
        launch.p.warp.eq(start.p.warp),
        *(launch.p[f"block_{axis}"].eq(place.block.id[axis]) for axis in "xyz"),
        launch.p.index.eq(place.index),
        launch.p.shared_base.eq(place.shared_base),
        launch.p.accumulator_base.eq(place.accumulator_base),
        launch.p.queue.eq(place.queue),
        issue.valid.eq(executed.valid),
        issue.p.serial.eq(context.serial),
        issue.p.warp.eq(context.instruction.warp),
        issue.p.pc.eq(payloads.address_of(context.instruction.pc)),
        issue.p.mask.eq(context.group.mask),
        issue.p.turn.eq(context.group.turn),
    ]
    for record, write in zip(records.write, parts.commit.writes, strict=True):
        ticket = write.p.ticket
        m.d.comb += [
            record.valid.eq(write.valid),
            record.p.warp.eq(ticket.warp),
            record.p.register.eq(ticket.register + sets.when(ticket.second.any(), HIGH_HALF)),
            record.p.mask.eq(beats.in_warp(config, ticket, write.p.mask)),
        ]
        for field in "value", "flags":
            words = zip(record.p[field], beats.each_lane(ticket, write.p[field]), strict=True)
            m.d.comb += [word.eq(value) for word, value in words]

    # One assignment is quicker to simulate than one for each field.
    shown = {"running": control.running, **_front_stages(config, parts), **_back_stages(parts)}
    fields = (
        Cat(shown[name], Const(0, bits))[:bits] for name, bits in trace.stages(config).items()
    )
    m.d.comb += issue.p.stages.eq(Cat(fields))


def _warp(valid: Value, warp: Value) -> Value:
    """A stage's field of `trace.stages`."""
    return sets.when(valid, warp + 1)


def _front_stages(config: Config, parts: Parts) -> dict[str, Value]:
    """Of `trace.stages`, the warps' states and the way from fetch to issue."""
    issue, fetched, tagged = parts.issue, parts.fetch.fetched, parts.issue.tagged
    move, selection = parts.steering.move, parts.reconvergence.selection
    takes_tag = tagged.valid & tagged.p.has_result
    return {
        "live": parts.barriers.live,
        "at_barrier": parts.barriers.parked,
        "at_matrix": parts.matrix.parked,
        "steering": parts.fetch.steering,
        "missed": parts.fetch.missed,
        "queued": issue.queued,
        "decode": _warp(fetched.valid, fetched.p.warp),
        "scoreboard": _warp(tagged.valid, tagged.p.warp),
        "own_tag": sets.only(tagged.p.tag, layouts.tags(config), takes_tag),
        "needed_tags": sets.when(tagged.valid, issue.demand.tags),
        "needed_resources": sets.when(tagged.valid, issue.demand.resources),
        "full_resources": Cat(~(room.now & room.next) for room in issue.room),
        "issue": _warp(issue.issued.valid, issue.issued.p.warp),
        "uniform": issue.issued.valid & issue.issued.p.uniform,
        "move": _warp(move.valid, move.p.warp),
        "selection": _warp(selection.valid, selection.p.warp),
    }


def _back_stages(parts: Parts) -> dict[str, Value]:
    """Of `trace.stages`, the way from the collectors to commit, and the counters' events."""
    request = parts.load_store.request
    shown = {name: parts.counters.events[name] for name in trace.EVENTS}
    shown["coalescer"] = _warp(request.valid, request.p.ticket.warp)
    for index, pipe in enumerate(trace.PIPES):
        work, write = parts.operands.work[index], parts.commit.writes[index]
        release = parts.commit.releases[index]
        shown |= {
            f"{pipe}_collecting": ~parts.operands.room[index].now,
            f"{pipe}_pipe": _warp(work.valid, work.p.context.instruction.warp),
            f"{pipe}_pipe_beat": sets.when(work.valid, work.p.step.beat),
            f"{pipe}_commit": _warp(write.valid, write.p.ticket.warp),
            f"{pipe}_commit_tag": sets.when(write.valid, write.p.ticket.tag),
            f"{pipe}_commit_beat": sets.when(write.valid, write.p.ticket.beat),
            f"{pipe}_release": _warp(release.valid, release.p.warp),
            f"{pipe}_release_tag": sets.when(release.valid, release.p.tag),
        }
    return shown
