"""An API as a table: each row is a C prototype, and the Python function that serves it."""

import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from eddy.base.cache import digest
from eddy.base.errors import ConfigError, Error, LinkError, ToolError
from eddy.base.sizes import round_up

from . import wire

Handler = TypeVar("Handler", bound=Callable[..., Any])

_PROTOTYPE = re.compile(r"(?P<result>.+?)(?P<name>\w+)\((?P<parameters>[^()]*)\)")
_PARAMETER = re.compile(r"(?P<type>.*[\s*])\w+")
_C_TYPES = {
    "void": "",
    "bool": "?",
    "char": "b",
    "unsigned char": "B",
    "short": "h",
    "unsigned short": "H",
    "int": "i",
    "unsigned": "I",
    "unsigned int": "I",
    "long": "q",
    "long long": "q",
    "unsigned long": "Q",
    "unsigned long long": "Q",
    "size_t": "Q",
    "float": "f",
    "double": "d",
}


class Retry(Exception):
    """The call must wait for another thread of the program, so the client makes it again."""


class Fatal(Error):
    """The program cannot go on. It ends with this message, and status 1."""


HOPELESS = (Fatal, ConfigError, LinkError, ToolError)
"""These end the program too: there is no GPU to be had, which no error code would tell."""


@dataclass(frozen=True)
class Call:
    """`result` and `parameters` are formats of the `struct` module. `void` is the empty one."""

    name: str
    result: str
    parameters: tuple[str, ...]
    handler: Callable[..., Any]

    def decode(self, data: bytes) -> list[Any]:
        """The arguments, each of which starts at a multiple of 8. A struct becomes a tuple."""
        values, offset = [], 0
        for layout in self.parameters:
            members = struct.unpack_from(layout, data, offset)
            values.append(members if len(members) > 1 else members[0])
            offset += round_up(struct.calcsize(layout), 8)
        return values

    def encode(self, value: Any) -> bytes:
        if not self.result:
            return b""
        return struct.pack(self.result, *(value if isinstance(value, tuple) else (value,)))


@dataclass(eq=False)
class Api:
    """The calls of one library.

    module   importing it registers every call, and it has this table under the name `API`
    state    makes the first argument of every handler from a `Process`, once for each
    failed   `failed(state, name, error)` is the result of a call that raised an `eddy.Error`
    refused  the integer result of a call that cannot be sent: one from inside `Process.invoke`,
             or after the program's exit
    types    the `struct` format of each type that is neither one of C's own nor has a `*`
    """

    module: str
    state: Callable[[Any], Any]
    failed: Callable[[Any, str, Error], Any]
    refused: int
    types: Mapping[str, str] = field(default_factory=dict)
    _calls: dict[str, Call] = field(default_factory=dict)

    def call(self, prototype: str) -> Callable[[Handler], Handler]:
        """Adds the function that it decorates. Every parameter of `prototype` needs a name."""
        if not (found := _PROTOTYPE.fullmatch(" ".join(prototype.split()))):
            raise ValueError(f"{prototype!r} is no C prototype; name a function pointer `void*`")
        name, listed = found["name"], found["parameters"].strip()
        declarations = [] if listed in ("", "void") else listed.split(",")
        parameters = tuple(self._parameter(each.strip()) for each in declarations)

        def add(handler: Handler) -> Handler:
            if name in self._calls:
                raise ValueError(f"{self.module} has the call {name} twice")
            self._calls[name] = Call(name, self._layout(found["result"]), parameters, handler)
            return handler

        return add

    @property
    def calls(self) -> list[Call]:
        """A call's place in this list is its number on the wire."""
        return [self._calls[name] for name in sorted(self._calls)]

    @property
    def identity(self) -> str:
        """A client and a server understand each other if this is the same."""
        rows = (f"{each.name} {each.result} {each.parameters}" for each in self.calls)
        return digest(str(wire.VERSION), *rows)

    def _parameter(self, declaration: str) -> str:
        if not (found := _PARAMETER.fullmatch(declaration)):
            raise ValueError(f"the parameter {declaration!r} needs a type and a name")
        return self._layout(found["type"])

    def _layout(self, c_type: str) -> str:
        if "*" in c_type:
            return "P"
        name = " ".join(w for w in c_type.split() if w not in ("const", "enum", "struct"))
        if (layout := self.types.get(name, _C_TYPES.get(name))) is None:
            raise ValueError(f"the type {name!r} is not among the types of {self.module}")
        return layout
