"""The renderer against a ray caster in NumPy, which has no tiles, no clipping and no edges."""

from dataclasses import replace

import numpy as np
import pytest

import eddy
from eddy import graphics as g
from eddy.runtime.images import Format, Image
from eddy_arch.textures import Encoding
from verif.tiers import WITH_GRAPHICS

pytestmark = pytest.mark.slow

WIDTH, HEIGHT = 53, 37
FLOATS = Format(Encoding.FLOAT32)
PLAIN = g.Pipeline(
    g.Shader(
        """template <class V> __device__ void shade(V& v) {
            for (int n = 0; n < 4; n++) v.position[n] = v.attribute(0)[n];
            for (int n = 0; n < 4; n++) v.pass(n, v.attribute(1)[n]);
            v.position[0] += 0.5f * v.instance;
            v.point_size = 4;
        }""",
        varyings=4,
    ),
    g.Shader(
        """template <class F> __device__ void shade(F& f) {
            for (int n = 0; n < 4; n++) f.colours[0].set(n, f.smooth(n));
        }"""
    ),
    (g.Attribute(0, FLOATS, stride=32), g.Attribute(1, FLOATS, offset=16, stride=32)),
)
OPAQUE = replace(PLAIN, depth_test=g.Compare.LESS, writes_depth=True)
OVER = g.Factor.SOURCE_ALPHA, g.Factor.ONE_MINUS_SOURCE_ALPHA, g.BlendOp.ADD
BLENDED = replace(PLAIN, depth_test=g.Compare.LESS, blends=(g.Blend(OVER, OVER),))
ADD = g.Factor.ONE, g.Factor.ONE, g.BlendOp.ADD
ADDED = replace(PLAIN, blends=(g.Blend(ADD, ADD),))


class Canvas:
    def __init__(self, device, room=None):
        self.device, self.renderer, self._kept = device, g.Renderer(device, room), []
        self.colour = device.zeros((HEIGHT, WIDTH, 4), np.float32)
        self.depth, self.fragments = (device.zeros((HEIGHT, WIDTH), x) for x in ("f4", "u4"))
        self.stencil = device.zeros((HEIGHT, WIDTH), np.uint8)

    def buffer(self, values, dtype=np.float32):
        self._kept.append(array := self.device.asarray(values, dtype))
        return g.Buffer(array.ptr, array.nbytes)

    def draw(self, pipeline, vertices, **more):
        count = more.pop("count", len(vertices))
        return g.Draw(pipeline, count, buffers=[self.buffer(vertices)], **more)

    def render(self, *draws, area=None):
        def attachment(array, format, clear):
            return g.Attachment(Image(array.ptr, format, WIDTH, HEIGHT), clear)

        self.fragments.fill(0)
        target = g.RenderPass(
            [attachment(self.colour, FLOATS, (0, 0, 0, 0))],
            attachment(self.depth, Format(Encoding.FLOAT32, 1), (1,)),
            attachment(self.stencil, Format(Encoding.UINT8, 1), (0,)),
            area,
            self.fragments.ptr,
        )
        self.runs = self.renderer.render(target, draws)
        return self.colour.get()


@pytest.fixture(scope="module")
def canvas():
    with eddy.Device("fast") as device:
        yield Canvas(device)


def scene(seed, triangles):
    """Some vertices are behind the eye, and some far outside the guard band."""
    rng = np.random.default_rng(seed)
    vertices = rng.uniform(0, 1, (3 * triangles, 8))
    w = rng.uniform(-0.3, 3, len(vertices))
    vertices[:, :2] = rng.uniform(-2, 2, (len(w), 2)) * rng.choice([1] * 9 + [3000], (len(w), 1))
    vertices[:, 2], vertices[:, 3] = 1.1 * (w - 0.2), w
    return vertices.astype(np.float32)


def cast(layers):
    """Each layer is its vertices, and whether it blends."""
    x, y = np.meshgrid(*((np.arange(n) + 0.5) * 2 / n - 1 for n in (WIDTH, HEIGHT)))
    colour, depth = np.zeros((HEIGHT, WIDTH, 4)), np.ones((HEIGHT, WIDTH))
    for vertices, blends in layers:
        for corners in vertices.astype(float).reshape(-1, 3, 8):
            weights = np.stack([x, y, x * 0 + 1], -1) @ np.linalg.inv(corners[:, [0, 1, 3]])
            z, new = weights @ corners[:, 2], weights @ corners[:, 4:] / weights.sum(-1)[..., None]
            seen = (weights >= 0).all(-1) & (z >= 0) & (z < depth)
            alpha = new[..., 3:] if blends else 1
            colour[seen] = (new * alpha + colour * (1 - alpha))[seen]
            depth[seen & (not blends)] = z[seen & (not blends)]
    return colour


def share_alike(got, wanted):
    """A centre within 1/256 of a pixel of an edge may fall on either side."""
    return (np.abs(got - wanted).max(-1) < 2 / 255).mean()


def layered(canvas, seed, triangles):
    layers = [(scene([seed, n], triangles), n % 2) for n in range(3)]
    return layers, [canvas.draw(BLENDED if blends else OPAQUE, x) for x, blends in layers]


def rectangle(left, top, right, bottom, z=0.5, colour=(1, 1, 1, 1)):
    """A strip of two triangles, from edges in pixels."""
    corners = (left, top), (right, top), (left, bottom), (right, bottom)
    return np.array([[2 * x / WIDTH - 1, 2 * y / HEIGHT - 1, z, 1, *colour] for x, y in corners])


def as_list(strip):
    return strip[[0, 1, 2, 2, 1, 3]]


def test_clipped_opaque_and_blended_triangles_are_what_rays_see(canvas, seed):
    for n in range(6):
        layers, draws = layered(canvas, 10 * seed + n, 8)
        assert share_alike(canvas.render(*draws), cast(layers)) > 0.99


def test_a_scene_that_overflows_the_bins_is_drawn_the_same_in_several_passes(canvas, seed):
    _, draws = layered(canvas, seed, 50)
    whole, launches = canvas.render(*draws), len(canvas.runs)
    canvas.renderer._room, room = 5000, canvas.renderer._room
    try:
        assert (canvas.render(*draws) == whole).all() and len(canvas.runs) > 3 * launches
    finally:
        canvas.renderer._room = room


def test_hidden_opaque_fragments_are_never_shaded(canvas):
    layers = [as_list(rectangle(0, 0, WIDTH, HEIGHT, z, [z] * 4)) for z in (0.8, 0.6, 0.4, 0.2)]
    picture = canvas.render(*(canvas.draw(OPAQUE, each) for each in layers))
    assert (picture == np.float32(0.2)).all() and (canvas.fragments.get() == 1).all()


def test_a_mesh_that_the_near_plane_cuts_has_no_gap_and_no_overlap(canvas, seed):
    grid = np.stack(np.meshgrid(*[np.linspace(-1.5, 1.5, 9)] * 2), -1)
    grid += np.random.default_rng(seed).uniform(-0.09, 0.09, grid.shape)
    z = 0.3 * grid[..., :1] + 0.2 * grid[..., 1:]
    points = np.concatenate([grid, z, np.ones((9, 9, 5))], -1)
    cells = (as_list(points[y : y + 2, x : x + 2].reshape(4, 8)) for y, x in np.ndindex(8, 8))
    count = canvas.render(canvas.draw(ADDED, np.concatenate([*cells])))[..., 0]
    x, y = np.meshgrid(*((np.arange(n) + 0.5) * 2 / n - 1 for n in (WIDTH, HEIGHT)))
    is_clear = np.abs(0.3 * x + 0.2 * y) > 0.001
    assert count.max() == 1 and (count == (0.3 * x + 0.2 * y > 0))[is_clear].all()


def test_stencil_counts_each_face_and_then_masks_a_draw(canvas):
    up, down = (g.Stencil(success=g.StencilOp[f"{x}CREMENT_AND_WRAP"]) for x in ("IN", "DE"))
    counts = replace(PLAIN, fragment=None, stencil=(up, down), front_is_clockwise=True)
    masked = replace(PLAIN, stencil=(g.Stencil(g.Compare.EQUAL),) * 2)
    picture = canvas.render(
        canvas.draw(counts, as_list(rectangle(2, 2, 30, 30))),
        canvas.draw(counts, as_list(rectangle(40, 10, 20, 20))),
        canvas.draw(masked, as_list(rectangle(0, 0, 99, 99)), stencil=(g.StencilValues(1),) * 2),
    )
    wanted = np.zeros((HEIGHT, WIDTH), np.uint8)
    wanted[2:30, 2:30] += 1
    wanted[10:20, 20:40] -= 1
    assert (canvas.stencil.get() == wanted).all() and (picture[..., 0] == (wanted == 1)).all()


def test_restarts_culling_instances_and_the_scissor_choose_the_pixels(canvas):
    strips = replace(ADDED, topology=g.Topology.TRIANGLE_STRIP, restarts=True, cull=g.Cull.FRONT)
    vertices = np.concatenate([rectangle(0, 0, 4, 9), rectangle(0, 20, 4, 29)])
    # The third strip faces the other way, and the last has indices outside the buffer.
    order = [0, 1, 2, 3, -1, 4, 5, 6, 7, -1, -1, 1, 0, 3, 2, -1, 900, 901, 902]
    indices = g.Indices(canvas.buffer(order, np.int16), 2)
    more = {"indices": indices, "instances": 2, "scissor": g.Rectangle(1, 0, 99, 25)}
    wanted = np.zeros((HEIGHT, WIDTH))
    for rows in slice(0, 9), slice(20, 25):
        wanted[rows, 1:4] = wanted[rows, 13:17] = 1
    picture = canvas.render(canvas.draw(strips, vertices, count=len(order) + 5, **more))
    assert (picture[..., 0] == wanted).all()


def test_a_pass_leaves_what_is_outside_its_area(canvas):
    canvas.colour.fill(7)
    picture = canvas.render(area=g.Rectangle(5, 3, 30, 17))[..., 0]
    assert (picture[3:20, 5:35] == 0).all() and (picture == 7).sum() == WIDTH * HEIGHT - 30 * 17


def test_vertices_that_are_not_finite_draw_nothing(canvas):
    vertices = np.tile(as_list(rectangle(0, 0, 30, 30))[:3], (4, 1))
    vertices[[0, 4, 8], [0, 3, 2]] = np.nan, np.inf, -np.inf
    vertices[9:, :4] = 0
    assert not canvas.render(canvas.draw(ADDED, vertices)).any()


def test_the_rtl_draws_what_the_fast_backend_does_in_lockstep(seed):
    pictures = []
    for backend in "fast", "rtl":
        with eddy.Device(backend, WITH_GRAPHICS, check=True) as device:
            canvas = Canvas(device)
            layers, draws = layered(canvas, seed, 2)
            pictures.append(canvas.render(*draws))
    assert (pictures[0] == pictures[1]).all() and share_alike(pictures[1], cast(layers)) > 0.99


def test_a_gpu_that_cannot_draw_says_which_field_it_lacks():
    with eddy.Device("model", "tiny") as device, pytest.raises(eddy.ConfigError, match="raster_w"):
        g.Renderer(device)
