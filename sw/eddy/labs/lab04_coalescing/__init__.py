"""Lab 4: an access costs as many cycles as it touches lines, which a transpose makes hard."""

from pathlib import Path

import numpy as np

from eddy.runtime import Run

from .. import Attempt, Lab, Step
from ..kernels import EIGHT_LANES, Kernels, Launch, at_most, cycles, garbage, gpu, lines_touched

HOME = Path(__file__).parent
N, TILE = 128, 32
LINES = N * N // 8
"""That the matrix fills."""
TILED_LINES = 4 * LINES
"""Twice the least, which leaves room for arguments and spilt registers."""
TILED_CYCLES = 19_000


def _launch(attempt: Attempt, kernel: str) -> Launch:
    x = attempt.rng.uniform(-100, 100, (N, N)).astype(np.float32)
    arguments = {"in": x, "out": garbage(attempt.rng, x.shape, np.float32)}
    expected = {"out": x if kernel == "copy" else x.T}
    return Launch(kernel, (N // TILE, N // TILE), TILE, arguments, expected)


def _run(attempt: Attempt, kernel: str) -> Run:
    return Kernels(attempt, "kernels.cu", EIGHT_LANES).run(_launch(attempt, kernel))


def predict(attempt: Attempt) -> str:
    lines, slowdown = attempt.count("lines_written"), attempt.quantity("slowdown")
    given = Kernels(attempt, HOME / "starter" / "kernels.cu", EIGHT_LANES)
    copy, by_rows = (given.run(_launch(attempt, name)) for name in ("copy", "by_rows"))
    return (
        f"you said {lines:,g} lines, and by_rows wrote {by_rows.counters['dcache_writes']:,}\n"
        f"you said {slowdown:g} times as slow, and it was {cycles(by_rows) / cycles(copy):.1f}"
    )


def by_columns(attempt: Attempt) -> str:
    run = _run(attempt, "by_columns")
    advice = "Threads t and t + 1 must write neighbouring floats: t belongs in the column of `out`."
    written = at_most(run.counters["dcache_writes"], LINES, "lines written", advice)
    return f"{written}, and {cycles(run):,} cycles"


def tiled(attempt: Attempt) -> str:
    Kernels(attempt, "kernels.cu", EIGHT_LANES).sanitize(_launch(attempt, "tiled"), blocks=(2, 1))
    run = _run(attempt, "tiled")
    written = run.counters["dcache_writes"]
    advice = (
        f"Of those, {lines_touched(run) - written:,} are read and {written:,} written, where "
        f"{LINES:,} of each would do. Add t to the column, both in `in` and in `out`."
    )
    return at_most(lines_touched(run), TILED_LINES, "lines", advice)


def padded(attempt: Attempt) -> str:
    run = _run(attempt, "tiled")
    advice = f"That makes {cycles(run):,} cycles. In which banks does a column of the tile lie?"
    at_most(run.counters["bank_conflicts"], 0, "bank conflicts", advice)
    advice = "`eddy profile run.py -- tiled` names the line that costs the most."
    return at_most(cycles(run), TILED_CYCLES, "cycles", advice)


LAB = Lab(
    HOME,
    "Coalescing: transpose a matrix",
    [
        Step("predict", predict),
        Step("by-columns", by_columns),
        Step("tiled", tiled),
        Step("padded", padded, needs=["tiled"]),
    ],
    prepare=gpu(EIGHT_LANES, "8-lane"),
)
