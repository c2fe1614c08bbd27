"""The divider, against SoftFloat and the manual's rules, and the time that it takes."""

import random

import cocotb
import pytest

from eddy_arch import Config
from eddy_arch.operations import DivideOp
from eddy_rtl.execute.divider import Divider
from verif import bench
from verif.execute import checks

INTEGER = [DivideOp.DIV, DivideOp.DIVU, DivideOp.REM, DivideOp.REMU]


def operations():
    return list(DivideOp) if bench.parameters()["config"].fpu else INTEGER


async def latencies_alone(checker, requests):
    """Of requests that each find the divider empty."""
    for request in requests:
        await checker.check([request])
    return checker.latencies()


@cocotb.test()
async def every_combination_of_corner_values_is_right(dut):
    await bench.start(dut)
    checker = checks.Checker(dut)
    for op in operations():
        await checker.check(checks.cornered(op, [random.choice(checks.MODES)]))


@cocotb.test()
async def drawn_operands_are_right_in_any_order_of_operations(dut):
    await bench.start(dut)
    await checks.Checker(dut).check_drawn(operations(), bench.parameters()["count"])


@cocotb.test()
async def a_result_waits_under_back_pressure_and_so_does_the_request_behind_it(dut):
    await bench.start(dut)
    checker = checks.Checker(dut, idle=0.3, stall=0.8)
    requests = [each for op in operations() for each in checks.drawn(op, 128)]
    random.shuffle(requests)
    await checker.check(checks.with_holes(requests))
    config = bench.parameters()["config"]
    if config.divide_width < config.beat_lanes:  # Its request stays until the result leaves.
        assert checker.source.cycles == checker.sink.cycles
        return
    taken, accepted = checker.sink.cycles[:-1], checker.source.cycles[1:]
    assert min(after - before for before, after in zip(taken, accepted, strict=True)) == 1


@cocotb.test()
async def an_integer_division_takes_a_cycle_for_two_bits_of_quotient(dut):
    await bench.start(dut)
    checker, lanes = checks.Checker(dut), bench.parameters()["config"].lanes
    pairs = [(5, 1000), (4095, 64), (-4095 % 2**32, 64), (2**31 - 1, 1)]
    requests = [checks.request(DivideOp.DIV, [a] * lanes, [b] * lanes) for a, b in pairs]
    assert await latencies_alone(checker, requests) == [4 + 1, 4 + 3, 4 + 3, 4 + 16]


@cocotb.test()
async def fpu_and_integer_operands_of_idle_lanes_cost_no_time(dut):
    await bench.start(dut)
    checker, one = checks.Checker(dut), 0x3F80_0000
    requests = [
        checks.request(DivideOp.DIVU, [5, 2**32 - 1], [1000, 1], mask=0b01),
        checks.request(DivideOp.FDIV, [one, 1], [one, 0x7F00_0000], mask=0b01),
        checks.request(DivideOp.FSQRT, [one, 1], [0, 0], mask=0b01),
    ]
    assert await latencies_alone(checker, requests) == [5, 17, 17]


@cocotb.test()
async def fpu_raises_no_flag_for_an_exact_subnormal_quotient(dut):
    await bench.start(dut)
    a, b = [0x0080_0000, 0x0080_0001], [0x4000_0000, 0x4000_0000]
    bench.Source(dut, "request").put(checks.request(DivideOp.FDIV, a, b))
    result = await bench.Sink(dut, "result").get()
    assert result["value"][:2] == [0x0040_0000, 0x0040_0000]
    assert result["flags"][:2] == [0b00000, 0b00011]


def run(config, count, **options):
    bench.run(Divider(config), __file__, config=config, count=count, **options)


def test_the_divider_divides_and_takes_roots_as_softfloat_does():
    run(Config(lanes=4), count=2000)


@pytest.mark.slow
def test_one_lane_without_an_fpu_divides():
    run(Config(lanes=1, warps=1, fpu=False), count=200, only=r"\.(?!fpu_)")


@pytest.mark.slow
def test_a_divider_of_two_lanes_serves_a_beat_of_eight():
    run(Config(lanes=8, divide_width=2), count=100, only="drawn_operands|back_pressure")


@pytest.mark.large
def test_a_million_vectors_are_right():
    run(Config(lanes=32, simd_width=32), count=200_000, only="drawn_operands", fast=True)
