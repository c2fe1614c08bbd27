"""The unit for conversions to `double`, which are all exact, and for moves of its halves."""

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring

from eddy_arch import Config
from eddy_arch.operations import WidenOp

from ...lib.floats.numbers import DOUBLE, HALF, SINGLE, answer_in, unbox, unpack
from ...lib.words import named, negate_if, registered, shift_to_top
from ..unit import ExecutionUnit
from .halves import Halves


class Widener(ExecutionUnit):
    """Serves all lanes of a beat at once, so only its two results limit it to one in two cycles.

    The first is offered two cycles after the request is taken.
    """

    operations = (WidenOp,)
    operand_bits = 64

    @staticmethod
    def is_built(config: Config) -> bool:
        return config.has_fp64

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.halves = halves = Halves(self.config)
        wiring.connect(m, halves.result, wiring.flipped(self.result))
        request, beat = self.request.p, halves.given.p
        takes = named(m, self.request.valid & self.request.ready)
        m.d.comb += [
            self.request.ready.eq(~halves.given.valid | halves.given.ready),
            beat.ticket.eq(registered(m, request.ticket, takes, "ticket")),
            beat.mask.eq(registered(m, request.mask, takes, "mask")),
        ]
        with m.If(self.request.ready):
            m.d.sync += halves.given.valid.eq(self.request.valid)
        for answer, a, b in zip(beat.lanes, request.a, request.b, strict=True):
            m.d.comb += answer.eq(registered(m, _widened(m, request.op, a, b), takes, "answer"))
        return m


def _widened(m: Module, op: Value, a: Value, b: Value) -> data.View:
    word, from_half = a[:32], op == WidenOp.FROM_HALF
    from_float = from_half | (op == WidenOp.FROM_SINGLE)
    given = unpack(m, named(m, Mux(from_half, unbox(word), word)))

    # Every finite source becomes a sign and 32 bits, the top one of which has `exponent`.
    negative = named(m, Mux(from_float, given.sign, (op == WidenOp.FROM_INT) & word[-1]))
    digits = given.significand.shift_left(32 - SINGLE.precision)
    magnitude = named(m, Mux(from_float, digits, negate_if(negative, word)))
    rebias = Mux(from_half, DOUBLE.bias - HALF.bias, DOUBLE.bias - SINGLE.bias)
    exponent = Mux(from_float, given.exponent + rebias, DOUBLE.bias + 31)
    top, zeros = shift_to_top(m, magnitude, C(32), keep=32, zeros=31)
    fraction = top[:-1].shift_left(DOUBLE.fraction_bits - 31)
    finite = Cat(fraction, Mux(top[-1], exponent - zeros, 0)[: DOUBLE.exponent_bits])

    answer = Signal(answer_in(DOUBLE))
    with m.If(op == WidenOp.JOIN_HALVES):
        m.d.comb += answer.value.eq(Cat(word, b[:32]))
    with m.Elif(op == WidenOp.HIGH_HALF):
        m.d.comb += answer.value.eq(a[32:])
    with m.Elif(from_float & given.nan):
        m.d.comb += answer.value.eq(DOUBLE.canonical_nan)
        m.d.comb += answer.flags.invalid.eq(given.signalling)
    with m.Else():
        size = Mux(from_float & given.infinite, DOUBLE.infinity, finite)
        m.d.comb += answer.value.eq(Cat(size, negative))
    return answer
