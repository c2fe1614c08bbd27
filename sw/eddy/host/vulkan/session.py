"""All that the driver knows of one process, and the objects that it holds by handle."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, ClassVar

from ..process import Process
from ..table import Retry
from .codes import Refusal, Result, require
from .layouts import pack, size_of, unpack

_LOADER_MAGIC = 0x01CDC0DE
_FOR_EVER = 2**62
"""A timeout of so many nanoseconds is over a century."""


class Object:
    """Its class has the name that Vulkan gives it. It lasts no longer than its `parent`."""

    is_dispatchable: ClassVar[bool] = False
    """If so, its handle points to a word in which the loader keeps its table of functions."""

    def __init__(self, parent: "Object | Session") -> None:
        self.session: Session = parent if isinstance(parent, Session) else parent.session
        self.parent = parent if isinstance(parent, Object) else None
        self.children: dict[Object, None] = {}
        self.handle = 0

    @property
    def owner(self) -> "Object | None":
        """Its device."""
        return self.parent.owner if self.parent else None

    def publish(self) -> int:
        """Gives it a handle, once nothing can go wrong with it."""
        self.handle = self.handle or self.session.add(self)
        if self.parent:
            self.parent.children[self] = None
        return self.handle

    def destroy(self) -> None:
        self.destroy_children()
        if self.parent:
            self.parent.children.pop(self, None)
        self.session.remove(self)

    def destroy_children(self) -> None:
        for child in reversed([*self.children]):
            child.destroy()


class Session:
    def __init__(self, process: Process) -> None:
        self.process, self.memory = process, process.memory
        self.owner: Object | None = None
        """The device that the call being served is for."""
        self._objects: dict[int, Object] = {}
        self._handles = count(0xEDD1_0000_0000_0001)  # None is used twice, and none is an address.
        self._deadlines: dict[int, float] = {}  # Of the threads that wait.

    def add(self, new: Object) -> int:
        if new.is_dispatchable:
            self.write(handle := self.memory.allocate(8), "u64", _LOADER_MAGIC)
        else:
            handle = next(self._handles)
        self._objects[handle] = new
        return handle

    def remove(self, old: Object) -> None:
        if self._objects.pop(old.handle, None) and old.is_dispatchable:
            self.memory.free(old.handle)

    def look_up(self, handle: int, kind: str) -> Any:
        found = self._objects.get(handle)
        if found is None or all(each.__name__ != kind for each in type(found).__mro__):
            raise Refusal(f"{handle:#x} is no Vk{kind}, or one that has been destroyed")
        is_foreign = self.owner and found.owner not in (None, self.owner)
        require(not is_foreign, f"this Vk{kind} belongs to another device")
        return found

    def read(self, address: int, kind: str) -> Any:
        return unpack(kind, self.memory.read(address, size_of(kind)), self)[0]

    def write(self, address: int, kind: str, *values: Any, **members: Any) -> None:
        self.memory.write(address, pack(kind, *values, **members))

    def chain(self, address: int) -> Iterator[tuple[int, int]]:
        """The `sType` and the address of each struct in a `pNext` chain."""
        seen = set[int]()
        while address:
            require(address not in seen, "a pNext chain runs in a circle")
            seen.add(address)
            link = self.read(address, "Chained")
            yield link.sType, address
            address = link.pNext

    def enumerate(self, count: int, out: int, items: Sequence[bytes]) -> Result:
        """Gives as many items as `count` has room for, or with no `out` only their number."""
        given = items[: self.read(count, "u32")] if out else items
        if out:
            self.memory.write(out, b"".join(given))
        self.write(count, "u32", len(given))
        return Result.INCOMPLETE if len(given) < len(items) else Result.SUCCESS

    def wait(self, is_over: Callable[[], bool], what: str, nanoseconds: int = _FOR_EVER) -> bool:
        """Says whether it was over in time.

        All work that can run has run, so only another thread can end a wait. The call is therefore
        made again and again, and lets others be made between.
        """
        thread, now = self.process.thread, time.monotonic()
        deadline = self._deadlines.pop(thread, now + nanoseconds / 1e9)
        if (over := is_over()) or now >= deadline:
            return over
        if nanoseconds >= _FOR_EVER and not self.process.has_other_threads:
            message = f"the program's only thread would wait for ever for {what}"
            raise Refusal(message, Result.ERROR_DEVICE_LOST)
        self._deadlines[thread] = deadline
        raise Retry
