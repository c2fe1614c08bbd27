"""No warp waits for a pipe for ever."""

import cocotb

from eddy_rtl.core.fairness import PATIENCE, Fairness
from verif import bench

WARPS, STARVED = 4, 0b0100


async def eligible_until_it_changes(dut, **inputs):
    """Three warps keep issuing. Gives the set that is eligible at first, and that at the end."""
    await bench.start(dut)
    for name, value in ({"runnable": 0b1111, "waiting": STARVED} | inputs).items():
        bench.poke(dut, name, value)
    seen = []
    for _ in range(PATIENCE + 2 * WARPS):
        await dut.clk.rising_edge
        seen.append(bench.peek(dut, "eligible"))
    assert seen[:PATIENCE] == seen[:1] * PATIENCE
    return seen[0], seen[-1]


@cocotb.test()
async def an_overdue_warp_has_its_pipe_to_itself(dut):
    sets = await eligible_until_it_changes(dut, needs_0=0b1000, needs_2=0b0111)
    assert sets == (0b1111, 0b1100)


@cocotb.test()
async def a_pipe_is_not_kept_for_a_warp_whose_queue_is_full(dut):
    sets = await eligible_until_it_changes(dut, needs_1=0b1111, queue_is_full=STARVED)
    assert sets == (0b1111, 0b1111)


def test_no_warp_starves():
    bench.run(Fairness(WARPS), __file__)
