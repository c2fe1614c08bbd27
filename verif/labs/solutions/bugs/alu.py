"""Lab 9. The integer unit of one lane. That of seed 1, mended."""

from amaranth import Cat, Const, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eddy_arch.operations import OPERATION_BITS, AluOp


class Alu(wiring.Component):
    """Combinational. `b` is rs2 or the immediate. `result` keeps the low 32 bits of its value."""

    op: In(OPERATION_BITS)
    a: In(32)
    b: In(32)
    pc: In(32)
    result: Out(32)

    def elaborate(self, platform):
        m = Module()
        with m.Switch(self.op):
            for unit in adder, comparator, shifter, logic, counter, shuffler:
                for op, value in unit(self.a, self.b).items():
                    with m.Case(op):
                        m.d.comb += self.result.eq(value)
            with m.Case(AluOp.AUIPC):
                m.d.comb += self.result.eq(self.pc + self.b)
        return m


def adder(a, b):
    # The top byte does not wait for the carry to ripple up, but works it out for itself.
    carry = (a[:24] + b[:24])[-1]
    return {
        AluOp.ADD: Cat((a + b)[:24], a[24:] + b[24:] + carry),
        AluOp.SUB: ~(~a + b),
        AluOp.SH1ADD: a.shift_left(1) + b,
        AluOp.SH2ADD: Cat(Const(0, 2), a[:30]) + b,
        AluOp.SH3ADD: a.shift_left(3) + b,
    }


def comparator(a, b):
    takes_a = (a ^ 1 << 31) < (b ^ 1 << 31)
    is_zero = ~b.any()
    return {
        AluOp.SLT: Mux(a[31] == b[31], a[:31] < b[:31], a[31]),
        AluOp.SLTU: ~(a + ~b + 1)[32],
        AluOp.MIN: Mux(takes_a, a, b),
        AluOp.MAX: Mux(takes_a, b, a),
        AluOp.MINU: Mux(a < b, a, b),
        AluOp.MAXU: Mux(a < b, b, a),
        AluOp.CZERO_EQZ: Mux(is_zero, 0, a),
        AluOp.CZERO_NEZ: Mux(is_zero, a, 0),
    }


def shifter(a, b):
    return {
        AluOp.SLL: a << b[:5],
        AluOp.SRL: a >> (b & 31),
        AluOp.SRA: Cat(a, a[31].replicate(31)) >> b[:5],
        AluOp.ROL: (Cat(a, a) << b[:5])[32:],
        AluOp.ROR: Cat(a, a) >> b[:5],
    }


def logic(a, b):
    return {
        AluOp.LUI: b,
        AluOp.AND: a & b,
        AluOp.OR: a | b,
        AluOp.XOR: (a | b) & ~(a & b),
        AluOp.ANDN: a & ~b,
        AluOp.ORN: a | ~b,
        AluOp.XNOR: ~(a ^ b),
    }


def counter(a, b):
    def zeros_before_a_one(bits):
        count = Const(32)
        for index in reversed(range(32)):
            count = Mux(bits[index], index, count)
        return count

    return {
        AluOp.CLZ: zeros_before_a_one(a[::-1]),
        AluOp.CTZ: zeros_before_a_one(a),
        AluOp.CPOP: sum(a[:15]) + sum(a[15:]),
    }


def shuffler(a, b):
    octets = [a.word_select(index, 8) for index in range(4)]
    return {
        AluOp.SEXT_B: a[:8].as_signed(),
        AluOp.SEXT_H: a[:16].as_signed(),
        AluOp.ZEXT_H: a[:16],
        AluOp.ORC_B: Cat(Mux(octet.any(), 0xFF, 0) for octet in octets),
        AluOp.REV8: Cat(reversed(octets)),
    }
