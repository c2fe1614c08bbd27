"""Device memory, and the buffers that lie in it."""

from dataclasses import replace

from eddy import graphics
from eddy.base.sizes import round_up
from eddy.runtime import images
from eddy.runtime.allocator import Allocation
from eddy_arch.textures import Shape

from ..mirrors import Mirror
from .codes import (
    WHOLE_SIZE,
    FormatFeature,
    ImageAspect,
    MemoryProperty,
    Refusal,
    Result,
    refuse_if,
    require,
)
from .devices import Device
from .entry import created, destroyed, entry, give
from .formats import require_format
from .instances import MEMORY_TYPES
from .layouts import Record, size_of
from .limits import ALIGNMENT
from .session import Object, Session


class DeviceMemory(Object):
    """Once it is mapped, the program has a copy of all of it, which work keeps up to date."""

    def __init__(self, device: Device, size: int, flags: MemoryProperty) -> None:
        super().__init__(device)
        self.size, self._device, self._flags = size, device, flags
        self._allocation: Allocation | None = device.gpu.driver.allocator.high(
            size, "an allocation"
        )
        self._mirror: Mirror | None = None
        self._host, self._was_written = 0, False

    def use(self, writes: bool) -> int:
        """Its address, for work that is running."""
        if not self._allocation:
            raise Refusal("a resource is used after its memory has been freed")
        if self._mirror:
            self._device.share(self._mirror, writes)
        self._was_written |= writes
        return self._allocation.address

    def map(self) -> int:
        if MemoryProperty.HOST_VISIBLE not in self._flags:
            raise Refusal("this memory is not HOST_VISIBLE", Result.ERROR_MEMORY_MAP_FAILED)
        if self._allocation and not self._mirror:
            memory, driver = self.session.memory, self._device.gpu.driver
            self._host = memory.map(self.size)
            if self._was_written:
                memory.write(self._host, driver.read(self._allocation.address, self.size))
            self._mirror = Mirror(memory, self._host, driver, self._allocation)
        return self._host

    def destroy(self) -> None:
        super().destroy()
        if self._host:
            self.session.memory.unmap(self._host, self.size)
        self._allocation = self._mirror = None


class Resource(Object):
    """A buffer or an image, which is bound to `size` bytes of memory."""

    size: int
    _memory: DeviceMemory | None = None
    _offset = 0

    def bind(self, memory: DeviceMemory, offset: int) -> None:
        fits = offset + self.size <= memory.size
        require(fits, f"{self.size:,} bytes at {offset:,} do not fit in memory of {memory.size:,}")
        require(offset % ALIGNMENT == 0, f"the offset {offset:,} is no multiple of {ALIGNMENT}")
        self._memory, self._offset = memory, offset

    def use(self, writes: bool = False) -> int:
        """Its address, for work that is running."""
        if not self._memory:
            raise Refusal(f"a Vk{type(self).__name__} is used that is bound to no memory")
        return self._memory.use(writes) + self._offset


@created
class Buffer(Resource):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        refuse_if(info.flags, "sparse buffers")
        self.size = info.size
        if self.size > (most := device.config.heap_bytes):
            message = f"a buffer of {self.size:,} bytes is larger than the device's {most:,}"
            raise Refusal(message, Result.ERROR_OUT_OF_DEVICE_MEMORY)

    def span(self, offset: int, size: int, writes: bool = False) -> int:
        """The address of some bytes, all of which it must have."""
        fits = offset + size <= self.size
        require(fits, f"{size:,} bytes at {offset:,} are not in a buffer of {self.size:,}")
        return self.use(writes) + offset

    def part(self, offset: int, size: int = WHOLE_SIZE, writes: bool = False) -> graphics.Buffer:
        """Those of some bytes that it has. Shaders stay within them."""
        size = max(0, min(size, self.size - offset))
        return graphics.Buffer(self.use(writes) + (offset if size else 0), size)


@created
class BufferView(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        stored = require_format(info.format, device.config, FormatFeature.UNIFORM_TEXEL_BUFFER)
        format, self._buffer = stored.planes[ImageAspect.COLOR], info.buffer
        width = min(info.range, self._buffer.size - info.offset) // format.bytes
        self._row = images.Image(info.offset, format, width, shape=Shape.LINE)

    def texels(self, writes: bool) -> images.Image:
        return placed(self._row, self._buffer.use(writes))


def placed(image: images.Image, start: int) -> images.Image:
    """Until a resource is used, an image's address is its offset in that."""
    return replace(image, address=start + image.address)


@entry("vkAllocateMemory", "Device info:*MemoryAllocateInfo allocator:ptr out:ptr")
def allocate(session: Session, device: Device, info: Record, out: int) -> None:
    def make() -> DeviceMemory:
        index = info.memoryTypeIndex
        require(index < len(MEMORY_TYPES), f"there is no memory of type {index}")
        return DeviceMemory(device, info.allocationSize, MEMORY_TYPES[index])

    give(session, out, make)


destroyed("DeviceMemory", call="vkFreeMemory")


@entry("vkMapMemory", "Device memory:DeviceMemory offset:u64 size:u64 flags out:ptr")
def map_memory(session: Session, memory: DeviceMemory, offset: int, out: int) -> None:
    require(offset <= memory.size, f"memory of {memory.size:,} bytes has no offset {offset:,}")
    session.write(out, "u64", memory.map() + offset)


@entry("vkUnmapMemory", "Device memory:DeviceMemory")
def unmap_memory(memory: DeviceMemory) -> None:
    """The copy stays, since many programs map their memory again for each frame."""


@entry("vkFlushMappedMemoryRanges", "Device count ranges:ptr")
@entry("vkInvalidateMappedMemoryRanges", "Device count ranges:ptr")
def flush() -> None:
    """All memory that can be mapped is coherent."""


@entry("vkGetDeviceMemoryCommitment", "Device memory:DeviceMemory out:ptr")
def commitment(session: Session, memory: DeviceMemory, out: int) -> None:
    session.write(out, "u64", memory.size)


@entry("vkGetBufferMemoryRequirements", "Device resource:Buffer out:ptr")
@entry("vkGetImageMemoryRequirements", "Device resource:Image out:ptr")
def requirements(session: Session, resource: Resource, out: int) -> None:
    size, any_type = round_up(resource.size, ALIGNMENT), 2 ** len(MEMORY_TYPES) - 1
    session.write(out, "MemoryRequirements", size, ALIGNMENT, any_type)


@entry("vkGetBufferMemoryRequirements2KHR", "Device info:*BufferMemoryRequirementsInfo2 out:ptr")
@entry("vkGetImageMemoryRequirements2KHR", "Device info:*ImageMemoryRequirementsInfo2 out:ptr")
def chained_requirements(session: Session, info: Record, out: int) -> None:
    *_, resource = info
    requirements(session, resource, out + size_of("Chained"))


@entry("vkBindBufferMemory", "Device resource:Buffer memory:DeviceMemory offset:u64")
@entry("vkBindImageMemory", "Device resource:Image memory:DeviceMemory offset:u64")
def bind(resource: Resource, memory: DeviceMemory, offset: int) -> None:
    resource.bind(memory, offset)


@entry("vkBindBufferMemory2KHR", "Device count infos:*BindBufferMemoryInfo[count]")
@entry("vkBindImageMemory2KHR", "Device count infos:*BindImageMemoryInfo[count]")
def bind_several(infos: list[Record]) -> None:
    for *_, resource, memory, offset in infos:
        resource.bind(memory, offset)
