"""The two warp schedulers, and loading a user's own."""

import random

import cocotb
import pytest

from eddy_arch import Config, ConfigError
from eddy_rtl import Components
from eddy_rtl.core import schedulers
from verif import bench

WARPS = 8


async def offers(dut, runnable_sets):
    """The offer that follows each set. As in the core, an offered warp is not runnable."""
    dut.choice_ready.value = 1
    offered, made = None, []
    for warps in runnable_sets:
        dut.runnable.value = sum(1 << warp for warp in warps if warp != offered)
        await dut.clk.rising_edge
        await dut.clk.falling_edge
        offered = int(dut.choice_payload.value) if dut.choice_valid.value else None
        made.append(offered)
    return made


@cocotb.test()
async def both_offer_a_runnable_warp_whenever_there_is_one(dut):
    await bench.start(dut)
    wanted = [set(random.sample(range(WARPS), random.randrange(4))) for _ in range(500)]
    made = await offers(dut, wanted)
    for warps, before, offer in zip(wanted, [None, *made], made, strict=False):
        assert offer in (warps - {before} or {None})


@cocotb.test()
async def both_starve_no_warp(dut):
    await bench.start(dut)
    bound = 2 * WARPS * schedulers.GreedyThenOldest.FAIR_EVERY
    assert set(await offers(dut, [range(WARPS)] * bound)) == set(range(WARPS))


@cocotb.test()
async def round_robin_takes_warps_in_turn(dut):
    await bench.start(dut)
    assert await offers(dut, [{1, 4, 6}] * 7) == [1, 4, 6, 1, 4, 6, 1]


@cocotb.test()
async def greedy_stays_with_a_warp_then_takes_the_oldest(dut):
    await bench.start(dut)
    for warp in 5, 2, 7, 0:
        dut.launched.value = 1 << warp
        await dut.clk.rising_edge
    dut.launched.value = 0
    made = await offers(dut, [{7, 0}] * 2 + [{5, 2, 7, 0}] * 2 + [{5, 2, 0}] * 3 + [{5, 2}] * 2)
    assert made == [7, 0, 7, 0, 5, 0, 5, 2, 5]


@cocotb.test()
@cocotb.parametrize(period=[2, 3, 4, 8, 17], phase=[0, 1])
async def greedy_serves_warps_that_can_run_only_when_a_busy_unit_has_room(dut, period, phase):
    await bench.start(dut)
    rounds = 4 * WARPS * schedulers.GreedyThenOldest.FAIR_EVERY
    wanted = [range(WARPS) if at % period == phase else {0, 1} for at in range(rounds)]
    assert set(await offers(dut, wanted)) == set(range(WARPS))


def test_round_robin():
    bench.run(schedulers.RoundRobin(WARPS), __file__, only="both|round_robin")


def test_greedy_then_oldest():
    bench.run(schedulers.GreedyThenOldest(WARPS), __file__, only="both|greedy")


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "there is no Python file"),
        ("def (", "SyntaxError"),
        ("Other = 1", "has no class Mine"),
        ("class Mine: pass", r"Mine\(4\) failed"),
        ("class Mine:\n def __init__(self, warps): pass", "has no port 'runnable'"),
    ],
)
def test_a_scheduler_that_cannot_be_used_is_refused_with_the_reason(tmp_path, text, complaint):
    if text is not None:
        (tmp_path / "my file.py").write_text(text)
    config = Config.preset("tiny", scheduler=f"{tmp_path}/my file.py:Mine")
    with pytest.raises(ConfigError, match=complaint):
        schedulers.build(config, Components())
