"""The memory of the program that is calling."""

import mmap
import struct
from collections.abc import Callable
from typing import Any

from eddy.base.errors import Error

from .wire import MAX_BYTES, Kind, Wire

_FAILED = 2**64 - 1  # `mmap`'s -1.
_FIXED, _NO_RESERVE = 0x10, 0x4000  # Linux's MAP_FIXED and MAP_NORESERVE.


class BadPointer(Error):
    """The program gave an address that it cannot read or write itself."""


class OutOfHostMemory(Error):
    """The program has no room for something that the server wants to keep there."""


class HostMemory:
    """`helper(name, *words)` calls one of `wire.HELPERS` in the program."""

    def __init__(self, wire: Wire, helper: Callable[..., int]) -> None:
        self._wire = wire
        self._helper = helper
        self._constants: dict[str, int] = {}

    def read(self, address: int, size: int) -> bytes:
        _check_range(address, size)
        pieces = []
        for start in range(0, size, MAX_BYTES):
            self._wire.send(Kind.READ, address + start, min(size - start, MAX_BYTES))
            pieces.append(self._wire.receive(Kind.DATA).data)
            if not self._wire.receive(Kind.ANSWER).a:
                raise BadPointer(f"the program cannot read {size:,} bytes at {address:#x}")
        return b"".join(pieces)

    def write(self, address: int, data: bytes) -> None:
        _check_range(address, len(data))
        for start in range(0, len(data), MAX_BYTES):
            piece = memoryview(data)[start : start + MAX_BYTES]
            self._wire.send(Kind.WRITE, address + start, data=piece)
            if not self._wire.receive(Kind.ANSWER).a:
                raise BadPointer(f"the program cannot write {len(data):,} bytes at {address:#x}")

    def unpack(self, layout: str, address: int) -> tuple[Any, ...]:
        """`layout` is a format of the `struct` module."""
        return struct.unpack(layout, self.read(address, struct.calcsize(layout)))

    def pack(self, layout: str, address: int, *values: Any) -> None:
        self.write(address, struct.pack(layout, *values))

    def text(self, address: int) -> str:
        """A C string. Bytes that are no UTF-8 are kept as surrogates."""
        pages: list[bytes] = []
        while not pages or 0 not in pages[-1]:  # The page after its end may not exist.
            pages.append(self.read(address, mmap.PAGESIZE - address % mmap.PAGESIZE))
            address += len(pages[-1])
        return b"".join(pages).partition(b"\0")[0].decode(errors="surrogateescape")

    def constant(self, text: str) -> int:
        """The address of a C string that lasts as long as the program."""
        if text not in self._constants:
            data = text.encode(errors="surrogateescape")
            self._constants[text] = self.allocate(len(data) + 1)
            self.write(self._constants[text], data)
        return self._constants[text]

    def allocate(self, size: int) -> int:
        """Zeros, from `calloc`."""
        if not (address := self._helper("calloc", 1, max(size, 1))):
            raise OutOfHostMemory(f"the program has no room for {size:,} more bytes")
        return address

    def free(self, address: int) -> None:
        self._helper("free", address)

    def map(self, size: int, accessible: bool = True, at: int = 0, fixed: bool = False) -> int:
        """Whole pages of zeros. Unless they are `accessible`, only their addresses are taken.

        They are `at` that address if it is free, or in place of what is there if it is `fixed`.
        """
        protection = mmap.PROT_READ | mmap.PROT_WRITE if accessible else 0
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | (0 if accessible else _NO_RESERVE)
        flags |= _FIXED if fixed else 0
        if (address := self._helper("mmap", at, max(size, 1), protection, flags, -1, 0)) == _FAILED:
            raise OutOfHostMemory(f"the program has no room for {size:,} more bytes")
        return address

    def unmap(self, address: int, size: int) -> None:
        self._helper("munmap", address, max(size, 1))


def _check_range(address: int, size: int) -> None:
    if size and not 0 < address <= 2**64 - size:
        raise BadPointer(f"the program has no {size:,} bytes at {address:#x}")
