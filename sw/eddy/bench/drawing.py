"""How fast the texture unit, the rasteriser and the renderer are."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eddy import Error
from eddy.graphics import Attachment, Compare, Draw, Pipeline, Renderer, RenderPass, Shader
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.raster import COVERED, SLOT_AT, SUBPIXEL_BITS, TILE
from eddy_arch.textures import Encoding

from .figures import Figure, Rig
from .workloads import SEED

_KERNELS = Path(__file__).with_name("kernels")
SAMPLES, SIDE = 32, 128

# Triangle n covers the screen, nearer than the one before it.
_LAYERS = Shader(
    """template <class Vertex> __device__ void shade(Vertex& vertex) {
        vertex.position[0] = vertex.index % 3 == 1 ? 3 : -1;
        vertex.position[1] = vertex.index % 3 == 2 ? 3 : -1;
        vertex.position[2] = 0.8f - 0.2f * (vertex.index / 3);
        vertex.pass(0, vertex.position[2]);
    }""",
    varyings=1,
)
_GREY = Shader(
    """template <class Fragment> __device__ void shade(Fragment& fragment) {
        for (int n = 0; n < 4; n++) fragment.colours[0].set(n, fragment.smooth(0));
    }"""
)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise Error(f"{what} differs from what NumPy gives")


def _sampling(rig: Rig, format: Format, width: int, step: int) -> tuple[float, str]:
    """Samples a cycle and core. Each thread's are `step` rows apart."""
    threads, width = rig.config.harts, min(width, rig.config.threads)
    height = threads // width * SAMPLES * step + 2
    codes = np.random.default_rng(SEED).integers(256, size=(height, width + 1, format.channels))
    with rig.device() as device:
        texels, sums = device.asarray(codes, format.dtype), device.empty(threads, np.float32)
        image = Image(texels.ptr, format, width + 1, height)
        handle = device.asarray(np.frombuffer(describe(image, Sampler(magnify_linear=True)), "u1"))
        sample = device.compile(_KERNELS / "sample.cu").get_function(f"sample<{format.channels}>")
        arguments = handle.ptr, sums, SAMPLES, float(step)
        cycles = sample(threads // width, width, arguments).cycles or 1
        got = sums.get()

    values = codes / (1 if format.encoding.is_float else 255)
    values = 0.75 * values[:-1] + 0.25 * values[1:]
    values = 0.75 * values[:, :-1] + 0.25 * values[:, 1:]
    terms = (
        values[..., 0] if format.channels == 1 else (values[..., ::2] * values[..., 1::2]).sum(2)
    )
    group, x = np.divmod(np.arange(threads), width)
    wanted = terms[(group[:, None] * SAMPLES + np.arange(SAMPLES)) * step, x[:, None]].sum(1)
    _require(np.allclose(got, wanted, rtol=1e-4), "a sum of samples")
    return rig.config.threads * SAMPLES / cycles, f"{cycles:,} cycles"


def _textures(rig: Rig) -> Iterator[Figure]:
    formats = {"float": Format(Encoding.FLOAT32, 1), "RGBA8": Format(Encoding.UNORM8)}
    for name, format in formats.items():
        rate, note = _sampling(rig, format, 64, step=0)
        title = f"bilinear samples a cycle and core, {name}, from the cache"
        yield Figure(f"samples.{name}", title, rate, "{:.2f}", at_least=1, note=note)
    for name, step in ("each texel once", 1), ("every fourth row", 4):
        rate, note = _sampling(rig, formats["RGBA8"], 256, step)
        title = f"the same from memory, {name}"
        yield Figure(f"samples.step{step}", title, rate, "{:.2f}", note=note)


def _rasteriser(rig: Rig) -> Figure:
    """Half of a square. It is given the tiles that the triangle touches, as from their bins."""
    config, side = rig.config, 32 * TILE
    tiles = [x | y << 16 for y in range(side // TILE) for x in range(side // TILE - y)]
    with rig.device() as device:
        corner, scissor = side << SUBPIXEL_BITS, side << 16
        xs, ys = (device.asarray([0, a, corner - a, scissor], np.int32) for a in (corner, 0))
        sums = device.empty(config.harts, np.uint32)
        rasterise = device.compile(_KERNELS / "rasterise.cu").get_function("rasterise")
        arguments = xs, ys, device.asarray(tiles, np.uint32), len(tiles), sums
        cycles = rasterise(config.cores * config.warps, config.lanes, arguments).cycles or 1
        got = int(sums.get().sum(dtype=np.uint32))

    y, x = np.indices((side, side))
    covered, in_quads = x + y + 1 < side, x // 2 + y // 2 < side // 2
    x, y = x % TILE, y % TILE
    slots = y // 2 * 2 * TILE + x // 2 * 4 + y % 2 * 2 + x % 2
    words = (slots << SLOT_AT) + COVERED * covered + TILE * y + x
    _require(got == words[in_quads].sum() % 2**32, "the sum of the pixels' words")
    title = f"the rasteriser's covered pixels a cycle and core, a triangle of {side} x {side}"
    rate = covered.sum() / cycles / config.cores
    return Figure("raster", title, float(rate), "{:.2f}", at_least=4, note=f"{cycles:,} cycles")


def _layers(rig: Rig, count: int, counts_fragments: bool) -> tuple[int, int]:
    """The cycles of all launches, and the fragments that were shaded."""
    with rig.device() as device:
        colour, depth, fragments = (device.zeros((SIDE, SIDE), np.uint32) for _ in range(3))
        target = RenderPass(
            [Attachment(Image(colour.ptr, Format(Encoding.UNORM8), SIDE, SIDE), (0, 0, 0, 0))],
            Attachment(
                Image(depth.ptr, Format(Encoding.FLOAT32, 1), SIDE, SIDE), (1,), store=False
            ),
            overdraw=fragments.ptr * counts_fragments,
        )
        pipeline = Pipeline(_LAYERS, _GREY, depth_test=Compare.LESS, writes_depth=True)
        Renderer(device).render(target, [Draw(pipeline, 3, 3 * n) for n in range(count)])
        _require((colour.get() == 0x01010101 * round(255 * (1 - 0.2 * count))).all(), "a picture")
        return device.cycles or 1, int(fragments.get().sum())


def _renderer(rig: Rig) -> Iterator[Figure]:
    (_, one), (_, four) = (_layers(rig, count, True) for count in (1, 4))
    title = "fragments shaded: four opaque layers from back to front, over one"
    yield Figure("overdraw", title, four / one, "{:.2f}", at_most=1.5, note=f"{four:,} / {one:,}")
    for count, name in (1, "one layer"), (4, "four layers"):
        cycles, _ = _layers(rig, count, False)
        title = f"pixels drawn a cycle and core, {name} of {SIDE} x {SIDE}, all launches"
        rate = count * SIDE**2 / cycles / rig.config.cores
        yield Figure(f"fill.{count}", title, rate, "{:.2f}", note=f"{cycles:,} cycles")


def rates(rig: Rig) -> Iterator[Figure]:
    if rig.config.has_textures:
        yield from _textures(rig)
    if rig.config.has_rasteriser:
        yield _rasteriser(rig)
        yield from _renderer(rig)
