"""What the array is given in each cycle, and what must come of it."""

from collections import defaultdict
from typing import Any

import numpy as np
from amaranth.lib import wiring

from .. import Failed
from ..arrays import random_values
from ..hardware import simulate


class Schedule:
    """`row` and `weights` carry noise whenever they mean nothing, as they do in the GPU."""

    def __init__(self, rng: np.random.Generator, dim: int) -> None:
        self.dim = dim
        self.inputs: defaultdict[int, dict[str, Any]] = defaultdict(
            lambda: {"row": random_values(rng, dim), "weights": random_values(rng, dim)}
        )
        self.tiles: dict[int, Any] = {}
        """The tile that the row of each cycle is multiplied by."""

    def add_tile(self, load: int, swap: int, rows: range) -> None:
        columns = [self.inputs[load + n]["weights"] for n in range(self.dim)]
        self.inputs[load]["load"] = self.inputs[swap]["swap"] = 1
        self.tiles |= dict.fromkeys(rows, np.transpose(columns))


def compare(array: wiring.Component, schedule: Schedule, advice: str) -> None:
    """Tells a sum that is wrong from one that is only early or late."""
    lags, cycles = range(4 * schedule.dim), list(schedule.tiles)
    inputs = [schedule.inputs[cycle] for cycle in range(max(cycles) + len(lags))]
    sums = np.array([each["sums"] for each in simulate(array, inputs, ["sums"])])
    expected = np.array([inputs[cycle]["row"] @ tile for cycle, tile in schedule.tiles.items()])
    right = {lag: sums[np.add(cycles, lag)] == expected for lag in lags}
    if right[array.latency].all():
        return

    name = f"Array({schedule.dim})"
    found = [[lag for lag in lags if right[lag][:, n].all()] for n in range(schedule.dim)]
    if all(found):
        late = [each[0] for each in found]
        fix = "Set it to that." if len(set(late)) == 1 else "Delay the early columns."
        raise Failed(
            f"The sums of {name} are right, but its columns give them {late} cycles after their "
            f"row, and `latency` is {array.latency}. {fix}"
        )
    n = found.index([])
    best = max(lags, key=lambda lag: (right[lag][:, n].sum(), lag == array.latency))
    index = int(np.argmin(right[best][:, n]))
    cycle = cycles[index]
    working = "Column 0 works. Does column n get `load` n cycles later?" if n else ""
    raise Failed(
        f"{name}: the row of cycle {cycle} is {inputs[cycle]['row'].tolist()}, and column {n} of "
        f"its tile is {schedule.tiles[cycle][:, n].tolist()}.\nSo sums[{n}] should be "
        f"{expected[index, n]} in cycle {cycle + best}, but is {sums[cycle + best, n]}.\n"
        + (advice or working or "`python watch.py` shows every cycle, with easy numbers.")
    )
