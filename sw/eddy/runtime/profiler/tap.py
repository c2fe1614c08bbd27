"""The RTL as a transport, with the trace of each launch captured on its way out."""

from collections import deque
from collections.abc import Sequence
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from eddy.compiler import Image
from eddy.runtime.control import Descriptor
from eddy.sim.native import NativeTransport
from eddy.transport import TracedTransport, written_pages
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.registers import Command, Register

from .capture import Capture
from .subject import Subject

MAX_KEPT_LAUNCHES = 32
MAX_KEPT_BYTES = 256 << 20
"""Of the traces that a device keeps in case they are asked for. The oldest go first."""


class Tap:
    """Takes the trace itself, unless it is `followed` by a checker that does.

    If `eager`, it records each launch as that runs. It makes no access of its own to a register,
    and so changes no cycle.
    """

    def __init__(
        self, rtl: TracedTransport, config: Config, isa: InstructionSet, followed: bool, eager: bool
    ) -> None:
        self._rtl, self._config, self._isa = rtl, config, isa
        self._followed, self._eager = followed, eager
        self._staged = rtl if isinstance(rtl, NativeTransport) else None
        if self._staged:
            self._staged.keep_stages()
        self._current: ref[Capture] | None = None
        # Weak, so that a trace goes as soon as its run does.
        self._kept: deque[ref[Capture]] = deque()

    def capture(self, image: Image, launch: Descriptor) -> Capture:
        """Of the launch that has just been started."""
        capture = Capture(Subject(self._config, self._isa, image, launch), self._eager)
        self._current = ref(capture)
        self._kept = deque(each for each in (*self._kept, self._current) if each())
        return capture

    def read_memory(self, offset: int, size: int) -> bytes:
        return self._rtl.read_memory(offset, size)

    def write_memory(self, offset: int, data: bytes) -> None:
        self._rtl.write_memory(offset, data)

    def read_register(self, address: int) -> int:
        value = self._rtl.read_register(address)
        if address == Register.STATUS:
            self._drain()
        return value

    def write_register(self, address: int, value: int) -> None:
        if (address, value) == (Register.COMMAND, Command.START):
            self._current = None
            self._rtl.take_trace()
        self._rtl.write_register(address, value)

    def wait(self, limit: int) -> bool:
        interrupt = self._rtl.wait(limit)
        self._drain()
        return interrupt

    def take_trace(self) -> NDArray[np.uint32]:
        rows = self._rtl.take_trace()
        stages = self._staged.take_stages() if self._staged else rows[:0]
        if len(rows) + len(stages) and self._current and (capture := self._current()):
            capture.add(rows, stages, self._rtl.read_memory)
            self._make_room()
        return rows

    def take_written_pages(self) -> Sequence[int]:
        return written_pages(self._rtl, self._config.memory_bytes)

    def reset(self) -> None:
        self._rtl.reset()
        self._rtl.take_trace()

    def close(self) -> None:
        self._rtl.close()

    def _drain(self) -> None:
        if not self._followed:
            self.take_trace()

    def _make_room(self) -> None:
        kept = [capture for each in self._kept if (capture := each())]
        while len(kept) > MAX_KEPT_LAUNCHES or sum(c.raw_bytes for c in kept) > MAX_KEPT_BYTES:
            kept.pop(0).drop_raw()
        self._kept = deque(map(ref, kept))
