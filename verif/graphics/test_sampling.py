"""The model's sampler against NumPy and SciPy, and the fast backend against the model."""

import random
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import eddy
from eddy.model.graphics.sampler import Sampler as ModelSampler
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.textures import Addressing, Encoding, Shape

TEXELS = 256
LINEAR = Sampler(magnify_linear=True, minify_linear=True)
SCIPY_MODES = {
    Addressing.WRAP: "grid-wrap",
    Addressing.CLAMP: "nearest",
    Addressing.MIRROR: "reflect",
    Addressing.BORDER: "grid-constant",
}


class Texture:
    """`levels` are arrays of (depth, height, width, channels). It notes each word that is read."""

    def __init__(self, format, sampler, *levels, shape=Shape.PLANE):
        depth, height, width, _ = levels[0].shape
        self.image = image = Image(TEXELS, format, width, height, depth, shape, len(levels))
        self.memory = bytearray(describe(image, sampler).ljust(TEXELS + image.bytes + 4, b"\xaa"))
        for number, level in enumerate(levels):
            for z, y in np.ndindex(level.shape[:2]):
                row, at = level[z, y].astype(format.dtype), image.level(number).address_of(0, y, z)
                self.memory[at : at + row.nbytes] = row.tobytes()
        self.read = set()
        self._sampler = ModelSampler(self._load, 0)

    def _load(self, address):
        self.read.add(address := address - address % 4)
        return int.from_bytes(self.memory[address : address + 4], "little")

    def sample(self, s, t=0.0, r=0.0, detail=0.0):
        """An `r` that is an int is a layer."""
        s, t, third, detail = np.float32([s, t, r, detail]).view(np.uint32).tolist()
        third = r % 2**32 if isinstance(r, int) else third
        return np.uint32(self._sampler.sample(s, t, third, detail)).view(np.float32)

    def fetch(self, *place):
        return np.uint32(self._sampler.fetch(*(n % 2**32 for n in (*place, 0, 0, 0)[:4])))


def row_of(encoding, codes, sampler=Sampler()):  # noqa: B008
    return Texture(Format(encoding, 1), sampler, np.reshape(codes, (1, 1, -1, 1)), shape=Shape.LINE)


@pytest.mark.parametrize("name", ["UNORM8", "SNORM8", "UNORM16", "SNORM16"])
def test_a_normalised_code_gives_the_nearest_float_to_its_fraction(name, seed):
    limits = np.iinfo(Format(Encoding[name]).dtype)
    drawn = np.random.default_rng(seed).integers(limits.min, limits.max, 1024)
    codes = np.unique([*drawn, *range(128), limits.min, limits.min + 1, limits.max])
    texture = row_of(Encoding[name], codes)
    got = np.uint32([texture.fetch(x)[0] for x in range(len(codes))]).view(np.float32)
    assert (got == np.float32(np.maximum(codes / limits.max, -1))).all()


def test_a_half_is_widened_exactly():
    halves = np.arange(0, 2**16, 61, dtype=np.uint16)
    halves = np.append(halves, np.uint16([1, 0x8000, 0x7BFF, 0x7C00, 0xFC00])).view(np.float16)
    texture = row_of(Encoding.FLOAT16, halves)
    got = np.uint32([texture.fetch(x)[0] for x in range(len(halves))])
    wanted = np.where(np.isnan(halves), np.float32("nan"), halves.astype(np.float32))
    assert (got == wanted.view(np.uint32)).all()


def test_a_float_that_is_not_filtered_keeps_every_bit():
    words = np.uint32([0x7FA0_0001, 0xFFFF_FFFF, 1, 0x8000_0000])
    texture = row_of(Encoding.FLOAT32, words.view(np.float32))
    assert [texture.sample(x + 0.5).view(np.uint32)[0] for x in range(4)] == words.tolist()


def test_srgb_is_made_linear_before_it_is_blended_and_alpha_is_not():
    texels = np.repeat([[[[0], [128], [255]]]], 4, axis=3)
    texture = Texture(Format(Encoding.SRGB8), LINEAR, texels)
    assert texture.sample(1.5) == pytest.approx([0.21586, 0.21586, 0.21586, 128 / 255], abs=1e-5)
    assert texture.sample(2.0)[0] == pytest.approx((0.21586 + 1) / 2, abs=1e-5)


def test_integers_are_extended_swizzled_and_never_blended():
    texels = np.array([[[[-3, 100], [7, -128]]]])
    texture = Texture(Format(Encoding.SINT8, 2, "10_+"), LINEAR, texels)
    assert texture.sample(1.0).view(np.int32).tolist() == [-128, 7, 0, 1]


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("addressing", Addressing, ids=lambda each: each.name)
def test_a_volume_is_sampled_as_scipy_does(addressing, linear, seed):
    rng, sides = np.random.default_rng(seed), np.array([2, 8, 4])
    texels = rng.normal(size=(*sides, 4)).astype(np.float32)
    sampler = Sampler((addressing,) * 3, True, linear, linear, border=(9, 9, 9, 9))
    texture = Texture(Format(Encoding.FLOAT32), sampler, texels, shape=Shape.VOLUME)
    # Weights have 8 bits. Odd steps stay off the edges between texels, where SciPy rounds.
    places = (2 * rng.integers(-1024, 1536, (60, 3)) + 1) / 256
    for channel in range(4):
        wanted = ndimage.map_coordinates(
            texels[..., channel], places.T - 0.5, order=linear, mode=SCIPY_MODES[addressing], cval=9
        )
        got = [texture.sample(*(place / sides)[::-1])[channel] for place in places]
        assert got == pytest.approx(wanted, abs=2e-6)


def test_i_over_the_width_lands_in_texel_i():
    for width in 3, 7, 10, 49, 255:
        texture = row_of(Encoding.UINT8, np.arange(width), Sampler(normalised=True))
        assert [texture.sample(i / width).view(np.uint32)[0] for i in range(width)] == [
            *range(width)
        ]


def test_an_infinity_spreads_only_to_samples_that_give_it_weight():
    texture = row_of(Encoding.FLOAT32, [1, np.inf, -np.inf, 1e-42], LINEAR)
    got = [texture.sample(x)[0] for x in (0.5, 0.6, 2.0, 3.0, 3.5)]
    np.testing.assert_array_equal(got, np.float32([1, np.inf, np.nan, -np.inf, 1e-42]))


@pytest.mark.parametrize(
    ("changes", "detail", "wanted"),
    [
        ({}, 1.25, 12.5),
        ({}, -3, 0),
        ({}, 99, 30),
        ({"levels_linear": False}, 1.5, 10),
        ({"levels_linear": False}, 1.51, 20),
        ({"bias": -0.5}, 1.25, 7.5),
        ({"least_detail": 2, "most_detail": 2.5}, 0, 20),
        ({"least_detail": 2, "most_detail": 2.5}, 3, 25),
    ],
)
def test_the_level_of_detail_chooses_and_blends_levels(changes, detail, wanted):
    sides = (5, 11), (2, 5), (1, 2), (1, 1)
    levels = (
        np.stack([np.full((*side, 1), x) for x in (99, 10 * n)]) for n, side in enumerate(sides)
    )
    sampler = replace(LINEAR, **{"normalised": True, "levels_linear": True} | changes)
    texture = Texture(Format(Encoding.FLOAT16, 1), sampler, *levels)
    for s, t in (0, 0), (0.4, 0.7), (1, 1):
        assert texture.sample(s, t, 1, detail).tolist() == [wanted, 0, 0, 1]


def test_a_fetch_beyond_any_edge_gives_the_border():
    texture = Texture(Format(Encoding.UINT16, 1), Sampler(border=(7,)), np.ones((2, 3, 4, 1)))
    places = (3, 2, 1), (4,), (-1,), (0, 3), (0, 0, 2), (0, 0, 0, 1), (2**31,)
    assert [texture.fetch(*place)[0] for place in places] == [1, 7, 7, 7, 7, 7, 7]


@pytest.mark.parametrize("shape", Shape, ids=lambda each: each.name)
def test_no_operand_leads_out_of_the_texture(shape, seed):
    rng = random.Random(seed)
    for addressing in Addressing:
        sampler = Sampler((addressing,) * 3, rng.random() < 0.5, True, True, True)
        levels = np.ones((3, 3, 5, 2)), np.ones((1, 1, 2, 2))
        texture = Texture(Format(Encoding.UNORM16, 2), sampler, *levels, shape=shape)
        for _ in range(50):
            texture.sample(*rng.choices([np.nan, np.inf, -np.inf, -1e30, 3e9, -1e-40, 1, 7.0], k=4))
            texture.fetch(*rng.choices([0, 1, 4, -1, 2**28, 2**31 - 1], k=4))
        assert all(at < 48 or 0 <= at - TEXELS < texture.image.bytes for at in texture.read)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Format(Encoding.UNORM8), 40000, 2), "width must be 1 to 32,768, not 40,000"),
        ((Format(Encoding.UNORM8), 4, 0), "height must be 1"),
        ((Format(Encoding.UNORM8, 3), 4), "1, 2 or 4 channels"),
        ((Format(Encoding.UNORM8), 4, 4, 1, Shape.PLANE, 4), "1 to 3 levels, not 4"),
        ((Format(Encoding.UNORM8), 4, 4, 1, Shape.PLANE, 1, 18), "multiples of 4"),
    ],
)
def test_an_image_that_the_unit_cannot_read_is_refused(arguments, message):
    with pytest.raises(eddy.LaunchError, match=message):
        Image(0, *arguments)
