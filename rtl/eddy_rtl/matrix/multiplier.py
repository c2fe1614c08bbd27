"""The engine that runs multiplies."""

from typing import Any

from amaranth import EnableInserter, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config, trace
from eddy_arch.matrix import Slot

from ..lib import sets
from ..ports.layouts import pulses, trace_record
from . import accumulators, layouts
from .buffers import OperandBuffer
from .datapath import Datapath
from .loader import Loader
from .sequencer import Sequencer
from .sharing import buffered, shared_reader
from .surveyor import Surveyor
from .walker import Walker


class Multiplier(wiring.Component):
    """Runs commands in order, and loads the next one's operands during the last one's rows.

    The array moves only in cycles with `advance`. `finished` pulses once for each command. `read`
    and `row` are for the trace.
    """

    command: stream.Interface
    shared: Any
    accumulators: Any
    advance: Signal
    finished: Signal
    read: stream.Interface
    row: stream.Interface
    events: data.View

    def __init__(self, config: Config, array: type | None = None) -> None:
        self._config, self._array = config, array
        super().__init__(
            {
                "command": In(stream.Signature(layouts.multiply(config))),
                "shared": Out(shared_reader(config)),
                "accumulators": Out(accumulators.array_port(config)),
                "advance": In(1),
                "finished": Out(1),
                "read": Out(pulses(trace_record(config, trace.OPERAND_READ))),
                "row": Out(pulses(trace_record(config, trace.ROW))),
                "events": Out(layouts.SWEEP_EVENTS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, advance = self._config, self.advance
        m.submodules.walker = walker = Walker(config)
        m.submodules.loader = loader = Loader(config)
        m.submodules.surveyor = surveyor = Surveyor(config)
        m.submodules.rows = rows = OperandBuffer(config, layouts.row_index(config))
        m.submodules.weights = weights = OperandBuffer(config, layouts.weights_index(config))
        # A strip waits in the first queue from when its lines are asked for, and in the second
        # from when the last has come. A panel of A is loaded before its strips.
        m.submodules.strips = strips = self._queue(layouts.strip(config))
        m.submodules.surveys = surveys = self._queue(layouts.survey(config))
        sequencer, datapath = Sequencer(config), Datapath(config, self._array)
        m.submodules.sequencer = EnableInserter(advance)(sequencer)
        m.submodules.datapath = EnableInserter(advance)(datapath)

        connect(m, flipped(self.command), walker.command)
        connect(m, buffered(m, "lines", walker.line), loader.line)
        connect(m, walker.strip, strips.w_stream)
        connect(m, sequencer.sweep, datapath.sweep)
        connect(m, loader.shared, flipped(self.shared))
        connect(m, loader.record, flipped(self.read))
        connect(m, datapath.accumulators, flipped(self.accumulators))
        m.d.comb += [
            surveyor.write.eq(loader.write),
            surveys.w_en.eq(surveyor.survey.valid),
            surveys.w_data.eq(surveyor.survey.payload),
            sequencer.strip.valid.eq(surveys.r_rdy),
            sequencer.strip.payload.eq(strips.r_data),
            sequencer.survey.eq(surveys.r_data),
            strips.r_en.eq(advance & sequencer.strip.ready),
            surveys.r_en.eq(strips.r_en),
            walker.panel_freed.eq(advance & datapath.panel_freed),
            self.finished.eq(advance & datapath.written.ends_command),
            self.events.eq(sets.when(advance, datapath.events.as_value())),
        ]

        for watcher in (surveyor, rows, weights):
            m.d.comb += watcher.tag.eq(loader.tag)
            m.d.comb += [each.eq(loader.elements[n]) for n, each in enumerate(watcher.elements)]
        for buffer, slot, index, vectors in (
            (rows, Slot.A, datapath.row_index, datapath.row),
            (weights, Slot.B, datapath.weights_index, datapath.weights),
        ):
            m.d.comb += [
                buffer.write.eq(loader.write & (loader.tag.slot == slot)),
                buffer.advance.eq(advance),
                buffer.index.eq(index),
                *(each.eq(given) for each, given in zip(vectors, buffer.vectors, strict=True)),
            ]
        self._trace(m, datapath)
        return m

    def _queue(self, payload: data.Layout) -> fifo.SyncFIFO:
        return fifo.SyncFIFO(width=max(payload.size, 1), depth=layouts.strips(self._config))

    def _trace(self, m: Module, datapath: Datapath) -> None:
        written, record = datapath.written, self.row.payload
        m.d.comb += [
            self.row.valid.eq(self.advance & written.valid),
            record.bank.eq(written.place.bank),
            record.word.eq(written.place.word),
            record.slice.eq(written.slice_number),
            record.columns.eq(written.columns),
            *(each.eq(total) for each, total in zip(record.value, datapath.totals, strict=True)),
        ]
