"""The calls for what the devices say that they lack. Each is refused, and none crashes."""

from .codes import Code, Refusal
from .entry import API, entry, error_code
from .session import Session

_SHARING = "Eddy shares nothing with graphics APIs"
_NEWER = "Eddy's platform is OpenCL 1.2"

_CREATORS = {
    _SHARING: {
        "clCreateFromGLBuffer": 3,
        "clCreateFromGLTexture": 5,
        "clCreateFromGLTexture2D": 5,
        "clCreateFromGLTexture3D": 5,
        "clCreateFromGLRenderbuffer": 3,
        "clCreateEventFromGLsyncKHR": 2,
        "clCreateFromEGLImageKHR": 5,
        "clCreateEventFromEGLSyncKHR": 3,
    },
    _NEWER: {
        "clCreatePipe": 5,
        "clCloneKernel": 1,
        "clCreateProgramWithIL": 3,
        "clCreateBufferWithProperties": 5,
        "clCreateImageWithProperties": 6,
    },
}
"""Those that give an object, each with the number of its parameters before `errcode`."""

_OTHERS = {
    "clEnqueueNativeKernel": (Code.INVALID_OPERATION, "Eddy runs no native kernels"),
    "eddyAbsent": (Code.INVALID_OPERATION, f"{_NEWER}, and {_SHARING}"),
}
"""The last stands for every other call that gives a code. None needs to know its arguments."""


def _add_creator(name: str, count: int, why: str) -> None:
    parameters = "".join(f"void* p{number}, " for number in range(count))

    @entry(f"void* {name}({parameters}cl_int* errcode)")
    def refuse(session: Session) -> None:
        raise Refusal(Code.INVALID_OPERATION, why)


def _add_other(name: str, code: Code, why: str) -> None:
    @entry(f"cl_int {name}(void)")
    def refuse(session: Session) -> None:
        raise Refusal(code, why)


for _why, _counts in _CREATORS.items():
    for _name, _count in _counts.items():
        _add_creator(_name, _count, _why)
for _name, _refusal in _OTHERS.items():
    _add_other(_name, *_refusal)


@API.call("void* clSVMAlloc(void)")
def allocate_shared(session: Session) -> int:
    error_code(session, "clSVMAlloc", Refusal(Code.INVALID_OPERATION, _NEWER))
    return 0
