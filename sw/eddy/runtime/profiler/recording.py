"""What is kept of the trace of one launch."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Site:
    """One instruction of the program, over all the times that it issued."""

    pc: int
    assembly: str = ""
    kind: str = "arithmetic"
    """Or "branch", "barrier", "divide", "memory", "atomic", "matrix", "texture" or "raster"."""
    pipe: str = "ALU"
    """Or "FPU" or "load-store unit"."""
    unit: str = ""
    """Its `Unit`, in lower case."""
    caller: int | None = None
    """If it has no source line, the PC that most often led here from one that has."""
    routine: str = ""
    """And then the function of the support library that it is in."""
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
    straddles: int = 0
    """Of `parts`, those that only go on where the one before reached the end of its line."""
    transfers: int = 0
    """Of `parts`, those that were fetched from memory or written to it."""
    misses: int = 0
    collisions: int = 0
    """Turns that the lanes of an atomic took after the first, since they were on one word."""
    repeats: int = 0
    """Issues with the same pointers as one of their warp's last few loads, or stores."""
    stacked: int = 0
    """Issues whose pointers are into the threads' stacks."""
    beats: int = 0
    """Cycles for which it had its pipe."""
    delay: int = 0
    """The warps' share of the cycles in which they waited for its result or its branch."""
    fetch_delay: int = 0
    """Likewise for its line of the instruction cache."""

    @property
    def work(self) -> int:
        return self.issues + self.busy

    @property
    def cycles(self) -> int:
        return self.work + self.waits


@dataclass(slots=True)
class Parting:
    """Lanes that sat out the instruction at `pc`, since the one at `branch` had parted them."""

    branch: int
    pc: int
    lanes: int = 0
    lanes_in_beats: int = 0
    """Those of beats that took time."""
    mask: int = 0
    """Every lane that ever did so."""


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
    a_corner: tuple[int, int] | None = None
    """The row and column in the user's matrix of the multiply's first element of A, if known."""
    b_corner: tuple[int, int] | None = None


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


@dataclass(frozen=True)
class Timeline:
    """`states` has the rows of `timeline` and `visits` those of `boxes`, as `tables` packs them."""

    states: str = ""
    visits: str = ""
    step: int = 1
    """Cycles for each sample, outside the windows. With 1, nothing was left out."""
    windows: list[int] = field(default_factory=list)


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
    partings: list[Parting] = field(default_factory=list)
    queueing: dict[str, int] = field(default_factory=dict)
    """The warps' share of the cycles in which they waited for "issue", a pipe or "memory".

    Empty if the trace had no stages.
    """
    last_issue: int = 0
    timeline: Timeline = field(default_factory=Timeline)
