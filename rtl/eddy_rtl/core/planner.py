"""The planner: which beats an instruction needs, and where its operands are."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.operations import ControlOp, Unit

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..lib.words import named
from ..ports import beats, payloads
from ..ports.fields import destination, is_vote, sources, uses_sources
from ..ports.layouts import pulses
from ..ports.payloads import Pipe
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
    chain: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "decoded": In(pulses(payloads.instruction(config))),
                "mask": In(config.lanes),
                "launched": In(config.warps),
                "planned": Out(pulses(payloads.instruction(config))),
                "plan": Out(payloads.plan(config)),
                "chain": Out(payloads.CHAIN),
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
                plan.scalar_lanes.eq(uniformity.scalar_lanes),
                plan.vector_sources.eq(uniformity.vector_sources),
                planned.uniform.eq(uniformity.uniform),
                planned.scalar_result.eq(uniformity.scalar_result),
            ]

        if config.has_latches:
            self._chain(m)

        active = named(m, beats.active(config, self.mask) if config.beats > 1 else Const(1))
        gathered, executed = self._steps(m, active)
        m.d.comb += plan.outputs.eq(sets.count(executed))
        if not config.skip_beats:
            executed = Mux(
                planned.uniform | planned.scalar_result, executed, ~Const(0, config.beats)
            )
        m.d.comb += plan.steps.eq(Cat(gathered, executed))
        return m

    def _chain(self, m: Module) -> None:
        """Compares the operands with the result before them, unless that may take long to come."""
        planned, form = self.planned.p, self.planned.p.form
        m.submodules.previous = table = WarpTable(len(destination(planned)), self._config.warps)
        previous = table.read(planned.warp)
        same = Cat(source == previous for source in sources(planned))
        m.d.comb += [
            self.plan.chained.eq(sets.when(previous.any(), same & self.plan.vector_sources)),
            self.chain.reads.eq(self.plan.chained.any()),
            self.chain.overwrites.eq(planned.has_result & (destination(planned) == previous)),
        ]
        is_prompt = (form.pipe != Pipe.LOAD_STORE) & (form.fpu_unit == 0)
        # After an instruction that steers, the mask may be another.
        passes_on = planned.has_result & is_prompt & ~planned.scalar_result & ~planned.steers
        table.write(planned.warp, sets.when(passes_on, destination(planned)), self.planned.valid)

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
