"""The unit for arithmetic on doubles."""

from amaranth import Array, Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring

from eddy_arch import Config
from eddy_arch.operations import DoubleOp

from ...lib import sets
from ...lib.words import named, registered
from ..unit import ExecutionUnit
from .halves import Halves
from .lane import DIVIDING, DoubleLane


class DoubleUnit(ExecutionUnit):
    """Each of its `Config.double_lanes` serves a group of the beat's lanes, an active one a cycle.

    So a full beat takes four *rounds*, and a uniform one takes one. A request is taken with its
    last round, and its first result is offered 10 cycles later. A round of a division or a root
    first waits 15 cycles or more for its digits. While results are refused, the stages stand still.
    """

    operations = (DoubleOp,)
    operand_bits = 64

    @staticmethod
    def is_built(config: Config) -> bool:
        return config.has_fp64

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, request = self.config, self.request.p
        m.submodules.halves = halves = Halves(config)
        wiring.connect(m, halves.result, wiring.flipped(self.result))
        lanes = [DoubleLane() for _ in range(config.double_lanes)]
        size = config.beat_lanes // len(lanes)

        # A round has the lowest lane that is left in each group.
        served = Signal.like(request.mask)
        left = named(m, request.mask & ~served)
        groups = [left.word_select(group, size) for group in range(len(lanes))]
        chosen = named(m, Cat(map(sets.only_lowest, groups)))
        is_last = named(m, chosen == left)

        advances = named(m, ~halves.given.valid | halves.given.ready)
        enters = named(
            m, self.request.valid & advances & self._has_digits(m, lanes, groups, advances)
        )
        m.d.comb += self.request.ready.eq(enters & is_last)
        with m.If(enters):
            m.d.sync += served.eq(sets.when(~is_last, served | chosen))

        # A bit for each stage: whether it holds a round, and whether it passes that on now.
        in_flight = Signal(DoubleLane.latency)
        moves = named(m, sets.when(advances, Cat(enters, in_flight[:-1])))
        with m.If(advances):
            m.d.sync += in_flight.eq(moves)
        ops, ticket, mask, answered, completes = (
            [request.op],
            request.ticket,
            request.mask,
            chosen,
            is_last,
        )
        for enable in moves:
            ops.append(registered(m, ops[-1], enable, "op"))
            ticket, mask = registered(m, ticket, enable), registered(m, mask, enable)
            answered, completes = registered(m, answered, enable), registered(m, completes, enable)

        for index, (lane, group) in enumerate(zip(lanes, groups, strict=True)):
            m.submodules[f"lane{index}"] = lane
            m.d.comb += [lane.moves.eq(moves), lane.ops.eq(Cat(ops[:-1]))]
            for name in "rounding", "a", "b", "c":
                own = Array(request[name][index * size + n] for n in range(size))
                m.d.comb += getattr(lane, name).eq(own[sets.lowest(group)])

        # The answers of a beat's rounds gather here.
        beat, arrives = halves.given.p, named(m, advances & in_flight[-1])
        with m.If(advances):
            m.d.sync += halves.given.valid.eq(in_flight[-1] & completes)
        m.d.comb += [
            beat.ticket.eq(registered(m, ticket, arrives, "beat_ticket")),
            beat.mask.eq(registered(m, mask, arrives, "beat_mask")),
        ]
        for index, answer in enumerate(beat.lanes):
            given, is_own = lanes[index // size].answer, arrives & answered[index]
            m.d.comb += answer.eq(registered(m, given, is_own, f"answer{index}"))
        return m

    def _has_digits(
        self, m: Module, lanes: list[DoubleLane], groups: list[Value], advances: Value
    ) -> Value:
        """Starts the divisions of a round, and says whether it need wait for none."""
        divides, started = self.request.p.op.matches(*DIVIDING), Signal()
        for lane, group in zip(lanes, groups, strict=True):
            m.d.comb += lane.divide.eq(self.request.valid & divides & ~started & group.any())
        finished = named(m, started & Cat(lane.divided for lane in lanes).all())
        m.d.sync += started.eq(self.request.valid & divides & ~(finished & advances))
        return ~divides | finished
