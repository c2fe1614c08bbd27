"""Textures, coordinates and triangles that favour corners, for programs and for benches."""

import struct
from random import Random

from eddy_arch.raster import QUAD_LANES, SUBPIXEL_BITS, TILE, VERTEX_BITS
from eddy_arch.textures import (
    DESCRIPTOR_ALIGNMENT,
    DESCRIPTOR_BYTES,
    FIELD_BITS,
    WEIGHT_BITS,
    Descriptor,
    Encoding,
    level_column,
)

from . import values

TEXTURES, WORDS, TRIANGLES, TEXEL_BYTES = 16, 256, 32, 8192
COORDINATES_AT = TEXTURES * DESCRIPTOR_ALIGNMENT
INDICES_AT = COORDINATES_AT + 4 * WORDS
TRIANGLES_AT = INDICES_AT + 4 * WORDS
TRIANGLE_BYTES = 3 * 4 * QUAD_LANES
TEXELS_AT = TRIANGLES_AT + TRIANGLES * TRIANGLE_BYTES


def _bits(number: float) -> int:
    return int.from_bytes(struct.pack("<f", number), "little")


def descriptor(rng: Random, texels: int) -> bytes:
    """One with its border, of a texture within the `TEXEL_BYTES` at that address."""
    anything = {name: rng.getrandbits(bits) for name, bits in FIELD_BITS.items()}
    texture = Descriptor(**anything)
    known = texture.encoding <= max(Encoding)
    size = (Encoding(texture.encoding).bits // 8 if known else 4) << min(texture.log_channels, 2)
    while True:
        width, height, depth = (rng.choice([0, 1, 2, 3, 4, 8, rng.randrange(70)]) for _ in range(3))
        last_level = rng.choice([0, 0, 1, 2, rng.randrange(16)])
        row_pitch = (level_column(width, last_level) + max(width, 1) + rng.randrange(3)) * size
        slice_pitch = row_pitch * (max(height, 1) + rng.randrange(2))
        if (room := TEXEL_BYTES - slice_pitch * max(depth, 1) - 16) > 0:
            break
    steps = 1 << WEIGHT_BITS
    texture = texture._replace(
        address=texels + rng.randrange(0, room, rng.choice([1, size, size, size])),
        **{"width": width, "height": height, "depth": depth, "last_level": last_level},
        **{"row_pitch": row_pitch, "slice_pitch": slice_pitch},
        bias=rng.choice([0, 0, rng.randrange(-steps, steps), texture.bias]),
        least_detail=rng.choice([0, 0, 0, rng.randrange(2 * steps)]),
        most_detail=rng.choice([texture.most_detail, rng.randrange(3 * steps)]),
    )
    if rng.random() < 0.7:
        texture = texture._replace(red=0, green=1, blue=2, alpha=3)
    if rng.random() < 0.5:
        texture = texture._replace(magnify_linear=1, minify_linear=1)
    return texture.pack() + texel_bytes(rng, DESCRIPTOR_ALIGNMENT - DESCRIPTOR_BYTES)


def texel_bytes(rng: Random, size: int) -> bytes:
    """They have the corners of every encoding, and floats that are near enough to cancel."""
    halves = 0, 1, 0x3C00, 0x7C00, 0x7FFF, 0x8000, 0x8080, 0xFC00, 0xFFFF

    def word() -> int:
        pair = rng.choice(halves) << 16 | rng.choice(halves)
        near = _bits(rng.uniform(-4, 4))
        return rng.choice(
            [rng.getrandbits(32), rng.getrandbits(32), near, near, pair, values.single(rng)]
        )

    return b"".join(word().to_bytes(4, "little") for _ in range(size // 4))


def coordinate(rng: Random) -> int:
    """The bits of a float, which also serves as a level of detail."""
    side = rng.choice([1, 2, 3, 4, 8, 512])
    on_an_edge = _bits(rng.randrange(-2 * side, 3 * side) / side) + rng.choice([0, 0, 1, -1])
    usual = rng.random(), rng.uniform(-2.5, 2.5), rng.uniform(-2, 10), rng.uniform(-1, 70)
    return rng.choice([*map(_bits, usual), on_an_edge % 2**32, values.single(rng)])


def index(rng: Random) -> int:
    return rng.choice([0, 0, 1, rng.randrange(4), rng.randrange(70), values.integer(rng)]) % 2**32


def triangle(rng: Random) -> list[list[int]]:
    """The three operands of `rast.begin`, each for lanes 0 to 3."""
    tile, pixel = [rng.choice([0, 1, rng.randrange(2048)]) for _ in range(2)], 1 << SUBPIXEL_BITS
    reach = rng.choice([3, TILE, 3 * TILE, 1000, 1 << VERTEX_BITS - SUBPIXEL_BITS]) * pixel
    grain = rng.choice([1, pixel // 2, 2 * pixel])  # The coarse ones put centres on edges.
    sides = []
    for number in tile:
        middle = (TILE * number + rng.randrange(TILE)) * pixel + pixel // 2
        vertices = [middle + rng.randrange(-reach, reach) // grain * grain for _ in range(3)]
        if rng.random() < 0.3:
            vertices[rng.randrange(1, 3)] = vertices[0]
        first, end = (max(0, TILE * number + rng.randrange(n - 12, n + 12)) for n in (0, TILE))
        sides.append([*vertices, rng.choice([first | end << 16, 0xFFFF_0000])])
    (x0, x1, x2, _), (y0, y1, y2, _) = sides
    if (x1 - x0) * (y2 - y0) < (y1 - y0) * (x2 - x0) and rng.random() < 0.9:
        sides = [[a, c, b, scissor] for a, b, c, scissor in sides]
    tiles = [*(rng.getrandbits(32) for _ in range(3)), tile[0] | tile[1] << 16]
    return [[word % 2**32 for word in each] for each in (*sides, tiles)]


def tables(rng: Random, address: int) -> bytes:
    """What a program finds at that address, and never writes. The constants are its places."""
    words = [kind(rng) for kind in (coordinate, index) for _ in range(WORDS)]
    words += (word for _ in range(TRIANGLES) for operand in triangle(rng) for word in operand)
    return b"".join(
        [
            *(descriptor(rng, address + TEXELS_AT) for _ in range(TEXTURES)),
            struct.pack(f"<{len(words)}I", *words),
            texel_bytes(rng, TEXEL_BYTES),
        ]
    )
