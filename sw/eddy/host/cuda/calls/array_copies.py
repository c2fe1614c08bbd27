"""Copies to, from and between arrays. Texels lie in plain rows, so each is a copy of boxes."""

from collections.abc import Iterator

from ..arrays import find_array
from ..errors import require
from ..state import State
from ..table import call
from .copies import Box, Copying, array_box


@call("cudaMemcpy2DToArray", "cudaMemcpy2DToArrayAsync")
def rows_to_array(state: State, *words: int) -> None:
    handle, x, y, source, pitch, width, rows, kind, *stream = words
    to = array_box(state, handle, (x, y, 0), extent := (width, rows, 1))
    Copying(state, to, Box(source, pitch), extent, kind).submit(next(iter(stream), None))


@call("cudaMemcpy2DFromArray", "cudaMemcpy2DFromArrayAsync")
def rows_from_array(state: State, *words: int) -> None:
    to, pitch, handle, x, y, width, rows, kind, *stream = words
    source = array_box(state, handle, (x, y, 0), extent := (width, rows, 1))
    Copying(state, Box(to, pitch), source, extent, kind).submit(next(iter(stream), None))


@call("cudaMemcpy2DArrayToArray")
def rows_between_arrays(state: State, *words: int) -> None:
    to, to_x, to_y, source, x, y, width, rows, kind = words
    extent = width, rows, 1
    boxes = (
        array_box(state, to, (to_x, to_y, 0), extent),
        array_box(state, source, (x, y, 0), extent),
    )
    Copying(state, *boxes, extent, kind).submit(None)


# In the older forms, a count of bytes runs on from the end of one row into the next.

_Run = tuple[Box, int]
"""Bytes that lie together, and how many."""


def _runs(state: State, handle: int, x: int, y: int, size: int) -> Iterator[_Run]:
    image = find_array(state, handle).array.image
    width = image.row_bytes
    require(x < width and y * width + x + size <= image.height * width)
    step = image.height * width if image.row_pitch == width else width  # A level's rows have gaps.

    def from_there(done: int) -> Iterator[_Run]:
        while True:
            row, column = divmod(done, width)
            yield array_box(state, handle, (column, row, 0), (1, 1, 1)), (run := step - done % step)
            done += run

    return from_there(y * width + x)


def _copy_runs(
    state: State,
    to: Iterator[_Run],
    source: Iterator[_Run],
    size: int,
    kind: int,
    stream: int | None,
) -> None:
    there = here = Box(0)
    room = left = 0
    while size:
        there, room = (there, room) if room else next(to)
        here, left = (here, left) if left else next(source)
        step = min(size, room, left)
        Copying(state, there, here, (step, 1, 1), kind).submit(stream)
        there, here = there.moved(step), here.moved(step)
        size, room, left = size - step, room - step, left - step


@call("cudaMemcpyToArray", "cudaMemcpyToArrayAsync")
def to_array(
    state: State,
    to: int,
    x: int,
    y: int,
    source: int,
    size: int,
    kind: int,
    stream: int | None = None,
) -> None:
    _copy_runs(state, _runs(state, to, x, y, size), iter([(Box(source), size)]), size, kind, stream)


@call("cudaMemcpyFromArray", "cudaMemcpyFromArrayAsync")
def from_array(
    state: State,
    to: int,
    source: int,
    x: int,
    y: int,
    size: int,
    kind: int,
    stream: int | None = None,
) -> None:
    _copy_runs(state, iter([(Box(to), size)]), _runs(state, source, x, y, size), size, kind, stream)


@call("cudaMemcpyArrayToArray")
def between_arrays(state: State, *words: int) -> None:
    to, to_x, to_y, source, x, y, size, kind = words
    runs = _runs(state, to, to_x, to_y, size), _runs(state, source, x, y, size)
    _copy_runs(state, *runs, size, kind, None)
