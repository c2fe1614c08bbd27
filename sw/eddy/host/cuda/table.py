"""The table of calls, and what becomes of an error in one."""

from collections.abc import Callable
from typing import Any, TypeVar

from eddy.base.errors import Error, OutOfMemoryError
from eddy.host.memory import BadPointer, OutOfHostMemory
from eddy.host.table import Api
from eddy.runtime.texture_memory import TextureError

from .declarations import BY_VALUE, NUMBERS, PROTOTYPES, TWINNED
from .errors import Refusal
from .state import State

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

_IN_THE_DRIVER_API = {
    **dict.fromkeys(
        (
            "InvalidConfiguration",
            "InvalidPitchValue",
            "InvalidChannelDescriptor",
            "InvalidFilterSetting",
        ),
        "CUDA_ERROR_INVALID_VALUE",
    ),
    "InvalidDeviceFunction": "CUDA_ERROR_INVALID_HANDLE",
    "InvalidSymbol": "CUDA_ERROR_NOT_FOUND",
}
"""Every other error has the same number in both."""


def _failed(state: State, call: str, error: Error) -> int:
    if call.startswith("nvrtc"):
        return NUMBERS["NVRTC_ERROR_INVALID_INPUT"]
    refusal = _refusal(error)
    if refusal.cause:
        state.tell(f"{call}: {refusal.cause}")
    if call.startswith("cuda"):
        state.thread.last_error = refusal.code
        return refusal.code
    return NUMBERS.get(_IN_THE_DRIVER_API.get(refusal.name, ""), refusal.code)


def _refusal(error: Error) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, TextureError):
        return Refusal(error.code, str(error))
    if isinstance(error, BadPointer):
        return Refusal("InvalidValue")
    is_full = isinstance(error, OutOfMemoryError | OutOfHostMemory)
    return Refusal("MemoryAllocation" if is_full else "Unknown", str(error))


API = Api("eddy.host.cuda.api", State, _failed, NUMBERS["cudaErrorNotPermitted"], dict(BY_VALUE))


def call(*names: str) -> Callable[[_Handler], _Handler]:
    """Serves these functions of the headers. A handler that returns None has succeeded."""

    def add(handler: _Handler) -> _Handler:
        def per_thread(state: State, *arguments: Any) -> Any:
            state.is_per_thread = True
            try:
                return handler(state, *arguments) or 0
            finally:
                state.is_per_thread = False

        for name in names:
            API.call(PROTOTYPES[name])(lambda *arguments: handler(*arguments) or 0)
            if name in TWINNED:
                API.call(PROTOTYPES[name].replace(name, f"{name}_ptsz", 1))(per_thread)
        return handler

    return add
