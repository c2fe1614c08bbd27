"""Copies and fills. Each is one of boxes: `slices` of `rows` of bytes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from eddy.host.tasks import Copies, Memory, copy_tasks
from eddy.runtime.copies import Upload
from eddy.runtime.tasks import Action, Task

from ..arrays import find_array
from ..context import WINDOW_BYTES, Context, Work
from ..declarations import ENUMS
from ..errors import Refusal, require
from ..modules import Variable, place_of, symbol_at
from ..state import State
from ..table import call

Extent = tuple[int, int, int]
"""The bytes of a row, the rows of a slice, and the slices."""

_KINDS = {n: name.removeprefix("cudaMemcpy") for name, n in ENUMS["cudaMemcpyKind"].items()}
DEFAULT = ENUMS["cudaMemcpyKind"]["cudaMemcpyDefault"]
_PIECE = 1 << 24
"""A long row moves in pieces of this many bytes, so that a wrong size meets its error early."""


@dataclass(frozen=True)
class Box:
    """Its rows are `pitch` bytes apart, and its slices `rows` rows."""

    start: int
    pitch: int = 0
    rows: int = 0

    def moved(self, offset: int) -> "Box":
        return replace(self, start=self.start + offset)

    def row_starts(self, extent: Extent) -> Iterator[int]:
        _, rows, slices = extent
        return ((z * self.rows + y) * self.pitch for z in range(slices) for y in range(rows))

    def span(self, extent: Extent) -> int:
        width, rows, slices = extent
        return ((slices - 1) * self.rows + rows - 1) * self.pitch + width


def array_box(state: State, handle: int, place: Extent, extent: Extent) -> Box:
    """A part of a CUDA array, which must hold all of it. The x of `place` counts bytes."""
    texels = find_array(state, handle)
    image, (x, y, z) = texels.resource.image, place
    sides = image.row_bytes, image.height, image.depth
    if any(at + size > side for at, size, side in zip(place, extent, sides, strict=True)):
        cause = f"{extent} from {place} on lies outside an array of {sides} bytes, rows and slices"
        raise Refusal("InvalidValue", cause)
    start = state.context(texels.device).window.start + image.address_of(0, y, z) + x
    return Box(start, image.row_pitch, image.slice_pitch // image.row_pitch)


class _Side:
    """Where a box's bytes are: on the GPU `device`, or in the program."""

    def __init__(self, state: State, box: Box, extent: Extent, must_be_known: bool) -> None:
        width, rows, slices = extent
        require(rows * slices == 1 or width <= box.pitch, "InvalidPitchValue")
        require(slices == 1 or rows <= box.rows)
        self.memory: Memory = state.memory
        self.device: int | None = None
        self.start, self._span = box.start, box.span(extent)
        self.region = region = state.regions.at(box.start)
        if not region:
            require(not must_be_known and state.owner(box.start) is None)
            require(box.start and box.start + self._span < 2**63)
            return
        require(box.start + self._span <= region.stop)
        if region.host:
            self.start += region.host - region.start
        else:
            self.device, self.start = region.device, box.start % WINDOW_BYTES
            self.memory = state.context(region.device).gpu.driver

    @property
    def addresses(self) -> range:
        return range(self.start, self.start + self._span)


def _pieces(extent: Extent, *boxes: Box) -> Iterator[tuple[int, ...]]:
    """The size of each, and its offset in each box."""
    width, rows, slices = extent
    if all(each.span(extent) == width * rows * slices for each in boxes):
        extent = (width := width * rows * slices, 1, 1)
    for starts in zip(*(each.row_starts(extent) for each in boxes), strict=True):
        for done in range(0, width, _PIECE):
            yield min(width - done, _PIECE), *(each + done for each in starts)


class Copying:
    """The `Work` of a copy. An address says where it lies, as under CUDA's unified addressing.

    `kind` may not claim that memory which CUDA does not know of is a device's.
    """

    def __init__(self, state: State, to: Box, source: Box, extent: Extent, kind: int) -> None:
        require(kind in _KINDS, "InvalidMemcpyDirection")
        self._state, self._boxes, self._extent = state, (to, source), extent
        self._sides: list[_Side] = []
        if all(extent):
            self._sides.append(_Side(state, to, extent, _KINDS[kind].endswith("Device")))
            self._sides.append(_Side(state, source, extent, _KINDS[kind].startswith("Device")))

    def __call__(self, context: Context) -> list[Task]:
        if not self._sides:
            return []
        to, source = self._sides
        offsets = _pieces(self._extent, *self._boxes)
        if not (to.region or source.region):  # So that a wrong size meets its error early.
            offsets = self._checked(offsets)
        pieces = ((size, to.start + there, source.start + here) for size, there, here in offsets)
        return copy_tasks(context.gpu, to.memory, source.memory, pieces, self._state.memory)

    def submit(self, handle: int | None) -> None:
        """With no stream it waits. So it does where the program may use its memory at once."""
        state = self._state
        stream = state.usable_stream(handle or 0)
        blocking, context = handle is None, state.context(stream.device)
        if self._sides and not stream.capture:
            to, source = self._sides
            for device in {to.device, source.device} - {None, stream.device}:
                state.context(device).wait()
                blocking = True
            is_unready = to.device is None or context.gpu.will_write(source.addresses)
            blocking |= not to.region or (not source.region and is_unready)
        state.submit(handle or 0, self, blocking)

    def _checked(self, offsets: Iterator[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
        for each in offsets:
            self._state.memory.read(self._sides[1].start + each[2], 1)
            yield each


def filling(state: State, to: Box, pattern: bytes, extent: Extent) -> Work:
    if not all(extent):
        return lambda _: ()
    side = _Side(state, to, extent, must_be_known=True)

    def rows() -> Iterator[tuple[int, bytes]]:
        repeated = cache(lambda size: pattern * (size // len(pattern)))
        return ((side.start + offset, repeated(size)) for size, offset in _pieces(extent, to))

    def on_the_host() -> None:
        for address, data in rows():
            side.memory.write(address, data)

    def fill(context: Context) -> Iterator[Task]:
        gpu = context.gpu
        if side.device == gpu.index:
            yield Copies(Upload(gpu.driver, address, data) for address, data in rows())
            return
        task = Action(on_the_host)
        if side.device is None:
            gpu.host_writes[task] = side.addresses
            yield task
        else:  # Only the host can order the work of two GPUs.
            state.process.finish()
            yield task
            gpu.finish()

    return fill


def copying_3d(state: State, parameters: int) -> Copying:
    """If an array takes part, the width counts its texels, and so does its own x."""
    given = state.read("cudaMemcpy3DParms", parameters)
    handles = {side: int(given[f"{side}Array"]) for side in ("src", "dst")}
    sizes = {find_array(state, x).resource.image.format.bytes for x in handles.values() if x}
    require(len(sizes) <= 1)
    texel_bytes, (width, height, depth) = max(sizes, default=1), given["extent"].tolist()
    extent = width * texel_bytes, height, depth

    def box(side: str) -> Box:
        (start, pitch, _, rows), (x, y, z) = (
            given[f"{side}Ptr"].tolist(),
            given[f"{side}Pos"].tolist(),
        )
        if handles[side]:
            require(not start)
            return array_box(state, handles[side], (x * texel_bytes, y, z), extent)
        return Box(start + (z * rows + y) * pitch + x, pitch, rows)

    return Copying(state, box("dst"), box("src"), extent, int(given["kind"]))


@call("cudaMemcpy", "cudaMemcpyAsync")
def copy_1d(
    state: State, to: int, source: int, size: int, kind: int, stream: int | None = None
) -> None:
    Copying(state, Box(to), Box(source), (size, 1, 1), kind).submit(stream)


@call("cudaMemcpy2D", "cudaMemcpy2DAsync")
def copy_2d(
    state: State,
    to: int,
    to_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    rows: int,
    kind: int,
    stream: int | None = None,
) -> None:
    require(width <= min(to_pitch, source_pitch), "InvalidPitchValue")
    boxes = Box(to, to_pitch), Box(source, source_pitch)
    Copying(state, *boxes, (width, rows, 1), kind).submit(stream)


@call("cudaMemcpy3D", "cudaMemcpy3DAsync")
def copy_3d(state: State, parameters: int, stream: int | None = None) -> None:
    copying_3d(state, parameters).submit(stream)


@call("cudaMemcpyPeer", "cudaMemcpyPeerAsync")
def copy_to_peer(
    state: State,
    to: int,
    to_device: int,
    source: int,
    source_device: int,
    size: int,
    stream: int | None = None,
) -> None:
    state.checked_device(to_device)
    state.checked_device(source_device)
    copy_1d(state, to, source, size, ENUMS["cudaMemcpyKind"]["cudaMemcpyDeviceToDevice"], stream)


# A fill does not wait, even without a stream.


@call("cudaMemset", "cudaMemsetAsync")
def fill_1d(state: State, to: int, value: int, size: int, stream: int = 0) -> None:
    fill_3d(state, (to, size, size, 1), value, (size, 1, 1), stream)


@call("cudaMemset2D", "cudaMemset2DAsync")
def fill_2d(
    state: State, to: int, pitch: int, value: int, width: int, rows: int, stream: int = 0
) -> None:
    require(width <= pitch)
    fill_3d(state, (to, pitch, width, rows), value, (width, rows, 1), stream)


@call("cudaMemset3D", "cudaMemset3DAsync")
def fill_3d(state: State, to: tuple[int, ...], value: int, extent: Extent, stream: int = 0) -> None:
    start, pitch, _, rows = to
    state.submit(stream, filling(state, Box(start, pitch, rows), bytes([value % 256]), extent))


# Variables


def _variable(state: State, symbol: int) -> tuple[int, int]:
    variable = state.find(Variable, symbol_at(state, symbol), "InvalidSymbol")
    return place_of(state, state.context(), variable)


def _part_of_variable(state: State, symbol: int, size: int, offset: int) -> int:
    start, whole = _variable(state, symbol)
    require(offset + size <= whole)
    return start + offset


@call("cudaGetSymbolAddress")
def variable_address(state: State, result: int, symbol: int) -> None:
    state.memory.pack("Q", result, _variable(state, symbol)[0])


@call("cudaGetSymbolSize")
def variable_size(state: State, result: int, symbol: int) -> None:
    state.memory.pack("Q", result, _variable(state, symbol)[1])


@call("cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync")
def copy_to_variable(
    state: State,
    symbol: int,
    source: int,
    size: int,
    offset: int,
    kind: int,
    stream: int | None = None,
) -> None:
    require(not _KINDS.get(kind, "").endswith("Host"), "InvalidMemcpyDirection")
    copy_1d(state, _part_of_variable(state, symbol, size, offset), source, size, kind, stream)


@call("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync")
def copy_from_variable(
    state: State, to: int, symbol: int, size: int, offset: int, kind: int, stream: int | None = None
) -> None:
    require(not _KINDS.get(kind, "").startswith("Host"), "InvalidMemcpyDirection")
    copy_1d(state, to, _part_of_variable(state, symbol, size, offset), size, kind, stream)
