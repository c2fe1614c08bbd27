"""The texture unit against the model, bit for bit, and the time that it takes."""

import random
from collections import deque

import cocotb
import numpy as np
import pytest

from eddy.runtime.images import Format, Image, Sampler, describe
from eddy.verify.stimulus import graphics
from eddy_arch import Config
from eddy_arch.textures import Encoding
from eddy_rtl.graphics import TextureUnit
from verif import bench
from verif.graphics.beats import Twins


async def serve(dut, twins, port, latency, refusal, asked):
    """A sampler's memory."""
    size, due = twins.config.bus_bytes, deque()
    while True:
        bench.poke(dut, f"{port}_request_ready", ready := random.random() >= refusal)
        bench.poke(dut, f"{port}_line_valid", answers := bool(due and due[0][0] <= bench.cycle()))
        if answers:
            bench.poke(dut, f"{port}_line_payload", int.from_bytes(due.popleft()[1], "little"))
        await dut.clk.rising_edge
        if ready and bench.peek(dut, f"{port}_request_valid"):
            asked.append(line := bench.peek(dut, f"{port}_request_payload"))
            due.append((bench.cycle() + latency, twins.state.memory.read(line * size, size)))


async def start(dut, latency=20, refusal=0.0, **pressure):
    await bench.start(dut)
    twins, asked = Twins(dut, **pressure), []
    for number in range(twins.config.samplers):
        cocotb.start_soon(serve(dut, twins, f"memory_{number}", latency, refusal, asked))
    return twins, asked


async def begin_launch(dut):
    bench.poke(dut, "launch_begins", 1)
    await dut.clk.rising_edge
    bench.poke(dut, "launch_begins", 0)


def look_up_anything(twins):
    def each_lane(kind):
        return [kind(random) for _ in range(twins.config.lanes)]

    name = random.choice(["tex", "tex.full", "tex.full", "texel", "texel.full"])
    kind = graphics.index if name.startswith("texel") else graphics.coordinate
    warp, mask = random.randrange(twins.config.warps), twins.some_lanes()
    textures = random.sample(range(graphics.TEXTURES), random.choice([1, 1, 2]))
    third = each_lane(random.choice([kind, graphics.index]))
    twins.issue("tex.set", warp, twins.some_lanes(), third, each_lane(kind))
    handles = each_lane(lambda rng: 64 * rng.choice(textures) + rng.randrange(64))
    twins.issue(name, warp, mask, handles, each_lane(kind), each_lane(kind))
    for name in "tex.g", "tex.b", "tex.a":
        twins.issue(name, warp, mask)


@cocotb.test()
async def random_lookups_give_the_models_bits(dut):
    twins, _ = await start(dut, latency=random.choice([1, 9]), refusal=0.3, idle=0.1, stall=0.3)

    async def other_launches():
        while True:
            await dut.clk.rising_edge
            if random.random() < 0.005:
                await begin_launch(dut)

    cocotb.start_soon(other_launches())
    for _ in range(bench.parameters()["rounds"]):
        twins.state.memory.write(0, graphics.tables(random, 0))
        await begin_launch(dut)
        for _ in range(40):
            look_up_anything(twins)
        await twins.check()


def sample_rows(twins, rows):
    """Between the texels of a plane of RGBA8, a row of them for each instruction."""
    lanes = twins.config.lanes
    image = Image(1024, Format(Encoding.UNORM8), 32, 64)
    twins.state.memory.write(0, describe(image, Sampler(magnify_linear=True)).ljust(1024, b"\0"))
    twins.state.memory.write(1024, random.Random(0).randbytes(image.bytes))
    for row in rows:
        s, t = np.float32([np.arange(lanes) + 5.25, [row + 0.75] * lanes]).view(np.uint32).tolist()
        twins.issue("tex", 0, 2**lanes - 1, [0] * lanes, s, t)


@cocotb.test()
async def each_sampler_filters_four_texels_that_hit_in_every_cycle(dut):
    twins, asked = await start(dut)
    sample_rows(twins, [0])
    await twins.check()
    misses, beats = len(asked), twins.config.beats
    sample_rows(twins, [0] * 8)
    await twins.check()
    assert len(asked) == misses
    cycles = twins.config.beat_lanes // twins.config.samplers
    assert set(np.diff(twins.sink.cycles[beats:])) == {cycles}


@cocotb.test()
async def misses_overlap(dut):
    twins, asked = await start(dut, latency=100)
    sample_rows(twins, range(0, 32, 2))
    await twins.check()
    one_at_a_time = 100 * len(asked) // twins.config.samplers
    assert twins.sink.cycles[-1] - twins.source.cycles[0] < one_at_a_time / 3


@pytest.mark.slow
def test_the_unit_computes_what_the_model_does():
    config = Config(warps=4, lanes=4, simd_width=2, texture_width=1, texture_kib=1, bus_bytes=16)
    bench.run(TextureUnit(config), __file__, config=config, rounds=10)


@pytest.mark.large
@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"lanes": 1, "warps": 1, "bus_bytes": 4, "dcache_misses": 1, "texture_kib": 32},
        {"lanes": 8, "bus_bytes": 128, "texture_width": 4, "texture_kib": 1},
    ],
)
def test_so_does_one_of_any_shape(fields):
    config = Config(**fields)
    bench.run(TextureUnit(config), __file__, config=config, rounds=40, only="random", fast=True)
