"""Everything that moves in step with a row: the feeder, the array and the adders below it."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.matrix import MAX_ROWS

from ..lib import sets
from ..lib.words import delayed, delays, registered
from . import accumulators, layouts
from .accumulators import BANKS
from .adder import ColumnAdder
from .array import SystolicArray, build_array
from .buffers import OperandBuffers
from .feeder import Feeder
from .numbers import Numbers

READ_LATENCY = 2
"""From asking for accumulators until the adders have them."""


class Datapath(wiring.Component):
    """A pipeline with no stalls of its own: to hold it, its parent stops its clock enable.

    `finished` is high while the last row of a command is being written.
    """

    sweep: stream.Interface
    row_index: Signal
    row: list[Signal]
    weights_index: Signal
    weights: list[Signal]
    accumulators: Any
    panel_freed: Signal
    finished: Signal

    def __init__(self, config: Config, array: type | None = None) -> None:
        self._config, self._array = config, array or SystolicArray
        self._numbers = Numbers.of(config)
        dim = config.matrix_dim
        super().__init__(
            {
                "sweep": In(stream.Signature(layouts.sweep(config))),
                "row_index": Out(range(layouts.PANELS * MAX_ROWS)),
                "row": In(self._numbers.operand).array(dim),
                "weights_index": Out(range(layouts.WEIGHT_TILES * dim)),
                "weights": In(self._numbers.operand).array(dim),
                "accumulators": Out(accumulators.port(config, dim)),
                "panel_freed": Out(1),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        update_cycles = READ_LATENCY + ColumnAdder.latency
        m.submodules.feeder = feeder = Feeder(self._config, spacing=update_cycles)
        m.submodules.array = array = build_array(self._array, self._numbers)

        wiring.connect(m, wiring.flipped(self.sweep), feeder.sweep)
        m.d.comb += [
            self.row_index.eq(feeder.row_index),
            self.weights_index.eq(feeder.weights_index),
            self.panel_freed.eq(feeder.panel_freed),
            array.load.eq(delayed(m, feeder.load, OperandBuffers.latency, reset=True)),
            array.swap.eq(delayed(m, feeder.swap, OperandBuffers.latency, reset=True)),
        ]
        for k in range(self._config.matrix_dim):
            m.d.comb += [array.row[k].eq(self.row[k]), array.weights[k].eq(self.weights[k])]

        summed = OperandBuffers.latency - 1 + array.latency
        rows = delays(m, feeder.row, summed + ColumnAdder.latency, reset=True)
        reading, read, adding = rows[summed - READ_LATENCY : summed + 1]
        writing, port = rows[-1], self.accumulators
        m.d.comb += [
            port.reads.eq(reading.valid & ~reading.overwrite),
            port.source.eq(reading.place),
            port.target.eq(writing.place),
            self.finished.eq(writing.ends_command),
        ]
        self._announce(m, rows, summed - READ_LATENCY)
        for n in range(self._config.matrix_dim):
            m.submodules[f"adder_{n}"] = adder = ColumnAdder(self._numbers)
            m.d.comb += [
                adder.sum.eq(array.sums[n]),
                adder.scale.eq(array.scales[n]),
                adder.old.eq(registered(m, Mux(read.overwrite, 0, port.old[n]))),
                adder.integer.eq(adding.integer),
                port.new[n].eq(adder.new),
                port.writes[n].eq(writing.valid & (n < writing.columns)),
            ]
        return m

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
