"""The array with what makes it faster: wide weights, pairs of integers, and 2:4 sparsity."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amaranth import Array, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.matrix import SPARSE_GROUP

from ..components import require_driven
from ..lib.words import delayed, delays, named, registered
from . import layouts
from .array import CELL_INPUTS, SystolicArray, ports
from .cell import Cell
from .numbers import Numbers, is_nonzero

CHOICES = 4
"""A weight's `choice` names its element of A: 0 for that of its row, or one of a group's three."""


class Total(NamedTuple):
    sum: Value
    scale: Value


def wide_ports(numbers: Numbers, config: Config) -> dict[str, wiring.Member]:
    sums = config.sweep_tiles * numbers.dim
    return ports(numbers) | {
        "weights": In(numbers.operand).array(layouts.line_tiles(config) * numbers.dim),
        "tile": In(range(config.sweep_tiles)),
        "sparse": In(1),
        "sums": Out(numbers.sum).array(sums),
        "scales": Out(numbers.scale).array(sums),
    }


class WideArray(SystolicArray):
    """A `SystolicArray` that holds up to four tiles of B, and gives the `sums` of each in turn.

    - `weight_columns` cuts it into bands of columns, and `weights` has a column for each band. So a
      tile loads in as many cycles as a band has columns.
    - `int8_pairs` gives it a second plane of cells, which have no exponents and so are small. Both
      planes get the same row of A.
    - With `sparsity`, half of a column has room for the weights of a `sparse` tile that are not
      zero. The sum is cut between the halves, and each half serves its own tile.

    Each tile has its own `load`. While its columns go in, `tile` says which it is. `swap` may come
    a cycle after the last `load`.
    """

    tile: Signal
    sparse: Signal

    def __init__(self, numbers: Numbers, config: Config) -> None:
        self._config = config
        self._weight = data.StructLayout(
            {"value": numbers.operand, "choice": range(CHOICES if config.sparsity else 1)}
        )
        super().__init__(numbers, wide_ports(numbers, config))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, numbers, dim = self._config, self._numbers, self._numbers.dim

        # Cell (k, n) takes tap k + n of each of these.
        self._rows = [delays(m, each, 2 * dim - 2) for each in self.row]
        self._swaps = delays(m, self.swap, 2 * dim - 2, reset=True)
        in_use = registered(m, registered(m, self.sparse & config.sparsity, self.load), self.swap)
        self._is_sparse = delays(m, in_use, self.latency)

        weights = list(self._skewed_weights(m))
        kinds = [numbers, numbers.integers][: 1 + config.has_int8_pairs]
        planes = [self._plane(m, number, kind, weights) for number, kind in enumerate(kinds)]

        for n in range(dim):
            feet, middles = (
                [self._straightened(m, plane[k][n], k + n) for plane in planes]
                for k in (dim - 1, dim // 2 - 1)
            )
            halves = [each for pair in zip(feet, middles, strict=True) for each in pair]
            for tile in range(config.sweep_tiles):
                sparse = halves[tile] if config.sparsity else feet[tile]
                dense = feet[tile] if tile < len(feet) else sparse
                outputs = self.sums[tile * dim + n], self.scales[tile * dim + n]
                for output, *values in zip(outputs, sparse, dense, strict=True):
                    m.d.comb += Value.cast(output).eq(Mux(self._is_sparse[-1], *values))
        return m

    def _skewed_weights(self, m: Module) -> Iterator[list[data.View]]:
        """For each column of cells, the weight that passes by each of them."""
        dim = self._numbers.dim
        band = dim // layouts.line_tiles(self._config)
        for first in range(0, dim, band):
            column = self.weights[first // band * dim :][:dim]
            weights = [Signal(self._weight) for _ in column]
            m.d.comb += [each.value.eq(given) for each, given in zip(weights, column, strict=True)]
            if self._config.sparsity:
                groups = (column[k : k + SPARSE_GROUP] for k in range(0, dim, SPARSE_GROUP))
                kept = [each for group in groups for each in self._two_of_four(m, group)]
                with m.If(self.sparse):
                    m.d.comb += [each.eq(kept[k % len(kept)]) for k, each in enumerate(weights)]
            yield from [[delayed(m, each, first + k) for k, each in enumerate(weights)]] * band

    def _two_of_four(self, m: Module, group: Sequence[data.View]) -> list[data.View]:
        """Two weights that include those that are not zero, in their order.

        The first is one of weights 0 to 2, and the second one of 1 to 3.
        """
        a, b, c, d = (named(m, is_nonzero(each)) for each in group)
        choices = Mux(a, 1, Mux(b, 2, 3)), Mux(d | ~(a | b), 3, Mux(c | ~a, 2, 1))
        kept = [Signal(self._weight) for _ in choices]
        for first, (weight, choice) in enumerate(zip(kept, choices, strict=True)):
            low, middle, high = group[first : first + 3]
            m.d.comb += weight.choice.eq(choice)
            m.d.comb += weight.value.eq(Mux(choice == 1, low, Mux(choice == 2, middle, high)))
        return kept

    def _plane(
        self, m: Module, number: int, numbers: Numbers, weights: list[list[data.View]]
    ) -> list[list[Cell]]:
        dim, half = numbers.dim, numbers.dim // 2
        loads = []
        for sparse_tile in (2 * number + 1, 2 * number):  # For the upper half, and the lower.
            own = self.tile == Mux(self.sparse, sparse_tile, number)
            loads.append(delays(m, named(m, self.load & own), 2 * dim - 2, reset=True))

        cells = [[self.cell(numbers) for _ in range(dim)] for _ in range(dim)]
        require_driven(cells[0][0], CELL_INPUTS)
        for k, row in enumerate(cells):
            for n, cell in enumerate(row):
                m.submodules[f"cell_{number}_{k}_{n}"] = cell
                weight, load, swap = weights[n][k], loads[k // half][k + n], self._swaps[k + n]
                choice = registered(m, registered(m, weight.choice, load), swap)
                left = self._numbers.operand(named(m, self._chosen(k, k + n, choice)))
                m.d.comb += [cell.load.eq(load), cell.swap.eq(swap)]
                for field, _ in numbers.operand:
                    m.d.comb += cell.left[field].eq(left[field])
                    m.d.comb += cell.weight[field].eq(weight.value[field])

                # The sum is a cycle behind its scale.
                cut_scale, cut_sum = self._is_sparse[k + n : k + n + 2] if k == half else (0, 0)
                if k:
                    m.d.comb += cell.scale_above.eq(Mux(cut_scale, 0, cells[k - 1][n].scale_below))
                    m.d.comb += cell.sum_above.eq(Mux(cut_sum, 0, cells[k - 1][n].sum_below))
        return cells

    def _chosen(self, k: int, tap: int, choice: Value) -> Value:
        """The element of A for the weight in a cell of row `k`."""
        group, first = divmod(k % (self._numbers.dim // 2), 2)
        elements = [k, *range(SPARSE_GROUP * group + first, SPARSE_GROUP * group + first + 3)]
        return Value.cast(Array(Value.cast(self._rows[each][tap]) for each in elements)[choice])

    def _straightened(self, m: Module, cell: Cell, behind: int) -> Total:
        """The total of a cell that works so far `behind` the corner, in step with the others."""
        wait = self.latency - behind - 2
        # The second plane has no guard bits.
        missing = 0 if len(cell.sum_below) == self._numbers.sum.width else self._numbers.guard_bits
        total = delayed(m, cell.sum_below, wait).shift_left(missing)
        return Total(total, Value.cast(delayed(m, cell.scale_below, wait + 1)))
