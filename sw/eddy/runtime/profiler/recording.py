"""What is kept of the trace of one launch."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Site:
    """One instruction of the program, over all the times that it issued."""

    pc: int
    assembly: str = ""
    kind: str = "arithmetic"
    """Or "branch", "barrier", "divide", "memory", "atomic" or "matrix"."""
    pipe: str = "ALU"
    """Or "FPU" or "load-store unit"."""
    line: int | None = None
    """An index into the profile's `lines`."""
    issues: int = 0
    lanes: int = 0
    busy: int = 0
    """Cycles without an issue, since its later beats held the pipe of the next instruction."""
    waits: int = 0
    """Other cycles without an issue that it caused."""
    parked: int = 0
    """Cycles that warps spent at this barrier, added up."""
    splits: int = 0
    parted_lanes: int = 0
    """Lanes that sat a beat out while this branch was the last to have split them."""
    parts: int = 0
    """Cache lines that it touched in device memory."""
    needed_parts: int = 0
    """Those that would have held the same bytes, and at least one for each beat."""
    passes: int = 0
    """Over the banks of shared memory."""
    conflicts: int = 0

    @property
    def work(self) -> int:
        return self.issues + self.busy

    @property
    def cycles(self) -> int:
        return self.work + self.waits


@dataclass(slots=True)
class Event:
    """An instruction that executed in `cycle`, and had its last effect in `end`."""

    cycle: int
    end: int
    core: int
    warp: int
    pc: int
    mask: int


@dataclass(slots=True)
class Period:
    issues: int = 0
    lanes: int = 0
    matrix_rows: int = 0


@dataclass(slots=True)
class Sweep:
    """Rows of A pass the tile of B that starts at `k`, `n`. Multiplies count from 1."""

    multiply: int
    pc: int
    integer: bool
    k: int
    n: int
    weights: list[list[str]]


@dataclass(slots=True)
class ArrayRow:
    """Row `m` of A passed the tile of a sweep. In `cycle`, its accumulators got the bits `sums`."""

    cycle: int
    sweep: int
    m: int
    inputs: list[str]
    sums: list[int]


@dataclass
class ArrayTrace:
    """The first rows of core 0's array. Each entered it `latency` cycles before its `cycle`."""

    latency: int = 0
    sweeps: list[Sweep] = field(default_factory=list)
    rows: list[ArrayRow] = field(default_factory=list)
    agrees: bool = True
    """Whether the weights and inputs, which are derived, give the sums, which are traced."""


@dataclass
class Recording:
    sites: list[Site] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    period_cycles: int = 16
    warp_cycles: int = 0
    """Summed over the warps, from the start of each to its last instruction."""
    flops: int = 0
    copied_lines: int = 0
    """Lines that the copy engine read or wrote in device memory."""
    array: ArrayTrace = field(default_factory=ArrayTrace)
