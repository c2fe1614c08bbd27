"""The matrix unit and the texture unit together: copies of texels, beside other work."""

import random
from dataclasses import replace

import cocotb
import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring
from cocotb.triggers import ClockCycles

from eddy.model.graphics.texture import sampler_at
from eddy.runtime import images
from eddy.verify.stimulus import graphics
from eddy.verify.stimulus.matrix import texel_source
from eddy_arch import Config
from eddy_arch.formats import Format
from eddy_arch.matrix import TEXEL_FORMATS, Descriptor, TexelSource
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import MatrixOp
from eddy_arch.textures import Encoding
from eddy_rtl.graphics import TextureUnit
from eddy_rtl.matrix import MatrixUnit
from verif import bench
from verif.graphics.beats import Twins
from verif.graphics.elements import converted, hard_floats
from verif.graphics.test_texture_unit import begin_launch, look_up_anything, sample_rows, serve
from verif.matrix.test_unit import SHARED_BYTES, Surroundings, Warp


class BothUnits(wiring.Component):
    """Has the ports of each unit that its own bench drives."""

    def __init__(self, config):
        self._matrix, self._texture = matrix, texture = MatrixUnit(config), TextureUnit(config)
        own = "texels", "result", "memory", "events"
        self._ports = {
            name: (matrix, name) for name in matrix.signature.members if name != "texels"
        }
        self._ports |= {x: (texture, x) for x in texture.signature.members if x not in own}
        self._ports |= {"looked_up": (texture, "result")}
        members = {name: unit.signature.members[x] for name, (unit, x) in self._ports.items()}
        super().__init__(members | {"samplers": texture.signature.members["memory"]})

    def elaborate(self, platform):
        m = Module()
        m.submodules.matrix, m.submodules.texture = self._matrix, self._texture
        wiring.connect(m, self._matrix.texels, self._texture.texels)
        for inner, outer in zip(self._texture.memory, self.samplers, strict=True):
            wiring.connect(m, inner, wiring.flipped(outer))
        for name, (unit, member) in self._ports.items():
            inner, outer = getattr(unit, member), getattr(self, name)
            if not self.signature.members[name].is_port:
                wiring.connect(m, inner, wiring.flipped(outer))
            elif self.signature.members[name].flow is wiring.In:
                m.d.comb += inner.eq(outer)
            else:
                m.d.comb += outer.eq(inner)
        return m


async def start(dut, stall=0.0, latency=20):
    await bench.start(dut)
    world, twins = Surroundings(dut, stall, latency), Twins(dut, stall, stall, "looked_up")
    for number in range(twins.config.samplers):
        cocotb.start_soon(serve(dut, twins, f"samplers_{number}", latency, stall, []))
    return Warp(world, 0), twins


async def copy(warp, source, target):
    warp.describe(MatrixOp.SET_A, source.descriptor)
    await warp.park(MatrixOp.COPY_TEXELS, target)


async def copy_at_random(warp, twins):
    """Copies of texels and plain ones in turn, to tiles that start at any byte and may overlap."""
    expected = warp.shared.copy()
    for _ in range(12):
        source, format = texel_source(random, MEMORY_BASE), random.choice(TEXEL_FORMATS)
        rows, width = random.randint(0, 4), random.choice([0, 1, 3, 9, 40])
        target = Descriptor(0, 0, rows, width * source.components, format)
        start, size = random.randrange(SHARED_BYTES // 2), target.row_bytes
        stride = max(0, size + random.choice([0, 0, 1, 16, -3]))
        target = replace(target, address=SHARED_BASE + start, stride=stride)
        if random.random() < 0.3:
            lines = warp.device[: rows * size].reshape(rows, size)
            warp.describe(MatrixOp.SET_A, replace(target, address=MEMORY_BASE, stride=size))
            await warp.park(MatrixOp.COPY, target)
        else:
            sampler, (_, x, y, components, *rest) = sampler_at(twins.state, source.handle), source
            places = [((x + n) % 2**32, (y + m) % 2**32) for m, n in np.ndindex(rows, width)]
            words = np.uint32([sampler.fetch(*each, *rest)[:components] for each in places])
            lines = converted(words, format).view(np.uint8).reshape(rows, size)
            await copy(warp, source, target)
        for row, line in enumerate(lines):
            expected[start + row * stride :][:size] = line
    await warp.wait(MatrixOp.WAIT_COPIES)
    np.testing.assert_array_equal(warp.shared, expected)


@cocotb.test()
@cocotb.parametrize((("stall", "latency"), [(0, 1), (0.4, 30)]))
async def random_copies_share_the_sampler_with_random_lookups(dut, stall, latency):
    warp, twins = await start(dut, stall, latency)
    for _ in range(bench.parameters()["rounds"]):
        twins.state.memory.write(0, graphics.tables(random, 0))
        await begin_launch(dut)
        for _ in range(20):
            look_up_anything(twins)
        await copy_at_random(warp, twins)
        await twins.check()


def put_image(twins, texels, encoding):
    image = images.Image(64, images.Format(encoding), *texels.shape[1::-1])
    twins.state.memory.write(0, images.describe(image, images.Sampler()) + texels.tobytes())


@cocotb.test()
async def floats_are_rounded_as_numpy_rounds_them(dut):
    warp, twins = await start(dut, latency=1)
    words = hard_floats(2048).reshape(1, -1, 4)
    put_image(twins, words, Encoding.FLOAT32)
    await begin_launch(dut)
    for format in Format.FP16, Format.BF16:
        await copy(
            warp, TexelSource(MEMORY_BASE, 0, 0, 4), Descriptor(SHARED_BASE, 0, 1, 2048, format)
        )
        await warp.wait(MatrixOp.WAIT_COPIES)
        np.testing.assert_array_equal(
            warp.shared[:4096].view(np.uint16), converted(words, format).ravel()
        )


async def cycles_of_a_copy(warp, rows):
    """Of 16 texels a row, which all are the border but for those of one row."""
    began = bench.cycle()
    await copy(warp, TexelSource(MEMORY_BASE, 0, 63, 4), Descriptor(SHARED_BASE, 0, rows, 64))
    await warp.wait(MatrixOp.WAIT_COPIES)
    return bench.cycle() - began


@cocotb.test()
async def a_copy_takes_a_texel_a_cycle_or_every_other_turn_beside_the_warps(dut):
    warp, twins = await start(dut)
    await begin_launch(dut)
    sample_rows(twins, [0])
    await twins.check()
    await cycles_of_a_copy(warp, 2)
    short, long = [await cycles_of_a_copy(warp, rows) for rows in (10, 20)]
    assert long - short == 10 * 16
    share = twins.config.lanes // twins.config.samplers
    sample_rows(twins, [0] * (500 // share))
    assert abs(await cycles_of_a_copy(warp, 20) - long - 20 * 16) < 20
    await twins.check()


@cocotb.test()
async def a_copy_that_is_stopped_drains_and_leaves_nothing_behind(dut):
    warp, twins = await start(dut, 0.2, 50)
    twins.state.memory.write(0, graphics.tables(random, 0))
    await begin_launch(dut)
    for cycles in 0, 5, 200:
        await copy(warp, texel_source(random, MEMORY_BASE), Descriptor(SHARED_BASE, 0, 8000, 64))
        await ClockCycles(dut.clk, cycles)
        bench.poke(dut, "stop", 1)
        await ClockCycles(dut.clk, 3)
        stopped = bench.cycle()
        while not bench.peek(dut, "quiet"):
            assert bench.cycle() < stopped + 5000
            await dut.clk.rising_edge
        bench.poke(dut, "stop", 0)
        await copy_at_random(warp, twins)


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"simd_width": 2, "bus_bytes": 4}, marks=pytest.mark.slow),
        pytest.param({"lanes": 8, "bus_bytes": 32, "texture_width": 2}, marks=pytest.mark.large),
        pytest.param({"lanes": 1, "dcache_misses": 64}, marks=pytest.mark.large),
    ],
    ids=lambda fields: "-".join(map(str, fields.values())),
)
def test_the_two_units(fields):
    small = {"texture_width": 1, "texture_kib": 1, "matrix_formats": "int8", "accumulator_kib": 16}
    config = Config.preset("tiny", **small | fields)
    bench.run(BothUnits(config), __file__, config=config, rounds=3)
