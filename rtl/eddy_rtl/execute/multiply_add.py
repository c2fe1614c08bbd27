"""The unit for multiplies and for floating point of fixed latency."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform

from eddy_arch import Config
from eddy_arch.operations import FpuOp, MultiplyOp

from ..lib.words import registered
from ..ports import layouts
from .math_control import decode
from .math_lane import FloatLane, IntegerLane
from .unit import ExecutionUnit


class MultiplyAdd(ExecutionUnit):
    """Takes a beat every cycle. It never stalls, and takes no notice of `result.ready`.

    A result comes from registers, `latency` cycles after its request. Lanes outside its mask
    carry anything. `due` has its ticket a cycle before.
    """

    operations = MultiplyOp, FpuOp

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._lane_class = FloatLane if config.fpu else IntegerLane
        self.latency = self._lane_class.latency
        self.due = layouts.pulses(layouts.ticket(config)).create(path=("due",))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        request, result = self.request.payload, self.result.payload
        control = decode(m, request.unit, request.op)

        in_flight = Signal(self.latency)
        valid = Cat(self.request.valid, in_flight[:-1])
        m.d.sync += in_flight.eq(valid)

        outcomes = [control.outcome]
        ticket, mask = request.ticket, request.mask
        for stage in range(self.latency - 1):
            ticket = registered(m, ticket, valid[stage])
            mask = registered(m, mask, valid[stage])
            outcome = registered(m, outcomes[stage], valid[stage])
            outcomes.append(outcome)
        m.d.comb += [
            self.request.ready.eq(1),
            self.due.valid.eq(valid[-1]),
            self.due.payload.eq(ticket),
            self.result.valid.eq(in_flight[-1]),
            result.ticket.eq(registered(m, ticket, valid[-1])),
            result.mask.eq(registered(m, mask, valid[-1])),
            result.last.eq(1),
        ]

        for index in range(self.config.beat_lanes):
            m.submodules[f"lane{index}"] = lane = self._lane_class()
            m.d.comb += [
                lane.valid.eq(valid),
                lane.outcome.eq(Cat(outcomes)),
                lane.control.eq(control),
                lane.op.eq(request.op),
                lane.rounding.eq(request.rounding[index]),
                lane.a.eq(request.a[index]),
                lane.b.eq(request.b[index]),
                lane.c.eq(request.c[index]),
                result.value[index].eq(lane.answer.value),
                result.flags[index].eq(lane.answer.flags),
            ]
        return m
