"""A small pass of textured rectangles, whose overdraw is plain to see.

As a script, it draws on the GPU that `verif.tiers` calls `WITH_GRAPHICS`.
"""

import numpy as np

import eddy
from eddy import graphics as g
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.textures import Encoding

WIDTH, HEIGHT = 24, 20
RGBA = Format(Encoding.UNORM8)
VERTEX = g.Shader(
    """template <class V> __device__ void shade(V& v) {
        auto place = v.attribute(0);
        for (int n = 0; n < 3; n++) v.position[n] = place[n], v.pass(n, place[n]);
    }""",
    varyings=2,
)
FRAGMENT = g.Shader("""template <class F> __device__ void shade(F& f) {
    eddy::Image image{*f.resources()};
    f.colours[0] = eddy::graphics::sample_for_pixel(image, f.smooth(0), f.smooth(1));  // lookup
}""")
PLACES = (g.Attribute(0, Format(Encoding.FLOAT32, 3), stride=12),)
ADD = g.Factor.ONE, g.Factor.ONE, g.BlendOp.ADD
OPAQUE = g.Pipeline(VERTEX, FRAGMENT, PLACES, depth_test=g.Compare.LESS, writes_depth=True)
ADDED = g.Pipeline(VERTEX, FRAGMENT, PLACES, g.Topology.TRIANGLE_STRIP, blends=(g.Blend(ADD, ADD),))

OVERDRAW = np.zeros((HEIGHT, WIDTH), int)
OVERDRAW[:, :18] += 1  # Two opaque layers, of which only the nearer is shaded.
OVERDRAW[5:15, 12:21] += 5


def texture(device, texels):
    """The array that is its descriptor. The caller keeps the `texels`."""
    sampler = Sampler(normalised=True, magnify_linear=True, minify_linear=True)
    descriptor = describe(Image(texels.ptr, RGBA, *texels.shape[1::-1]), sampler)
    return device.asarray(np.frombuffer(descriptor, np.uint8))


def draw(device, room=None, extra=(), **more):
    """The second of its draws can cover nothing. Each `extra` pipeline gets one more."""
    texels = device.ones((8, 8, 4), np.uint8)
    descriptor = texture(device, texels)
    resources = device.asarray(np.uint32([descriptor.ptr]))
    # The opaque layers are triangles so large that they must be clipped.
    layers = [(x, y, z) for z in (0.7, 0.3) for x, y in [(0.5, -9e3), (0.5, 9e3), (-9e3, 0)]]
    strip = [(x, y, 0.5) for x in (0, 0.75) for y in (-0.5, 0.5)]
    vertices = device.asarray(np.float32(layers + strip))
    given = {"buffers": [g.Buffer(vertices.ptr, vertices.nbytes)], "resources": resources.ptr}
    colour, depth = (device.empty((HEIGHT, WIDTH), np.uint32) for _ in range(2))
    target = g.RenderPass(
        [g.Attachment(Image(colour.ptr, RGBA, WIDTH, HEIGHT), (0, 0, 0, 0))],
        g.Attachment(Image(depth.ptr, Format(Encoding.FLOAT32, 1), WIDTH, HEIGHT), (1,)),
        **more,
    )
    draws = [
        g.Draw(OPAQUE, 6, **given),
        g.Draw(OPAQUE, 3, scissor=g.Rectangle(0, 0, 0, 0), **given),
        g.Draw(ADDED, 4, first=6, instances=5, **given),
        *(g.Draw(each, 4, first=6, **given) for each in extra),
    ]
    runs = g.Renderer(device, room).render(target, iter(draws))
    assert (colour.get() == OVERDRAW * 0x01010101).all()
    return runs


if __name__ == "__main__":
    units = {"texture_width": 2, "texture_kib": 1, "raster_width": 2}
    with eddy.Device("rtl", eddy.Config.preset("tiny", lanes=8, simd_width=4, **units)) as gpu:
        draw(gpu)
