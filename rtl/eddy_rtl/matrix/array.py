"""The grid of cells, with the delay lines that skew what goes in and straighten what comes out."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..components import require_driven
from ..lib.words import delayed, delays
from .cell import Cell
from .numbers import Numbers

CELL_INPUTS = "left weight load swap scale_above sum_above"


def ports(numbers: Numbers) -> dict[str, wiring.Member]:
    return {
        "row": In(numbers.operand).array(numbers.dim),
        "weights": In(numbers.operand).array(numbers.dim),
        "load": In(1),
        "swap": In(1),
        "sums": Out(numbers.sum).array(numbers.dim),
        "scales": Out(numbers.scale).array(numbers.dim),
    }


class SystolicArray(wiring.Component):
    """Multiplies a `row` of A by a square tile of B every cycle; `sums` come `latency` later.

    Cell (k, n) holds B[k, n], and works k + n cycles behind the corner. So do `load` and `swap`,
    which cross the array as diagonal waves:

    - With `load`, `weights` is column 0 of the next tile. The other columns follow, one a cycle.
    - `swap` brings that tile into use for the rows of later cycles. It may come one cycle after
      `load`, and the next `load` may come with it.

    To try another cell, set `cell` in a subclass, and give that as `Components.array`.
    """

    cell: type[Cell] = Cell

    row: list[Signal]
    weights: list[Signal]
    load: Signal
    swap: Signal
    sums: list[Signal]
    scales: list[Signal]

    def __init__(self, numbers: Numbers, members: dict[str, wiring.Member] | None = None) -> None:
        self._numbers = numbers
        self.latency = 2 * numbers.dim
        super().__init__(members or ports(numbers))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        dim = self._numbers.dim
        loads = delays(m, self.load, 2 * dim - 2, reset=True)
        swaps = delays(m, self.swap, 2 * dim - 2, reset=True)

        cells = [[self.cell(self._numbers) for _ in range(dim)] for _ in range(dim)]
        require_driven(cells[0][0], CELL_INPUTS)
        for k, row in enumerate(cells):
            left = delayed(m, self.row[k], k)
            weight = delayed(m, self.weights[k], k)
            for n, cell in enumerate(row):
                m.submodules[f"cell_{k}_{n}"] = cell
                m.d.comb += [
                    cell.left.eq(row[n - 1].right if n else left),
                    cell.weight.eq(weight),
                    cell.load.eq(loads[k + n]),
                    cell.swap.eq(swaps[k + n]),
                    cell.scale_above.eq(cells[k - 1][n].scale_below if k else 0),
                    cell.sum_above.eq(cells[k - 1][n].sum_below if k else 0),
                ]

        for n, cell in enumerate(cells[-1]):
            m.d.comb += [
                self.scales[n].eq(delayed(m, cell.scale_below, dim - n)),
                self.sums[n].eq(delayed(m, cell.sum_below, dim - 1 - n)),
            ]
        return m
