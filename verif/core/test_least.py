"""The search for a warp's least key, a round at a time, against `min`."""

import random

import cocotb

from eddy_arch import Config
from eddy_rtl.core.least import Least
from verif import bench

LANES, WIDTH, ROUNDS = 8, 2, 4


@cocotb.test()
async def warps_that_follow_each_other_get_their_least_key_and_its_lanes(dut):
    await bench.start(dut)
    expected = None
    for _ in range(500):
        keys = random.choices(range(4), k=LANES)
        # As in a forced turn, one candidate is in the round that comes first.
        favoured = random.randrange(LANES)
        candidates = random.choice([1 << favoured, (1 << LANES) - 1])
        for step in range(ROUNDS):
            number = (favoured // WIDTH + step) % ROUNDS
            given = {"keys": keys[WIDTH * number :][:WIDTH], "number": number, "first": step == 0}
            bench.poke(dut, "round_valid", 1)
            bench.poke(dut, "round_payload", given | {"candidates": candidates >> 2 * number & 3})
            await dut.clk.rising_edge
            if step == 0 and expected:
                assert (bench.peek(dut, "key"), bench.peek(dut, "lanes")) == expected
        least = min(key for lane, key in enumerate(keys) if candidates >> lane & 1)
        expected = least, sum(1 << lane for lane, key in enumerate(keys) if key == least)


def test_the_least_key_is_found_in_rounds():
    bench.run(Least(Config(lanes=LANES, simd_width=1, select_width=WIDTH), 2), __file__)
