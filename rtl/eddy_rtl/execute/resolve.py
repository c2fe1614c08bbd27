"""The second stage of the ALU's pipe: where a warp goes next, and what is a fault."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.memory_map import MEMORY_BASE, stack_top
from eddy_arch.operations import ControlOp, Unit
from eddy_arch.simt import STACK_POINTER

from ..lib.words import named, registered
from ..ports import beats, payloads
from ..ports.fields import destination
from ..ports.layouts import pulses
from .warp_control import WarpControl


class Resolve(wiring.Component):
    """Acts on an `outcome` in the same cycle, and cannot stall.

    Each beat gets a `verdict`. The warp is steered at the last one, when `odd` and `taken` are
    complete. `warp_control.WarpControl` describes the other ports.
    """

    outcome: stream.Interface
    odd: Signal
    taken: Signal
    bare: Signal
    core: Signal
    steers: Signal
    jump: stream.Interface
    move: stream.Interface
    barrier: stream.Interface
    spawn: stream.Interface
    diverges: Signal
    verdict: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "outcome": In(pulses(payloads.outcome(config))),
                "odd": In(config.lanes),
                "taken": In(config.lanes),
                "bare": In(1),
                "core": In(range(config.cores)),
                "steers": Out(1),
                "jump": Out(pulses(payloads.jump(config))),
                "move": Out(pulses(payloads.move(config))),
                "barrier": Out(pulses(payloads.barrier(config))),
                "spawn": Out(pulses(payloads.spawn(config))),
                "diverges": Out(1),
                "verdict": Out(pulses(payloads.verdict(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        outcome, verdict = self.outcome.p, self.verdict.p
        instruction, step = outcome.context.instruction, outcome.step

        m.submodules.control = control = WarpControl(self._config)
        for name in "jump", "move", "barrier", "spawn":
            connect(m, getattr(control, name), flipped(getattr(self, name)))
        m.d.comb += [
            control.outcome.valid.eq(self.outcome.valid & step.last),
            control.outcome.p.eq(outcome),
            control.odd.eq(self.odd),
            control.differ.eq(self._sums_differ(m)),
            control.taken.eq(self.taken),
            control.bare.eq(self.bare),
            self.steers.eq(control.steers),
            self.diverges.eq(control.diverges),
            self.verdict.valid.eq(self.outcome.valid & ~step.gathers),
            verdict.addresses.eq(outcome.a),
            verdict.mask.eq(step.mask),
            verdict.beat.eq(step.beat),
            verdict.warp.eq(instruction.warp),
            verdict.pc.eq(instruction.pc),
        ]

        moves_stack = instruction.has_result & (destination(instruction) == STACK_POINTER)
        for lane, kind in enumerate(verdict.kinds):
            with m.If(~instruction.form.legal):
                m.d.comb += kind.eq(Fault.ILLEGAL_INSTRUCTION)
            with m.Elif(instruction.form.unit == Unit.CONTROL):
                self._judge_control(m, lane)
            with m.Elif((instruction.form.unit == Unit.ALU) & moves_stack & ~self.bare):
                m.d.comb += kind.eq(Mux(self._in_stack(lane), Fault.NONE, Fault.STACK_OVERFLOW))
        return m

    def _sums_differ(self, m: Module) -> Value:
        """Whether the active lanes so far point to different words."""
        outcome, valid = self.outcome.p, self.outcome.valid
        word = outcome.scalars[0][2:]
        differ = named(m, (outcome.step.mask & Cat(own[2:] != word for own in outcome.a)).any())
        if self._config.beats == 1:
            return differ
        begun, so_far = Signal(), Signal()
        with m.If(valid):
            m.d.sync += begun.eq(~outcome.step.last)
        earlier = registered(m, so_far, valid) | (registered(m, word, valid) != word)
        m.d.comb += so_far.eq(differ | begun & earlier)
        return so_far

    def _judge_control(self, m: Module, lane: int) -> None:
        outcome, verdict = self.outcome.p, self.verdict.p
        op, (rs1, rs2, _) = outcome.context.instruction.form.op, outcome.scalars
        kind = verdict.kinds[lane]
        spawns, memory = op == ControlOp.WSPAWN, self._config.offset_bits
        own_target = Mux(op == ControlOp.JALR, outcome.a[lane] & ~1, outcome.target)
        target = named(m, Mux(spawns, rs2, own_target)[:32])
        m.d.comb += verdict.addresses[lane].eq(target)

        taken = beats.part(self._config, self.taken, outcome.step.beat)[lane]
        is_bad = target[:2].any() | (target[memory:] != MEMORY_BASE >> memory)
        with m.If(op == ControlOp.TRAP):
            m.d.comb += kind.eq(Fault.TRAP)
        with m.Elif(spawns & ~self.bare):
            m.d.comb += kind.eq(Fault.ILLEGAL_INSTRUCTION)
        with m.Elif(is_bad & (taken | spawns & rs1[1:].any())):
            m.d.comb += kind.eq(Fault.BAD_JUMP)

    def _in_stack(self, lane: int) -> Value:
        """Whether the byte below a lane's new `sp` is in its own stack."""
        config, outcome = self._config, self.outcome.p
        pointer, bits = outcome.a[lane], exact_log2(config.stack_bytes)
        # The largest stacks do not end at multiples of their size.
        if excess := stack_top(config, 0) % config.stack_bytes:
            pointer = (pointer - excess)[:32]
        # The stacks lie downwards from the first, so a stack's number falls as its hart's rises.
        position, warp = (
            Const(lane, exact_log2(config.beat_lanes)),
            outcome.context.instruction.warp,
        )
        number = pointer[bits:] + Cat(position, outcome.step.beat, warp, self.core)
        first = stack_top(config, 0) >> bits
        return Mux(pointer[:bits].any(), number == first - 1, number == first)
