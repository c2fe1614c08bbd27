"""The special-function unit's pipeline."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform

from eddy_arch import Config
from eddy_arch.operations import SfuOp

from ...lib import sets
from ...lib.words import named, registered
from ..unit import ExecutionUnit
from .lane import SfuLane


class Sfu(ExecutionUnit):
    """Takes a beat in every cycle. It raises no flags.

    A result is offered `latency` cycles after its request. While one is refused, every stage stands
    still and no request is taken. Lanes outside the mask carry anything.

    That latency makes a result meet the gap that its beat left in the multiply-add unit.
    """

    operations = (SfuOp,)
    credits = 4
    latency = SfuLane.latency

    @staticmethod
    def is_built(config: Config) -> bool:
        return config.has_sfu

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        request, result = self.request.payload, self.result.payload

        # A bit for each stage: whether it holds a request, and whether it passes that on now.
        in_flight = Signal(self.latency)
        valid = Cat(self.request.valid, in_flight[:-1])
        moves = named(m, sets.when(self.request.ready, valid))
        m.d.comb += [
            self.result.valid.eq(in_flight[-1]),
            self.request.ready.eq(self.result.ready | ~self.result.valid),
        ]
        with m.If(self.request.ready):
            m.d.sync += in_flight.eq(valid)

        ticket, mask = request.ticket, request.mask
        for enable in moves:
            ticket, mask = registered(m, ticket, enable), registered(m, mask, enable)
        m.d.comb += [result.ticket.eq(ticket), result.mask.eq(mask), result.last.eq(1)]

        first_op = request.op
        second_op = registered(m, first_op, moves[0])
        for index, argument in enumerate(request.a):
            m.submodules[f"lane{index}"] = lane = SfuLane()
            m.d.comb += [
                lane.moves.eq(moves),
                lane.op.eq(Cat(first_op, second_op)),
                lane.argument.eq(argument),
                result.value[index].eq(lane.value),
            ]
        return m
