"""Lines that no program can cover, each with its reason."""

from collections.abc import Sequence
from dataclasses import dataclass

from .counts import Line, Source


@dataclass(frozen=True)
class Exclusion:
    """Every line of `file` that has one of `texts` in it, so an edit elsewhere does not move it.

    A line that misses more than `branches` is still missed.
    """

    file: str
    texts: tuple[str, ...]
    reason: str
    branches: int = 1


EXCLUSIONS = (
    Exclusion(
        "core/issue.py",
        ("It filled after the scheduler chose", "self.waits.scheduler.eq(0)"),
        "Most queues say a cycle ahead that they will be full. Only a user's scheduler that takes "
        "longer can offer a warp that finds one of those full.",
        branches=2,
    ),
    Exclusion(
        "lib/words.py",
        ("Mux(condition, ~value, value)",),
        "The matrix unit's decoder shares this with UINT8, which is never negative.",
    ),
    Exclusion(
        "matrix/decoder.py",
        ("m.If(nan)", "self._special.eq(1), self._magnitude.eq(0)"),
        "Each format has this branch, and FP4 without a scale has no NaN.",
    ),
    Exclusion(
        "memory/bus.py",
        ("allowed & store.valid", "store.payload.data", "store.payload.strobe"),
        "Each client has this branch, and an instruction cache never stores.",
        branches=2,
    ),
)

Uses = dict[Exclusion, list[tuple[Source, Line]]]


def apply(sources: Sequence[Source], exclusions: Sequence[Exclusion] = EXCLUSIONS) -> Uses:
    """Excuses the lines that were missed. Gives each exclusion's files and lines."""
    used: Uses = {exclusion: [] for exclusion in exclusions}
    for exclusion, lines in used.items():
        for source in (each for each in sources if each.path.match(exclusion.file)):
            for line in source.lines:
                named = any(text in line.text for text in exclusion.texts)
                if named and 0 < len(line.missed) <= exclusion.branches:
                    line.excuse = exclusion.reason
                    lines.append((source, line))
    return used
