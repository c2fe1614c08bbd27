"""The ALU's pipe: everything that takes one cycle."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config
from eddy_arch.operations import ControlOp, Unit

from ..components import Components, require_driven
from ..lib.words import registered
from ..ports import beats, layouts, payloads
from ..ports.fields import ticket_of
from ..ports.layouts import pulses
from . import csr
from .alu import Alu
from .cross_lane import CrossLane
from .gather import Gather
from .warp_control import conditions

ANSWERING_UNITS = Unit.ALU, Unit.CSR, Unit.CROSS_LANE, Unit.CONTROL
"""Those whose results come from here."""


class AluPipe(wiring.Component):
    """Takes a beat every cycle. It cannot stall: issue has made sure that there is room.

    The ALU, CSRs, votes, shuffles and jumps give their `result` in the same cycle. Branch
    conditions are worked out here too, and acted on in the next stage, which gets the `outcome`.
    """

    work: stream.Interface
    environment: data.View
    fcsrs: wiring.PureInterface
    result: stream.Interface
    outcome: stream.Interface
    targets: stream.Interface
    members: stream.Interface
    odd: Signal
    taken: Signal

    def __init__(self, config: Config, components: Components) -> None:
        self._config, self._alu = config, components.alu or Alu
        super().__init__(
            {
                "work": In(pulses(payloads.work(config))),
                "environment": In(csr.environment(config)),
                "fcsrs": Out(csr.fcsr_port(config)),
                "result": Out(pulses(layouts.result(config))),
                "outcome": Out(pulses(payloads.outcome(config))),
                "targets": Out(pulses(payloads.lane_operands(config))),  # Of a `jalr`.
                "members": Out(pulses(payloads.lane_operands(config))),  # Of a `sync.warp`.
                # These two are of the whole warp, and complete at the `last` step's outcome.
                "odd": Out(config.lanes),  # The lanes whose rs1 is.
                "taken": Out(config.lanes),  # The lanes whose branch condition holds.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, work, step = self._config, self.work.p, self.work.p.step
        instruction, form = work.context.instruction, work.context.instruction.form

        sums = Signal.like(work.a)
        m.d.comb += sums.eq(Cat((a + work.context.immediate)[:32] for a in work.a))
        needs_warp = form.unit.matches(Unit.CONTROL, Unit.CROSS_LANE)
        for name, values in ("odd", Cat(a[0] for a in work.a)), ("taken", conditions(work)):
            m.submodules[f"gather_{name}"] = gather = Gather(config)
            m.d.comb += [
                gather.write.eq(self.work.valid & needs_warp),
                gather.beat.eq(step.beat),
                gather.uniform.eq(instruction.uniform),
                gather.values.eq(values),
                getattr(self, name).eq(gather.held),
            ]

        m.submodules.csr = csrs = csr.CsrUnit(config)
        m.submodules.cross_lane = cross_lane = CrossLane(config)
        connect(m, flipped(self.work), csrs.work)
        connect(m, flipped(self.work), cross_lane.work)
        connect(m, csrs.fcsrs, flipped(self.fcsrs))
        m.d.comb += [csrs.environment.eq(self.environment), cross_lane.odd.eq(self.odd)]
        self._lane_operands(m, sums)
        alu_values = self._alus(m)

        return_address = payloads.address_of((instruction.pc + 1)[: len(instruction.pc)])
        link = Mux(form.op == ControlOp.SPLIT, work.context.group.level, return_address)
        for lane, value in enumerate(self.result.p.value):
            m.d.comb += value.eq(alu_values[lane])
            with m.Switch(form.unit):
                with m.Case(Unit.CSR):
                    m.d.comb += value.eq(csrs.values[lane])
                with m.Case(Unit.CROSS_LANE):
                    m.d.comb += value.eq(cross_lane.values[lane])
                with m.Case(Unit.CONTROL):
                    m.d.comb += value.eq(link)
        answers = instruction.has_result & form.legal & form.unit.matches(*ANSWERING_UNITS)
        m.d.comb += [
            self.result.valid.eq(self.work.valid & answers & ~step.gathers),
            self.result.p.ticket.eq(ticket_of(work)),
            self.result.p.mask.eq(step.mask),
            self.result.p.last.eq(1),
        ]
        self._pass_on(m, Mux(form.unit == Unit.ALU, Cat(alu_values), sums))
        return m

    def _lane_operands(self, m: Module, sums: data.View) -> None:
        """Two control instructions take a whole word from each lane, which reconvergence keeps."""
        config, context, step = self._config, self.work.p.context, self.work.p.step
        form = context.instruction.form
        of_beat = step.mask << beats.first_lane(config, step.beat)
        for port, op in (self.targets, ControlOp.JALR), (self.members, ControlOp.SYNC_WARP):
            m.d.comb += [
                port.valid.eq(self.work.valid & (form.unit == Unit.CONTROL) & (form.op == op)),
                port.p.values.eq(sums),
                port.p.lanes.eq(Mux(context.instruction.uniform, context.group.mask, of_beat)),
                port.p.beat.eq(step.beat),
                port.p.warp.eq(context.instruction.warp),
            ]

    def _alus(self, m: Module) -> list[Value]:
        work, results = self.work.p, []
        for lane in range(self._config.beat_lanes):
            m.submodules[f"alu_{lane}"] = alu = self._alu()
            require_driven(alu, "op a b pc")
            m.d.comb += [
                alu.op.eq(work.ops[lane]),
                alu.a.eq(work.a[lane]),
                alu.b.eq(work.b[lane]),
                alu.pc.eq(payloads.address_of(work.context.instruction.pc)),
            ]
            results.append(alu.result)
        return results

    def _pass_on(self, m: Module, new_a: Value) -> None:
        work, valid, outcome = self.work.p, self.work.valid, self.outcome.p
        target = payloads.address_of(work.context.instruction.pc) + work.context.immediate
        c = registered(m, work.c, valid)
        m.d.sync += self.outcome.valid.eq(valid)
        m.d.comb += [
            outcome.a.eq(registered(m, new_a, valid, "a")),
            outcome.b.eq(registered(m, work.b, valid, "b")),
            outcome.target.eq(registered(m, target[:32], valid, "target")),
            outcome.context.eq(registered(m, work.context, valid, "context")),
            outcome.step.eq(registered(m, work.step, valid, "step")),
        ]

        # The highest lane is in the last beat. If earlier beats need it, it is gathered first.
        step, was_gathered = outcome.step, Signal()
        own = Cat(payloads.scalar(values, step.mask) for values in (outcome.a, outcome.b, c))
        gathered = registered(m, own, self.outcome.valid & step.gathers)
        if self._config.beats > 1:
            with m.If(self.outcome.valid):
                m.d.sync += was_gathered.eq((was_gathered | step.gathers) & ~step.last)
        m.d.comb += outcome.scalars.eq(Mux(was_gathered, gathered, own))
