"""Reads and writes Vulkan's structs. `structs.txt` describes them, and calls use the same notation.

    name             32 bits without a sign: a count, an enum, flags or a `VkBool32`
    a,b:TYPE         two members of one type
    :u64 :i32 :f32   other numbers; `ptr` is an address that is not followed, and `text` a C string
    :Extent2D        another struct
    :Buffer          a handle, which is read as its object; `Buffer` alone is `buffer:Buffer`
    :TYPE[4]         an array; one of `char` is read as bytes
    :*TYPE           a pointer to one
    :*TYPE[count]    a pointer to as many as the member `count` says
    ?                at the end: the pointer or the handle may be null, and is then read as None

Vulkan lets a program leave anything in a member that its other members make irrelevant. So a
pointer is followed, and a handle looked up, only when the member is asked for.
"""

import re
import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from eddy.base.sizes import round_up

from ..memory import HostMemory

_CODES = {"u32": "I", "i32": "i", "u64": "Q", "f32": "f", "char": "B"}
_MEMBER = re.compile(r"([\w,]+)(?::(\*?)(\w+)(?:\[(\w+)\])?)?(\??)")


class Program(Protocol):
    """What pointers and handles lead to."""

    memory: HostMemory

    def look_up(self, handle: int, kind: str) -> Any: ...


class Member(NamedTuple):
    name: str
    type: str
    is_pointer: bool
    length: str | None
    may_be_null: bool

    @property
    def code(self) -> str:
        """For the `struct` module, to which an array or a struct is bytes."""
        if self.is_pointer:
            return "Q"
        return f"{int(self.length) * size_of(self.type)}s" if self.length else _code_of(self.type)

    @property
    def alignment(self) -> int:
        if self.is_pointer:
            return 8
        return layout(self.type).alignment if self.type in descriptions() else size_of(self.type)


class Layout:
    """Members as a C compiler places them."""

    def __init__(self, description: str) -> None:
        self.members: dict[str, Member] = {}
        for word in description.replace("+", "sType pNext:ptr").split():
            found = _MEMBER.fullmatch(word)
            assert found, word
            names, star, kind, length, optional = found.groups()
            if names[0].isupper():
                names, kind = re.sub(r"\B(?=[A-Z])", "_", names.removesuffix("KHR")).lower(), names
            for name in names.split(","):
                self.members[name] = Member(name, kind or "u32", bool(star), length, bool(optional))
        self.alignment = max(each.alignment for each in self.members.values())
        self.offsets: dict[str, int] = {}
        codes, end = "<", 0
        for name, member in self.members.items():
            self.offsets[name] = round_up(end, member.alignment)
            codes += f"{self.offsets[name] - end}x{member.code}"
            end = struct.calcsize(codes)
        self.struct = struct.Struct(f"{codes}{-end % self.alignment}x")


class Record:
    """A struct that has been read, or the arguments of a call. Its members are its attributes."""

    def __init__(self, of: Layout, values: Sequence[Any], program: Program) -> None:
        self._members, self._program = of.members, program
        self._values = dict(zip(of.members, values, strict=True))

    def __getattr__(self, name: str) -> Any:
        self.__dict__[name] = value = self._read(self._members[name], self._values[name])
        return value

    def _read(self, member: Member, value: Any) -> Any:
        if member.may_be_null and not value:
            return None
        if member.is_pointer:
            count = int(self._values.get(member.length or "", member.length or 1))
            value = self._program.memory.read(value, count * size_of(member.type))
        if member.length:
            return value if member.type == "char" else unpack(member.type, value, self._program)
        if member.is_pointer:
            return unpack(member.type, value, self._program)[0]
        return _meaning(member.type, value, self._program)

    def __iter__(self) -> Any:
        return (getattr(self, name) for name in self._members)


def complete(value: Any) -> Any:
    """Reads all that it points to now, so that it may outlive the call."""
    for each in value if isinstance(value, Record | list) else ():
        complete(each)
    return value


@cache
def descriptions() -> dict[str, str]:
    text = Path(__file__).with_name("structs.txt").read_text(encoding="utf-8")
    return dict(re.findall(r"^(\w+) = (.*)", text.replace("\n    ", " "), re.MULTILINE))


@cache
def layout(name: str) -> Layout:
    return Layout(descriptions()[name])


@cache
def size_of(kind: str) -> int:
    return struct.calcsize(_code_of(kind))


def _code_of(kind: str) -> str:
    return f"{layout(kind).struct.size}s" if kind in descriptions() else _CODES.get(kind, "Q")


def _meaning(kind: str, value: Any, program: Program) -> Any:
    if kind in descriptions():
        return Record(layout(kind), layout(kind).struct.unpack(value), program)
    if kind == "text":
        return program.memory.text(value)
    return program.look_up(value, kind) if kind[0].isupper() else value


def unpack(kind: str, data: bytes, program: Program) -> list[Any]:
    """The elements of an array."""
    return [_meaning(kind, each, program) for (each,) in struct.iter_unpack(_code_of(kind), data)]


def pack(kind: str, *values: Any, **members: Any) -> bytes:
    """A struct, in which what is not given is zero; or with a plain type, some `values` of it.

    A member that is a struct is given as bytes, or as a tuple of its own members.
    """
    if kind not in descriptions():
        return struct.pack("<" + _code_of(kind) * len(values), *values)
    of = layout(kind)
    given = {name: b"" if each.code[-1] == "s" else 0 for name, each in of.members.items()}
    for name, value in (*zip(of.members, values, strict=False), *members.items()):
        given[name] = pack(of.members[name].type, *value) if isinstance(value, tuple) else value
    return of.struct.pack(*given.values())
