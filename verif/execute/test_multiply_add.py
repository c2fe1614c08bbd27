"""The multiplier and the FPU, against SoftFloat: values and flags in all five modes."""

import random

import cocotb
import pytest
from cocotb.triggers import ClockCycles

from eddy_arch import Config
from eddy_arch.operations import FpuOp, MultiplyOp, Rounding
from eddy_rtl.execute.multiply_add import MultiplyAdd
from verif import bench
from verif.execute import checks


def operations():
    return [*MultiplyOp, *(FpuOp if bench.parameters()["config"].fpu else ())]


@cocotb.test()
async def every_combination_of_corner_values_is_right(dut):
    await bench.start(dut)
    checker = checks.Checker(dut)
    for op in operations():
        # Rounding down is the mode that changes the sign of a zero sum.
        await checker.check(checks.cornered(op, [Rounding.RNE, Rounding.RDN]))


@cocotb.test()
async def drawn_operands_are_right_in_any_order_of_operations(dut):
    await bench.start(dut)
    await checks.Checker(dut).check_drawn(operations(), bench.parameters()["count"])


@cocotb.test()
async def each_result_comes_once_after_exactly_the_latency(dut):
    await bench.start(dut)
    checker = checks.Checker(dut, idle=0.4)
    requests = [each for op in operations() for each in checks.drawn(op, 64)]
    random.shuffle(requests)
    await checker.check(checks.with_holes(requests))
    await ClockCycles(dut.clk, 20)
    assert checker.latencies() == [bench.parameters()["latency"]] * len(requests)


@cocotb.test()
async def fpu_judges_tininess_after_rounding(dut):
    """Both products round up to the smallest normal. Only the second was tiny at full precision."""
    await bench.start(dut)
    a, b = [0x007F_FFFF, 0x00FF_FFFF], [0x3F80_0001, 0x3F00_0000]
    bench.Source(dut, "request").put(checks.request(FpuOp.MUL, a, b))
    result = await bench.Sink(dut, "result").get()
    assert result["value"][:2] == [0x0080_0000, 0x0080_0000]
    assert result["flags"][:2] == [0b00001, 0b00011]


def run(config, count, **options):
    unit = MultiplyAdd(config)
    bench.run(unit, __file__, config=config, count=count, latency=unit.latency, **options)


def test_the_unit_multiplies_and_computes_as_softfloat_does():
    run(Config(lanes=4), count=4000)


@pytest.mark.slow
def test_one_lane_without_an_fpu_multiplies():
    run(Config(lanes=1, warps=1, fpu=False), count=500, only=r"\.(?!fpu_)")


@pytest.mark.large
def test_six_million_vectors_are_right():
    run(Config(lanes=32, simd_width=32), count=210_000, only="drawn_operands", fast=True)
