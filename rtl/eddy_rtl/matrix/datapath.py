"""Everything that moves in step with a row: the feeder, the array and the adders below it."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..lib.words import delayed, delays, registered
from . import accumulators, layouts
from .accumulators import BANKS
from .adder import ColumnAdder
from .buffers import OperandBuffer
from .feeder import Feeder
from .numbers import Numbers
from .own_array import build_array
from .wires import exchanged

READ_LATENCY = 2
"""From asking for accumulators until the adders have them."""


class Datapath(wiring.Component):
    """A pipeline with no stalls of its own: to hold it, its parent stops its clock enable.

    `written` is the row whose accumulators are being set to `totals`.
    """

    sweep: stream.Interface
    row_index: data.View
    row: list[Signal]
    weights_index: data.View
    weights: list[Signal]
    accumulators: Any
    panel_freed: Signal
    written: data.View
    totals: list[Signal]
    events: data.View

    def __init__(self, config: Config, array: type | None = None) -> None:
        self._config, self._array = config, array
        self._numbers = Numbers.of(config)
        dim, operand = config.matrix_dim, self._numbers.operand
        super().__init__(
            {
                "sweep": In(stream.Signature(layouts.sweep(config))),
                "row_index": Out(layouts.row_index(config)),
                "row": In(operand).array(dim),
                "weights_index": Out(layouts.weights_index(config)),
                "weights": In(operand).array(layouts.line_tiles(config) * dim),
                "accumulators": Out(accumulators.array_port(config)),
                "panel_freed": Out(1),
                "written": Out(layouts.row(config)),
                "totals": Out(32).array(config.sweep_tiles * dim),
                "events": Out(layouts.SWEEP_EVENTS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        update_cycles = READ_LATENCY + ColumnAdder.latency
        m.submodules.feeder = feeder = Feeder(self._config, spacing=update_cycles)
        m.submodules.array = array = build_array(self._array, self._config)

        wiring.connect(m, wiring.flipped(self.sweep), feeder.sweep)
        m.d.comb += [
            self.row_index.eq(feeder.row_index),
            self.weights_index.eq(feeder.weights_index),
            self.panel_freed.eq(feeder.panel_freed),
            self.events.eq(feeder.events),
        ]
        for taken, given in zip(array.row + array.weights, self.row + self.weights, strict=True):
            m.d.comb += taken.eq(given)
        control = delayed(m, feeder.control, OperandBuffer.latency, reset=True)
        for name, _ in control.shape():
            if name in array.signature.members and array.signature.members[name].flow is In:
                m.d.comb += getattr(array, name).eq(control[name])

        summed = OperandBuffer.latency - 1 + array.latency
        rows = delays(m, feeder.row, summed + ColumnAdder.latency, reset=True)
        reading, read, adding = rows[summed - READ_LATENCY : summed + 1]
        writing, port = rows[-1], self.accumulators
        m.d.comb += [
            port.reads.eq(reading.valid & ~reading.overwrite),
            port.source.eq(reading.place),
            port.target.eq(writing.place),
            self.written.eq(writing),
        ]
        self._announce(m, rows, summed - READ_LATENCY)

        for n, old in enumerate(self._placed(m, port.old, read)):
            numbers = self._numbers_of_column(n)
            unused_bits = self._numbers.guard_bits - numbers.guard_bits
            m.submodules[f"adder_{n}"] = adder = ColumnAdder(numbers)
            m.d.comb += [
                adder.sum.eq(array.sums[n].shift_right(unused_bits)),
                Value.cast(adder.scale).eq(array.scales[n]),
                adder.old.eq(registered(m, Mux(read.overwrite, 0, old))),
                adder.integer.eq(adding.integer),
                self.totals[n].eq(adder.new),
            ]
        wanted = [writing.valid & (n < writing.columns) for n in range(len(self.totals))]
        m.d.comb += port.writes.eq(Cat(self._placed(m, wanted, writing)))
        for new, total in zip(port.new, self._placed(m, self.totals, writing), strict=True):
            m.d.comb += new.eq(total)
        return m

    def _numbers_of_column(self, column: int) -> Numbers:
        """Floats fill one tile, or two if they are sparse."""
        sees_floats = column < (1 + self._config.sparsity) * self._config.matrix_dim
        return self._numbers if sees_floats else self._numbers.integers

    def _placed(self, m: Module, columns: Sequence[Value], row: data.View) -> list[Value]:
        """Moves values between the array's columns and their places in a row of the RAM.

        A sweep of fewer tiles than that row holds may start at a later tile of it.
        """
        dim = self._config.matrix_dim
        tile = row.place.word[dim.bit_length() - 1 :]
        moved = [exchanged(m, columns[n::dim], tile) for n in range(dim)]
        return [each for tiles in zip(*moved, strict=True) for each in tiles]

    def _announce(self, m: Module, rows: list[data.View], reading_stage: int) -> None:
        """Says which banks the `rows` will need once they have moved on by a stage."""
        upcoming, writer = self.accumulators.upcoming, rows[-2]
        m.d.comb += upcoming.writes.eq(sets.only(writer.place.bank, BANKS, writer.valid))
        if reading_stage == 0:  # The array is so short that the next row is not known yet.
            m.d.comb += upcoming.reads.eq(-1)
        else:
            reader = rows[reading_stage - 1]
            reads = reader.valid & ~reader.overwrite
            m.d.comb += upcoming.reads.eq(sets.only(reader.place.bank, BANKS, reads))
