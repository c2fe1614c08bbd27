"""Lab 16: the rasteriser's edge test, alone and then in the rasteriser."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from amaranth.lib.wiring import In, Out
from numpy.typing import NDArray

from .. import Attempt, Failed, Lab, Step
from ..hardware import BLOCK_SECONDS, student_class
from ..rasteriser import EDGE, FAN, FAN_SIDE, PIXEL, Triangle, fan, rasterise
from . import blocks, scanlines

COLUMNS = 2, 4, 8, 16
"""Those of every `raster_width`."""
SIDE = 24


def _edge_test(attempt: Attempt, columns: int = 4) -> Any:
    ports = {"edge": In(EDGE), "inside": Out(columns).array(2)}
    return student_class(attempt, "edge.py:EdgeTest", ports, columns, clocked=False)


def _drawn(attempt: Attempt, triangles: Sequence[Triangle], side: int) -> NDArray[np.bool_]:
    """What the rasteriser makes of them with the student's test, if that is right."""
    covered = rasterise(_edge_test(attempt), triangles, side)
    for corners, got in zip(triangles, covered, strict=True):
        if len(wrong := np.argwhere(got != scanlines.covered(corners, side))):
            y, x = wrong[0]
            raise Failed(
                f"The triangle {', '.join(map(str, corners))} {'has' if got[y, x] else 'lacks'} "
                f"pixel ({x}, {y}), and is wrong in {len(wrong)} in all. Put these corners in "
                "draw.py to see it."
            )
    return covered


def predict(attempt: Attempt) -> str:
    return f"you said {attempt.count('twice', 'pixel'):g} pixels; `fan` counts them"


def inside(attempt: Attempt) -> str:
    for columns in COLUMNS:
        edges = blocks.between_centres(attempt.rng, columns)
        blocks.compare(_edge_test(attempt, columns)(columns), edges)
    return f"right for {len(edges)} edges at each width, with no pixel's centre on any"


def triangle(attempt: Attempt) -> str:
    """One of them reaches far out of the picture."""
    triangles: list[Triangle] = []
    while len(triangles) < 3:
        reach = 30_000 if len(triangles) == 2 else SIDE // 2
        far = np.array([(0, -1), (1, 1), (-1, 1)]) * attempt.rng.uniform(0.5, 1, (3, 2))
        far[0] *= SIDE / 2 / reach
        corners = np.round((SIDE / 2 + reach * far) * PIXEL) / PIXEL
        if not scanlines.on_edges(found := [(x, y) for x, y in corners.tolist()], SIDE).any():
            triangles.append(found)
    pixels = _drawn(attempt, triangles, SIDE).sum()
    return f"the rasteriser drew 3 triangles with your test, and all {pixels} pixels are right"


def ties(attempt: Attempt) -> str:
    for columns in COLUMNS:
        edges = blocks.through_centres(attempt.rng, columns)
        blocks.compare(_edge_test(attempt, columns)(columns), edges)
    return f"right for {len(edges)} edges at each width, each through a pixel's centre"


def _fan(attempt: Attempt) -> str:
    attempt.kept["fan"] = _drawn(attempt, FAN, FAN_SIDE)
    # Its shared edges have other slopes, and meet a centre every few pixels.
    x, y = (attempt.rng.integers(4, 12, 2) + 0.5).tolist()
    quarters = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    steps = (quarters * attempt.rng.integers(1, 4, (4, 2))).tolist()
    _drawn(attempt, fan((x, y), [(x + 4 * dx, y + 4 * dy) for dx, dy in steps]), 16)
    shared = np.any([scanlines.on_edges(each, FAN_SIDE) for each in FAN], axis=0).sum()
    return (
        "no pixel of two fans is drawn twice, and none is left out\n"
        f"In the handout's, {shared} pixels lie on shared edges; "
        f"you said {attempt.count('twice', 'pixel'):g}."
    )


def middle(attempt: Attempt) -> str:
    owner = int(np.argmax(attempt.kept["fan"][:, FAN_SIDE // 2, FAN_SIDE // 2]))
    if (said := attempt.count("middle", "triangle", "number")) != owner:
        raise Failed(
            f"Triangle {said:g} does not get the middle pixel. That pixel is on two edges of each "
            "triangle: in which one are both of them top or left edges?"
        )
    return f"triangle {owner} has the middle pixel on its top edge and on its left"


LAB = Lab(
    Path(__file__).parent,
    "An edge test, and your own triangle",
    [
        Step("predict", predict),
        Step("inside", inside, cpu_seconds=BLOCK_SECONDS),
        Step("triangle", triangle, needs=["inside"]),
        Step("ties", ties, needs=["inside"], cpu_seconds=BLOCK_SECONDS),
        Step("fan", _fan, needs=["predict", "ties"]),
        Step("middle", middle, needs=["fan"]),
    ],
)
