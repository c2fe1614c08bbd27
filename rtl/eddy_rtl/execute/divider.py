"""The unit for division, remainder and square root."""

import operator
from dataclasses import replace
from functools import reduce

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring

from eddy_arch.operations import DivideOp

from ..lib import sets
from ..lib.words import named, registered
from .divider_lane import BITS_PER_CYCLE, FLOAT_BITS, KIND, DividerLane, Phase
from .narrowed import Narrowed
from .unit import ExecutionUnit

_INTEGER_CYCLES = 32 // BITS_PER_CYCLE
_FLOAT_CYCLES = FLOAT_BITS // BITS_PER_CYCLE


class Divider(ExecutionUnit):
    """Takes a beat once the last one's result has left, and divides in all its lanes at once.

    A result is offered 4 cycles after its request is taken at the soonest, plus one for every two
    bits of the quotient: 5 to 20 for integers, and 17 for floats. A square root may take one more,
    and subnormals one for each leading zero. Lanes outside the mask cost no time, and carry
    anything. With a `Config.divide_width` below the beat's, its parts take turns.
    """

    operations = (DivideOp,)
    credits = 1

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        if (width := self.config.divide_width) < self.config.beat_lanes:
            narrow = Divider(replace(self.config, simd_width=width))
            m.submodules.narrowed = narrowed = Narrowed(self.config, narrow)
            wiring.connect(m, wiring.flipped(self), narrowed)
            return m

        request, result, load = self.request.payload, self.result.payload, Signal()
        lanes = [DividerLane(self.config.fpu) for _ in range(self.config.beat_lanes)]
        incoming = self._decode(m, request.op)
        m.d.comb += load.eq(self.request.valid & self.request.ready)

        kind = registered(m, incoming, load)
        ticket = registered(m, request.ticket, load)
        mask = registered(m, request.mask, load)
        m.d.comb += [result.ticket.eq(ticket), result.mask.eq(mask), result.last.eq(1)]

        phase = Signal(Phase)
        more = Signal(range(_INTEGER_CYCLES))
        place = Signal(FLOAT_BITS)
        skip = registered(m, _skippable_cycles(m, lanes, request.mask, load))
        shifting = (Cat(lane.shifting for lane in lanes) & mask).any()

        with m.Switch(phase):
            with m.Case(Phase.EMPTY), m.If(self.request.valid):
                m.d.sync += phase.eq(Mux(incoming.float, Phase.PREPARE, Phase.MEASURE))
            with m.Case(Phase.MEASURE):
                m.d.sync += phase.eq(Phase.PREPARE)
            with m.Case(Phase.PREPARE):
                m.d.sync += more.eq(Mux(kind.float, _FLOAT_CYCLES - 1, _INTEGER_CYCLES - 1 - skip))
                m.d.sync += place.eq(kind.root.shift_left(FLOAT_BITS - 1))
                with m.If(~shifting):
                    m.d.sync += phase.eq(Phase.ITERATE)
            with m.Case(Phase.ITERATE):
                m.d.sync += [more.eq(more - 1), place.eq(place.shift_right(BITS_PER_CYCLE))]
                with m.If(more == 0):
                    m.d.sync += phase.eq(Phase.FINISH)
            with m.Case(Phase.FINISH), m.If(~shifting):
                m.d.sync += phase.eq(Mux(kind.float, Phase.ROUND, Phase.OFFER))
            with m.Case(Phase.ROUND):
                m.d.sync += phase.eq(Phase.OFFER)
            with m.Case(Phase.OFFER), m.If(self.result.ready):
                m.d.sync += phase.eq(Phase.EMPTY)
        m.d.comb += self.request.ready.eq(phase == Phase.EMPTY)
        m.d.comb += self.result.valid.eq((phase & Phase.OFFER.value).any())

        for index, lane in enumerate(lanes):
            m.submodules[f"lane{index}"] = lane
            m.d.comb += [
                lane.load.eq(load),
                lane.incoming.eq(incoming),
                lane.a.eq(request.a[index]),
                lane.b.eq(request.b[index]),
                lane.rounding.eq(request.rounding[index]),
                lane.phase.eq(phase),
                lane.kind.eq(kind),
                lane.skip.eq(skip),
                lane.place.eq(place),
                result.value[index].eq(lane.answer.value),
                result.flags[index].eq(lane.answer.flags),
            ]
        return m

    def _decode(self, m: Module, op: Value) -> data.View:
        incoming = Signal(KIND)
        m.d.comb += incoming.signed.eq(op.matches(DivideOp.DIV, DivideOp.REM))
        m.d.comb += incoming.remainder.eq(op.matches(DivideOp.REM, DivideOp.REMU))
        if self.config.fpu:
            m.d.comb += incoming.float.eq(op.matches(DivideOp.FDIV, DivideOp.FSQRT))
            m.d.comb += incoming.root.eq(op == DivideOp.FSQRT)
        return incoming


def _skippable_cycles(m: Module, lanes: list[DividerLane], mask: Value, load: Value) -> Value:
    """After `load`: the cycles in which no lane can find a quotient bit. One is always left.

    The OR of the dividends and the AND of the divisors bound every quotient, with one search
    for the top bit of each for the whole beat. The bound is tight when the divisor is uniform.
    """
    dividends = (Mux(active, lane.dividend, 0) for active, lane in zip(mask, lanes, strict=True))
    divisors = (
        Mux(active, lane.divisor, ~C(0, 32)) for active, lane in zip(mask, lanes, strict=True)
    )
    largest = registered(m, reduce(operator.or_, dividends), load)
    smallest = registered(m, reduce(operator.and_, divisors), load)
    lead = named(m, sets.highest(largest) - sets.highest(smallest))
    more = Mux(lead[-1], 0, lead[(BITS_PER_CYCLE - 1).bit_length() : -1])
    skip: Value = named(m, ~more)
    return skip
