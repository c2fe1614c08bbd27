"""The commands that read, write, copy, fill and map buffers, and what images share of them."""

from collections.abc import Iterator
from enum import IntFlag
from itertools import pairwise
from typing import NamedTuple

from eddy.runtime.copies import Upload
from eddy.runtime.tasks import Task

from ..process import Process
from ..tasks import Memory, copy_tasks
from .boxes import Box
from .buffers import Buffer, Flag, MemoryObject
from .codes import Code, require
from .entry import entry
from .events import Command, Work
from .queues import WAITING, Queue, Waiting
from .session import Session

_ON_A_BUFFER = "cl_command_queue queue, cl_mem buffer"
_LINEAR = f"{_ON_A_BUFFER}, cl_bool blocking, size_t offset, size_t size, void* host, {WAITING}"
_RECTANGLES = (
    "size_t* origin, size_t* other_origin, size_t* region, size_t row_pitch, size_t slice_pitch, "
    "size_t other_row_pitch, size_t other_slice_pitch"
)
_RECTANGULAR = f"{_ON_A_BUFFER}, cl_bool blocking, {_RECTANGLES}, void* host, {WAITING}"
_NO_READ = Flag.HOST_WRITE_ONLY | Flag.HOST_NO_ACCESS
_NO_WRITE = Flag.HOST_READ_ONLY | Flag.HOST_NO_ACCESS
_MAX_PATTERN = 128
_MIGRATION_FLAGS, _MIGRATE_TO_HOST = 3, 1


class _Map(IntFlag):
    READ = 1
    WRITE = 2
    WRITE_INVALIDATE_REGION = 4


class _Rectangles(NamedTuple):
    origin: int
    other_origin: int
    region: int
    row_pitch: int
    slice_pitch: int
    other_row_pitch: int
    other_slice_pitch: int

    def boxes(self, session: Session) -> tuple[Box, Box]:
        origin, other, region = (session.words(each, 3) for each in self[:3])
        return Box.of(origin, region, *self[3:5]), Box.of(other, region, *self[5:])


def _check(queue: Queue, buffer: MemoryObject, box: Box, forbidden: int = 0) -> None:
    require(buffer.context is queue.context, Code.INVALID_CONTEXT)
    require(box.width and box.end <= buffer.size)
    require(not buffer.flags & forbidden, Code.INVALID_OPERATION)


class _Host:
    """The program's memory. Once that is exiting, it may have freed what a read was to fill."""

    def __init__(self, process: Process) -> None:
        self._process = process

    def read(self, address: int, size: int) -> bytes:
        return self._process.memory.read(address, size)

    def write(self, address: int, data: bytes) -> None:
        if not self._process.is_leaving:
            self._process.memory.write(address, data)


_End = tuple[MemoryObject | None, Box]
"""None is the program's memory."""


def _copying(session: Session, queue: Queue, source: _End, target: _End) -> Work:
    gpu, host = session.process.gpu(queue.device.index), _Host(session.process)
    if not source[1].has_gaps and not target[1].has_gaps:
        source, target = ((memory, box.as_one_row()) for memory, box in (source, target))

    def rows(buffer: MemoryObject | None, box: Box) -> tuple[Memory, Iterator[int]]:
        base = buffer.on(queue.device).ptr if buffer else 0
        return gpu.driver if buffer else host, (base + each for each in box.starts())

    def work() -> list[Task]:
        width = source[1].width
        (writer, theres), (reader, heres) = rows(*target), rows(*source)
        pieces = ((width, there, here) for there, here in zip(theres, heres, strict=True))
        return copy_tasks(gpu, writer, reader, pieces, host)

    return work


def enqueue_transfer(
    session: Session,
    command: Command,
    queue: Queue,
    buffer: MemoryObject,
    blocking: int,
    boxes: tuple[Box, Box],
    host: int,
    waiting: Waiting,
) -> None:
    """Between the first box, which is in the buffer, and the second, counted from `host`."""
    reads = command in (Command.READ_BUFFER, Command.READ_BUFFER_RECT, Command.READ_IMAGE)
    _check(queue, buffer, boxes[0], _NO_READ if reads else _NO_WRITE)
    require(host)
    inside = buffer, boxes[0]
    outside = None, boxes[1].moved(host)
    work = _copying(session, queue, *((inside, outside) if reads else (outside, inside)))
    queue.enqueue(command, waiting, work, [buffer], bool(blocking))


def _add_transfers(verb: str, linear: Command, rectangular: Command) -> None:
    @entry(f"cl_int clEnqueue{verb}Buffer({_LINEAR})")
    def transfer(
        session: Session,
        queue: Queue,
        buffer: Buffer,
        blocking: int,
        offset: int,
        size: int,
        host: int,
        waiting: Waiting,
    ) -> None:
        boxes = Box(offset, size), Box(0, size)
        enqueue_transfer(session, linear, queue, buffer, blocking, boxes, host, waiting)

    @entry(f"cl_int clEnqueue{verb}BufferRect({_RECTANGULAR})")
    def transfer_rectangle(
        session: Session,
        queue: Queue,
        buffer: Buffer,
        blocking: int,
        rectangles: _Rectangles,
        host: int,
        waiting: Waiting,
    ) -> None:
        boxes = rectangles.boxes(session)
        enqueue_transfer(session, rectangular, queue, buffer, blocking, boxes, host, waiting)


_add_transfers("Read", Command.READ_BUFFER, Command.READ_BUFFER_RECT)
_add_transfers("Write", Command.WRITE_BUFFER, Command.WRITE_BUFFER_RECT)


def enqueue_copy(
    session: Session,
    command: Command,
    queue: Queue,
    source: MemoryObject,
    target: MemoryObject,
    boxes: tuple[Box, Box],
    waiting: Waiting,
) -> None:
    ends = (source, boxes[0]), (target, boxes[1])
    for end in ends:
        _check(queue, *end)
    if source.storage is target.storage:
        starts = sorted(buffer.offset + start for buffer, box in ends for start in box.starts())
        require(all(b - a >= boxes[0].width for a, b in pairwise(starts)), Code.MEM_COPY_OVERLAP)
    queue.enqueue(command, waiting, _copying(session, queue, *ends), [source, target])


@entry(
    f"cl_int clEnqueueCopyBuffer({_ON_A_BUFFER}, cl_mem target, size_t offset, "
    f"size_t target_offset, size_t size, {WAITING})"
)
def copy_buffer(
    session: Session,
    queue: Queue,
    source: Buffer,
    target: Buffer,
    offset: int,
    target_offset: int,
    size: int,
    waiting: Waiting,
) -> None:
    boxes = Box(offset, size), Box(target_offset, size)
    enqueue_copy(session, Command.COPY_BUFFER, queue, source, target, boxes, waiting)


@entry(f"cl_int clEnqueueCopyBufferRect({_ON_A_BUFFER}, cl_mem target, {_RECTANGLES}, {WAITING})")
def copy_rectangle(
    session: Session,
    queue: Queue,
    source: Buffer,
    target: Buffer,
    rectangles: _Rectangles,
    waiting: Waiting,
) -> None:
    boxes = rectangles.boxes(session)
    enqueue_copy(session, Command.COPY_BUFFER_RECT, queue, source, target, boxes, waiting)


@entry(
    f"cl_int clEnqueueFillBuffer({_ON_A_BUFFER}, void* pattern, size_t pattern_size, "
    f"size_t offset, size_t size, {WAITING})"
)
def fill_buffer(
    session: Session,
    queue: Queue,
    buffer: Buffer,
    address: int,
    pattern_size: int,
    offset: int,
    size: int,
    waiting: Waiting,
) -> None:
    require(buffer.context is queue.context, Code.INVALID_CONTEXT)
    require(pattern_size.bit_count() == 1 and pattern_size <= _MAX_PATTERN)
    require(offset + size <= buffer.size and not (offset | size) % pattern_size)
    pattern = session.memory.read(address, pattern_size)

    def work() -> Iterator[Task]:
        array = buffer.on(queue.device)
        yield Upload(array.device.driver, array.ptr + offset, pattern * (size // pattern_size))

    queue.enqueue(Command.FILL_BUFFER, waiting, work, [buffer])


def enqueue_map(
    session: Session,
    command: Command,
    queue: Queue,
    buffer: MemoryObject,
    blocking: int,
    flags: int,
    boxes: tuple[Box, Box],
    waiting: Waiting,
) -> int:
    """The first box is in the buffer, and the second is counted from its `host_address`."""
    require(flags <= _Map.WRITE_INVALIDATE_REGION)
    forbidden = (_NO_READ if flags & _Map.READ else 0) | (_NO_WRITE if flags & ~_Map.READ else 0)
    _check(queue, buffer, boxes[0], forbidden)
    inside, outside = boxes[0], boxes[1].moved(buffer.host_address())
    reads, writes = flags != _Map.WRITE_INVALIDATE_REGION, flags != _Map.READ
    work = _copying(session, queue, (buffer, inside), (None, outside)) if reads else tuple
    queue.enqueue(command, waiting, work, [buffer], bool(blocking))
    buffer.mappings[outside.start].append((inside, outside) if writes else None)
    return outside.start


@entry(
    f"void* clEnqueueMapBuffer({_ON_A_BUFFER}, cl_bool blocking, cl_bitfield flags, "
    f"size_t offset, size_t size, {WAITING}, cl_int* errcode)"
)
def map_buffer(
    session: Session,
    queue: Queue,
    buffer: Buffer,
    blocking: int,
    flags: int,
    offset: int,
    size: int,
    waiting: Waiting,
) -> int:
    boxes = Box(offset, size), Box(offset, size)
    return enqueue_map(session, Command.MAP_BUFFER, queue, buffer, blocking, flags, boxes, waiting)


@entry(f"cl_int clEnqueueUnmapMemObject({_ON_A_BUFFER}, void* address, {WAITING})")
def unmap(
    session: Session, queue: Queue, buffer: MemoryObject, address: int, waiting: Waiting
) -> None:
    require(buffer.context is queue.context, Code.INVALID_CONTEXT)
    require(buffer.mappings.get(address))
    boxes = buffer.mappings[address][-1]
    work = _copying(session, queue, (None, boxes[1]), (buffer, boxes[0])) if boxes else tuple
    queue.enqueue(Command.UNMAP_MEM_OBJECT, waiting, work, [buffer])
    buffer.mappings[address].pop()


@entry(
    "cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint length, void* buffers, "
    f"cl_bitfield flags, {WAITING})"
)
def migrate(
    session: Session, queue: Queue, count: int, address: int, flags: int, waiting: Waiting
) -> None:
    require(count and flags <= _MIGRATION_FLAGS)
    buffers = session.listed(address, count, MemoryObject)
    require(all(each.context is queue.context for each in buffers), Code.INVALID_CONTEXT)

    def work() -> list[Task]:
        for each in () if flags & _MIGRATE_TO_HOST else buffers:
            each.on(queue.device)
        return []

    queue.enqueue(Command.MIGRATE_MEM_OBJECTS, waiting, work, buffers)
