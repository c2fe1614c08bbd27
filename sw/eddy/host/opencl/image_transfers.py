"""The commands that read, write, copy, fill and map images. `transfers` moves their bytes."""

from collections.abc import Iterator
from typing import NamedTuple

from eddy.runtime.copies import Upload
from eddy.runtime.tasks import Task

from ..tasks import Copies
from .boxes import Box
from .buffers import Buffer
from .codes import Code, require
from .entry import entry
from .events import Command
from .images import Image
from .queues import WAITING, Queue, Waiting
from .session import Session
from .transfers import enqueue_copy, enqueue_map, enqueue_transfer

_ON_AN_IMAGE = "cl_command_queue queue, cl_mem image"
_TEXELS = "size_t* origin, size_t* region"


class _Texels(NamedTuple):
    """The addresses of an origin and a region."""

    origin: int
    region: int

    def box(self, session: Session, image: Image, is_mapped: bool = False) -> Box:
        return image.box(session.words(self.origin, 3), session.words(self.region, 3), is_mapped)


class _Pitches(NamedTuple):
    row: int
    slice: int


def _add_transfer(verb: str, command: Command) -> None:
    @entry(
        f"cl_int clEnqueue{verb}Image({_ON_AN_IMAGE}, cl_bool blocking, {_TEXELS}, "
        f"size_t row_pitch, size_t slice_pitch, void* host, {WAITING})"
    )
    def transfer(
        session: Session,
        queue: Queue,
        image: Image,
        blocking: int,
        texels: _Texels,
        pitches: _Pitches,
        host: int,
        waiting: Waiting,
    ) -> None:
        require(image.type.has_slices or not pitches.slice)
        box = texels.box(session, image)
        boxes = box, Box.of((0, 0, 0), box.region, *pitches)
        enqueue_transfer(session, command, queue, image, blocking, boxes, host, waiting)


_add_transfer("Read", Command.READ_IMAGE)
_add_transfer("Write", Command.WRITE_IMAGE)


@entry(
    f"cl_int clEnqueueCopyImage({_ON_AN_IMAGE}, cl_mem target, size_t* from, {_TEXELS}, {WAITING})"
)
def copy_image(
    session: Session,
    queue: Queue,
    source: Image,
    target: Image,
    origin: int,
    texels: _Texels,
    waiting: Waiting,
) -> None:
    require(source.format == target.format, Code.IMAGE_FORMAT_MISMATCH)
    boxes = texels._replace(origin=origin).box(session, source), texels.box(session, target)
    enqueue_copy(session, Command.COPY_IMAGE, queue, source, target, boxes, waiting)


def _with_buffer(
    session: Session, image: Image, texels: _Texels, buffer: Buffer, offset: int
) -> tuple[Box, Box]:
    """The image's box, and the buffer's."""
    require(image.parent is not buffer, Code.INVALID_MEM_OBJECT)
    box = texels.box(session, image)
    return box, Box.of((offset, 0, 0), box.region)


@entry(
    f"cl_int clEnqueueCopyImageToBuffer({_ON_AN_IMAGE}, cl_mem buffer, {_TEXELS}, size_t offset, "
    f"{WAITING})"
)
def copy_to_buffer(
    session: Session,
    queue: Queue,
    image: Image,
    buffer: Buffer,
    texels: _Texels,
    offset: int,
    waiting: Waiting,
) -> None:
    boxes = _with_buffer(session, image, texels, buffer, offset)
    enqueue_copy(session, Command.COPY_IMAGE_TO_BUFFER, queue, image, buffer, boxes, waiting)


@entry(
    "cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, "
    f"size_t offset, {_TEXELS}, {WAITING})"
)
def copy_from_buffer(
    session: Session,
    queue: Queue,
    buffer: Buffer,
    image: Image,
    offset: int,
    texels: _Texels,
    waiting: Waiting,
) -> None:
    boxes = _with_buffer(session, image, texels, buffer, offset)[::-1]
    enqueue_copy(session, Command.COPY_BUFFER_TO_IMAGE, queue, buffer, image, boxes, waiting)


@entry(f"cl_int clEnqueueFillImage({_ON_AN_IMAGE}, void* colour, {_TEXELS}, {WAITING})")
def fill_image(
    session: Session, queue: Queue, image: Image, colour: int, texels: _Texels, waiting: Waiting
) -> None:
    require(image.context is queue.context, Code.INVALID_CONTEXT)
    encoding = image.format.encoding
    layout = "4f" if not encoding.is_integer else "4i" if encoding.is_signed else "4I"
    texel = image.format.pack(session.memory.unpack(layout, colour)).tobytes()
    box = texels.box(session, image)
    box = box if box.has_gaps else box.as_one_row()

    def work() -> Iterator[Task]:
        array, row = image.on(queue.device), texel * (box.width // len(texel))
        yield Copies(Upload(array.device.driver, array.ptr + each, row) for each in box.starts())

    queue.enqueue(Command.FILL_IMAGE, waiting, work, [image])


@entry(
    f"void* clEnqueueMapImage({_ON_AN_IMAGE}, cl_bool blocking, cl_bitfield flags, {_TEXELS}, "
    f"size_t* row_pitch, size_t* slice_pitch, {WAITING}, cl_int* errcode)"
)
def map_image(
    session: Session,
    queue: Queue,
    image: Image,
    blocking: int,
    flags: int,
    texels: _Texels,
    results: _Pitches,
    waiting: Waiting,
) -> int:
    require(results.row and (results.slice or not image.type.has_slices))
    boxes = texels.box(session, image), texels.box(session, image, is_mapped=True)
    session.give("Q", results.row, boxes[1].row_pitch)
    session.give("Q", results.slice, boxes[1].slice_pitch * image.type.has_slices)
    return enqueue_map(session, Command.MAP_IMAGE, queue, image, blocking, flags, boxes, waiting)
