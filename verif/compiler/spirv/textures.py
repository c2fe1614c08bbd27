"""Images on the device, and Vulkan's rules for sampling them, in doubles and texel by texel."""

import itertools
import math
import struct

import numpy as np

from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.textures import Addressing, Encoding, Shape, level_column

# For each face of a cube: the directions of its s, its t and its centre.
FACES = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ]
)


def on_cube(direction):
    face = int(np.argmax(FACES[:, 2] @ direction))
    s, t, major = FACES[face] @ direction
    return face, np.array([s, t]) / major / 2 + 0.5


def sampler(addressing=Addressing.CLAMP, linear=True, **more):
    filters = dict.fromkeys(("magnify_linear", "minify_linear", "levels_linear"), linear)
    return Sampler((addressing,) * 3, normalised=True, **filters | more)


class Texture:
    """Random floats. A level is indexed by layer or z, then y, x and component."""

    def __init__(self, device, rng, sides, levels=1, shape=Shape.PLANE, is_cube=False):
        self.axes, self.is_cube = shape + 1, is_cube
        image = Image(0, Format(Encoding.FLOAT32), *sides, shape=shape, levels=levels)
        views = [image.level(n) for n in range(levels)]
        self.levels = [rng.random((x.depth, x.height, x.width, 4), np.float32) for x in views]
        rows = np.zeros((image.depth, image.height, image.row_pitch // 16, 4), np.float32)
        for n, each in enumerate(self.levels):
            depth, height, width, _ = each.shape
            rows[:depth, :height, level_column(image.width, n) :][:, :, :width] = each
        self._rows = device.asarray(rows)
        self.image = Image(self._rows.ptr, image.format, *sides, shape=shape, levels=levels)

    def descriptor(self, sampler, compare=None, anisotropy=1):
        spare = struct.pack("II", 0 if compare is None else compare + 1, anisotropy - 1)
        return describe(self.image, sampler, spare)

    def texel(self, sampler, level, layer, index):
        texels = self.levels[level]
        sides = texels.shape[2::-1][: self.axes]
        outside = [not 0 <= i < side for i, side in zip(index, sides, strict=True)]
        if self.is_cube and all(outside):
            x, y = np.clip(index, 0, sides[0] - 1)
            three = (x, y), (index[0], y), (x, index[1])
            return np.mean([self.texel(sampler, level, layer, each) for each in three], 0)
        if self.is_cube:
            centre = [*((2 * np.array(index) + 1) / sides[0] - 1), 1]
            face, place = on_cube(centre @ FACES[layer % 6])
            layer, index = layer - layer % 6 + face, (place * sides[0]).astype(int)
        elif sampler.addressing[0] is Addressing.BORDER and any(outside):
            return np.array(sampler.border, float)
        else:
            index = [_inside(*x, sampler.addressing[0]) for x in zip(index, sides, strict=True)]
        x, y, z = (*index, layer) if self.axes == 2 else (*index, 0, layer)[:3]
        return texels[z, y, x].astype(float)

    def footprint(self, sampler, level, point, layer=0, offset=0, linear=True):
        """Each texel with its weight. The last axis counts fastest."""
        layers = len(self.levels[0]) // (6 if self.is_cube else 1)
        layer = min(max(round(float(layer)), 0), layers - 1)
        if self.is_cube:
            face, point = on_cube(point)
            layer = 6 * layer + face
        place = point * np.array(self.levels[level].shape[2::-1][: self.axes]) + offset
        rounded = np.rint(place * 256) / 256  # `subTexelPrecisionBits` is 8.
        first, weights = np.divmod(rounded - 0.5, 1) if linear else (np.floor(place), 0)
        for corner in itertools.product((0, 1), repeat=self.axes):
            weight = np.where(corner, weights, 1 - weights).prod()
            yield self.texel(sampler, level, layer, first.astype(int) + corner), weight

    def sample(self, sampler, point, detail, layer=0, offset=0, change=lambda x: x):
        detail = min(max(detail + sampler.bias, sampler.least_detail), sampler.most_detail)
        linear = sampler.minify_linear if detail > 0 else sampler.magnify_linear
        detail = min(detail, len(self.levels) - 1)
        detail = detail if sampler.levels_linear else math.ceil(detail + 0.5) - 1
        shares = {math.ceil(detail): detail % 1, math.floor(detail): 1 - detail % 1}
        return sum(
            share * weight * change(texel)
            for level, share in shares.items()
            for texel, weight in self.footprint(sampler, level, point, layer, offset, linear)
        )

    def gather(self, sampler, point, layer=0, offset=0):
        texels = [texel for texel, _ in self.footprint(sampler, 0, point, layer, offset)]
        return np.array([texels[n] for n in (1, 3, 2, 0)])

    def detail(self, point, *steps):
        sides = self.levels[0].shape[2::-1][: self.axes]
        if self.is_cube:
            steps = [(on_cube(point + 1e-6 * x)[1] - on_cube(point)[1]) * 1e6 for x in steps]
        return detail_of(max(np.linalg.norm(np.multiply(each, sides)) for each in steps))


def detail_of(texels):
    """Half the logarithm of the square, which is taken as straight between powers of two."""
    fraction, exponent = math.frexp(texels**2)
    return (exponent + 2 * fraction - 2) / 2


def _inside(index, side, addressing):
    if addressing is Addressing.MIRROR:
        return min(index % (2 * side), (-1 - index) % (2 * side))
    return index % side if addressing is Addressing.WRAP else min(max(index, 0), side - 1)
