"""The device's end of the socket of QEMU's `x-pci-proxy-dev`.

A message is a header and a struct of C's, with descriptors beside them. QEMU waits for the answer
to each access. The layouts are those of its include/hw/remote/mpqemu-link.h, on a 64-bit host.
"""

import os
import select
import socket
import struct
import time
from contextlib import suppress
from enum import IntEnum

from eddy.base.errors import ToolError

from .card import Card
from .guest_ram import Region

_MAX_REGIONS = 8


class _Kind(IntEnum):
    MEMORY_MAP = 0
    ANSWER = 1
    CONFIG_WRITE = 2
    CONFIG_READ = 3
    BAR_WRITE = 4
    BAR_READ = 5
    INTERRUPT_FILES = 6
    RESET = 7


_HEADER = struct.Struct("=i4xQ")  # The kind, and the bytes that follow.
_ANSWER = struct.Struct("=Q")
_CONFIG_ACCESS = struct.Struct("=III")  # Offset, value and size.
_BAR_ACCESS = struct.Struct("=QQI4x")  # Address, value and size.
_BODIES: dict[int, struct.Struct] = {
    _Kind.MEMORY_MAP: struct.Struct(f"={3 * _MAX_REGIONS}Q"),  # Addresses, sizes and offsets.
    _Kind.CONFIG_WRITE: _CONFIG_ACCESS,
    _Kind.CONFIG_READ: _CONFIG_ACCESS,
    _Kind.BAR_WRITE: _BAR_ACCESS,
    _Kind.BAR_READ: _BAR_ACCESS,
    _Kind.INTERRUPT_FILES: struct.Struct(""),
    _Kind.RESET: struct.Struct(""),
}


class _Pin:
    """INTA, a level, through two event files that only KVM listens to.

    A write to the first raises the guest's line. When the guest has handled that, KVM lowers the
    line and writes to the second, so that a card that still wants it can raise it again.
    """

    def __init__(self) -> None:
        self._files: list[int] = []
        self._is_raised = False

    def connect(self, files: list[int]) -> None:
        for each in self._files:
            os.close(each)
        self._files, self._is_raised = files, False

    @property
    def lowered(self) -> list[int]:
        """The file to watch, if there is one."""
        return self._files[1:]

    def was_lowered(self) -> None:
        with suppress(BlockingIOError):
            os.eventfd_read(self._files[1])
        self._is_raised = False

    def set(self, level: bool) -> None:
        if level and not self._is_raised and self._files:
            os.eventfd_write(self._files[0], 1)
        self._is_raised = level


def serve(link: socket.socket, card: Card, deadline: float | None = None) -> None:
    """Until QEMU closes the socket, or else `TimeoutError` at `deadline` of `time.monotonic`."""
    pin = _Pin()
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                _take_turn(link, card, pin, deadline)
    finally:
        pin.connect([])
        card.ram.close()


def _take_turn(link: socket.socket, card: Card, pin: _Pin, deadline: float | None) -> None:
    """At most one message, and then one step. So the guest and the GPU never starve each other."""
    left = None if deadline is None else deadline - time.monotonic()
    if left is not None and left <= 0:
        raise TimeoutError
    poller = select.poll()
    for each in (link.fileno(), *pin.lowered):
        poller.register(each, select.POLLIN)
    seconds = 0 if card.has_work else min(left or 60, 60)
    ready = {each for each, _ in poller.poll(1000 * seconds)}
    if ready & set(pin.lowered):
        pin.was_lowered()
    answer = _handle(link, card, pin) if link.fileno() in ready else None
    pin.set(card.wants_interrupt and card.config_space.may_interrupt)
    if answer is not None:
        link.sendall(_HEADER.pack(_Kind.ANSWER, _ANSWER.size) + _ANSWER.pack(answer))
    if card.has_work:
        card.step()
        pin.set(card.wants_interrupt and card.config_space.may_interrupt)


def _handle(link: socket.socket, card: Card, pin: _Pin) -> int | None:
    """Takes a message, and gives the answer if QEMU waits for one."""
    start, files, _, _ = socket.recv_fds(link, _HEADER.size, _MAX_REGIONS)
    kind, size = _HEADER.unpack(start + _receive(link, _HEADER.size - len(start)))
    if kind not in _BODIES or size != _BODIES[kind].size:
        raise _foreign(f"a message of kind {kind} and {size} bytes")
    match kind, _BODIES[kind].unpack(_receive(link, size)), len(files):
        case _Kind.MEMORY_MAP, words, _:
            rows = ((*words[n::_MAX_REGIONS], file) for n, file in enumerate(files))
            card.ram.replace(map(Region._make, rows))
            return None
        case _Kind.INTERRUPT_FILES, (), 2:
            pin.connect(files)
            return None
        case _Kind.CONFIG_READ, (offset, _, size), 0 if size <= 4:
            return card.config_space.read(offset, size, card.wants_interrupt)
        case _Kind.CONFIG_WRITE, (offset, value, size), 0 if size <= 4:
            card.config_space.write(offset, size, value)
        case _Kind.BAR_READ, (address, _, size), 0 if size in (1, 2, 4, 8):
            return card.read(address, size)
        case _Kind.BAR_WRITE, (address, value, size), 0 if size in (1, 2, 4, 8):
            card.write(address, size, value)
        case _Kind.RESET, (), 0:
            card.reset()
        case _, fields, count:
            raise _foreign(f"{_Kind(kind).name} with {fields} and {count} files")
    return 0


def _receive(link: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := link.recv(size - len(data))):
            raise EOFError
        data += more
    return data


def _foreign(what: str) -> ToolError:
    """The guest cannot cause this: QEMU makes the messages."""
    return ToolError(f"QEMU sent {what}, which is not in the protocol of QEMU 7.2; use that one")
