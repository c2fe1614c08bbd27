"""The rasteriser against the model, and the time that it takes."""

import random

import cocotb
import pytest

from eddy.verify.stimulus import graphics
from eddy_arch import Config
from eddy_arch.raster import TILE_QUADS
from eddy_rtl.graphics import Rasteriser
from verif import bench
from verif.graphics.beats import Twins


def begin(twins, warp, mask, triangle):
    twins.issue("rast.begin", warp, mask, *(x * (twins.config.lanes // 4) for x in triangle))


@cocotb.test()
async def random_triangles_give_the_models_quads(dut):
    await bench.start(dut)
    twins = Twins(dut, idle=0.2, stall=0.3)
    warps = twins.config.warps
    for _ in range(bench.parameters()["count"]):
        lanes = twins.some_lanes() | random.choice([0, 15, 15, 15])
        begin(twins, warp := random.randrange(warps), lanes, graphics.triangle(random))
        for _ in range(random.choice([0, 4, 256 // twins.config.lanes + 4])):
            name = random.choice(["rast.left", "rast.next", "rast.next", "rast.next"])
            twins.issue(
                name, random.choice([warp, warp, random.randrange(warps)]), twins.some_lanes()
            )
    await twins.check()


@cocotb.test()
async def a_whole_tile_takes_a_cycle_for_each_block_and_each_beat(dut):
    await bench.start(dut)
    twins = Twins(dut)
    config = twins.config
    begin(twins, 0, 15, [[0, 2**20, 0, 0xFFFF_0000], [0, 0, 2**20, 0xFFFF_0000], [0] * 4])
    for _ in range(256 // config.lanes):
        twins.issue("rast.next", 0, 2**config.lanes - 1)
    await twins.check()
    assert twins.state.cores[0].counters["raster_quads"] == TILE_QUADS
    work = TILE_QUADS // config.raster_width + 256 // config.beat_lanes
    assert twins.sink.cycles[-1] - twins.source.cycles[0] <= work + 12


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"lanes": 16, "raster_width": 8}, marks=pytest.mark.slow),
        pytest.param({"lanes": 8, "simd_width": 2, "raster_width": 1}, marks=pytest.mark.slow),
        pytest.param({"simd_width": 32, "raster_width": 4}, marks=pytest.mark.large),
        pytest.param({"lanes": 4, "simd_width": 1, "raster_width": 2}, marks=pytest.mark.large),
    ],
)
def test_the_unit_finds_what_the_model_does(fields):
    config = Config(warps=4, **fields)
    bench.run(Rasteriser(config), __file__, config=config, count=150)
