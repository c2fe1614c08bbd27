"""An operand collector: takes an instruction through one pipe's first stages, a beat at a time."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.operations import Unit

from ..lib import sets
from ..lib.credits import ROOM
from ..lib.floats.numbers import SINGLE
from ..lib.words import delayed, delays, named, registered
from ..ports import beats, payloads
from ..ports.layouts import pulses
from ..ports.payloads import Pipe
from .register_file import read_port, scalar_highs, sources_of_beat


class OperandCollector(wiring.Component):
    """Reads the `steps` of an instruction's plan, one a cycle, from the cycle in which it issues.

    A step is `work` two cycles after it is read, and later by `Config.read_delay`. It waits only if
    another pipe has its bank, or for a `pause`. An instruction that would begin to execute after
    the core has `faulted` is dropped.
    """

    issued: stream.Interface
    request: data.View
    steps: Signal
    read: wiring.PureInterface
    scalars: data.View
    scalar_highs: data.View
    context: data.View
    pause: Signal
    faulted: Signal
    work: stream.Interface
    highs: data.View
    room: data.View
    reading: Signal
    stepping: Signal
    busy: Signal

    def __init__(self, config: Config, pipe: Pipe) -> None:
        self._config, self._pipe = config, pipe
        super().__init__(
            {
                "issued": In(pulses(payloads.instruction(config))),
                "request": In(sources_of_beat(config)),  # For its first step.
                "steps": In(2 * config.beats),
                "read": Out(read_port(config)),
                # These three come in the second cycle.
                "scalars": In(data.ArrayLayout(32, 3)),
                "scalar_highs": In(scalar_highs(config)),
                "context": In(payloads.context(config)),
                "pause": In(1),
                "faulted": In(1),
                "work": Out(pulses(payloads.work(config))),
                "highs": Out(payloads.high_operands(config)),
                "room": Out(ROOM),
                "reading": Out(config.warps),  # The warp, if any, that has steps left from before.
                "stepping": Out(1),  # A step is read.
                "busy": Out(1),
            }
        )
        self._is_new = Signal(name="is_new")  # An instruction issued in the cycle before.
        self._is_later = Signal(name="is_later")  # One that issued earlier had steps left then.

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, issued, request = self._config, self.issued, self.read.request

        # First cycle: choose a step, and ask for its bank.
        remaining = Signal.like(self.steps)
        continues = remaining.any()
        held = registered(m, self.request, issued.valid, "held")
        planned = self.steps if config.beats > 1 else Const(0b10, 2)
        steps = named(m, Mux(continues, remaining, planned))
        number = named(m, sets.lowest(steps))
        later = steps & steps - 1
        wanted = (continues | issued.valid) & (~self.pause if config.beats > 1 else 1)
        m.d.comb += [
            request.eq(Mux(continues, held, self.request)),
            request.beat.eq(number),
            self.read.first.eq(issued.valid),
            self.read.later.eq(continues),
            self.stepping.eq(wanted & self.read.granted),
            self.reading.eq(sets.only(held.warp, config.warps, continues)),
            self.room.now.eq(~continues),
            self.room.next.eq(1),
        ]
        with m.If(~wanted):
            m.d.comb += request.used.eq(0)
        if config.beats > 1:
            with m.If(continues | issued.valid):
                m.d.sync += remaining.eq(Mux(self.stepping, later, steps))
                m.d.comb += self.room.next.eq(~later.any())

        # Second cycle: the words arrive.
        _, *on_their_way = delays(m, self.stepping, 1 + config.read_delay, reset=True)
        arriving, is_new = on_their_way[-1], self._is_new
        m.d.sync += [
            is_new.eq(delayed(m, issued.valid, config.read_delay, reset=True)),
            self._is_later.eq(delayed(m, continues, config.read_delay, reset=True)),
        ]
        context, held_context = self._held(m, self.context, "context")
        step = self._step(m, context, delayed(m, number, 1 + config.read_delay))
        self._operands(m, context, step, delayed(m, held.vector_lanes, config.read_delay), arriving)

        # Third cycle: the instruction is executed, or dropped, as a whole.
        has_arrived, begins, is_alive = Signal(), Signal(), Signal()
        m.d.sync += [has_arrived.eq(arriving & step.mask.any()), begins.eq(is_new)]
        m.d.comb += [
            is_alive.eq(Mux(begins, ~self.faulted, registered(m, is_alive, name="was_alive"))),
            self.work.valid.eq(has_arrived & is_alive),
            self.work.p.context.eq(held_context),
            self.work.p.step.eq(registered(m, step, arriving, "step")),
            self.busy.eq(continues | Cat(on_their_way).any() | has_arrived),
        ]
        return m

    def _held(self, m: Module, given: data.View, name: str) -> tuple[data.View, data.View]:
        """What comes once for an instruction: as its second cycles see it, and as its third do."""
        held = registered(m, given, self._is_new, name)
        return given.shape()(Mux(self._is_later, held, given)), held

    def _step(self, m: Module, context: data.View, number: Value) -> data.View:
        """Step `number` of a plan."""
        config, mask, uniform = self._config, context.group.mask, context.instruction.uniform
        step, beat = Signal(payloads.step(config)), number[:-1]
        lanes = beats.part(config, mask, beat)
        is_highest = beat == sets.highest(beats.active(config, mask))
        m.d.comb += [
            step.beat.eq(beat),
            step.gathers.eq(~number[-1]),
            step.mask.eq(Mux(uniform, sets.only_lowest(lanes), lanes)),
            step.last.eq(~step.gathers & (uniform | is_highest)),
        ]
        return step

    def _operands(
        self,
        m: Module,
        context: data.View,
        step: data.View,
        vector_lanes: data.View,
        arriving: Value,
    ) -> None:
        """Each lane takes each operand from its bank, the scalar registers or the immediate."""
        config, work, form = self._config, self.work.p, context.instruction.form
        scalars, _ = self._held(m, self.scalars, "scalars")
        b_is_immediate = (form.unit == Unit.ALU) & form.immediate.any()
        in_scalars: list[Value] = [Const(0, config.beat_lanes)] * 3
        if config.has_scalar_registers:
            in_scalars = [~beats.part(config, lanes, step.beat) for lanes in vector_lanes]
        holds_double = []
        if config.has_fp64 and self._pipe is not Pipe.ALU:
            holds_double = self._high_halves(m, form, in_scalars, arriving)
        for source, name in enumerate("abc"):
            for lane, word in enumerate(self.read.words[source]):
                if config.has_scalar_registers:
                    word = Mux(in_scalars[source][lane], scalars[source], word)
                if holds_double and self._pipe is Pipe.FPU:
                    is_nan = form.unboxed[source] & holds_double[source][lane]
                    word = Mux(is_nan, SINGLE.canonical_nan, word)
                if name == "b":
                    word = Mux(b_is_immediate, context.immediate, word)
                m.d.comb += work[name][lane].eq(registered(m, word, arriving, f"{name}_{lane}"))
        for lane, op in enumerate(work.ops):
            m.d.comb += op.eq(registered(m, form.op, step.mask[lane], f"op_{lane}"))

    def _high_halves(
        self, m: Module, form: data.View, in_scalars: list[Value], arriving: Value
    ) -> list[Value]:
        """Collects `highs`. Gives, for each source, the lanes in which it holds a double."""
        scalars, _ = self._held(m, self.scalar_highs, "scalar_highs")
        holds_double = []
        for source, (name, is_scalar) in enumerate(zip("abc", in_scalars, strict=True)):
            bank, scalar = self.read.highs[source], scalars[source]
            lanes = named(m, sets.when(scalar.double, is_scalar) | bank.double & ~is_scalar)
            holds_double.append(lanes)
            needed = arriving & form.doubles[source]
            for lane, high in enumerate(self.highs[name]):
                word = Mux(is_scalar[lane], scalar.words[0], bank.words[lane])
                word = Mux(lanes[lane], word, ~Const(0, 32))
                m.d.comb += high.eq(registered(m, word, needed, f"{name}_high_{lane}"))
        return holds_double
