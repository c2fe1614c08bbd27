"""The operations that need no arithmetic: signs, comparisons, classes and moves."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from eddy_arch.operations import FpuOp

from ...lib.floats.numbers import HALF, SINGLE, Format, answer_in, box, unpack
from ...lib.words import named


def _classify(x: data.View) -> Value:
    hidden = x.significand[-1]
    outwards = [x.zero, ~hidden & ~x.zero, hidden & ~x.infinite & ~x.nan, x.infinite]
    return Cat(
        Mux(x.sign, Cat(reversed(outwards)), 0),
        Mux(x.sign, 0, Cat(outwards)),
        x.signalling,
        x.nan & ~x.signalling,
    )


def simple_answer(
    m: Module, op: Value, a_bits: Value, b_bits: Value, form: Format = SINGLE
) -> data.View:
    """The answer to a simple `op`, which for doubles is a `DoubleOp`."""
    a = unpack(m, a_bits, form)
    b = unpack(m, b_bits, form)
    unordered, signalling = a.nan | b.nan, a.signalling | b.signalling
    equal = named(m, (a_bits == b_bits) | (a.zero & b.zero))
    # Here -0 is below +0, as MIN and MAX want. Equal numbers may go either way.
    a_first = named(m, Mux(a.sign == b.sign, (a_bits[:-1] < b_bits[:-1]) ^ a.sign, a.sign))

    answer = Signal(answer_in(form))
    value, invalid = answer.value, answer.flags.invalid
    with m.Switch(op):
        with m.Case(FpuOp.SGNJ):
            m.d.comb += value.eq(Cat(a_bits[:-1], b.sign))
        with m.Case(FpuOp.SGNJN):
            m.d.comb += value.eq(Cat(a_bits[:-1], ~b.sign))
        with m.Case(FpuOp.SGNJX):
            m.d.comb += value.eq(Cat(a_bits[:-1], a.sign ^ b.sign))
        with m.Case(FpuOp.MIN, FpuOp.MAX):
            takes_a = b.nan | (~a.nan & (a_first ^ (op == FpuOp.MAX)))
            chosen = Mux(takes_a, a_bits, b_bits)
            m.d.comb += value.eq(Mux(a.nan & b.nan, form.canonical_nan, chosen))
            m.d.comb += invalid.eq(signalling)
        with m.Case(FpuOp.EQ):
            m.d.comb += [value.eq(~unordered & equal), invalid.eq(signalling)]
        with m.Case(FpuOp.LT):
            m.d.comb += [value.eq(~unordered & a_first & ~equal), invalid.eq(unordered)]
        with m.Case(FpuOp.LE):
            m.d.comb += [value.eq(~unordered & (a_first | equal)), invalid.eq(unordered)]
        with m.Case(FpuOp.CLASS):
            m.d.comb += value.eq(_classify(a))
        if form is SINGLE:
            with m.Case(FpuOp.BOX_HALF):
                m.d.comb += value.eq(box(a_bits[: HALF.width]))
            with m.Case(FpuOp.UNBOX_HALF):
                m.d.comb += value.eq(a_bits[: HALF.width].as_signed())
            with m.Case(FpuOp.MOVE):
                m.d.comb += value.eq(a_bits)
    return answer
