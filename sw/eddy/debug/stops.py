"""What GDB asks for when it resumes, and what it is told when that is over."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from .breakpoints import Watchpoint
from .threads import Thread


class Signal(IntEnum):
    """With GDB's numbers, which are not the host's."""

    NONE = 0
    INT = 2
    ILL = 4
    TRAP = 5
    ABRT = 6
    EMT = 7
    BUS = 10
    SEGV = 11
    XCPU = 24


@dataclass
class Resumption:
    """To go on, until a breakpoint or the end of a step."""

    backwards: bool = False
    thread: Thread | None = None
    """The one that is stepped, or that alone may stop."""
    is_alone: bool = False
    """Whether the others pass breakpoints."""
    steps_within: range | None = None
    """For a step, the addresses at which it goes on after its first instruction."""
    is_passing: bool = False
    """Whether GDB has lifted a breakpoint or a watchpoint, to get `thread` past it."""
    instructions: int = 0
    has_moved: bool = False
    """These two tell how far it has got: all warps, and `thread`."""


@dataclass(frozen=True)
class Stop:
    thread: Thread
    signal: Signal = Signal.TRAP
    message: str = ""
    watchpoint: Watchpoint | None = None
    is_beginning: bool = False
    """Whether there is no history before it."""


class Pause(Enum):
    """Why the runtime gets its turn."""

    EXECUTED = auto()  # An instruction has, for the first time.
    NO_MORE = auto()  # None is left, or none can issue.
