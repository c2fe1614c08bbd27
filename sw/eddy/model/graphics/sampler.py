"""One lookup in a texture. Any descriptor and any operands have a result, and none is a fault."""

from collections.abc import Callable
from typing import NamedTuple

from eddy_arch.textures import (
    COORDINATE_BITS,
    DESCRIPTOR_ALIGNMENT,
    DESCRIPTOR_BYTES,
    DETAIL_BITS,
    NORMALISED_BITS,
    POSITION_BITS,
    WEIGHT_BITS,
    Addressing,
    Descriptor,
    Encoding,
    Shape,
    Source,
    level_column,
    level_side,
)

from . import filtering
from .filtering import Number, signed

Load = Callable[[int], int]
"""The word of device memory that holds the byte at an address. Addresses wrap round its size."""

_CONSTANTS = {Source.ONE: 0x3F80_0000, Source.INTEGER_ONE: 1}
_SIDES = 1 << 16  # A side that is sampled counts modulo this.


class Span(NamedTuple):
    """The two texels of an axis, of which None is the border, and the weight of the second."""

    first: int | None
    second: int | None
    weight: int = 0


class Footprint(NamedTuple):
    """What a lookup reads of one level."""

    level: int
    x: Span
    y: Span
    z: Span


def fixed(bits: int, point: int) -> int:
    """A float times 2^`point`, rounded down. A NaN is 0, and a large one keeps its low bits."""
    exponent, fraction = bits >> 23 & 0xFF, bits & 0x7F_FFFF
    if exponent == 0xFF and fraction:
        return 0
    significand, left = fraction | bool(exponent) << 23, max(exponent, 1) - 150 + point
    size, lost = (significand << left, 0) if left >= 0 else divmod(significand, 1 << -left)
    size = size % (1 << COORDINATE_BITS) | bool(size >> COORDINATE_BITS) << COORDINATE_BITS
    return -size - bool(lost) if bits >> 31 else size


def _span(bits: int, side: int, addressing: int, normalised: int, linear: bool) -> Span:
    one, wraps = 1 << NORMALISED_BITS, normalised and addressing == Addressing.WRAP
    if normalised:
        # With this last bit, i / side lands in texel i however the division was rounded.
        share = fixed(bits, NORMALISED_BITS) + 1
        if addressing == Addressing.MIRROR and share & one:
            share = ~share
        if addressing in (Addressing.WRAP, Addressing.MIRROR):
            share %= one
        position = share * (side % _SIDES) >> NORMALISED_BITS - POSITION_BITS
    else:
        position = fixed(bits, POSITION_BITS)
    if linear:  # Texel i has its centre at i + 1/2.
        first, weight = divmod(position - (1 << POSITION_BITS - 1) + 1 >> 1, 1 << WEIGHT_BITS)
    else:
        first, weight = position >> POSITION_BITS, 0

    def inside(index: int) -> int | None:
        if 0 <= index < side:
            return index
        if addressing == Addressing.BORDER:
            return None
        return side - 1 if (index < 0) == bool(wraps) else 0

    return Span(inside(first), inside(first + bool(weight)), weight)


def _only(index: int | None) -> Span:
    return Span(index, index)


class Sampler:
    """The texture whose descriptor is at `handle`. `passes` counts its reads of four words."""

    def __init__(self, load: Load, handle: int) -> None:
        start = handle - handle % DESCRIPTOR_ALIGNMENT
        words = (load(start + at).to_bytes(4, "little") for at in range(0, DESCRIPTOR_BYTES, 4))
        self.texture = texture = Descriptor.unpack(b"".join(words))
        self._load, self._border = load, start + DESCRIPTOR_BYTES
        known = texture.encoding <= max(Encoding)
        self._encoding = Encoding(texture.encoding) if known else Encoding.UINT32
        self._texel_bytes = self._encoding.bits // 8 << min(texture.log_channels, 2)
        self.passes = 0
        self.descriptor = range(start, start + DESCRIPTOR_BYTES)
        self.texels: list[range] = []
        """The addresses that it has read, beside those of the `descriptor`."""

    def sample(self, s: int, t: int, r: int, detail: int) -> list[int]:
        """The operands are the bits of floats, but for an `r` that is a layer."""
        texture, limit = self.texture, 1 << DETAIL_BITS
        detail = min(max(fixed(detail, WEIGHT_BITS), -limit), limit - 1)
        detail += signed(texture.bias, DETAIL_BITS + 1)
        detail = min(max(detail, texture.least_detail), texture.most_detail)
        filters = not self._encoding.is_integer
        linear = filters and bool(texture.minify_linear if detail else texture.magnify_linear)
        detail = min(detail, texture.last_level << WEIGHT_BITS)
        if filters and texture.levels_linear:
            level, weight = divmod(detail, 1 << WEIGHT_BITS)
        else:
            level, weight = detail + (1 << WEIGHT_BITS - 1) - 1 >> WEIGHT_BITS, 0
        levels = range(level, level + 1 + bool(weight))
        return self._components([self._footprint(n, s, t, r, linear) for n in levels], weight)

    def fetch(self, x: int, y: int, z: int, level: int) -> list[int]:
        """The operands are unsigned. Beyond any edge, and beyond the last level, is the border."""
        exists = level <= self.texture.last_level
        indices = zip((x, y, z), self._sides(level if exists else 0), strict=True)
        spans = (_only(index if exists and index < side else None) for index, side in indices)
        return self._components([Footprint(level, *spans)], 0)

    def _sides(self, level: int) -> tuple[int, int, int]:
        texture = self.texture
        depth = level_side(texture.depth, level if texture.axes == Shape.VOLUME else 0)
        return level_side(texture.width, level), level_side(texture.height, level), depth

    def _footprint(self, level: int, s: int, t: int, r: int, linear: bool) -> Footprint:
        texture, (width, height, depth) = self.texture, self._sides(level)
        x = _span(s, width, texture.addressing_x, texture.normalised, linear)
        y, z = _only(0), _only(min(max(signed(r, 32), 0), depth - 1))
        if texture.axes != Shape.LINE:
            y = _span(t, height, texture.addressing_y, texture.normalised, linear)
        if texture.axes == Shape.VOLUME:
            z = _span(r, depth, texture.addressing_z, texture.normalised, linear)
        return Footprint(level, x, y, z)

    def _components(self, levels: list[Footprint], weight: int) -> list[int]:
        encoding, texture = self._encoding, self.texture
        channels: list[int] = []
        for word in range(max(1, self._texel_bytes // 4)):
            self.passes += sum(1 + bool(each.z.weight) for each in levels)
            if encoding.is_integer:
                level, x, y, z = levels[0]
                codes = self._codes(level, x.first, y.first, z.first, word)
                channels += (signed(x, encoding.bits) if encoding.is_signed else x for x in codes)
            else:
                near, *far = (self._filtered(each, word) for each in levels)
                numbers = _blended(near, far[0], weight) if far else near
                channels += (filtering.encode(encoding, each) for each in numbers)
        values = _CONSTANTS | dict(enumerate(channels))
        sources = texture.red, texture.green, texture.blue, texture.alpha
        return [values.get(source, 0) & 0xFFFF_FFFF for source in sources]

    def _filtered(self, footprint: Footprint, word: int) -> list[Number]:
        """Along x, then y, then z."""
        level, across, down, deep = footprint

        def texel(x: int | None, y: int | None, z: int | None) -> list[Number]:
            codes = self._codes(level, x, y, z, word)
            return [filtering.decode(self._encoding, code, n) for n, code in enumerate(codes)]

        return _along(
            deep, lambda z: _along(down, lambda y: _along(across, lambda x: texel(x, y, z)))
        )

    def _codes(
        self, level: int, x: int | None, y: int | None, z: int | None, word: int
    ) -> list[int]:
        """The bits of the channels in one word of a texel."""
        texture, bits, address = self.texture, self._encoding.bits, self._border
        if x is not None and y is not None and z is not None:
            address = texture.address + z * texture.slice_pitch + y * texture.row_pitch
            address += (level_column(texture.width, level) + x) * self._texel_bytes
        self.texels += [range(address, address + self._texel_bytes)] * (word == 0)
        data = self._load(address + 4 * word) >> 8 * (address % 4)
        return [(data >> low) % (1 << bits) for low in range(0, 32, bits)]


def _along(span: Span, numbers_at: Callable[[int | None], list[Number]]) -> list[Number]:
    first = numbers_at(span.first)
    return _blended(first, numbers_at(span.second), span.weight) if span.weight else first


def _blended(first: list[Number], second: list[Number], weight: int) -> list[Number]:
    return [filtering.blend(a, b, weight) for a, b in zip(first, second, strict=True)]
