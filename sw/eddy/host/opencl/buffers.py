"""Buffers and sub-buffers, and what they have in common with images."""

import math
from collections import defaultdict
from enum import IntFlag

import numpy as np

from eddy.base.errors import OutOfMemoryError
from eddy.runtime import DeviceArray

from ..memory import BadPointer
from ..process import MEMORY_SECONDS, Process
from .boxes import Box
from .codes import Code, Refusal, require
from .contexts import Context
from .devices import SUB_BUFFER_ALIGNMENT, Device, largest_buffer
from .entry import Answers, counted, entry, query, uint, words
from .objects import Object
from .session import Session

_BUFFER_TYPE, _REGION = 0x10F0, 0x1220


class Flag(IntFlag):
    READ_WRITE = 1
    WRITE_ONLY = 2
    READ_ONLY = 4
    USE_HOST_PTR = 8
    ALLOC_HOST_PTR = 16
    COPY_HOST_PTR = 32
    HOST_WRITE_ONLY = 128
    HOST_READ_ONLY = 256
    HOST_NO_ACCESS = 512


_DEVICE_ACCESS = Flag.READ_WRITE | Flag.WRITE_ONLY | Flag.READ_ONLY
_HOST_ACCESS = Flag.HOST_WRITE_ONLY | Flag.HOST_READ_ONLY | Flag.HOST_NO_ACCESS
_HOST_POINTER = Flag.USE_HOST_PTR | Flag.ALLOC_HOST_PTR | Flag.COPY_HOST_PTR


class Storage:
    """The bytes of a buffer and its sub-buffers. They lie on the last GPU that needed them."""

    def __init__(self, process: Process, device: Device, size: int) -> None:
        self._process, self._device, self.size = process, device, size
        self._array = self._allocate(device)
        self.host_address = 0
        """Where they are mapped to, once there is such a place."""

    def read(self, offset: int, size: int) -> bytes:
        return self._array.device.driver.read(self._array.ptr + offset, size)

    def write(self, offset: int, data: bytes) -> None:
        self._array.device.driver.write(self._array.ptr + offset, data)

    def on(self, device: Device, offset: int, size: int) -> DeviceArray:
        """Some of them, after all have moved to `device`."""
        while device is not self._device and (old := self._process.gpu(self._device.index)).is_busy:
            old.finish()
        if device is not self._device:
            data = self.read(0, self.size)
            self._array, self._device = self._allocate(device), device
            self.write(0, data)
        part = self._array.data.memory.part(self._array.ptr + offset, size)
        return DeviceArray(self._array.device, part, (size,), self._array.dtype)

    def _allocate(self, device: Device) -> DeviceArray:
        gpu = self._process.gpu(device.index)
        try:
            return gpu.empty(self.size, np.uint8)
        except OutOfMemoryError as error:
            if gpu.is_busy:  # Its commands may hold buffers that the program has released.
                gpu.finish()
                return self._allocate(device)
            raise Refusal(Code.MEM_OBJECT_ALLOCATION_FAILURE, str(error)) from None


class MemoryObject(Object):
    """`size` bytes of `storage`, from `offset` on. One that is part of a buffer has a `parent`."""

    invalid = Code.INVALID_MEM_OBJECT
    type: int

    def __init__(
        self,
        session: Session,
        parent: "Context | Buffer",
        flags: int,
        storage: Storage,
        offset: int,
        size: int,
    ) -> None:
        super().__init__(session.objects, parent)
        self.parent = parent if isinstance(parent, Buffer) else None
        self.context: Context = parent.context if isinstance(parent, Buffer) else parent
        self.flags = flags or Flag.READ_WRITE
        self.storage, self.offset, self.size = storage, offset, size
        self.mappings = defaultdict[int, list[tuple[Box, Box] | None]](list)
        """For each time that an address was given out: where unmapping copies to, and from."""
        self.destructors: list[tuple[int, int]] = []
        self._session = session

    def on(self, device: Device) -> DeviceArray:
        return self.storage.on(device, self.offset, self.size)

    def argument(self, device: Device) -> DeviceArray:
        """What a kernel gets the address of."""
        return self.on(device)

    def host_address(self) -> int:
        """Of its first byte, when it is mapped."""
        if not self.storage.host_address:
            self.storage.host_address = self._session.memory.map(self.storage.size)
        return self.storage.host_address + self.offset

    def destroy(self) -> None:
        self._session.process.owed.pop(self, None)
        if self.storage.host_address and not self.parent and not self.flags & Flag.USE_HOST_PTR:
            self._session.memory.unmap(self.storage.host_address, self.size)
        for function, data in reversed(self.destructors):
            self._session.process.later(function, self.handle, data)


class Buffer(MemoryObject):
    type = _BUFFER_TYPE


def check_flags(flags: int) -> None:
    require(not flags & ~sum(Flag))
    require(all((flags & group).bit_count() <= 1 for group in (_DEVICE_ACCESS, _HOST_ACCESS)))
    require(not flags & Flag.USE_HOST_PTR or flags & _HOST_POINTER == Flag.USE_HOST_PTR)


def inherited_flags(parent: Buffer, flags: int) -> int:
    """A part of a buffer may allow less than that does, but no more."""
    check_flags(flags)
    require(not flags & _HOST_POINTER)
    flags |= parent.flags & _HOST_POINTER
    for group, most, least in (
        (_DEVICE_ACCESS, Flag.READ_WRITE, 0),
        (_HOST_ACCESS, 0, Flag.HOST_NO_ACCESS),
    ):
        own, parents = flags & group, parent.flags & group
        require(own in (0, parents, least) or parents in (0, most))
        flags |= 0 if own else parents
    return flags


def new_storage(session: Session, context: Context, flags: int, host: int, box: Box) -> Storage:
    """For the rows of `box`, without its gaps. With a `host` pointer, they are read from there."""
    has_contents = bool(flags & (Flag.USE_HOST_PTR | Flag.COPY_HOST_PTR))
    require(has_contents == bool(host), Code.INVALID_HOST_PTR)
    storage = Storage(session.process, context.devices[0], math.prod(box.region))
    if has_contents:
        box = box if box.has_gaps else box.as_one_row()
        try:
            storage.write(
                0, b"".join(session.memory.read(host + x, box.width) for x in box.starts())
            )
        except BadPointer:
            raise Refusal(Code.INVALID_HOST_PTR) from None
    if flags & Flag.USE_HOST_PTR:
        storage.host_address = host
    return storage


@entry(
    "cl_mem clCreateBuffer(cl_context context, cl_bitfield flags, size_t size, void* host, "
    "cl_int* errcode)"
)
def create_buffer(session: Session, context: Context, flags: int, size: int, host: int) -> Buffer:
    check_flags(flags)
    most = largest_buffer(session.process.config)
    require(size, Code.INVALID_BUFFER_SIZE)
    too_large = f"a buffer may have {most:,} bytes, not {size:,}; raise memory_mib with --set"
    require(size <= most, Code.INVALID_BUFFER_SIZE, too_large)
    storage = new_storage(session, context, flags, host, Box(0, size))
    return Buffer(session, context, flags, storage, 0, size)


@entry(
    "cl_mem clCreateSubBuffer(cl_mem buffer, cl_bitfield flags, cl_uint type, void* region, "
    "cl_int* errcode)"
)
def create_sub_buffer(
    session: Session, parent: Buffer, flags: int, kind: int, region: int
) -> Buffer:
    require(not parent.parent, Code.INVALID_MEM_OBJECT)
    flags = inherited_flags(parent, flags)
    require(kind == _REGION)
    offset, size = session.words(region, 2)
    require(size, Code.INVALID_BUFFER_SIZE)
    require(offset + size <= parent.size)
    require(offset % SUB_BUFFER_ALIGNMENT == 0, Code.MISALIGNED_SUB_BUFFER_OFFSET)
    return Buffer(session, parent, flags, parent.storage, offset, size)


@entry("cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void* function, void* data)")
def set_destructor(session: Session, buffer: MemoryObject, function: int, data: int) -> None:
    require(function)
    buffer.destructors.append((function, data))
    session.process.owed[buffer] = MEMORY_SECONDS


counted("MemObject", "cl_mem", MemoryObject)


@query("cl_int clGetMemObjectInfo(cl_mem buffer)", first=0x1100)
def buffer_info(session: Session, buffer: MemoryObject) -> Answers:
    return {
        "TYPE": uint(buffer.type),
        "FLAGS": words(buffer.flags),
        "SIZE": words(buffer.size),
        "HOST_PTR": words(buffer.host_address() if buffer.flags & Flag.USE_HOST_PTR else 0),
        "MAP_COUNT": uint(sum(map(len, buffer.mappings.values()))),
        "REFERENCE_COUNT": uint(buffer.references),
        "CONTEXT": words(buffer.context),
        "ASSOCIATED_MEMOBJECT": words(buffer.parent),
        "OFFSET": words(buffer.offset if isinstance(buffer, Buffer) else 0),
    }
