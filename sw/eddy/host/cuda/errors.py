"""CUDA's error codes: how a handler gives one, and what each means."""

import re

from eddy.base.errors import Error, KernelTimeout, LaunchError, Mismatch, StuckHardware
from eddy.runtime.kernel_job import KernelJob
from eddy.runtime.tasks import Task
from eddy_arch.faults import Fault, Trap

from .declarations import ENUMS, NUMBERS

_NAMES = {code: name for name, code in ENUMS["cudaError_t"].items()}
_TEXTS = {
    "Success": "no error",
    "InvalidValue": "invalid argument",
    "MemoryAllocation": "out of memory",
    "InvalidConfiguration": "invalid configuration argument",
    "InvalidDevice": "invalid device ordinal",
    "InvalidSymbol": "invalid device symbol",
    "NotReady": "device not ready",
    "IllegalAddress": "an illegal memory access was encountered",
    "LaunchTimeout": "the launch timed out and was terminated",
    "Assert": "device-side assert triggered",
    "LaunchFailure": "unspecified launch failure",
    "InvalidPtx": "PTX is not supported",
    "Unknown": "unknown error",
}
"""Those that people search for. Any other is its name, in words."""
_OF_FAULTS: dict[Fault | Trap, str] = {
    Trap.ASSERTION: "Assert",
    Trap.BAD_HANDLE: "IllegalAddress",
    Trap.OUTSIDE_SURFACE: "IllegalAddress",
    Fault.OUT_OF_RANGE: "IllegalAddress",
    Fault.SHARED_OUT_OF_RANGE: "IllegalAddress",
    Fault.TILE_OUT_OF_RANGE: "IllegalAddress",
    Fault.STACK_OVERFLOW: "IllegalAddress",
    Fault.MISALIGNED_ACCESS: "MisalignedAddress",
    Fault.ILLEGAL_INSTRUCTION: "IllegalInstruction",
    Fault.BAD_JUMP: "InvalidPc",
}


class Refusal(Error):
    """A call fails with `cudaError` and this `name`, such as `InvalidValue`.

    The user is told the `cause`, if there is one: many programs look at no error code.
    """

    def __init__(self, name: str, cause: str = "") -> None:
        super().__init__(cause or name)
        self.name, self.cause = name, cause
        self.code = NUMBERS[f"cudaError{name}"]


def require(condition: object, name: str = "InvalidValue") -> None:
    if not condition:
        raise Refusal(name)


def name_of(code: int) -> str:
    return _NAMES.get(code, "unrecognized error code")


def text_of(code: int) -> str:
    name = re.sub("^cuda(Error)?", "", name_of(code))
    return _TEXTS.get(name) or re.sub(r"(?<=.)(?=[A-Z][a-z])", " ", name).lower()


def fault_of(job: Task) -> str:
    """The name of the code for a task that has failed."""
    error = job.error
    if not isinstance(job, KernelJob) or isinstance(error, LaunchError | Mismatch | StuckHardware):
        return "Unknown"
    if not hasattr(job, "outcome"):  # The command queues failed under it.
        return "LaunchFailure"
    if isinstance(error, KernelTimeout):
        return "LaunchTimeout"
    if not (fault := job.outcome.fault):  # The sanitizer found something.
        return "LaunchFailure"
    cause = job.image.trap_reason(fault.pc) if fault.kind is Fault.TRAP else fault.kind
    return _OF_FAULTS.get(cause, "LaunchFailure")
