"""Votes and shuffles."""

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.operations import CrossLaneOp, Unit

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..lib.words import named
from ..ports import beats, payloads
from ..ports.layouts import per_lane, pulses

SHUFFLE = data.StructLayout({"offset": 6, "clamp": 6, "segment": 6})
"""The low bits of a shuffle's rs2."""


class CrossLane(wiring.Component):
    """Lets the active lanes see each other's rs1.

    It answers the lanes of one beat, in the same cycle. The other beats must have passed before, to
    be gathered.
    """

    work: stream.Interface
    odd: Signal
    values: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "work": In(pulses(payloads.work(config))),
                "odd": In(config.lanes),  # The lowest bit of each rs1 that was gathered.
                "values": Out(per_lane(config, 32)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, work = self._config, self.work.p
        form, mask = work.context.instruction.form, work.context.group.mask

        odd = Signal.like(self.odd)
        m.d.comb += odd.eq(self.odd)
        m.d.comb += beats.part(config, odd, work.step.beat).eq(Cat(a[0] for a in work.a))
        ballot = named(m, mask & odd)
        vote, votes = Signal(config.lanes), Signal()
        with m.Switch(form.op):
            for kind, outcome in {
                CrossLaneOp.VOTE_ALL: ballot == mask,
                CrossLaneOp.VOTE_ANY: ballot.any(),
                CrossLaneOp.VOTE_UNIFORM: (ballot == mask) | ~ballot.any(),
                CrossLaneOp.VOTE_BALLOT: ballot,
            }.items():
                with m.Case(kind):
                    m.d.comb += [vote.eq(outcome), votes.eq(1)]

        # A RAM for each lane of a beat, with a word for each beat.
        gathered = [WarpTable(32, config.beats) for _ in work.a] if config.beats > 1 else []
        for lane, table in enumerate(gathered):
            m.submodules[f"gathered_{lane}"] = table
            gathers = self.work.valid & (form.unit == Unit.CROSS_LANE)
            table.write(work.step.beat, work.a[lane], gathers)

        bits = exact_log2(config.beat_lanes)
        for lane, value in enumerate(self.values):
            source = self._source(m, lane)
            in_beat, beat = source[:bits], source[bits:]
            word = Array(work.a)[in_beat]
            if gathered:
                far = Array(table.read(beat) for table in gathered)[in_beat]
                word = Mux(beat == work.step.beat, word, far)
            m.d.comb += value.eq(Mux(votes, vote, word))
        return m

    def _source(self, m: Module, position: int) -> Value:
        """Which lane of the warp a lane reads: itself, if the other is out of range or inactive."""
        config, context = self._config, self.work.p.context
        op, asked = context.instruction.form.op, SHUFFLE(self.work.p.b[position][: SHUFFLE.size])
        lane = beats.first_lane(config, self.work.p.step.beat) | position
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
