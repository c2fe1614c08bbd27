"""Lab 8: one product of matrices, six times, each time on the roofline."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eddy.base.errors import Error
from eddy.base.outputs import Outputs
from eddy.runtime import Run

from .. import Attempt, Failed, Lab, Step
from ..kernels import (
    EIGHT_LANES,
    Array,
    Kernels,
    Launch,
    at_most,
    cycles,
    garbage,
    gpu,
    lines_touched,
)
from .roofline import Point, draw, is_roofline

HOME = Path(__file__).parent
M, N, K = 32, 32, 256
"""The shape that is timed."""
PICTURE = "roofline.svg"
SLOW_MEMORY = 300
"""A latency at which a command that does not wait for its copy is sure to overtake it."""


def _launch(attempt: Attempt, kernel: str, side: int, m: int, n: int, k: int) -> Launch:
    # Small integers are exact in TF32, and their sums are exact in any order.
    a, b = (attempt.rng.integers(-99, 100, shape).astype(np.float32) for shape in [(m, k), (k, n)])
    arguments: dict[str, Array | float]
    arguments = {"a": a, "b": b, "c": garbage(attempt.rng, (m, n), np.float32)}
    arguments |= {"m": m, "n": n, "k": k}
    grid, patience = (n // side, m // side), 3 * m * n * k
    return Launch(kernel, grid, (8, 8), arguments, {"c": a @ b}, patience=patience)


@dataclass(frozen=True)
class Stage:
    """One of the six kernels. A block computes `side` by `side` of the result."""

    number: int
    name: str
    side: int
    cycles: int
    advice: str
    lines: int | None = None
    on_array: bool = False

    def __call__(self, attempt: Attempt) -> str:
        kernels = Kernels(attempt, "kernels.cu", EIGHT_LANES)
        if self.on_array:
            # More blocks than fit at once, so that some find used accumulators.
            slow = Kernels(attempt, "kernels.cu", EIGHT_LANES, SLOW_MEMORY)
            slow.run(self._launch(attempt, 64, 160, 96))
            kernels.run(self._launch(attempt, 32, 32, 32))
        else:
            kernels.sanitize(self._launch(attempt, 32, 32, 64), blocks=(1, 1))
            kernels.run(self._launch(attempt, 64, 32, 32))
            kernels.run(self._launch(attempt, 32, 64, 32))
        # Only the trace tells what the copy engine read.
        run = kernels.run(self._launch(attempt, M, N, K), profile=self.on_array)
        if run.counters["matrix_rows"] and not self.on_array:
            raise Failed(
                "The results are right, but the array is for steps 5 and 6. Use the lanes."
            )

        where = self._plot(attempt, run)
        if self.lines:
            advice = "Load each number of a tile from `a` or `b` once, and then from shared memory."
            at_most(lines_touched(run), self.lines, "lines", advice)
        return f"{at_most(cycles(run), self.cycles, 'cycles', self.advice)}\n{where}"

    def _launch(self, attempt: Attempt, m: int, n: int, k: int) -> Launch:
        return _launch(attempt, self.name, self.side, m, n, k)

    def _plot(self, attempt: Attempt, run: Run) -> str:
        operations = 2 * M * N * K
        lines = lines_touched(run) + run.profile().recording.copied_lines
        intensity, rate = operations / (lines * EIGHT_LANES.bus_bytes), operations / cycles(run)
        points = attempt.kept.setdefault(PICTURE, [])
        points.append(Point(self.number, self.name, intensity, rate))
        place = f"at {intensity:.2f} operations a byte and {rate:.1f} a cycle"
        try:
            (outputs := Outputs()).implied(attempt.folder / PICTURE, is_roofline)
            outputs.write({attempt.folder / PICTURE: draw(EIGHT_LANES, points).encode()})
        except Error:  # The work is no worse for it.
            return f"{place}; not drawn, since {PICTURE} is a file of your own or cannot be written"
        return f"on {PICTURE} {place}"


def predict(attempt: Attempt) -> str:
    lines, ceiling = attempt.count("lines"), attempt.quantity("ceiling")
    given, k = Kernels(attempt, HOME / "starter" / "kernels.cu", EIGHT_LANES), 64
    run = given.run(_launch(attempt, "naive", 8, 16, 16, k))
    each_trip = lines_touched(run) // (run.counters["warps_launched"] * k)
    return (
        f"you said {lines:g} lines a trip, and the RTL touched {each_trip}\n"
        f"you said {ceiling:g} operations a cycle, and the roof is at "
        f"{2 * EIGHT_LANES.beat_lanes} / {each_trip} = {2 * EIGHT_LANES.beat_lanes / each_trip:.1f}"
    )


_PROFILE = "`eddy profile run.py -- {}` names the line that costs the most."
STAGES = (
    Stage(1, "naive", 8, 420_000, "The starter's kernel meets this as it is."),
    Stage(
        2, "coalesced", 8, 220_000, "Let threadIdx.x choose the column, and threadIdx.y the row."
    ),
    Stage(3, "shared", 8, 220_000, _PROFILE.format("shared"), lines=14_000),
    Stage(4, "registers", 32, 100_000, _PROFILE.format("registers")),
    Stage(5, "array", 32, 12_000, "Give few, large commands, from one warp.", on_array=True),
    Stage(
        6,
        "buffered",
        32,
        7_500,
        "The array waits while the copies run. Queue the next copies before you wait for the "
        "multiply that you have just queued.",
        on_array=True,
    ),
)

LAB = Lab(
    HOME,
    "GEMM in six steps, on the roofline",
    [Step("predict", predict), *(Step(stage.name, stage) for stage in STAGES)],
    prepare=gpu(EIGHT_LANES, "8-lane"),
)
