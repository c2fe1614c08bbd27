"""Makes the table's handlers from functions that take objects and structs, and raise errors."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from eddy.base.errors import CompileError, Error, OutOfMemoryError

from ..memory import OutOfHostMemory
from ..table import Api
from .codes import Refusal, Result
from .layouts import Layout, Record
from .session import Object, Session

Function = TypeVar("Function", bound=Callable[..., Any])

_C_TYPES = {"I": "unsigned", "i": "int", "Q": "unsigned long", "f": "float"}
_RESULTS = {
    OutOfHostMemory: Result.ERROR_OUT_OF_HOST_MEMORY,
    OutOfMemoryError: Result.ERROR_OUT_OF_DEVICE_MEMORY,
    CompileError: Result.ERROR_INVALID_SHADER_NV,
}


def tell(message: str) -> None:
    print(f"eddy: {message}", file=sys.stderr, flush=True)


def report(session: Session, call: str, error: Error) -> Result:
    """Many programs look at no result, and many calls have none. So the user is told too."""
    fitting = (result for kind, result in _RESULTS.items() if isinstance(error, kind))
    result = next(fitting, Result.ERROR_VALIDATION_FAILED_EXT)
    result = error.result if isinstance(error, Refusal) else result
    if str(error):
        tell(f"{call}: VK_{result.name}: {error}")
    return result


API = Api("eddy.host.vulkan.api", Session, report, Result.ERROR_DEVICE_LOST)


def serve(name: str, parameters: str, handler: Callable[[Session, Record], int | None]) -> None:
    """Adds a call. One that has no result in C gives one all the same, which nothing reads."""
    layout = Layout(parameters)
    first = next(iter(layout.members.values()))

    def decode(session: Session, *words: Any) -> int:
        arguments, session.owner = Record(layout, words, session), None
        if first.type[0].isupper() and (subject := getattr(arguments, first.name)):
            session.owner = subject.owner
        return handler(session, arguments) or Result.SUCCESS

    listed = ", ".join(f"{_C_TYPES[each.code]} {each.name}" for each in layout.members.values())
    API.call(f"int {name}({listed})")(decode)


def entry(name: str, parameters: str) -> Callable[[Function], Function]:
    """`parameters` are the call's, in the notation of `layouts`. The function gets those that it
    names, and the `session` if it names that. It succeeds if it gives None.
    """

    def add(function: Function) -> Function:
        wanted = [*inspect.signature(function).parameters]

        def handler(session: Session, arguments: Record) -> Any:
            return function(*[session if x == "session" else getattr(arguments, x) for x in wanted])

        serve(name, parameters, handler)
        return function

    return add


def created(kind: Function) -> Function:
    """Adds `vkCreate` and `vkDestroy` for a class that is made from a device and a create info."""
    name = kind.__name__
    info = name.removesuffix("KHR") + "CreateInfo" + "KHR" * name.endswith("KHR")

    @entry(f"vkCreate{name}", f"Device info:*{info} allocator:ptr out:ptr")
    def create(session: Session, device: Object, info: Record, out: int) -> None:
        give(session, out, lambda: kind(device, info))

    destroyed(name)
    return kind


def destroyed(kind: str, parent: str = "Device", call: str = "") -> None:
    @entry(call or f"vkDestroy{kind}", f"{parent} old:{kind}? allocator:ptr")
    def destroy(old: Object | None) -> None:
        if old:
            old.destroy()


def give(session: Session, out: int, make: Callable[[], Object]) -> None:
    """Stores the handle of a new object at `out`, or null if it cannot be made."""
    try:
        new = make()
    except Error:
        with suppress(Error):
            session.write(out, "u64", 0)
        raise
    try:
        session.write(out, "u64", new.publish())
    except Error:
        new.destroy()
        raise
