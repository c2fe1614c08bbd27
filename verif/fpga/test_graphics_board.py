"""The graphics preset from end to end: a draw comes in on the UART, and leaves as video."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image as Picture

import eddy
from eddy.graphics import (
    Attachment,
    Attribute,
    Buffer,
    Compare,
    Draw,
    Pipeline,
    Renderer,
    RenderPass,
    Shader,
)
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy.sim.board import BoardSimulator
from eddy_arch.textures import Addressing, Encoding
from eddy_fpga.boards import find

WIDTH, HEIGHT = 320, 240
RGBA, FLOAT = Format(Encoding.UNORM8), Format(Encoding.FLOAT32)
VERTEX = """
template <class Stage> __device__ void shade(Stage& vertex) {
    for (int n = 0; n < 4; n++) vertex.position[n] = vertex.attribute(0)[n];
    for (int n = 0; n < 3; n++) vertex.pass(n, vertex.attribute(1)[n]);
}"""
FRAGMENT = """
template <class Stage> __device__ void shade(Stage& fragment) {
    eddy::Image image{(unsigned)(size_t)fragment.resources()};
    eddy::Texel texel = image.sample(fragment.smooth(0), fragment.smooth(1));
    for (int n = 0; n < 3; n++) fragment.colours[0].set(n, texel[n] * fragment.smooth(2));
}"""


def cube():
    """For each corner of each triangle: its place in clip space, then s, t and the light."""
    rows = []
    for axis, side in np.ndindex(3, 2):
        for s, t in (0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1):
            x, y, z = np.roll([2 * side - 1, 2 * s - 1, 2 * t - 1], axis)
            x, z = 0.8 * x + 0.6 * z, 0.8 * z - 0.6 * x
            y, z = 0.88 * y - 0.47 * z, 0.88 * z + 0.47 * y
            rows.append([1.5 * x, 2 * y, z + 2.5, z + 5, s, t, 0.5 + axis / 4, 0])
    return np.float32(rows)


def draw_cube(dev):
    """The picture, and the cycles that it took."""
    y, x = np.mgrid[:16, :16]
    texels = dev.asarray(np.uint8(np.dstack([x * 17, y * 17, (x // 4 + y // 4) % 2 * 255, x])))
    sampler = Sampler((Addressing.CLAMP,) * 3, True, magnify_linear=True, minify_linear=True)
    descriptor = describe(Image(texels.ptr, RGBA, 16, 16), sampler)
    handle, corners = dev.asarray(np.frombuffer(descriptor, np.uint8)), dev.asarray(cube())
    picture, depths = dev.empty((2, HEIGHT, WIDTH, 4), np.uint8)
    depth = Image(depths.ptr, Format(Encoding.FLOAT32, 1), WIDTH, HEIGHT)
    target = RenderPass(
        [Attachment(Image(picture.ptr, RGBA, WIDTH, HEIGHT), (0.1, 0.1, 0.2, 1))],
        Attachment(depth, (1, 0, 0, 0), store=False),
    )
    attributes = Attribute(0, FLOAT, stride=32), Attribute(1, FLOAT, offset=16, stride=32)
    shaders = Shader(VERTEX, varyings=3), Shader(FRAGMENT)
    pipeline = Pipeline(*shaders, attributes, depth_test=Compare.LESS, writes_depth=True)
    buffers = [Buffer(corners.ptr, corners.nbytes)]
    draw = Draw(pipeline, len(corners), buffers=buffers, resources=handle.ptr)
    runs = Renderer(dev).render(target, [draw])
    return picture, sum(run.cycles or 0 for run in runs)


@pytest.mark.large
@pytest.mark.timeout(3600)
def test_a_cube_that_the_gpu_draws_comes_out_of_the_video_pins(tmp_path):
    config, board = eddy.Config.preset("ulx3s-graphics"), find("ulx3s-85f")
    with eddy.Device("fast", config) as dev:
        expected = draw_cube(dev)[0].get()[..., :3]
    assert len(np.unique(expected.reshape(-1, 3), axis=0)) > 1000

    board = replace(board, clock_mhz=board.other_presets["ulx3s-graphics"])
    with BoardSimulator.of_rtl(board, config) as simulator:
        with eddy.Device(f"serial:{simulator.port}") as dev:
            assert dev.config == config
            # As with two buffers: the screen reads one picture while the GPU draws the next.
            eddy.board.show(dev, dev.empty((HEIGHT, WIDTH, 4), np.uint8))
            picture, cycles = draw_cube(dev)
            eddy.board.show(dev, picture)
            frame = simulator.frames()[-1]
            assert eddy.board.late_lines(dev) == 0
    Picture.fromarray(frame).save(tmp_path / "cube.png")
    print(f"{cycles:,} cycles drew {tmp_path / 'cube.png'}")
    np.testing.assert_array_equal(frame, expected.repeat(2, axis=0).repeat(2, axis=1))
