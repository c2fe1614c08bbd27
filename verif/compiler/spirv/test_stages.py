"""Vertex and fragment shaders, drawn by the renderer."""

from dataclasses import fields

import numpy as np
import pytest

from eddy.compiler.spirv import Stage, parse, translate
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
    Topology,
)
from eddy.runtime.images import Format, Image, Sampler
from eddy_arch.textures import Addressing, Encoding
from verif.compiler.spirv.textures import Texture, detail_of, sampler
from verif.compiler.spirv.tools import Resources, glsl, optimised

pytestmark = pytest.mark.slow

SIDE = 16
Y, X = np.mgrid[:SIDE, :SIDE] + 0.5
FLOATS = Format(Encoding.FLOAT32)
WHOLE_SCREEN = """
    const vec2 corners[] = {{-1, -1}, {3, -1}, {-1, 3}};
    void main() { gl_Position = vec4(corners[gl_VertexIndex], 0.5, 1); }"""
HALF_SCREEN = WHOLE_SCREEN.replace("3", "1.01")


def draw(device, vertex, fragment, given=None, outputs=1, build=bytes, state=None, **options):
    """Gives each attachment of colour, which starts as -1, and then that of depth."""
    first = translate(parse(build(glsl(vertex, Stage.VERTEX))), "main", Stage.VERTEX)
    code = parse(build(glsl(fragment, Stage.FRAGMENT)))
    second = translate(code, "main", Stage.FRAGMENT, first_word=first.end_word)
    resources = Resources(device, first.bindings + second.bindings, given)
    shaders = (
        Shader(**{x.name: getattr(each, x.name) for x in fields(Shader)})
        for each in (first, second)
    )
    pipeline = Pipeline(*shaders, depth_test=Compare.LESS, writes_depth=True, **state or {})
    colours = [device.zeros((SIDE, SIDE, 4), np.float32) for _ in range(outputs)]
    depth = device.zeros((SIDE, SIDE), np.float32)
    target = RenderPass(
        [Attachment(Image(each.ptr, FLOATS, SIDE, SIDE), (-1,) * 4) for each in colours],
        Attachment(Image(depth.ptr, Format(Encoding.FLOAT32, 1), SIDE, SIDE), (1,)),
    )
    options = {"count": 3, "resources": resources.address} | options
    Renderer(device, max_cycles=20_000_000).render(target, [Draw(pipeline, **options)])
    resources.copy_back()
    return [each.get() for each in (*colours, depth)]


def assert_pixels(picture, *components, where=..., atol=1e-4):
    wanted = np.stack([np.broadcast_to(each, X.shape) for each in components], -1)
    np.testing.assert_allclose(picture[..., : len(components)][where], wanted[where], atol=atol)


def test_varyings_are_matched_by_location_and_component(device):
    interface = """
        layout(location = 0) {0} Block {{
            float smooth_; noperspective float linear; flat ivec2 ids;
        }} block;
        layout(location = 3, component = 1) {0} vec2 middle;
        layout(location = 3, component = 3) {0} float last;
        layout(location = 5) flat {0} mat2 matrices[2];"""
    vertex = (
        interface.format("out")
        + """
        layout(location = 1) in vec4 position;
        layout(location = 2) in mat2 given;
        layout(binding = 0) uniform Uniforms { float scale; };
        void main() {
            gl_Position = position;
            block.smooth_ = block.linear = gl_VertexIndex == 2 ? 1 : 0;
            block.ids = ivec2(-gl_VertexIndex - 10 * gl_BaseVertex,
                              gl_InstanceIndex + 10 * gl_BaseInstance);
            middle = vec2(2, 3), last = scale;
            for (int n = 0; n < 2; n++) matrices[n] = given * (n + 1);
        }"""
    )
    fragment = (
        interface.format("in")
        + """
        layout(location = 0) out vec4 a;
        layout(location = 1) out vec4 more[2];
        layout(binding = 1) uniform Uniforms { int one; };
        void main() {
            a = vec4(block.smooth_, block.linear, block.ids);
            more[0] = vec4(middle, last, matrices[one][int(gl_FragCoord.x) % 2].y);
            more[one] = vec4(gl_FragCoord.xy, gl_FragCoord.w, gl_FrontFacing);
        }"""
    )
    corners = [[0] * 4, [-1, -1, 0, 1], [12, -4, 0, 4], [-1, 3, 0, 1]]
    vertices = device.asarray(np.float32([[*each, 5, 6, 7, 8] for each in corners]))
    pairs = Format(Encoding.FLOAT32, 2)
    attributes = (
        Attribute(1, FLOATS, 0, 0, 32),
        *(Attribute(n, pairs, 0, 8 * n, 32) for n in (2, 3)),
    )
    given, state = (
        {0: np.float32([4]), 1: np.int32([1])},
        {"attributes": attributes, "front_is_clockwise": True},
    )
    buffers = [Buffer(vertices.ptr, vertices.nbytes)]
    a, b, c, _ = draw(
        device, vertex, fragment, given, 3, state=state, buffers=buffers, first=1, first_instance=2
    )
    linear = X / (2 * SIDE)
    inverse_w = 1 - linear + linear / 4
    assert_pixels(a, linear / 4 / inverse_w, linear, -11, 22)
    assert_pixels(b, 2, 3, 4, 12 + 4 * (X // 1 % 2))
    assert_pixels(c, X, Y, inverse_w, 1)


def test_points_have_a_size_and_coordinates(device):
    vertex = "void main() { gl_Position = vec4(0, 0, 0, 1), gl_PointSize = 8; }"
    fragment = "layout(location = 0) out vec2 c; void main() { c = gl_PointCoord; }"
    picture, _ = draw(device, vertex, fragment, state={"topology": Topology.POINTS}, count=1)
    inside = np.maximum(abs(X - 8), abs(Y - 8)) < 4
    assert_pixels(picture, *(np.where(inside, (each - 4) / 8, -1) for each in (X, Y)))


def test_clipping_discarding_and_a_written_depth_decide_what_is_drawn(device):
    vertex = WHOLE_SCREEN.replace(
        "1); }", "1); gl_ClipDistance[0] = gl_Position.x + 0.5; gl_ClipDistance[1] = 1; }"
    )
    fragment = """
        layout(location = 0) out vec2 c;
        void drop_row() { if (int(gl_FragCoord.y) == 3) discard; }
        void main() {
            drop_row();
            gl_SampleMask[0] = int(gl_FragCoord.x) == 9 ? 2 : 1;
            gl_FragDepth = gl_FragCoord.y / 10;
            c = vec2(gl_ClipDistance[0], gl_FragCoord.z);
        }"""
    picture, depth = draw(device, vertex, fragment)
    drawn = (X > 4) & (X != 9.5) & (Y != 3.5) & (Y < 10)
    assert_pixels(picture, np.where(drawn, X / 8 - 0.5, -1), np.where(drawn, 0.5, -1))
    np.testing.assert_allclose(depth, np.where(drawn, Y / 10, 1), 1e-6)


def test_helpers_and_discarded_fragments_write_no_memory(device):
    fragment = """
        layout(binding = 0) buffer Out { uint count, lock, marks[16][16]; };
        layout(location = 0) out float c;
        void main() {
            ivec2 at = ivec2(gl_FragCoord);
            if (at.x == 2) discard;
            c = dFdx(gl_FragCoord.x);
            marks[at.y][at.x] = gl_HelperInvocation ? 7 : 1;
            uint seen, old = count;
            do seen = old, old = atomicCompSwap(count, seen, seen + 1); while (old != seen);
        }"""
    out = np.zeros(2 + SIDE * SIDE, np.uint32)
    picture, _ = draw(device, HALF_SCREEN, fragment, {0: out})
    drawn = (X + Y <= SIDE) & (X != 2.5)
    assert out.tolist() == [drawn.sum(), 0, *drawn.flat]
    assert_pixels(picture, np.where(drawn, 1, -1))


@pytest.mark.parametrize("build", [bytes, optimised], ids=["plain", "optimised"])
def test_a_quad_is_together_again_after_long_divergence(device, build):
    """Hundreds of rounds bring forced turns, in which the lanes that were done would run on."""
    fragment = """
        layout(binding = 0) uniform Uniforms { int rounds; };
        layout(location = 0) out vec4 c;
        int pixel = int(gl_FragCoord.x) + 2 * int(gl_FragCoord.y);
        float slowly(float x) {  // Gives x, but one lane of each quad takes long.
            uint noise = pixel;
            for (int n = 0; n < (pixel % 4 == 1 ? rounds : 0); n++) noise = noise * noise + 1 | 1;
            return noise == 0xFFFFFFFEu ? 0 : x;
        }
        float sometimes(float x) {
            if (pixel % 3 == 0) return x;
            return slowly(x) + min(abs(dFdx(x)), 0);  // Its neighbours may be missing.
        }
        void main() {
            vec2 at = gl_FragCoord.xy;
            c.x = dFdx(slowly(at.x * at.y));
            c.y = 0;
            if (at.y > 8) {
                for (int n = 0; n < rounds / 100; n++) {
                    c.y += dFdy(slowly(at.y));
                    if (pixel % 2 == 0) continue;
                    at.x = sometimes(at.x);
                }
            }
            for (int n = 0; n < pixel % 4; n++) at.x = sometimes(at.x);
            c.z = fwidth(sometimes(at.x) * 2 - at.y * 3);
        }"""
    picture, _ = draw(device, WHOLE_SCREEN, fragment, {0: np.int32([3000])}, build=build)
    assert_pixels(picture, Y, 30 * (Y > 8), 5)


def test_a_loop_that_only_a_discard_ends_does_not_hang(device):
    fragment = """
        layout(location = 0) out float c;
        void main() {
            float step = floor(gl_FragCoord.x / 3), sum = 0;
            if (step == 0) discard;
            while (sum < 9) sum += step;
            while (true) { if (gl_FragCoord.y > 8) break; if (++step > 20) discard; }
            c = sum + min(fwidth(sum), 0);
        }"""
    picture, _ = draw(device, WHOLE_SCREEN, fragment)
    step = np.maximum(X // 3, 1)
    assert_pixels(picture, np.where((X > 3) & (Y > 8), np.ceil(9 / step) * step, -1))


def test_the_level_of_detail_follows_from_the_pixels(device, rng):
    fragment = """
        layout(binding = 0) uniform sampler2D plane;
        layout(binding = 1) uniform samplerCube cube;
        layout(binding = 2) uniform sampler2D anisotropic;
        layout(binding = 3, input_attachment_index = 0) uniform subpassInput earlier;
        layout(location = 0) out vec4 c[3];
        vec4 biased(sampler2D image, vec2 at) { return texture(image, at, 0.5); }
        void main() {
            vec2 at = gl_FragCoord.xy;
            c[0] = vec4(texture(plane, at / vec2(5, 40)).r, biased(plane, at / 9).gb,
                        textureProj(plane, vec3(at, 7)).a);
            c[1] = vec4(texture(cube, vec3(at / 5 - 1.6, 1.7)).r, textureQueryLod(plane, at), 0);
            c[2] = vec4(texture(anisotropic, at / vec2(4, 16)).r, subpassLoad(earlier).gb, 0);
        }"""
    s = sampler(Addressing.WRAP)
    plane, cube = (
        Texture(device, rng, (16, 16), 4),
        Texture(device, rng, (32, 32, 6), 3, is_cube=True),
    )
    descriptors = plane.descriptor(s), cube.descriptor(sampler()), plane.descriptor(s, anisotropy=8)
    given = dict(enumerate([*descriptors, plane.descriptor(Sampler())]))
    a, b, c, _ = draw(device, WHOLE_SCREEN, fragment, given, 3)

    def at_pixels(function):
        return np.vectorize(lambda x, y: function(np.array([x, y])))(X, Y)

    def on_plane(component, scale, bias=0):
        detail = detail_of(16 / np.min(scale)) + bias
        return at_pixels(lambda at: plane.sample(s, at / scale, detail)[component])

    def on_cube(at):
        point = np.array([*(at / 5 - 1.6), 1.7])
        return cube.sample(sampler(), point, cube.detail(point, *np.eye(3)[:2] / 5))[0]

    assert_pixels(
        a, on_plane(0, (5, 40)), on_plane(1, 9, 0.5), on_plane(2, 9, 0.5), on_plane(3, 7), atol=0.01
    )
    assert_pixels(b, at_pixels(on_cube), 3, 4, atol=0.01)

    def in_ellipse(at):
        """A pixel is 4 texels wide and 1 high, and a texel's own width adds to each."""
        v, u = np.mgrid[-8:24, -8:72]
        squared = (u + 0.5 - 4 * at[0]) ** 2 / 17 + (v + 0.5 - at[1]) ** 2 / 2
        weights = np.exp(-2 * squared) * (squared < 1)
        return np.average(plane.levels[0][0, v % 16, u % 16, 0], weights=weights)

    means = at_pixels(in_ellipse)
    assert_pixels(c, means, plane.levels[0][0, ..., 1], plane.levels[0][0, ..., 2], atol=0.01)
