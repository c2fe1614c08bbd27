"""What a program holds by handle."""

import struct
from collections import deque
from typing import ClassVar, TypeVar

from ..memory import HostMemory
from .codes import Code, Refusal

_HANDLES_AT_ONCE = 4096
_POINTER = struct.Struct("P")


class Object:
    """It has one reference at first, and keeps one to each of its `parents`."""

    invalid: ClassVar[Code]
    """The error for a handle that is not of this class."""

    def __init__(self, registry: "Registry", *parents: "Object") -> None:
        self.references = 1
        self._registry, self._parents = registry, parents
        self.handle = registry.add(self)
        for parent in parents:
            parent.retain()

    def retain(self) -> None:
        self.references += 1

    def release(self) -> None:
        self.references -= 1
        if not self.references:
            self._registry.remove(self)
            self.destroy()
            for parent in self._parents:
                parent.release()

    def destroy(self) -> None:
        """Its last reference has gone."""


Kind = TypeVar("Kind", bound=Object)


class Registry:
    """A handle points into the program's memory, at the address of the table of functions.

    That is how the loader finds a call's driver. A handle that is free is not used again for a
    long time, so that a stale one is an error.
    """

    def __init__(self, memory: HostMemory) -> None:
        self.dispatch_table = 0
        self._memory = memory
        self._objects: dict[int, Object] = {}
        self._free: deque[int] = deque()

    def add(self, new: Object) -> int:
        if len(self._free) < _HANDLES_AT_ONCE // 2:
            cells = _POINTER.pack(self.dispatch_table) * _HANDLES_AT_ONCE
            first = self._memory.allocate(len(cells))
            self._memory.write(first, cells)
            self._free.extendleft(range(first, first + len(cells), _POINTER.size))
        handle = self._free.popleft()
        self._objects[handle] = new
        return handle

    def remove(self, old: Object) -> None:
        del self._objects[old.handle]
        self._free.append(old.handle)

    def get(self, handle: int, kind: type[Kind], code: Code | None = None) -> Kind:
        if not isinstance(found := self._objects.get(handle), kind):
            raise Refusal(code or kind.invalid)
        return found
