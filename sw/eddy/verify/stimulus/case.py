"""A random program and its launch."""

from dataclasses import dataclass

from eddy_arch import Config

OUT_OF_LINE = "\n--\n"
INTERRUPTIONS = ("abort", "reset", "bus error")


@dataclass(frozen=True)
class Statement:
    """Assembly with a `{}` for each of `bodies`. What follows `OUT_OF_LINE` goes after the exit.

    A program still ends if a statement is removed, or is replaced by one of its bodies.
    """

    text: str
    bodies: tuple[tuple["Statement", ...], ...] = ()


Body = tuple[Statement, ...]


def _render(statements: Body) -> tuple[str, str]:
    """The code in line, and the code out of line."""
    inline, aside = [], []
    for statement in statements:
        bodies = [_render(body) for body in statement.bodies]
        here, _, there = statement.text.format(*(code for code, _ in bodies)).partition(OUT_OF_LINE)
        inline.append(here)
        aside += [there, *(code for _, code in bodies)]
    return "\n".join(inline), "\n".join(filter(None, aside))


@dataclass(frozen=True)
class Case:
    """`grid` is None for a bare program. An `interruption` cuts a first launch short."""

    config: Config
    seed: int
    prologue: str
    statements: tuple[Statement, ...]
    grid: tuple[int, int, int] | None
    block: tuple[int, int, int]
    shared_bytes: int
    accumulator_bytes: int
    data: bytes
    mem_latency: int
    stall: float
    interruption: tuple[str, int] | None  # One of `INTERRUPTIONS`, and after how many cycles.
    origin: int = 0  # The offset of the code, which the data follows.

    @property
    def source(self) -> str:
        inline, aside = _render(self.statements)
        text = "\n".join([self.prologue, inline, "exit", aside])
        return "\n".join(line.strip() for line in text.splitlines() if line.strip())

    def __str__(self) -> str:
        shape = f"grid {self.grid}, block {self.block}" if self.grid else "a bare program"
        memory = f"origin {self.origin:#x}, latency {self.mem_latency}, stall {self.stall}"
        return f"# {shape}; {memory}; interruption: {self.interruption}\n{self.source}"
