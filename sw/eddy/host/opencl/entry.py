"""Makes the table's handlers from functions that take objects, and raise their errors."""

import re
import struct
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar, get_type_hints

from eddy.base.errors import Error

from ..memory import BadPointer, OutOfHostMemory
from ..table import HOPELESS, Api
from .codes import Code, Refusal, require
from .objects import Object
from .session import Session

Function = TypeVar("Function", bound=Callable[..., Any])

Answers = Mapping[str, bytes | Callable[[], bytes] | None]
"""What a `clGet...Info` knows, in the order of the names' numbers. None is one that it lacks."""

_HANDLES = "platform_id device_id context command_queue mem sampler program kernel event"
_TYPES = {"cl_int": "i", "cl_uint": "I", "cl_bool": "I", "cl_bitfield": "Q"}
_TYPES |= {f"cl_{name}": "P" for name in _HANDLES.split()}


def error_code(session: Session, call: str, error: Error) -> Code:
    if isinstance(error, BadPointer):
        return Code.INVALID_VALUE
    code = Code.OUT_OF_HOST_MEMORY if isinstance(error, OutOfHostMemory) else Code.OUT_OF_RESOURCES
    code = error.code if isinstance(error, Refusal) else code
    if str(error):
        print(f"eddy: {call} gives CL_{code.name}: {error}", file=sys.stderr, flush=True)
    return code


API = Api("eddy.host.opencl.api", Session, error_code, Code.INVALID_OPERATION, _TYPES)


def entry(prototype: str) -> Callable[[Function], Function]:
    """A parameter whose annotation is a class of `Object` gets the object behind its handle.
    One that is a named tuple gets an argument for each of its fields.

    A function that gives None succeeds. A last parameter `cl_int* errcode` is not passed on: it
    gets the error, and the result is then an object, an address or null.
    """
    name = re.findall(r"(\w+)\(", prototype)[0]
    has_errcode = prototype.endswith("errcode)")

    def add(function: Function) -> Function:
        kinds = [hint for key, hint in get_type_hints(function).items() if key != "return"][1:]

        def serve(session: Session, *words: int) -> int:
            left = iter(words)
            result = function(session, *[_argument(session, kind, left) for kind in kinds])
            return result.handle if isinstance(result, Object) else result or 0

        def serve_with_errcode(session: Session, *words: int) -> int:
            try:
                result, code = serve(session, *words[:-1]), Code.SUCCESS
            except HOPELESS:
                raise
            except Error as error:
                result = error.handle if isinstance(error, Unfinished) else 0
                code = error_code(session, name, error)
            try:
                session.give("i", words[-1], code)
            except BadPointer:
                return 0
            return result

        API.call(prototype)(serve_with_errcode if has_errcode else serve)
        return function

    return add


def _argument(session: Session, kind: Any, words: Iterator[int]) -> object:
    if issubclass(kind, Object):
        return session.objects.get(next(words), kind)
    return kind(*islice(words, len(kind._fields))) if issubclass(kind, tuple) else next(words)


class Unfinished(Refusal):
    """The call fails, and yet gives an object: a program, whose log says why."""

    def __init__(self, code: Code, handle: int) -> None:
        super().__init__(code)
        self.handle = handle


def counted(noun: str, c_type: str, kind: type[Object]) -> None:
    """Adds `clRetainNOUN` and `clReleaseNOUN`."""

    @API.call(f"cl_int clRetain{noun}({c_type} object)")
    def retain(session: Session, handle: int) -> int:
        session.objects.get(handle, kind).retain()
        return Code.SUCCESS

    @API.call(f"cl_int clRelease{noun}({c_type} object)")
    def release(session: Session, handle: int) -> int:
        session.objects.get(handle, kind).release()
        return Code.SUCCESS


def query(prototype: str, first: int) -> Callable[[Function], Function]:
    """Adds a `clGet...Info`, given without its last four parameters.

    The function gives the `Answers` to the names from number `first` on.
    """
    tail = ", cl_uint name, size_t room, void* value, size_t* size)"

    def add(function: Function) -> Function:
        def serve(session: Session, *arguments: Any) -> None:
            *subjects, name, room, value, size = arguments
            answers = [*function(session, *subjects).values()]
            answer = answers[name - first] if 0 <= name - first < len(answers) else None
            if answer is None:
                raise Refusal(Code.INVALID_VALUE)
            reply(session, answer if isinstance(answer, bytes) else answer(), room, value, size)

        hints = {key: hint for key, hint in get_type_hints(function).items() if key != "return"}
        serve.__annotations__ = hints | dict.fromkeys(("name", "room", "value", "size"), int)
        entry(prototype.removesuffix(")") + tail)(serve)
        return function

    return add


def reply(session: Session, answer: bytes, room: int, value: int, size: int) -> None:
    if value:
        require(room >= len(answer))
        session.memory.write(value, answer)
    session.give("Q", size, len(answer))


def uint(value: int) -> bytes:
    """A `cl_uint`, `cl_int` or `cl_bool`."""
    return struct.pack("I", value % 2**32)


def words(*values: int | Object | None) -> bytes:
    """Each a `size_t`, a `cl_ulong`, a bit field or a handle."""
    numbers = (each.handle if isinstance(each, Object) else each or 0 for each in values)
    return struct.pack(f"{len(values)}Q", *numbers)


def text(value: str) -> bytes:
    return value.encode(errors="surrogateescape") + b"\0"
