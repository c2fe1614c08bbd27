"""The two units for doubles, against SoftFloat, and the time that they take."""

import random

import cocotb
import numpy as np
import pytest

from eddy_arch import Config
from eddy_arch.operations import DoubleOp, WidenOp
from eddy_arch.table import ISA
from eddy_rtl.execute.double import DoubleUnit, Widener
from verif import bench
from verif.execute import checks, doubles

GIVES_DOUBLE = {
    each.op.name: each.destination.is_double
    for each in ISA
    if isinstance(each.op, DoubleOp | WidenOp)
}


def requests(op, rows, mask=None):
    """Each lane has its own rounding mode."""
    lanes = bench.parameters()["config"].beat_lanes
    for start in range(0, len(rows), lanes):
        a, b, c = map(list, zip(*rows[start : start + lanes], strict=True))
        request = checks.request(op, a, b, c, random.choices(checks.MODES, k=len(a)), mask)
        request["ticket"]["double"] = int(GIVES_DOUBLE[op.name])
        yield request


def drawn(count):
    ops = bench.parameters()["ops"]
    made = [
        each
        for op in ops
        for each in requests(op, [doubles.operands(random, op) for _ in range(count)])
    ]
    random.shuffle(made)
    return made


class Checker(checks.Checker):
    async def check(self, requests):
        self.source.put(*requests)
        for each in requests:
            op, ticket, mask = each["op"], each["ticket"], each["mask"]
            results = [await self.sink.get() for _ in range(1 + ticket["double"])]
            for second, result in enumerate(results):
                last = second == ticket["double"]
                own = ticket | {"second": second, "more": ticket["more"] or not last}
                assert (result["ticket"], result["mask"], result["last"]) == (own, mask, last)
            lanes = zip(each["rounding"], each["a"], each["b"], each["c"], strict=True)
            for lane, given in enumerate(lanes):
                value = sum(r["value"][lane] << 32 * half for half, r in enumerate(results))
                got = value, sum(r["flags"][lane] << 5 * half for half, r in enumerate(results))
                if mask >> lane & 1 and got != (wanted := doubles.answer(op, *given)):
                    shown = [[f"{n:#x}" for n in row] for row in (given, got, wanted)]
                    raise AssertionError("{} of {} is {}, not {}".format(op.name, *shown))


@cocotb.test()
async def every_combination_of_corner_values_is_right(dut):
    await bench.start(dut)
    checker = Checker(dut)
    for op in bench.parameters()["ops"]:
        await checker.check(list(requests(op, doubles.corners(op))))


@cocotb.test()
async def drawn_operands_are_right_in_any_order_of_operations(dut):
    await bench.start(dut)
    checker = Checker(dut)
    for _ in range(bench.parameters()["count"] // 256):
        await checker.check(drawn(256))


@cocotb.test()
async def nothing_is_lost_under_back_pressure_or_with_idle_lanes(dut):
    await bench.start(dut)
    some = [each for each in checks.with_holes(drawn(64)) if each["mask"]]
    await Checker(dut, idle=0.3, stall=0.8).check(some)


@cocotb.test()
async def beats_follow_each_other_at_the_stated_rate(dut):
    await bench.start(dut)
    checker, lanes = Checker(dut), bench.parameters()["config"].beat_lanes
    cases = [(DoubleOp.MADD, None, 4), (DoubleOp.TO_SINGLE, 1, 1), (DoubleOp.DIV, None, 4 * 16)]
    if bench.parameters()["ops"] is WidenOp:
        cases = [(WidenOp.FROM_SINGLE, None, 2), (WidenOp.HIGH_HALF, None, 1)]
    for op, mask, cycles in cases:
        await checker.check(list(requests(op, [(doubles.ONE,) * 3] * 16 * lanes, mask)))
        assert set(np.diff(checker.source.cycles[-8:])) == {cycles}, op


def run(unit, lanes, count, **options):
    config = Config(lanes=lanes, simd_width=lanes)
    bench.run(unit(config), __file__, config=config, count=count, ops=unit.operations[0], **options)


@pytest.mark.slow
@pytest.mark.parametrize("unit", [DoubleUnit, Widener])
def test_a_unit_for_doubles_computes_as_softfloat_does(unit):
    run(unit, lanes=8, count=2048)


@pytest.mark.large
@pytest.mark.parametrize("unit", [DoubleUnit, Widener])
def test_millions_of_doubles_are_right(unit):
    run(unit, lanes=32, count=100_000, only="drawn_operands", fast=True)
