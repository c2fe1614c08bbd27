"""Images in device memory, and the descriptors by which kernels reach them.

CUDA's textures, OpenCL's images and Vulkan's are all made of these three: a `Format`, an `Image`
and a `Sampler`. `<eddy/images.h>` is the device's side.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eddy.base.errors import ConfigError, LaunchError
from eddy_arch import Config
from eddy_arch.textures import (
    DESCRIPTOR_ALIGNMENT,
    DETAIL_BITS,
    MAX_FETCHED_WIDTH,
    MAX_SIDE,
    WEIGHT_BITS,
    Addressing,
    Descriptor,
    Encoding,
    Shape,
    Source,
    level_column,
    level_side,
)

Colour = Sequence[float]
"""Red, green, blue and alpha. They are integers for a format of integers."""

SPARE_AT = 48
"""The last 16 bytes of a descriptor are not the hardware's, so an API may keep its own there."""


def require_textures(config: Config) -> None:
    if not config.has_textures:
        raise ConfigError(
            f"this GPU has no texture unit (texture_width={config.texture_width}, "
            f"fpu={config.fpu}); use config=default, or set texture_width=1 and fpu=true"
        )


@dataclass(frozen=True)
class Format:
    """A texel: 1, 2 or 4 `channels` of one `encoding`. A vertex's attribute may also have 3.

    `swizzle` says where red, green, blue and alpha come from: the digit of a channel in memory, `_`
    for zero or `+` for one. So BGRA is `"2103"`. With none, the channels are red and so on, and a
    missing alpha is one.
    """

    encoding: Encoding
    channels: int = 4
    swizzle: str = ""

    def __post_init__(self) -> None:
        if self.channels not in (1, 2, 3, 4):
            raise LaunchError(f"a format has 1 to 4 channels, not {self.channels}")
        own = "0123"[: self.channels]
        object.__setattr__(self, "swizzle", self.swizzle or own + "___+"[self.channels :])
        if len(self.swizzle) != 4 or not set(self.swizzle) <= {*own, "_", "+"}:
            raise LaunchError(f"a swizzle is four of {own + '_+'!r}, not {self.swizzle!r}")

    @property
    def bytes(self) -> int:
        return self.channels * self.encoding.bits // 8

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of a channel's bits."""
        kind = "f" if self.encoding.is_float else "i" if self.encoding.is_signed else "u"
        return np.dtype(f"<{kind}{self.encoding.bits // 8}")

    @property
    def sources(self) -> list[Source]:
        one = Source.INTEGER_ONE if self.encoding.is_integer else Source.ONE
        return [{"_": Source.ZERO, "+": one}.get(x) or Source(int(x)) for x in self.swizzle]

    @property
    def source_text(self) -> str:
        """As a constant of `eddy::Format`."""
        sources = ", ".join(f"{each:d}" for each in self.sources)
        return f"eddy::Format{{EDDY_ENCODING_{self.encoding.name}, {self.channels}, {{{sources}}}}}"

    def pack(self, colour: Colour) -> np.typing.NDArray[Any]:
        """The channels of the nearest texel. A channel that no component comes from is zero."""
        places = (self.swizzle.find(str(channel)) for channel in range(self.channels))
        values = np.array([colour[place] if place >= 0 else 0 for place in places], np.float64)
        if self.encoding.is_float:
            with np.errstate(over="ignore"):
                return values.astype(self.dtype)
        values, limits = np.nan_to_num(values), np.iinfo(self.dtype)
        if not self.encoding.is_integer:
            values = values.clip(-self.encoding.is_signed, 1)
            if self.encoding is Encoding.SRGB8:
                x = values[:3]
                values[:3] = np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)
            values *= limits.max
        return np.rint(values).clip(limits.min, limits.max).astype(self.dtype)


@dataclass(frozen=True)
class Image:
    """Where texels lie. It owns no memory. The `depth` of a line or a plane is its layers.

    The pitches are in bytes. Without them, the image is as small as its levels allow. A cube is six
    layers: +x, -x, +y, -y, +z and -z.
    """

    address: int
    format: Format
    width: int
    height: int = 1
    depth: int = 1
    shape: Shape = Shape.PLANE
    levels: int = 1
    row_pitch: int = 0
    slice_pitch: int = 0

    def __post_init__(self) -> None:
        if self.format.channels == 3:
            raise LaunchError("a texel has 1, 2 or 4 channels, not 3; add a fourth")
        is_row = (self.shape, self.depth, self.levels) == (Shape.LINE, 1, 1)
        most = MAX_FETCHED_WIDTH if is_row else MAX_SIDE, MAX_SIDE, MAX_SIDE
        for name, limit in zip(("width", "height", "depth"), most, strict=True):
            if not 1 <= (side := getattr(self, name)) <= limit:
                raise LaunchError(f"an image's {name} must be 1 to {limit:,}, not {side:,}")
        halved = self.width, self.height, self.depth if self.shape is Shape.VOLUME else 1
        if not 1 <= self.levels <= (limit := max(halved).bit_length()):
            raise LaunchError(f"an image of this size has 1 to {limit} levels, not {self.levels}")
        object.__setattr__(self, "row_pitch", self.row_pitch or self.row_bytes)
        object.__setattr__(self, "slice_pitch", self.slice_pitch or self.row_pitch * self.height)
        alignment = min(self.format.bytes, 4)
        if (self.address | self.row_pitch | self.slice_pitch) % alignment:
            raise LaunchError(f"this image's address and pitches must be multiples of {alignment}")

    @property
    def row_bytes(self) -> int:
        """From the first texel of a row to the end of its last level."""
        last = self.levels - 1
        return (level_column(self.width, last) + level_side(self.width, last)) * self.format.bytes

    @property
    def bytes(self) -> int:
        """From its first texel to the end of its last."""
        rows = (self.depth - 1) * self.slice_pitch + (self.height - 1) * self.row_pitch
        return rows + self.row_bytes

    def address_of(self, x: int, y: int = 0, z: int = 0) -> int:
        """Of a texel of level 0."""
        return self.address + z * self.slice_pitch + y * self.row_pitch + x * self.format.bytes

    def level(self, first: int, count: int = 1) -> "Image":
        """A view of some levels."""
        return replace(
            self,
            address=self.address_of(level_column(self.width, first)),
            width=level_side(self.width, first),
            height=level_side(self.height, first),
            depth=level_side(self.depth, first * (self.shape is Shape.VOLUME)),
            levels=count,
        )

    def layer(self, first: int, count: int = 1) -> "Image":
        """A view of some layers, or of some slices of a volume of one level as layers."""
        shape = min(self.shape, Shape.PLANE)
        return replace(self, address=self.address_of(0, 0, first), depth=count, shape=shape)


@dataclass(frozen=True)
class Sampler:
    """How an image is read. The last three are in levels."""

    addressing: tuple[Addressing, Addressing, Addressing] = (Addressing.CLAMP,) * 3
    normalised: bool = False
    magnify_linear: bool = False
    minify_linear: bool = False
    levels_linear: bool = False
    border: Colour = (0, 0, 0, 0)
    bias: float = 0
    least_detail: float = 0
    most_detail: float = math.inf


def describe(image: Image, sampler: Sampler, spare: bytes = b"") -> bytes:
    """A descriptor. Its handle is its address, which must be a multiple of its length."""
    encoding = image.format.encoding
    filters = sampler.magnify_linear or sampler.minify_linear or sampler.levels_linear
    if encoding is Encoding.FLOAT32 and not filters:
        encoding = Encoding.UINT32  # So that a NaN keeps its payload.

    def detail(levels: float, least: int = 0) -> int:
        steps = 0 if math.isnan(levels) else levels * (1 << WEIGHT_BITS)
        return round(min(max(steps, least), (1 << DETAIL_BITS) - 1))

    x, y, z = sampler.addressing
    red, green, blue, alpha = image.format.sources
    descriptor = Descriptor(
        *(image.address, image.row_pitch, image.slice_pitch),
        *(image.width, image.height, image.depth),
        *(encoding, image.format.channels.bit_length() - 1, image.shape, sampler.normalised),
        *(sampler.magnify_linear, sampler.minify_linear, sampler.levels_linear),
        *(x, y, z, red, green, blue, alpha),
        bias=detail(sampler.bias, -(1 << DETAIL_BITS)),
        last_level=image.levels - 1,
        least_detail=detail(sampler.least_detail),
        most_detail=detail(sampler.most_detail),
    )
    hardware = descriptor.pack() + image.format.pack(sampler.border).tobytes()
    return (hardware.ljust(SPARE_AT, b"\0") + spare).ljust(DESCRIPTOR_ALIGNMENT, b"\0")
