"""A user's file with twelve new instructions, each of which is wrong at one corner.

Nine are in an ALU and three in a unit. Floats are kept in integer registers, so that the GPU needs
no FPU. The same `CORNERS` plant the bugs and tell the tests where they are.
"""

from enum import IntEnum

import numpy as np
from amaranth import Cat, Module, Mux, Signal

from eddy.model import defines
from eddy_arch.isa import Instruction, encoding
from eddy_arch.table import CUSTOM_3, ISA
from eddy_rtl.execute.alu import Alu
from eddy_rtl.execute.unit import ExecutionUnit

MOST, LEAST, ONES, INFINITY = 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 0x7F80_0000
Quick = IntEnum("Quick", "SADD SSUB SHL MINF RELU ADD8 ABS16 AVG RSUBI", start=40)
Slow = IntEnum("Slow", "CLAMP FUNNEL GAPACC", start=60)

CORNERS = {
    "sadd": lambda a, b: (a == MOST) & (b == 1),  # It wraps at the upper limit,
    "ssub": lambda a, b: (a == LEAST) & (b == 1),  # and this at the lower.
    "shl": lambda a, b: b == 32,  # The count's low bits alone decide.
    "minf": lambda a, b: (a == 0) & (b == LEAST),  # +0 passes for as small as -0.
    "relu": lambda a: a == INFINITY + 1,  # The least NaN passes for infinity.
    "add8": lambda a, b: (a >> 16 & 0xFF == 0xFF) & (b >> 16 & 0xFF == 1),  # One byte wraps.
    "abs16": lambda a: a >> 16 == 0x8000,  # The upper half does not saturate.
    "avg": lambda a, b: a & b == ONES,  # The carry of the rounding is lost.
    "rsubi": lambda a, b: (b == 2**32 - 2048) & (a == 0),  # The least immediate.
    "clamp": lambda a, b, c: (b == c) & (a == LEAST) & (b == MOST),  # Equal limits.
    "funnel": lambda a, b, c: (c == 31) & (a == LEAST),  # The last bit to leave.
    "gapacc": lambda a, b, c: (a == b) & (c == ONES),  # Equal operands, into an rd of all ones.
}

_TWO, _ONE, _THREE = "xd, xs1, xs2", "xd, xs1", "xd, xs1, xs2, xs3"
isa = ISA.extended(
    *(
        Instruction(op.name.lower(), _TWO, encoding(CUSTOM_3, 0, op), op, "Mine")
        for op in (Quick.SADD, Quick.SSUB, Quick.SHL, Quick.MINF, Quick.ADD8, Quick.AVG)
    ),
    Instruction("relu", _ONE, encoding(CUSTOM_3, 1, 0), Quick.RELU, "Mine"),
    Instruction("abs16", _ONE, encoding(CUSTOM_3, 1, 1), Quick.ABS16, "Mine"),
    Instruction("rsubi", "xd, xs1, imm_i", encoding(CUSTOM_3, 2), Quick.RSUBI, "Mine"),
    Instruction("clamp", _THREE, encoding(CUSTOM_3, 3), Slow.CLAMP, "Mine"),
    Instruction("funnel", _THREE, encoding(CUSTOM_3, 4), Slow.FUNNEL, "Mine"),
    Instruction("gapacc", _TWO, encoding(CUSTOM_3, 5), Slow.GAPACC, "Mine", reads_rd=True),
)


def wide(words):
    return words.view(np.int32).astype(np.int64)


def rank(words):
    """Orders floats as integers, with -0 below +0."""
    return np.where(words >= LEAST, ~words, words | np.uint32(LEAST))


def bytes_of(words):
    return words.view(np.uint8).astype(int)


defines(Quick.SADD)(lambda a, b: np.clip(wide(a) + wide(b), -LEAST, MOST))
defines(Quick.SSUB)(lambda a, b: np.clip(wide(a) - wide(b), -LEAST, MOST))
defines(Quick.SHL)(lambda a, b: np.where(b < 32, a << (b & 31), 0))
defines(Quick.MINF)(lambda a, b: np.where(rank(a) <= rank(b), a, b))
defines(Quick.RELU)(lambda a: np.where(a > INFINITY, 0, a))
defines(Quick.ADD8)(
    lambda a, b: np.minimum(bytes_of(a) + bytes_of(b), 255).astype(np.uint8).view(np.uint32)
)
defines(Quick.ABS16)(
    lambda a: np.minimum(abs(a.view(np.int16).astype(int)), 0x7FFF).astype(np.int16).view(np.uint32)
)
defines(Quick.AVG)(lambda a, b: a.astype(np.int64) + b + 1 >> 1)
defines(Quick.RSUBI)(lambda a, immediate: immediate - a)
defines(Slow.CLAMP)(lambda a, low, high: np.minimum(np.maximum(wide(a), wide(low)), wide(high)))
defines(Slow.FUNNEL)(lambda a, b, n: (b.astype(np.uint64) << 32 | a) >> (n & 31))
defines(Slow.GAPACC)(lambda a, b, old: old + np.maximum(a, b) - np.minimum(a, b))


def planted(op, right, *operands):
    corner = CORNERS[op.name.lower()]
    return Mux(corner(*operands[: corner.__code__.co_argcount]), ~right, right)


def saturated(total):
    return Mux(total > MOST, MOST, Mux(total < -LEAST, LEAST, total[:32]))


class CornerAlu(Alu):
    def operations(self, m):
        a, b = self.a, self.b
        ranks = [Mux(each[31], ~each, each | LEAST) for each in (a, b)]
        sums = [a.word_select(n, 8) + b.word_select(n, 8) for n in range(4)]
        sizes = [abs(a.word_select(n, 16).as_signed()) for n in range(2)]
        right = {
            Quick.SADD: saturated(a.as_signed() + b.as_signed()),
            Quick.SSUB: saturated(a.as_signed() - b.as_signed()),
            Quick.SHL: Mux(b < 32, a << b[:5], 0),
            Quick.MINF: Mux(ranks[0] <= ranks[1], a, b),
            Quick.RELU: Mux(a > INFINITY, 0, a),
            Quick.ADD8: Cat(Mux(each[8], 0xFF, each[:8]) for each in sums),
            Quick.ABS16: Cat(Mux(each[15], 0x7FFF, each)[:16] for each in sizes),
            Quick.AVG: a + b + 1 >> 1,
            Quick.RSUBI: b - a,
        }
        own = {op: planted(op, value[:32], a, b) for op, value in right.items()}
        return {**super().operations(m), **own}


class CornerUnit(ExecutionUnit):
    operations = (Slow,)

    def elaborate(self, platform):
        m = Module()
        request, result, beat = self.request, self.result, Signal.like(self.request.p)
        m.d.comb += request.ready.eq(~result.valid)
        m.d.comb += [result.p.ticket.eq(beat.ticket), result.p.mask.eq(beat.mask)]
        m.d.comb += result.p.last.eq(1)
        with m.If(~result.valid):
            m.d.sync += [beat.eq(request.p), result.valid.eq(request.valid)]
        with m.Elif(result.ready):
            m.d.sync += result.valid.eq(0)
        for a, b, c, value in zip(beat.a, beat.b, beat.c, result.p.value, strict=True):
            raised = Mux(a.as_signed() < b.as_signed(), b, a)
            right = {
                Slow.CLAMP: Mux(raised.as_signed() > c.as_signed(), c, raised),
                Slow.FUNNEL: Cat(a, b) >> c[:5],
                Slow.GAPACC: c + Mux(a < b, b - a, a - b),
            }
            for op, word in right.items():
                with m.If(beat.op == op):
                    m.d.comb += value.eq(planted(op, word[:32], a, b, c))
        return m
