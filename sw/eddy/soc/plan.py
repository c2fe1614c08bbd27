"""Gives each array of a recording a home.

An array that                                   lives
the caller passes, or gets back                 where the caller has it
the host writes once, and kernels only read     in the image, as a constant
is any other                                    in the workspace, until Python dropped it
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from eddy.base.errors import OutOfMemoryError
from eddy.base.sizes import round_up
from eddy.compiler import Segment
from eddy.runtime.allocator import ALIGNMENT
from eddy.runtime.gaps import Gaps
from eddy_arch import Config
from eddy_arch.memory_map import MEMORY_BASE

from .recording import MAX_ARGUMENT_BYTES, Buffer, Recording, Step, Write
from .relocation import PAGE_BYTES, relocations

_PATTERN_BYTES = 16
"""The largest number has so many, so a fill repeats after them."""


@dataclass(frozen=True)
class Parameter:
    """An array of the C function."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    buffer: Buffer
    is_result: bool = False


class Plan:
    """`in_image` and `in_workspace` have offsets. `steps` lacks the writes of constants."""

    def __init__(
        self, recording: Recording, parameters: Sequence[Parameter], config: Config
    ) -> None:
        self.parameters, self.config = parameters, config
        self.written = written_buffers(recording.steps)
        self.in_image = {recording.code: 0}
        self.image_bytes = recording.code.size
        self.in_workspace: dict[Buffer, int] = {}
        self.workspace_bytes = 0
        self.alignment = max([PAGE_BYTES, *(each.image.alignment for each in recording.modules)])

        self.variables = list(_variables(recording))
        """The segments that a call may change, and so has to write again."""
        every = (segment for each in recording.modules for segment in each.image.segments)
        self.segments = [*self.variables, *(each for each in every if each not in self.variables)]
        self._place_constants(recording.steps)
        self._place_temporaries(recording.steps)
        self._check_room()
        self.steps = [
            each for each in recording.steps if not self._writes_constant(each, recording)
        ]
        self.relocations = [
            address for each in recording.modules for address in relocations(each, self.alignment)
        ]

    @property
    def memory_bytes(self) -> int:
        """What a call takes from the C driver's allocator, with its records and alignment."""
        image = self.image_bytes + self.alignment - ALIGNMENT
        return _footprint(image) + (self.workspace_bytes and _footprint(self.workspace_bytes))

    def _has_home(self, buffer: Buffer) -> bool:
        is_parameter = any(each.buffer is buffer for each in self.parameters)
        return is_parameter or buffer in self.in_image or buffer in self.in_workspace

    def _place_constants(self, steps: Sequence[Step]) -> None:
        writers = defaultdict[Buffer, list[Step]](list)
        for step in steps:
            for place, may_write in step.accesses():
                if may_write:
                    writers[place.buffer].append(step)
        for buffer, (first, *others) in writers.items():
            if others or not isinstance(first, Write) or self._has_home(buffer):
                continue
            # A fill takes no room in the firmware's ROM.
            if len(first.data) == buffer.size and pattern_of(first.data) == first.data:
                offset = self.in_image[buffer] = round_up(self.image_bytes, ALIGNMENT)
                self.image_bytes = offset + buffer.size
                self.segments.append(Segment(MEMORY_BASE + offset, first.data))

    def _writes_constant(self, step: Step, recording: Recording) -> bool:
        buffer = step.target.buffer if isinstance(step, Write) else recording.code
        return buffer is not recording.code and buffer in self.in_image

    def _place_temporaries(self, steps: Sequence[Step]) -> None:
        """First fit. An array keeps its bytes after its last use: a kernel may have its address."""
        used = {place.buffer for step in steps for place, _ in step.accesses()}
        gaps = Gaps(sum(map(_padded, used)), ALIGNMENT)
        dropped = defaultdict[int | None, list[Buffer]](list)
        for number, step in enumerate(steps):
            for buffer in dropped.pop(number, ()):
                start = self.in_workspace[buffer]
                gaps.give_back(start, start + _padded(buffer))
            for (buffer, _), _ in step.accesses():
                if not self._has_home(buffer):
                    start = self.in_workspace[buffer] = gaps.take(_padded(buffer), from_top=False)
                    self.workspace_bytes = max(self.workspace_bytes, start + _padded(buffer))
                    dropped[buffer.dropped_after].append(buffer)

    def _check_room(self) -> None:
        arrays = sum(_footprint(each.buffer.size) for each in self.parameters)
        if self.memory_bytes + arrays > (room := self.config.heap_bytes - MAX_ARGUMENT_BYTES):
            raise OutOfMemoryError(
                f"out of device memory: a call needs {arrays:,} bytes for its arrays, and "
                f"{self.memory_bytes:,} for code, constants and temporaries, but the device has "
                f"{room:,}; use smaller shapes, or raise memory_mib"
            )


def written_buffers(steps: Sequence[Step]) -> set[Buffer]:
    return {place.buffer for step in steps for place, may_write in step.accesses() if may_write}


def pattern_of(data: bytes) -> bytes:
    """A few bytes that, repeated, give `data`. If there are none, all of it."""
    is_fill = data[_PATTERN_BYTES:] == data[:-_PATTERN_BYTES] and len(data) > _PATTERN_BYTES
    return data[:_PATTERN_BYTES] if is_fill else data


def _variables(recording: Recording) -> Iterator[Segment]:
    """Those of writable sections, and those with a `__constant__` variable that the host sets."""
    changed = [
        MEMORY_BASE + place.offset
        for step in recording.steps
        for place, may_write in step.accesses()
        if may_write and place.buffer is recording.code
    ]
    for module in recording.modules:
        sections = ELFFile(BytesIO(module.image.elf)).iter_sections()
        writable = [
            s["sh_addr"] for s in sections if s["sh_flags"] & SH_FLAGS.SHF_WRITE and s["sh_size"]
        ]
        for segment in module.image.segments:
            if any(0 <= each - segment.address < len(segment.data) for each in writable + changed):
                yield segment


def _padded(buffer: Buffer) -> int:
    return round_up(max(buffer.size, 1), ALIGNMENT)


def _footprint(size: int) -> int:
    """As in eddy_driver.c."""
    return ALIGNMENT + round_up(size, ALIGNMENT)
