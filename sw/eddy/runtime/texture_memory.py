"""What CUDA's textures and surfaces read: arrays, linear memory and pitched memory.

`eddy.texture` and the libraries of `eddy cc` both come here, and to `texture_handles`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum, IntFlag
from typing import NamedTuple, Self

from eddy.base.errors import BadValue, LaunchError
from eddy_arch.textures import MAX_SIDE, Encoding, Shape

from .allocator import Allocation
from .driver import Driver
from .images import Format, Image, require_textures

FACES = 6


class TextureError(BadValue):
    """`code` is CUDA's name for it, after `cudaError`."""

    def __init__(self, message: str, code: str = "InvalidValue") -> None:
        super().__init__(message)
        self.code = code


class ChannelKind(IntEnum):
    """This and the next two have CUDA's numbers."""

    SIGNED = 0
    UNSIGNED = 1
    FLOAT = 2


class ArrayFlag(IntFlag):
    LAYERED = 1
    SURFACE = 2
    CUBEMAP = 4
    GATHER = 8


class ResourceKind(IntEnum):
    ARRAY = 0
    MIPMAPPED = 1
    LINEAR = 2
    PITCHED = 3


_PREFIXES = dict[int, str](zip(ChannelKind, ("SINT", "UINT", "FLOAT"), strict=True))


class Channels(NamedTuple):
    """A `cudaChannelFormatDesc`: the bits of four channels, and their `ChannelKind`."""

    x: int
    y: int
    z: int
    w: int
    f: int

    @classmethod
    def alike(cls, count: int, bits: int, kind: int) -> Self:
        x, y, z, w = (bits * (n < count <= 4) for n in range(4))
        return cls(x, y, z, w, kind)

    @property
    def format(self) -> Format:
        """As it is stored. Integers are not normalised."""
        count = 4 - self[:4].count(0)
        encoding = Encoding.__members__.get(f"{_PREFIXES.get(self.f)}{self.x}")
        if encoding is None or count == 3 or self != self.alike(count, self.x, self.f):
            raise TextureError(
                "a texel has 1, 2 or 4 channels alike: integers of 8, 16 or 32 bits, or floats of "
                f"16 or 32; not {self}",
                "InvalidChannelDescriptor",
            )
        return Format(encoding, count)


@dataclass(frozen=True)
class Resource:
    """Texels, and how CUDA came by them. It owns no memory."""

    kind: ResourceKind
    image: Image
    flags: int = 0


@dataclass(frozen=True)
class Array(Resource):
    """A CUDA array, with or without levels. Its texels are plain rows with no gaps."""

    @classmethod
    def allocate(
        cls,
        driver: Driver,
        channels: Channels,
        extent: tuple[int, int, int],
        flags: int,
        levels: int | None = None,
    ) -> tuple[Self, Allocation]:
        """A height or a depth of 0 means that it has none. Too many `levels` give the most."""
        require_textures(driver.config)
        shape, format_ = _shape(extent, flags), channels.format
        width, height, depth = (max(each, 1) for each in extent)
        most = max(width, height, depth if shape is Shape.VOLUME else 1).bit_length()
        image = Image(0, format_, width, height, depth, shape, min(levels or 1, most))
        memory = driver.allocator.high(image.bytes, f"a CUDA array of {width} x {height} x {depth}")
        kind = ResourceKind.ARRAY if levels is None else ResourceKind.MIPMAPPED
        return cls(kind, replace(image, address=memory.address), flags), memory

    @property
    def extent(self) -> tuple[int, int, int]:
        image = self.image
        has_depth = image.shape is Shape.VOLUME or self.flags & _STACKED
        return image.width, image.height * (image.shape > Shape.LINE), image.depth * bool(has_depth)

    def level(self, number: int) -> Self:
        if not 0 <= number < self.image.levels:
            raise TextureError(f"this array has {self.image.levels} levels, and no level {number}")
        return replace(self, kind=ResourceKind.ARRAY, image=self.image.level(number))


_STACKED = ArrayFlag.LAYERED | ArrayFlag.CUBEMAP


def _shape(extent: tuple[int, int, int], flags: int) -> Shape:
    width, height, depth = extent
    is_whole_cubes = depth % FACES == 0 if flags & ArrayFlag.LAYERED else depth == FACES
    rules = {
        f"its flags are a sum of {', '.join(map(str, ArrayFlag))}": 0 <= flags <= sum(ArrayFlag),
        f"a side is at most {MAX_SIDE:,}, and the width at least 1": (
            width > 0 and all(0 <= each <= MAX_SIDE for each in extent)
        ),
        "a layered array's depth counts its layers": depth or not flags & _STACKED,
        "a volume has a height": height or not depth or flags & _STACKED,
        "a cubemap has square faces, and a depth of 6 for each layer": (
            not flags & ArrayFlag.CUBEMAP or (width == height and is_whole_cubes)
        ),
        "an array for gathering has two dimensions": (
            not flags & ArrayFlag.GATHER or (height and not depth)
        ),
    }
    if broken := next((rule for rule, holds in rules.items() if not holds), None):
        raise TextureError(f"no CUDA array has the extent {extent} and the flags {flags}: {broken}")
    if depth and not flags & _STACKED:
        return Shape.VOLUME
    return Shape.PLANE if height else Shape.LINE


def linear(address: int, channels: Channels, size: int) -> Resource:
    """`size` counts bytes."""
    format_ = channels.format
    with _checked():
        image = Image(address, format_, size // format_.bytes, shape=Shape.LINE)
    return Resource(ResourceKind.LINEAR, image)


def pitched(
    address: int, channels: Channels, width: int, height: int, pitch: int, room: int
) -> Resource:
    """`room` is how many bytes there are from `address` on."""
    format_ = channels.format
    with _checked():
        image = Image(address, format_, width, height, row_pitch=pitch)
    if pitch < image.row_bytes:
        raise TextureError(f"a pitch of {pitch:,} bytes is less than a row of {image.row_bytes:,}")
    if image.bytes > room:
        raise TextureError(f"these rows take {image.bytes:,} bytes, but their memory has {room:,}")
    return Resource(ResourceKind.PITCHED, image)


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except LaunchError as error:
        raise TextureError(str(error)) from None
