"""The texture unit's descriptor, and the widths of its arithmetic. docs/textures.md explains them.

Texels lie row after row. The levels of a mipmap lie side by side, so they share their pitches.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache
from typing import NamedTuple

DESCRIPTOR_ALIGNMENT = 64
DESCRIPTOR_BYTES = 32
"""Those of `Descriptor`. The border's texel follows them, in the texture's own format."""

WEIGHT_BITS = 8
"""Of the fraction between two texels, or between two levels."""
POSITION_BITS = WEIGHT_BITS + 1
"""The fraction of a coordinate in texels. A filter rounds its last bit away."""
NORMALISED_BITS = 24
"""The fraction of a coordinate that runs from 0 to 1."""
COORDINATE_BITS = 26
"""A coordinate in fixed point keeps so many bits of its size, and one more if it had any above."""
DETAIL_BITS = 5 + WEIGHT_BITS
"""Of the size of a level of detail."""
SIGNIFICAND_BITS = 28
"""Of the size of a channel while it is filtered: a float's 24, and 4 zeros below them."""
SCALING_BITS = 6
"""Zeros put below a filtered size before it is divided by 255 or the like."""

MAX_SIDE = 32768
"""Texels along a side that is sampled, and layers."""
MAX_FETCHED_WIDTH = 1 << 27
"""Texels in a row that is only fetched from."""


class Encoding(IntEnum):
    """What the bits of a channel mean. Any other number is taken as `UINT32`."""

    UNORM8 = 0  # 0 to 255 stand for 0 to 1.
    SNORM8 = 1  # -127 to 127 stand for -1 to 1, and so -128 does for -1.
    UINT8 = 2
    SINT8 = 3
    SRGB8 = 4  # But for the fourth channel, which is `UNORM8`.
    UNORM16 = 5
    SNORM16 = 6
    UINT16 = 7
    SINT16 = 8
    FLOAT16 = 9
    UINT32 = 10
    SINT32 = 11
    FLOAT32 = 12

    @property
    def bits(self) -> int:
        return int(self.name.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))

    @property
    def is_integer(self) -> bool:
        """These are never filtered."""
        return "INT" in self.name

    @property
    def is_float(self) -> bool:
        return self.name.startswith("FLOAT")

    @property
    def is_signed(self) -> bool:
        return self.name.startswith(("SNORM", "SINT"))

    @property
    def divisor_bits(self) -> int:
        """A normalised channel is a number over 2^n - 1. This is n, and 0 for the others."""
        if self.is_integer or self.is_float:
            return 0
        return 16 if self is Encoding.SRGB8 else self.bits - self.is_signed


class Shape(IntEnum):
    """How many coordinates are filtered. The third of a line or a plane is a layer's number."""

    LINE = 0
    PLANE = 1
    VOLUME = 2


class Addressing(IntEnum):
    """What lies beyond an edge. With coordinates in texels, `WRAP` and `MIRROR` act as `CLAMP`."""

    WRAP = 0
    CLAMP = 1
    MIRROR = 2
    BORDER = 3


class Source(IntEnum):
    """Where a component of the result comes from."""

    FIRST = 0  # A channel, in the order of memory.
    SECOND = 1
    THIRD = 2
    FOURTH = 3
    ZERO = 4
    ONE = 5  # The float.
    INTEGER_ONE = 6


class Descriptor(NamedTuple):
    """A texture, and how it is sampled. `FIELD_WORDS` says where each field lies."""

    address: int
    row_pitch: int  # In bytes, as is the next.
    slice_pitch: int
    width: int
    height: int
    depth: int  # Or layers.
    encoding: int
    log_channels: int  # 0, 1 or 2, as which 3 is taken.
    axes: int  # A `Shape`.
    normalised: int
    magnify_linear: int
    minify_linear: int
    levels_linear: int
    addressing_x: int
    addressing_y: int
    addressing_z: int
    red: int
    green: int
    blue: int
    alpha: int
    bias: int  # It and the next two are levels of detail. It is in two's complement.
    last_level: int
    least_detail: int
    most_detail: int

    def pack(self) -> bytes:
        values = self._asdict()
        whole = sum(values[name] % (1 << bits) << FIELD_AT[name] for name, bits in _FIELDS)
        return int(whole).to_bytes(DESCRIPTOR_BYTES, "little")

    @classmethod
    def unpack(cls, data: bytes) -> "Descriptor":
        whole = int.from_bytes(data, "little")
        return cls(**{name: (whole >> FIELD_AT[name]) % (1 << bits) for name, bits in _FIELDS})


FIELD_WORDS: tuple[Mapping[str, int], ...] = (
    {"address": 32},
    {"row_pitch": 32},
    {"slice_pitch": 32},
    {"width": 28},
    {"height": 16, "depth": 16},
    {
        **{"encoding": 4, "log_channels": 2, "axes": 2},
        **dict.fromkeys(("normalised", "magnify_linear", "minify_linear", "levels_linear"), 1),
        **dict.fromkeys(("addressing_x", "addressing_y", "addressing_z"), 2),
        **dict.fromkeys(("red", "green", "blue", "alpha"), 3),
    },
    {"bias": DETAIL_BITS + 1, "last_level": 4},
    {"least_detail": DETAIL_BITS, "most_detail": DETAIL_BITS},
)
"""The widths of the fields of each word of a descriptor, from bit 0 up."""
FIELD_BITS = {name: bits for word in FIELD_WORDS for name, bits in word.items()}
FIELD_AT = {
    name: 32 * number + sum([*word.values()][:place])
    for number, word in enumerate(FIELD_WORDS)
    for place, name in enumerate(word)
}
_FIELDS = FIELD_BITS.items()


def level_side(side: int, level: int) -> int:
    return max(1, side >> level)


def level_column(width: int, level: int) -> int:
    """The texel of a row at which a level starts.

    A level's gap to the next is at least its width. And the levels from any one on lie as those of
    a texture of that level's size do, so a view of them needs only another address.
    """
    return 2 * (level_side(width, 0) - level_side(width, level)) + level


@cache
def linear_of_srgb() -> tuple[int, ...]:
    """The light that each code of sRGB stands for, as `UNORM16`."""
    shades = (code / 255 for code in range(256))
    light = (x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shades)
    return tuple(round(each * 65535) for each in light)
