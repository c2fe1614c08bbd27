"""Warp control: what branches, jumps and the SIMT instructions do to a warp's lanes."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.isa import RD, RS1
from eddy_arch.operations import ControlOp, Unit
from eddy_arch.simt import CALL_LEVELS, LINK_REGISTERS, LaneState

from ..lib import sets
from ..ports import payloads
from ..ports.fields import extract
from ..ports.layouts import pulses

BRANCHES = (
    ControlOp.BEQ,
    ControlOp.BNE,
    ControlOp.BLT,
    ControlOp.BGE,
    ControlOp.BLTU,
    ControlOp.BGEU,
)
REPLACEMENTS = ControlOp.TMC, ControlOp.PRED, ControlOp.PRED_NOT


def conditions(work: data.View) -> Value:
    """The lanes of a beat that would go to their target, if this is a branch or a jump."""
    op = work.context.instruction.form.op
    sign = Mux(op.matches(ControlOp.BLT, ControlOp.BGE), 1 << 31, 0)
    equal = Cat(a == b for a, b in zip(work.a, work.b, strict=True))
    less = Cat((a ^ sign) < (b ^ sign) for a, b in zip(work.a, work.b, strict=True))
    taken = [
        sets.when(op == ControlOp.BEQ, equal),
        sets.when(op == ControlOp.BNE, ~equal),
        sets.when(op.matches(ControlOp.BLT, ControlOp.BLTU), less),
        sets.when(op.matches(ControlOp.BGE, ControlOp.BGEU), ~less),
        sets.when(op.matches(ControlOp.JAL, ControlOp.JALR), Const(-1, len(equal)).as_unsigned()),
    ]
    return sets.union(taken)


class WarpControl(wiring.Component):
    """Answers every instruction that `steers`, with a `jump` or a `move`.

    A jump is the short way, for a branch that keeps the mask whole when no other lane could run
    instead. `barrier` and `spawn` follow a cycle later; the rest is combinational.
    """

    outcome: stream.Interface
    odd: Signal
    differ: Signal
    taken: Signal
    bare: Signal
    steers: Signal
    jump: stream.Interface
    move: stream.Interface
    barrier: stream.Interface
    spawn: stream.Interface
    diverges: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "outcome": In(pulses(payloads.outcome(config))),  # Of the last beat.
                "odd": In(config.lanes),  # The lanes whose rs1 is.
                "differ": In(1),  # The lanes' rs1 plus the immediate are not all in one word.
                "taken": In(config.lanes),  # The lanes whose branch condition holds.
                "bare": In(1),  # The launch is of a bare program.
                "steers": Out(1),  # There is a `jump` or a `move`. It is known sooner than which.
                "jump": Out(pulses(payloads.jump(config))),
                "move": Out(pulses(payloads.move(config))),
                "barrier": Out(pulses(payloads.barrier(config))),
                "spawn": Out(pulses(payloads.spawn(config))),
                "diverges": Out(1),  # The lanes of the mask go different ways.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        outcome, move = self.outcome.p, self.move.p
        instruction, group = outcome.context.instruction, outcome.context.group
        mask, (rs1, rs2, _) = group.mask, outcome.scalars
        # Any other instruction steers because it leads to where lanes wait. It gets op 0.
        op, following = Signal.like(instruction.form.op), Signal.like(instruction.pc)
        is_control, taken = instruction.form.unit == Unit.CONTROL, Signal.like(mask)
        m.d.comb += [
            op.eq(Mux(is_control, instruction.form.op, 0)),
            taken.eq(sets.when(is_control, mask & self.taken)),
            following.eq(instruction.pc + 1),
        ]

        indirect = op == ControlOp.JALR
        m.d.comb += [
            move.target.eq(Mux(indirect, rs1, outcome.target)[2:]),
            move.following.eq(following),
            move.taken.eq(taken),
            move.scatters.eq(indirect & self.differ),
        ]

        divides = taken.any() & (taken != mask)
        calls = self._lanes(m, op, rs1, rs2)
        plain = op.matches(*BRANCHES, ControlOp.JAL) & ~calls
        short = plain & group.alone & ~divides
        steers = self.steers
        stays_whole = (move.state == LaneState.RUNNABLE) & ~op.matches(*REPLACEMENTS)
        m.d.comb += [
            steers.eq(self.outcome.valid & instruction.steers),
            self.diverges.eq(steers & (divides | move.scatters)),
            self.move.valid.eq(steers & ~short),
            move.warp.eq(instruction.warp),
            move.steady.eq(stays_whole & ~self.diverges),
            self.jump.valid.eq(steers & short),
            self.jump.p.warp.eq(instruction.warp),
            self.jump.p.pc.eq(Mux(taken.any(), outcome.target[2:], following)),
        ]
        self._warps(m, op, rs1, rs2)
        return m

    def _lanes(self, m: Module, op: Value, rs1: Value, rs2: Value) -> Value:
        """Fills in which lanes move, and their level and state. Says whether this is a call."""
        outcome, move, lanes = self.outcome.p, self.move.p, self._config.lanes
        mask, level = outcome.context.group.mask, outcome.context.group.level
        rd, base = (extract(outcome.context.instruction.word, field) for field in (RD, RS1))
        calls = op.matches(ControlOp.JAL, ControlOp.JALR) & rd.matches(*LINK_REGISTERS)
        returns = (op == ControlOp.JALR) & (rd == 0) & base.matches(*LINK_REGISTERS)

        def replace_by(others: Value) -> None:
            ends_warp = self.bare & ~others.any()
            m.d.comb += [move.moving.eq(others), move.leaving.eq(Mux(ends_warp, -1, mask))]

        m.d.comb += [move.moving.eq(mask), move.level.eq(level), move.state.eq(LaneState.RUNNABLE)]
        with m.If(calls & (level < CALL_LEVELS) | (op == ControlOp.SPLIT) & ~level.all()):
            m.d.comb += move.level.eq(level + 1)
        with m.Elif(returns & level.any() & (level < CALL_LEVELS)):
            m.d.comb += move.level.eq(level - 1)
        with m.Switch(op):
            with m.Case(ControlOp.TMC):
                replace_by(rs1[:lanes])
            with m.Case(ControlOp.PRED, ControlOp.PRED_NOT):
                kept = mask & Mux(op == ControlOp.PRED, self.odd, ~self.odd)
                replace_by(Mux(kept.any(), kept, rs2[:lanes]))
            with m.Case(ControlOp.JOIN):
                m.d.comb += [move.level.eq(rs1), move.state.eq(LaneState.AT_JOIN)]
            with m.Case(ControlOp.SYNC_WARP):
                m.d.comb += move.state.eq(LaneState.AT_WARP_SYNC)
            with m.Case(ControlOp.SYNC_BLOCK):
                m.d.comb += move.state.eq(LaneState.AT_BLOCK_SYNC)
        return calls

    def _warps(self, m: Module, op: Value, rs1: Value, rs2: Value) -> None:
        """The two instructions that park a whole warp."""
        warp, warps = self.outcome.p.context.instruction.warp, self._config.warps
        barrier, spawn, bits = self.barrier.p, self.spawn.p, len(self.barrier.p.count)
        below = Mux(rs1 < warps, sets.only(rs1[: len(warp)], warps) - 1, -1)
        m.d.sync += [
            self.barrier.valid.eq(self.outcome.valid & (op == ControlOp.BAR) & rs2[1:].any()),
            barrier.warp.eq(warp),
            barrier.id.eq(rs1),
            barrier.across_cores.eq(rs1[31]),
            barrier.count.eq(Mux(rs2[bits:].any(), -1, rs2[:bits])),
            self.spawn.valid.eq(self.outcome.valid & (op == ControlOp.WSPAWN) & self.bare),
            spawn.warp.eq(warp),
            spawn.warps.eq(below & ~Const(1, warps) & ~sets.only(warp, warps)),
            spawn.pc.eq(rs2[2:]),
        ]
