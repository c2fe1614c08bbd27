"""Eddy: an open SIMT GPU, driven from Python.

runtime   `Device`, arrays, modules, launches and streams
ops       ready-made operations on device arrays: `matmul` and others
nn        graphs of tensors, and the plans that fuse and run them
arrays    NumPy's functions for device arrays, which are also here: `eddy.exp`, `eddy.sum`
texture   CUDA's textures and surfaces, as in CuPy
onnx      ONNX models, as ONNX Runtime's session runs them
torch     the backend of `torch.compile`
graphics  the tile-based renderer, which Vulkan draws with
compiler  CUDA, OpenCL, SPIR-V and assembly to RISC-V, with stock clang
model     the NumPy model, alone or in lockstep with the RTL
fast      the model's behaviour in compiled code
sim       the RTL under Verilator
host      whole CUDA, OpenCL and Vulkan programs: `eddy cc` and `eddy exec`
profile   where the cycles of a script's launches went: `eddy profile`
sweep     a script on many configurations: `eddy sweep`
debug     stock GDB on a kernel: `eddy debug`
verify    random programs, shrinking and coverage: `eddy regress`
tune      the fastest tilings of a workload: `eddy tune`
board     the host's side of an FPGA board
soc       C headers and a C driver, for an SoC with no Python
bench     the workloads and figures of `eddy demo` and `eddy bench`
labs      the course: handouts, starters and their checkers
doctor    what Eddy needs from this machine, tried one thing at a time
base      errors, text, the cache and jobs, which all of the above may use
cli       the `eddy` command

Names that need NumPy are imported on first use, so that `eddy --help` answers at once.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from eddy_arch import Config

from .base.errors import (
    CompileError,
    CompileWarning,
    ConfigError,
    Error,
    ExportError,
    KernelFault,
    KernelTimeout,
    LaunchError,
    LinkError,
    Mismatch,
    OutOfMemoryError,
    OutOfRange,
    SanitizerError,
    StuckHardware,
    ToolError,
)

if TYPE_CHECKING:
    from . import board as board
    from . import nn as nn
    from . import onnx as onnx
    from . import ops as ops
    from . import texture as texture
    from .runtime import (
        Device,
        DeviceArray,
        Event,
        Kernel,
        LocalMemory,
        Module,
        Run,
        Stream,
        get_elapsed_cycles,
    )

__all__ = [
    "CompileError",
    "CompileWarning",
    "Config",
    "ConfigError",
    "Device",
    "DeviceArray",
    "Error",
    "Event",
    "ExportError",
    "Kernel",
    "KernelFault",
    "KernelTimeout",
    "LaunchError",
    "LinkError",
    "LocalMemory",
    "Mismatch",
    "Module",
    "OutOfMemoryError",
    "OutOfRange",
    "Run",
    "SanitizerError",
    "Stream",
    "StuckHardware",
    "ToolError",
    "get_elapsed_cycles",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(".runtime", __name__), name)
    if name in ("arrays", "board", "graphics", "nn", "onnx", "ops", "profile", "texture"):
        return import_module(f".{name}", __name__)
    if name == "__version__":
        return import_module("importlib.metadata").version("eddy-gpu")
    # `from eddy import cli` asks here first, and must not wait for the arrays.
    if name.isidentifier() and name[0] != "_" and not find_spec(f"{__name__}.{name}"):
        names = import_module(".arrays", __name__).NAMES
        if name in names:
            return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *import_module(".arrays", __name__).NAMES})
