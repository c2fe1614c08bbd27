"""The model's rasteriser against properties that any right one has, and against matplotlib."""

import numpy as np
from matplotlib.path import Path

from eddy.model.graphics.raster import covered

EVERYTHING = 0xFFFF_0000


def pixels(vertices, tile=0):
    """`vertices` are in pixels, and in either order."""
    (x0, y0), (x1, y1), (x2, y2) = points = np.rint(np.multiply(vertices, 256)).astype(int).tolist()
    points = points if (x1 - x0) * (y2 - y0) > (y1 - y0) * (x2 - x0) else points[::-1]
    return covered(*([*axis, EVERYTHING] for axis in zip(*points, strict=True)), tile)


def test_a_square_has_the_centres_on_its_top_and_left_and_not_the_others():
    a, b, c, d = (2.5, 1.5), (6.5, 1.5), (6.5, 4.5), (2.5, 4.5)
    wanted = np.zeros((16, 16), int)
    wanted[1:4, 2:6] = 1
    assert (pixels([a, b, c]).astype(int) + pixels([a, c, d]) == wanted).all()


def test_a_mesh_with_vertices_on_centres_covers_each_pixel_once(seed):
    rng = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(*[np.arange(-7.5, 28, 7)] * 2), axis=-1)
    grid += rng.integers(-1, 2, grid.shape)
    count = np.zeros((16, 16), int)
    for y, x in np.ndindex(5, 5):
        count += pixels([grid[y, x], grid[y, x + 1], grid[y + 1, x + 1]])
        count += pixels([grid[y, x], grid[y + 1, x + 1], grid[y + 1, x]])
    assert (count == 1).all()


def test_a_far_tile_has_the_pixels_that_matplotlib_finds(seed):
    rng, corner = np.random.default_rng(seed), np.array([2000, 7]) * 16
    centres = np.stack(np.meshgrid(*[np.arange(16) + 0.5] * 2), axis=-1).reshape(-1, 2) + corner
    for reach in [10, 30, 700] * 10:
        vertices = corner + 8 + (2 * rng.integers(-128 * reach, 128 * reach, (3, 2)) + 1) / 256
        inside = Path(vertices).contains_points(centres).reshape(16, 16)
        assert (pixels(vertices, 2000 | 7 << 16) == inside).all()


def test_an_anticlockwise_or_flat_triangle_and_an_empty_scissor_cover_nothing():
    assert not covered([0, 0, 4096, EVERYTHING], [0, 4096, 0, EVERYTHING], 0).any()
    assert not covered([128, 640, 1152, EVERYTHING], [128, 640, 1152, EVERYTHING], 0).any()
    assert not covered([0, 9999, 0, 5 | 5 << 16], [0, 0, 9999, EVERYTHING], 0).any()
