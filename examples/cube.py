"""A textured cube under a lamp, drawn with `eddy.graphics`. It is the scene of `upscale.py`."""

import itertools

import numpy as np
from numpy.typing import NDArray

import eddy
from eddy import graphics as gfx
from eddy import texture as tx
from eddy.runtime.images import Format, Image
from eddy_arch.textures import Encoding

SKY = (0.1, 0.15, 0.25, 1)
SCENE = "struct Scene { float turn[3][3]; unsigned texture; };"

# The eye is at the origin, and looks along z.
VERTEX = f"""{SCENE}
template <class Vertex> __device__ void shade(Vertex& v) {{
    auto& turn = v.template resources<Scene>()->turn;
    auto corner = v.attribute(0), normal = v.attribute(1), st = v.attribute(2);
    for (int n = 0; n < 3; n++) {{
        auto row = turn[n];
        auto turned = [&](auto p) {{ return row[0] * p[0] + row[1] * p[1] + row[2] * p[2]; }};
        float place = turned(corner) + (n == 2 ? 4.5f : 0);
        v.position[n] = n < 2 ? 2.4f * place : place - 1;
        if (n == 2) v.position[3] = place;
        v.pass(n, place);
        v.pass(3 + n, turned(normal));
    }}
    v.pass(6, st[0]);
    v.pass(7, st[1]);
}}"""

FRAGMENT = f"""{SCENE}
template <class Fragment> __device__ void shade(Fragment& f) {{
    const float lamp[3] = {{-1.5f, -2, 0.5f}};
    float facing = 0, squared = 0;
    for (int n = 0; n < 3; n++) {{
        float to_lamp = lamp[n] - f.smooth(n);
        facing += to_lamp * f.smooth(3 + n);
        squared += to_lamp * to_lamp;
    }}
    float light = 0.3f + 3 * fmaxf(facing, 0) / squared;
    eddy::Image texture = {{f.template resources<Scene>()->texture}};
    auto paint = texture.sample(f.smooth(6), f.smooth(7));
    for (int n = 0; n < 3; n++) f.colours[0].set(n, light * paint[n]);
    f.colours[0].set(3, 1);
}}"""


def texture_of(pixels: eddy.DeviceArray) -> tx.TextureObject:
    """Filters an array of RGBA bytes where it lies. Beyond its edges is the sky."""
    height, width, _ = pixels.shape
    channels = tx.ChannelFormatDescriptor(8, 8, 8, 8, tx.cudaChannelFormatKindUnsigned)
    sides = {"width": width, "height": height, "pitchInBytes": 4 * width}
    return tx.TextureObject(
        tx.ResourceDescriptor(tx.cudaResourceTypePitch2D, arr=pixels, chDesc=channels, **sides),
        tx.TextureDescriptor(
            [tx.cudaAddressModeBorder] * 2,
            tx.cudaFilterModeLinear,
            tx.cudaReadModeNormalizedFloat,
            borderColors=SKY,
        ),
    )


def paint(side: int) -> NDArray[np.uint8]:
    """Bricks, with a target on them."""
    y, x = (np.mgrid[:side, :side] + 0.5) / side
    is_mortar = (6 * y % 1 < 0.25) | ((3 * x + 6 * y // 1 / 2) % 1 < 0.125)
    colours = np.where(is_mortar[..., None], (225, 220, 200, 255), (170, 60, 40, 255))
    radius = np.hypot(x - 0.5, y - 0.5)
    colours[radius < 0.3] = 30, 90, 200, 255
    colours[(radius < 0.22) & (radius > 0.12)] = 250, 210, 50, 255
    return colours.astype(np.uint8)


def corners(texels: int) -> NDArray[np.float32]:
    """For each of 36: its place, its face's normal, and its place on the texture."""
    rows = []
    for axis, sign in itertools.product(range(3), (1, -1)):
        normal, across, down = np.roll(np.eye(3), -axis, 0) * [[sign], [sign], [1]]
        for s, t in (-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1):
            st = texels / 2 + (texels - 1) / 2 * np.array([s, t])
            rows.append([*normal + s * across + t * down, *normal, *st])
    return np.array(rows, np.float32)


class Cube:
    def __init__(self, dev: eddy.Device, texels: int = 48) -> None:
        self._dev, self._renderer = dev, gfx.Renderer(dev)
        self._texture = texture_of(dev.asarray(paint(texels)))
        self._corners = dev.asarray(corners(texels))
        attributes = (
            gfx.Attribute(n, Format(Encoding.FLOAT32, floats), offset=12 * n, stride=32)
            for n, floats in enumerate((3, 3, 2))
        )
        # No face of a cube hides another that faces the eye, so it needs no test of depth.
        shaders = gfx.Shader(VERTEX, varyings=8), gfx.Shader(FRAGMENT)
        self._pipeline = gfx.Pipeline(*shaders, tuple(attributes), cull=gfx.Cull.BACK)

    def render(
        self, side: int, yaw: float, pitch: float
    ) -> tuple[eddy.DeviceArray, list[eddy.Run]]:
        """A square of RGBA bytes, and the launches that drew it."""
        (a, b), (c, d) = ((np.cos(angle), np.sin(angle)) for angle in (yaw, pitch))
        turn = np.array([[a, 0, b], [b * d, c, -a * d], [-b * c, d, a * c]], np.float32)
        scene = self._dev.asarray(np.uint32([*turn.view(np.uint32).flat, self._texture.ptr]))
        pixels = self._dev.empty((side, side, 4), np.uint8)
        target = gfx.Attachment(Image(pixels.ptr, Format(Encoding.UNORM8), side, side), SKY)
        buffers = [gfx.Buffer(self._corners.ptr, self._corners.nbytes)]
        draw = gfx.Draw(self._pipeline, 36, buffers=buffers, resources=scene.ptr)
        return pixels, self._renderer.render(gfx.RenderPass([target]), [draw])
