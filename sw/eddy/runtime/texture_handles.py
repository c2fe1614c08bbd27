"""The descriptors of CUDA's textures and surfaces, and the handles by which kernels reach them.

A descriptor's first spare word shows that it is live, which `<eddy/handles.h>` checks. A surface
has the bytes of a row in the second.
"""

import struct
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eddy.compiler.target import Stamp
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT, Addressing, Encoding

from .allocator import Allocation
from .driver import Driver
from .images import Format, Image, Sampler, describe, require_textures
from .tasks import Action
from .texture_memory import ArrayFlag, Resource, ResourceKind, TextureError


@dataclass(frozen=True)
class Sampling:
    """A `cudaTextureDesc`. A filter is 0 for the nearest texel or level, and 1 for linear."""

    addressing: Sequence[int] = (0, 0, 0)
    filter: int = 0
    reads_normalised: int = 0
    srgb: int = 0
    border: Sequence[float] = (0, 0, 0, 0)
    normalised_coordinates: int = 0
    level_filter: int = 0
    bias: float = 0
    least_level: float = 0
    most_level: float = 0
    seamless: int = 0


@dataclass(frozen=True)
class Description:
    stamp: Stamp
    image: Image
    sampler: Sampler

    def at(self, handle: int) -> bytes:
        spare = struct.pack("<2I", handle ^ self.stamp, self.image.row_bytes)
        return describe(self.image, self.sampler, spare)


def texture(resource: Resource, how: Sampling) -> Description:
    modes = how.filter, how.level_filter, how.reads_normalised
    if not {*modes} <= {0, 1} or not {*how.addressing} <= {*Addressing}:
        raise TextureError(f"filter and read modes are 0 or 1, and address modes 0 to 3: {how}")
    image = replace(resource.image, format=_read_as(resource.image.format, how))
    if resource.kind is ResourceKind.LINEAR:  # It is only fetched from, and is zero outside.
        return Description(Stamp.TEXTURE, image, Sampler())

    has_levels, is_linear = resource.kind is ResourceKind.MIPMAPPED, bool(how.filter)
    if image.format.encoding.is_integer and (is_linear or (has_levels and how.level_filter)):
        raise TextureError(
            "integers cannot be filtered linearly; use cudaFilterModePoint, or read those of 8 or "
            "16 bits with cudaReadModeNormalizedFloat",
            "InvalidFilterSetting",
        )
    x, y, z = map(Addressing, how.addressing)
    is_normalised = has_levels or bool(how.normalised_coordinates)
    sampler = Sampler((x, y, z), is_normalised, is_linear, is_linear, border=how.border)
    if has_levels:
        sampler = replace(sampler, levels_linear=bool(how.level_filter), bias=how.bias)
        sampler = replace(sampler, least_detail=how.least_level, most_detail=how.most_level)
    if resource.flags & ArrayFlag.CUBEMAP:
        if how.seamless and is_linear:
            message = "Eddy's filter stays within one face of a cubemap; set seamlessCubemap to 0"
            raise TextureError(message, "NotSupported")
        sampler = replace(sampler, addressing=Sampler.addressing, normalised=True)
    return Description(Stamp.TEXTURE, image, sampler)


def _read_as(stored: Format, how: Sampling) -> Format:
    """Floats and integers of 32 bits are never normalised."""
    encoding = stored.encoding
    if not how.reads_normalised or encoding.is_float or encoding.bits == 32:
        return stored
    if how.srgb and encoding is Encoding.UINT8:
        return Format(Encoding.SRGB8, stored.channels)
    return Format(Encoding[encoding.name.replace("INT", "NORM")], stored.channels)


def border_of_bits(resource: Resource, how: Sampling) -> Sampling:
    """In C, a border of integers is given as the bits of floats."""
    encoding = _read_as(resource.image.format, how).encoding
    if not encoding.is_integer:
        return how
    bits = np.array(how.border, np.float32).view("i4" if encoding.is_signed else "u4")
    return replace(how, border=bits.tolist())


def surface(resource: Resource) -> Description:
    """As on NVIDIA's later GPUs, the array needs no flag for this."""
    if resource.kind is not ResourceKind.ARRAY:
        raise TextureError("a surface is made of a CUDA array, or of one level of a mipmapped one")
    return Description(Stamp.SURFACE, resource.image, Sampler())


_BAD = bytes(DESCRIPTOR_ALIGNMENT)
_dropped = weakref.WeakKeyDictionary[Driver, deque[Allocation]]()


class Handle:
    """A descriptor in device memory, which is an argument for a kernel's texture or surface.

    Once it is dropped, a kernel that was given only its `address` faults.
    """

    def __init__(self, driver: Driver, description: Description | None = None) -> None:
        require_textures(driver.config)
        driver.check_open()
        wipe_dropped(driver)
        self.driver = driver
        self._memory = driver.allocator.low(DESCRIPTOR_ALIGNMENT, "a texture's descriptor")
        self.address = driver.reveal(self._memory)
        # The garbage collector may run in the middle of a transfer, so it only leaves a note.
        notes = _dropped.setdefault(driver, deque())
        weakref.finalize(self, notes.append, self._memory).atexit = False
        self.describe(description)

    def describe(self, description: Description | None) -> None:
        """At once, so no pending launch may be using it. With None, it is a bad handle."""
        self.description = description
        _write(self.driver, self.address, description.at(self.address) if description else _BAD)

    def store_at(self, address: int) -> None:
        """Writes the handle to a word of device memory, likewise at once."""
        _write(self.driver, address, struct.pack("<I", self.address))


def wipe_dropped(driver: Driver) -> None:
    """Makes bad handles of those that have been dropped, and frees their memory."""
    if notes := _dropped.get(driver):
        with driver.queue.lock:
            while notes:
                memory = notes.popleft()
                _write(driver, memory.address, _BAD)


def _write(driver: Driver, address: int, data: bytes) -> None:
    driver.queue.execute(Action(lambda: driver.write(address, data)), overtake=True)
