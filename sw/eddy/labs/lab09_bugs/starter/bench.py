"""A cocotb bench for the ALU alone, under Verilator: `python bench.py`."""

import itertools
import random
import sys

import cocotb
from cocotb.triggers import Timer

from eddy_arch.operations import AluOp

# TODO: operands that a random draw will never give.
CORNERS = []


def signed(word):
    return word - (word >> 31 << 32)


# From the RISC-V manual. Only the low 32 bits count.
REFERENCE = {
    AluOp.ADD: lambda a, b: a + b,
    AluOp.SUB: lambda a, b: a - b,
    AluOp.SLT: lambda a, b: signed(a) < signed(b),
    AluOp.SLTU: lambda a, b: a < b,
    AluOp.SLL: lambda a, b: a << (b % 32),
    AluOp.SRL: lambda a, b: a >> (b % 32),
    AluOp.SRA: lambda a, b: signed(a) >> (b % 32),
    AluOp.AND: lambda a, b: a & b,
    AluOp.OR: lambda a, b: a | b,
    AluOp.XOR: lambda a, b: a ^ b,
}


async def compare(dut, pairs):
    for op, reference in REFERENCE.items():
        for a, b in pairs:
            dut.op.value, dut.a.value, dut.b.value = int(op), a % 2**32, b % 2**32
            await Timer(1, "ns")  # Lets the logic settle.
            got, expected = int(dut.result.value), reference(a % 2**32, b % 2**32) % 2**32
            if got != expected:
                raise AssertionError(f"{op.name} of {a:#x}, {b:#x} is {got:#x}, not {expected:#x}")


@cocotb.test()
async def random_operands(dut):
    await compare(dut, [(random.getrandbits(32), random.getrandbits(32)) for _ in range(300)])


@cocotb.test(skip=not CORNERS)
async def every_pair_of_corners(dut):
    await compare(dut, list(itertools.product(CORNERS, CORNERS)))


if __name__ == "__main__":
    from alu import Alu

    from eddy.sim import bench

    try:
        bench.run(Alu(), __file__)
    except bench.BenchFailure:
        sys.exit("The bench failed: see the AssertionError above.")
