"""The special-function unit against the model, bit for bit, and the time that it takes."""

import random

import cocotb
import numpy as np
import pytest

from eddy.model import special
from eddy_arch import Config
from eddy_arch.operations import SfuOp
from eddy_rtl.execute.sfu import Sfu
from verif import bench
from verif.execute import checks, special_vectors

MODEL = {
    SfuOp.RCP: special.reciprocal,
    SfuOp.RSQRT: special.reciprocal_root,
    SfuOp.EXP2: special.exp2,
    SfuOp.LOG2: special.log2,
    SfuOp.SINPI: special.sinpi,
    SfuOp.COSPI: special.cospi,
}


def rng():
    return np.random.default_rng(random.getrandbits(64))


async def check(checker, arguments, holes=False):
    """Every function of every argument, in any order, under rounding modes that must not matter."""
    cases = []
    for op, function in MODEL.items():
        operands = np.array([arguments, arguments[::-1], function(arguments)])
        for request in checks.warps(op, operands):
            cases.append((request | {"c": [0] * len(request["c"])}, request["c"]))
    random.shuffle(cases)
    requests = [request for request, _ in cases]
    requests = checks.with_holes(requests) if holes else requests
    checker.source.put(*requests)
    for request, (_, wanted) in zip(requests, cases, strict=True):
        result, mask = await checker.sink.get(), request["mask"]
        assert (result["ticket"], result["mask"], result["last"]) == (request["ticket"], mask, 1)
        for lane, (x, value) in enumerate(zip(request["a"], wanted, strict=True)):
            if mask >> lane & 1:
                got = result["value"][lane], result["flags"][lane]
                assert got == (value, 0), f"{request['op'].name}({x:#010x}) gave {got[0]:#010x}"


@cocotb.test()
async def corner_values_and_every_row_of_the_table_give_the_models_bits(dut):
    await bench.start(dut)
    arguments = np.concatenate([special_vectors.corners(), special_vectors.segments(rng())])
    await check(checks.Checker(dut), arguments)


@cocotb.test()
async def drawn_arguments_give_the_models_bits_at_a_request_a_cycle(dut):
    await bench.start(dut)
    checker = checks.Checker(dut)
    await check(checker, special_vectors.drawn(rng(), bench.parameters()["count"]))
    assert set(checker.latencies()) == {5}
    assert set(np.diff(checker.source.cycles)) == {1}


@cocotb.test()
async def results_keep_their_order_under_back_pressure(dut):
    await bench.start(dut)
    checker = checks.Checker(dut, idle=0.3, stall=0.6)
    await check(checker, special_vectors.drawn(rng(), 128), holes=True)


def test_the_unit_computes_what_the_model_does():
    config = Config(lanes=4)
    bench.run(Sfu(config), __file__, config=config, count=1024)


@pytest.mark.large
def test_a_million_vectors_are_right():
    config = Config(lanes=8)
    bench.run(Sfu(config), __file__, config=config, count=170_000, only="drawn", fast=True)
