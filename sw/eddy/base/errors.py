"""Everything that Eddy raises on purpose. The device stays usable after each."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from eddy_arch.errors import ConfigError, Error

__all__ = [
    "BadType",
    "BadValue",
    "CompileError",
    "CompileWarning",
    "ConfigError",
    "Error",
    "ExportError",
    "Hazard",
    "HazardKind",
    "KernelFault",
    "KernelTimeout",
    "LaunchError",
    "LinkError",
    "Mismatch",
    "OutOfMemoryError",
    "OutOfRange",
    "SanitizerError",
    "StuckHardware",
    "ToolError",
]


class CompileError(Error):
    """The source does not compile or link, or has no such kernel."""


class CompileWarning(UserWarning):
    """The source compiles, but may not do what its author meant."""


class LaunchError(Error):
    """A launch or a copy was refused before anything ran."""


class BadValue(LaunchError, ValueError):
    """An operation on arrays was refused where NumPy raises a `ValueError`, as for their shapes."""


class BadType(LaunchError, TypeError):
    """An operation on arrays was refused where NumPy raises a `TypeError`."""


class OutOfMemoryError(LaunchError, MemoryError):
    """Device memory has no room for an array or a module."""


class KernelFault(Error):
    """A thread did something illegal, and the kernel was stopped.

    What does not apply is None: a bare program has no blocks, and a bus error no thread.
    """

    block: tuple[int, int, int] | None = None
    thread: tuple[int, int, int] | None = None
    pc: int | None = None
    address: int | None = None
    location: str | None = None
    """The source, as `file:line`."""
    stdout: str = ""


class OutOfRange(Error, IndexError):
    """An index in a device array lies outside the axis that it selects from."""


class HazardKind(Enum):
    RACE = "shared-memory race"
    UNWRITTEN = "read of unwritten memory"
    OUT_OF_BOUNDS = "access outside every array"
    BARRIER = "divergent barrier"
    STALE_TEXELS = "lookup of what the launch writes"


@dataclass(frozen=True)
class Hazard:
    """The first of its kind at `pc`. `detail` ends in `other_pc`'s source line, if there is one."""

    kind: HazardKind
    pc: int
    block: tuple[int, int, int]
    thread: tuple[int, int, int]
    detail: str
    address: int | None = None
    other_pc: int | None = None


class SanitizerError(KernelFault):
    """A kernel ran to its end, but made the mistakes of `hazards`. The rest describes the first."""

    hazards: tuple[Hazard, ...] = ()


class KernelTimeout(Error):
    """A kernel ran past its limit, or its threads wait for each other for ever."""

    stdout: str = ""


class StuckHardware(Error):
    """The RTL stopped making progress through no fault of the kernel."""

    stage: str | None = None
    """The hardware that the core was waiting for."""


class Mismatch(Error):
    """The RTL and the model disagree. What does not apply, or is not known, is None or empty."""

    key: str = ""
    """The same for mismatches that have one cause, as far as lockstep can tell."""
    launch: int | None = None
    """Its number among those of the device, from 1."""
    cycle: int | None = None
    pc: int | None = None
    instruction: str | None = None
    location: str | None = None
    """The source, as `file:line`."""
    address: int | None = None
    last_writer: str | None = None
    """Of the address if its contents differ, and else of each register that was read."""
    history: tuple[str, ...] = ()
    """The warp's last instructions, oldest first."""
    unit_file: str | None = None
    """The Amaranth source of the hardware to suspect first."""
    scopes: tuple[str, ...] = ()
    """Its modules in waves, below `eddy_gpu`. A `*` stands for a number."""
    saved: Path | None = None
    """The file from which `eddy replay` runs the launch again."""


class LinkError(Error):
    """A board is absent or silent, or is not one that this version of Eddy can drive."""


class ExportError(Error):
    """A Python function does something that a C function could not repeat."""


class ToolError(Error):
    """An outside tool is missing, or failed to build the design."""
