"""The adder of float atomics, against SoftFloat."""

import random

import cocotb
import numpy as np
import pytest

from eddy_arch.operations import FpuOp, Rounding
from eddy_rtl.lib.floats.adder import FloatAdder
from verif import bench
from verif.execute import reference, vectors


@cocotb.test()
async def a_sum_comes_every_cycle_after_the_latency(dut):
    await bench.start(dut)
    drawn = vectors.Vectors(random.getrandbits(64), bench.parameters()["count"])
    a, b, _ = np.hstack([vectors.corners(FpuOp.ADD), drawn.operands(FpuOp.ADD)]).tolist()
    pairs, sums = list(zip(a, b, strict=True)), []
    for pair in pairs + [(0, 0)] * FloatAdder().latency:
        dut.a.value, dut.b.value = pair
        await dut.clk.rising_edge
        sums.append(int(dut.sum.value))
    for (x, y), got in zip(pairs, sums[FloatAdder().latency :], strict=True):
        wanted, _ = reference.answer(FpuOp.ADD, Rounding.RNE, x, y, 0)
        assert got == wanted, f"{x:#010x} + {y:#010x} gave {got:#010x}, not {wanted:#010x}"


@pytest.mark.parametrize("count", [20_000, pytest.param(500_000, marks=pytest.mark.large)])
def test_the_adder_adds_as_softfloat_does(count):
    bench.run(FloatAdder(), __file__, count=count)
