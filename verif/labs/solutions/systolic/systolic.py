"""Lab 7. A weight-stationary systolic array for 8-bit integers."""

from amaranth import Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

VALUE, SUM = signed(8), signed(20)


def delayed(m, value, cycles):
    """`value` as it was `cycles` cycles ago."""
    for _ in range(cycles):
        later = Signal.like(value)
        m.d.sync += later.eq(value)
        value = later
    return value


class Cell(wiring.Component):
    """One multiply-add. It holds two weights: the active one, and a spare."""

    left: In(VALUE)
    right: Out(VALUE)
    above: In(SUM)
    below: Out(SUM)
    weight: In(VALUE)
    load: In(1)
    swap: In(1)

    def elaborate(self, platform):
        m = Module()
        spare, active = Signal(VALUE), Signal(VALUE)
        with m.If(self.load):
            m.d.sync += spare.eq(self.weight)
        with m.If(self.swap):
            m.d.sync += active.eq(spare)
        m.d.sync += [self.right.eq(self.left), self.below.eq(self.above + self.left * active)]
        return m


class Array(wiring.Component):
    """Multiplies a `row` by a square tile in every cycle. `sums` come `latency` cycles later."""

    def __init__(self, dim):
        self.dim = dim
        self.latency = 2 * dim - 1
        super().__init__(
            {
                "row": In(VALUE).array(dim),
                "weights": In(VALUE).array(dim),
                "load": In(1),
                "swap": In(1),
                "sums": Out(SUM).array(dim),
            }
        )

    def elaborate(self, platform):
        m = Module()
        dim = self.dim
        cells = [[Cell() for n in range(dim)] for k in range(dim)]
        for k in range(dim):
            for n in range(dim):
                m.submodules[f"cell_{k}_{n}"] = cells[k][n]
        for k, row in enumerate(cells):
            left, weight = delayed(m, self.row[k], k), delayed(m, self.weights[k], k)
            for n, cell in enumerate(row):
                m.d.comb += [
                    cell.left.eq(row[n - 1].right if n else left),
                    cell.above.eq(cells[k - 1][n].below if k else 0),
                    cell.weight.eq(weight),
                    cell.load.eq(delayed(m, self.load, k + n)),
                    cell.swap.eq(delayed(m, self.swap, k + n)),
                ]
        for n, cell in enumerate(cells[-1]):
            m.d.comb += self.sums[n].eq(delayed(m, cell.below, dim - 1 - n))
        return m
