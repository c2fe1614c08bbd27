"""Votes and shuffles."""

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.operations import CrossLaneOp

from ..lib import sets
from ..lib.words import named
from ..ports import beats, payloads
from ..ports.layouts import per_lane, per_thread

SHUFFLE = data.StructLayout({"offset": 6, "clamp": 6, "segment": 6})
"""The low bits of a shuffle's rs2."""


class CrossLane(wiring.Component):
    """Lets the active lanes see each other's rs1. Combinational.

    It answers the lanes of one beat. The rs1 of the other beats must have been `gathered`.
    """

    work: data.View
    gathered: data.View
    values: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "work": In(payloads.work(config)),
                "gathered": In(per_thread(config, 32)),
                "values": Out(per_lane(config, 32)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, work = self._config, self.work
        op, mask = work.context.instruction.form.op, work.context.group.mask

        own, width = Cat(a[0] for a in work.a), config.beat_lanes
        odd = Cat(
            Mux(
                work.step.beat == beat,
                own,
                Cat(a[0] for a in self.gathered[beat * width :][:width]),
            )
            for beat in range(config.beats)
        )
        ballot = named(m, mask & odd)
        vote, votes = Signal(config.lanes), Signal()
        with m.Switch(op):
            for kind, outcome in {
                CrossLaneOp.VOTE_ALL: ballot == mask,
                CrossLaneOp.VOTE_ANY: ballot.any(),
                CrossLaneOp.VOTE_UNIFORM: (ballot == mask) | ~ballot.any(),
                CrossLaneOp.VOTE_BALLOT: ballot,
            }.items():
                with m.Case(kind):
                    m.d.comb += [vote.eq(outcome), votes.eq(1)]

        for lane, value in enumerate(self.values):
            source, bits = self._source(m, lane), exact_log2(width)
            near, far = Array(work.a)[source[:bits]], Array(self.gathered)[source]
            m.d.comb += value.eq(Mux(votes, vote, Mux(source[bits:] == work.step.beat, near, far)))
        return m

    def _source(self, m: Module, position: int) -> Value:
        """Which lane of the warp a lane reads: itself, if the other is out of range or inactive."""
        config, context = self._config, self.work.context
        op, asked = context.instruction.form.op, SHUFFLE(self.work.b[position][: SHUFFLE.size])
        lane = beats.first_lane(config, self.work.step.beat) | position
        source = Signal(range(config.lanes), name=f"source_{position}")
        bits, is_up = len(source), op == CrossLaneOp.SHUFFLE_UP
        low, beyond = (asked.segment & lane)[:bits], asked.clamp & ~asked.segment
        offset = Mux(op == CrossLaneOp.SHUFFLE_INDEX, asked.offset & ~asked.segment, asked.offset)

        # The arithmetic is only as wide as a lane's number, with one more bit for out of range.
        wanted = Signal(bits + 1, name=f"wanted_{position}")
        with m.Switch(op):
            for kind, value in {
                CrossLaneOp.SHUFFLE_UP: lane - offset[:bits],
                CrossLaneOp.SHUFFLE_DOWN: lane + offset[:bits],
                CrossLaneOp.SHUFFLE_BUTTERFLY: lane ^ offset[:bits],
                CrossLaneOp.SHUFFLE_INDEX: low | offset[:bits],
            }.items():
                with m.Case(kind):
                    m.d.comb += wanted.eq(value)
        other, exists = wanted[:bits], ~wanted[bits] & ~offset[bits:].any()
        below_clamp = beyond[bits:].any() | (other <= low | beyond[:bits])
        allowed = exists & Mux(is_up, other >= low, below_clamp)
        m.d.comb += source.eq(Mux(allowed & sets.has(context.group.mask, other), other, lane))
        return source
