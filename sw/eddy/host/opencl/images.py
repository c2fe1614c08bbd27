"""Images. On the GPU their rows and slices have no gaps, whatever pitches the program's have."""

import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from eddy.runtime import DeviceArray, images
from eddy.runtime.images import Format
from eddy.runtime.opencl_images import FORMATS, NUMBERS, TYPES, table_of
from eddy_arch.textures import MAX_SIDE, Shape

from .boxes import Box
from .buffers import Buffer, MemoryObject, Storage, check_flags, inherited_flags, new_storage
from .codes import Code, require
from .contexts import Context
from .devices import Device, largest_buffer, require_images, widest_image_buffer
from .entry import Answers, entry, query, uint, words
from .session import Session

_RGB, _RX, _RGX, _RGBX = 0x10B4, 0x10BA, 0x10BB, 0x10BC
_UNSUPPORTED = {
    *((order, packed) for order in (_RGB, _RGBX) for packed in (0x10D4, 0x10D5, 0x10D6)),
    *((order, kind) for order in (_RX, _RGX) for kind in TYPES),
}
"""The formats of OpenCL 1.2 that the texture unit cannot read."""
_DESCRIPTION = "IQQQQQQIIP"


class ImageType(IntEnum):
    IMAGE2D = 0x10F1
    IMAGE3D = 0x10F2
    IMAGE2D_ARRAY = 0x10F3
    IMAGE1D = 0x10F4
    IMAGE1D_ARRAY = 0x10F5
    IMAGE1D_BUFFER = 0x10F6

    @property
    def dimensions(self) -> int:
        return int(self.name.removeprefix("IMAGE")[0])

    @property
    def is_array(self) -> bool:
        return self.name.endswith("ARRAY")

    @property
    def has_slices(self) -> bool:
        """Each image of an array is one."""
        return self.is_array or self.dimensions == 3


class _Description(NamedTuple):
    """A `cl_image_desc`. A side that its type does not have may hold anything."""

    type: int
    width: int
    height: int
    depth: int = 1
    layers: int = 1
    row_pitch: int = 0
    slice_pitch: int = 0
    levels: int = 0
    samples: int = 0
    buffer: int = 0


class Image(MemoryObject):
    """`sides` are its width, its height, and its depth or layers. An image buffer has a parent."""

    def __init__(
        self,
        session: Session,
        parent: Context | Buffer,
        flags: int,
        storage: Storage,
        kind: ImageType,
        format: Format,
        sides: Sequence[int],
        host_pitches: Sequence[int],
    ) -> None:
        offset = parent.offset if isinstance(parent, Buffer) else 0
        super().__init__(session, parent, flags, storage, offset, math.prod(sides) * format.bytes)
        self.type: ImageType = kind
        self.format, self.sides = format, sides
        self._host_pitches = host_pitches
        self._table: Storage | None = None
        self._described: tuple[Device, int] | None = None

    def box(self, origin: Sequence[int], region: Sequence[int], is_mapped: bool = False) -> Box:
        """The bytes of some texels, on the GPU or else where they are mapped to."""
        if self.type is ImageType.IMAGE1D_ARRAY:  # OpenCL counts its layers as it would rows.
            origin, region = ((x, z, y) for x, y, z in (origin, region))
        require(all(a + b <= side for a, b, side in zip(origin, region, self.sides, strict=True)))
        origin, region = ((x * self.format.bytes, y, z) for x, y, z in (origin, region))
        return Box.of(origin, region, *self.pitches(is_mapped))

    def pitches(self, is_mapped: bool) -> Sequence[int]:
        row = self.sides[0] * self.format.bytes
        return (
            self._host_pitches if is_mapped and self._host_pitches else (row, row * self.sides[1])
        )

    def argument(self, device: Device) -> DeviceArray:
        """Its table of descriptors. They hold its address, so each move needs a new one."""
        address = self.on(device).ptr
        if not self._table or self._described != (device, address):
            width, height, depth = self.sides
            shape = Shape(self.type.dimensions - 1)
            table = table_of(images.Image(address, self.format, width, height, depth, shape))
            self._table = Storage(self._session.process, device, len(table))
            self._table.write(0, table)
            self._described = device, address
        return self._table.on(device, 0, self._table.size)


def _format(session: Session, address: int) -> Format:
    require(address, Code.INVALID_IMAGE_FORMAT_DESCRIPTOR)
    order, kind = session.memory.unpack("II", address)
    why = "the texture unit reads neither packed texels, nor the orders CL_Rx and CL_RGx"
    require((order, kind) not in _UNSUPPORTED, Code.IMAGE_FORMAT_NOT_SUPPORTED, why)
    require((order, kind) in FORMATS, Code.INVALID_IMAGE_FORMAT_DESCRIPTOR)
    return FORMATS[order, kind]


def _sides(session: Session, given: _Description, invalid: Code) -> tuple[int, int, int]:
    kind = ImageType(given.type)
    depth = given.layers if kind.is_array else given.depth if kind.has_slices else 1
    sides = given.width, given.height if kind.dimensions > 1 else 1, depth
    require(all(sides), invalid)
    is_buffer = kind is ImageType.IMAGE1D_BUFFER
    most = widest_image_buffer(session.process.config) if is_buffer else MAX_SIDE
    why = f"a side of this image may have {most:,} texels, not {max(sides):,}"
    require(max(sides) <= most, Code.INVALID_IMAGE_SIZE, why)
    return sides


def _on_the_host(given: _Description, texel: int, sides: Sequence[int], invalid: Code) -> Box:
    """Where the program has the texels, counted from its pointer."""
    width, rows, slices = sides
    row_pitch = given.row_pitch or width * texel
    slice_pitch = given.slice_pitch * ImageType(given.type).has_slices or row_pitch * rows
    require(row_pitch >= width * texel and row_pitch % texel == 0, invalid)
    require(slice_pitch >= row_pitch * rows and slice_pitch % row_pitch == 0, invalid)
    return Box(0, width * texel, rows, slices, row_pitch, slice_pitch)


def _create(
    session: Session,
    context: Context,
    flags: int,
    format_address: int,
    given: _Description,
    host: int,
    invalid: Code,
) -> Image:
    """`invalid` is the error for a wrong description, which OpenCL 1.1 has another name for."""
    require_images(session)
    check_flags(flags)
    format = _format(session, format_address)
    require(given.type in [*ImageType] and not given.levels and not given.samples, invalid)
    kind, sides = ImageType(given.type), _sides(session, given, invalid)
    size = math.prod(sides) * format.bytes
    require(bool(given.buffer) == (kind is ImageType.IMAGE1D_BUFFER), invalid)
    if given.buffer:
        buffer = session.objects.get(given.buffer, Buffer, invalid)
        require(buffer.context is context and size <= buffer.size, invalid)
        flags = inherited_flags(buffer, flags)
        require(not host, Code.INVALID_HOST_PTR)
        return Image(session, buffer, flags, buffer.storage, kind, format, sides, ())

    require(host or not (given.row_pitch or given.slice_pitch), invalid)
    box, most = (
        _on_the_host(given, format.bytes, sides, invalid),
        largest_buffer(session.process.config),
    )
    why = f"an image may have {most:,} bytes, not {size:,}; raise memory_mib with --set"
    require(size <= most, Code.MEM_OBJECT_ALLOCATION_FAILURE, why)
    storage = new_storage(session, context, flags, host, box)
    pitches = (box.row_pitch, box.slice_pitch) if storage.host_address else ()
    return Image(session, context, flags, storage, kind, format, sides, pitches)


_CREATING = "cl_context context, cl_bitfield flags, void* format"
_HOST = "void* host, cl_int* errcode"


@entry(f"cl_mem clCreateImage({_CREATING}, void* description, {_HOST})")
def create_image(
    session: Session, context: Context, flags: int, format: int, description: int, host: int
) -> Image:
    require(description, Code.INVALID_IMAGE_DESCRIPTOR)
    given = _Description(*session.memory.unpack(_DESCRIPTION, description))
    return _create(session, context, flags, format, given, host, Code.INVALID_IMAGE_DESCRIPTOR)


@entry(f"cl_mem clCreateImage2D({_CREATING}, size_t width, size_t height, size_t pitch, {_HOST})")
def create_image_2d(
    session: Session,
    context: Context,
    flags: int,
    format: int,
    width: int,
    height: int,
    pitch: int,
    host: int,
) -> Image:
    given = _Description(ImageType.IMAGE2D, width, height, row_pitch=pitch)
    return _create(session, context, flags, format, given, host, Code.INVALID_IMAGE_SIZE)


class _Volume(NamedTuple):
    width: int
    height: int
    depth: int
    row_pitch: int
    slice_pitch: int


@entry(f"cl_mem clCreateImage3D({_CREATING}, size_t {', size_t '.join(_Volume._fields)}, {_HOST})")
def create_image_3d(
    session: Session, context: Context, flags: int, format: int, volume: _Volume, host: int
) -> Image:
    require(volume.depth > 1, Code.INVALID_IMAGE_SIZE)
    given = _Description(ImageType.IMAGE3D, **volume._asdict())
    return _create(session, context, flags, format, given, host, Code.INVALID_IMAGE_SIZE)


@entry(
    "cl_int clGetSupportedImageFormats(cl_context context, cl_bitfield flags, cl_uint type, "
    "cl_uint room, void* formats, cl_uint* count)"
)
def image_formats(
    session: Session, context: Context, flags: int, kind: int, room: int, formats: int, count: int
) -> None:
    check_flags(flags)
    require(kind in [*ImageType] and (room or not formats))
    supported = [*FORMATS] if session.process.config.has_textures else []
    if formats:
        session.memory.write(formats, b"".join(struct.pack("II", *x) for x in supported[:room]))
    session.give("I", count, len(supported))


@query("cl_int clGetImageInfo(cl_mem image)", first=0x1110)
def image_info(session: Session, image: Image) -> Answers:
    kind, (width, height, depth) = image.type, image.sides
    row_pitch, slice_pitch = image.pitches(is_mapped=True)
    return {
        "FORMAT": struct.pack("II", *NUMBERS[image.format]),
        "ELEMENT_SIZE": words(image.format.bytes),
        "ROW_PITCH": words(row_pitch),
        "SLICE_PITCH": words(slice_pitch * kind.has_slices),
        "WIDTH": words(width),
        "HEIGHT": words(height * (kind.dimensions > 1)),
        "DEPTH": words(depth * (kind.dimensions > 2)),
        "ARRAY_SIZE": words(depth * kind.is_array),
        "BUFFER": words(image.parent),
        "NUM_MIP_LEVELS": uint(0),
        "NUM_SAMPLES": uint(0),
    }
