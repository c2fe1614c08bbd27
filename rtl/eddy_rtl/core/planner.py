"""The planner: which beats an instruction needs, and where its operands are."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.operations import ControlOp, Unit

from ..lib import sets
from ..lib.words import named
from ..ports import beats, payloads
from ..ports.fields import is_vote, uses_sources
from ..ports.layouts import pulses
from .bursts import Bursts
from .uniformity import Uniformity


class Planner(wiring.Component):
    """Makes the `plan` of a `decoded` instruction. Combinational.

    A warp's `mask` is known this early, since nothing is fetched behind what may change it.
    """

    decoded: stream.Interface
    mask: Signal
    launched: Signal
    planned: stream.Interface
    plan: data.View
    overwrites: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "decoded": In(pulses(payloads.instruction(config))),
                "mask": In(config.lanes),
                "launched": In(config.warps),
                "planned": Out(pulses(payloads.instruction(config))),
                "plan": Out(payloads.plan(config)),
                "overwrites": Out(1),  # Its result replaces that of the instruction before it.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, planned, plan = self._config, self.planned.p, self.plan
        m.d.comb += [
            self.planned.valid.eq(self.decoded.valid),
            planned.eq(self.decoded.p),
            plan.vector_sources.eq(uses_sources(self.decoded.p)),
        ]
        if config.has_scalar_registers:
            m.submodules.uniformity = uniformity = Uniformity(config)
            wiring.connect(m, wiring.flipped(self.decoded), uniformity.decoded)
            m.d.comb += [
                uniformity.mask.eq(self.mask),
                uniformity.launched.eq(self.launched),
                plan.vector_lanes.eq(uniformity.vector_lanes),
                plan.scalar_sources.eq(uniformity.scalar_sources),
                plan.vector_sources.eq(uniformity.vector_sources),
                planned.uniform.eq(uniformity.uniform),
                planned.scalar_result.eq(uniformity.scalar_result),
            ]

        if config.has_latches:
            m.submodules.bursts = bursts = Bursts(config)
            m.d.comb += [
                bursts.planned.valid.eq(self.planned.valid),
                bursts.planned.p.eq(planned),
                bursts.vector_sources.eq(plan.vector_sources),
                bursts.launched.eq(self.launched),
                plan.routes.eq(bursts.routes),
                self.overwrites.eq(bursts.overwrites),
            ]

        active = named(m, beats.active(config, self.mask) if config.beats > 1 else Const(1))
        gathered, executed = self._steps(m, active)
        m.d.comb += plan.outputs.eq(sets.count(executed))
        if not config.skip_beats:
            executed = Mux(
                planned.uniform | planned.scalar_result, executed, ~Const(0, config.beats)
            )
        m.d.comb += plan.steps.eq(Cat(gathered, executed))
        return m

    def _steps(self, m: Module, active: Value) -> tuple[Signal, Signal]:
        """The beats that are only gathered, and then those that execute."""
        planned, form = self.planned.p, self.planned.p.form
        lowest, highest = sets.only_lowest(active), sets.only(sets.highest(active), len(active))
        spawns = (form.unit == Unit.CONTROL) & (form.op == ControlOp.WSPAWN)
        gathered, executed = Signal.like(active), Signal.like(active)
        m.d.comb += executed.eq(active)
        with m.If(planned.uniform):
            m.d.comb += executed.eq(lowest)
        with m.Elif(is_vote(form) & planned.scalar_result):
            # The last beat has seen every predicate, and answers for all.
            m.d.comb += [gathered.eq(active & ~highest), executed.eq(highest)]
        with m.Elif(form.unit == Unit.CROSS_LANE):
            # The first beat to execute can see its own values.
            m.d.comb += gathered.eq(active & ~lowest)
        with m.Elif(spawns | (form.unit == Unit.ACCUMULATOR) & self.plan.vector_sources[0]):
            # Every beat needs an operand of the highest lane.
            m.d.comb += gathered.eq(highest & ~lowest)
        return gathered, executed
