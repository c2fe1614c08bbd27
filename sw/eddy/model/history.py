"""What each warp did last, and which instruction last wrote each of its registers."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from .decode import Decoded
from .lanes import Words
from .launch import Block, Launch
from .warp import Warp

STEPS = 8
"""The instructions of a warp that a mismatch shows."""

Locate = Callable[[int], str | None]
"""Names the source line of a PC."""


@dataclass(frozen=True)
class NamedLaunch:
    """`number` counts the launches of a device, from 1."""

    number: int
    name: str | None
    registers: Launch
    locate: Locate


@dataclass(slots=True)
class Issued:
    """One instruction of a warp. It refers to no other, so keeping it keeps little."""

    launch: NamedLaunch
    cycle: int
    warp: Warp
    block: Block
    index: int  # Of the warp in its block.
    pc: int
    word: int
    mask: int


@dataclass(slots=True)
class Step:
    """An instruction with what it read. `operands` has an entry for each of `decoded.sources`."""

    issued: Issued
    decoded: Decoded | None
    operands: list[tuple[Words, tuple[Issued, ...]]]  # The value, and its writers.
    result: Words | None = None


class History:
    """Of one warp. Like its registers, this outlives blocks and launches."""

    def __init__(self, warp: Warp) -> None:
        self._warp = warp
        self.steps: deque[Step] = deque(maxlen=STEPS)
        self.writers: list[tuple[Issued, ...]] = [()] * len(warp.registers)
        """By register, newest first: each instruction that was the last to write some lane."""

    def add(self, issued: Issued, decoded: Decoded | None) -> Step:
        """Call it before the instruction executes."""
        registers, writers = self._warp.registers, self.writers
        sources = decoded.sources if decoded else ()
        step = Step(issued, decoded, [(registers[each], writers[each]) for each in sources])
        self.steps.append(step)
        if decoded and (rd := decoded.rd):
            is_whole = issued.mask == self._warp.all_lanes
            writers[rd] = (issued,) if is_whole else _still_visible(issued, writers[rd])
        return step


def _still_visible(newest: Issued, older: tuple[Issued, ...]) -> tuple[Issued, ...]:
    visible, covered = [newest], newest.mask
    for each in older:
        if each.mask & ~covered:
            visible.append(each)
            covered |= each.mask
    return tuple(visible)


def writer_of_lane(writers: tuple[Issued, ...], lane: int) -> Issued | None:
    return next((each for each in writers if each.mask >> lane & 1), None)
