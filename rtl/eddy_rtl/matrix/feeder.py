"""Keeps the array busy: streams one sweep's rows while it loads the next one's weights."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.matrix import MAX_ROWS

from ..lib.words import delayed, delays, named, registered
from . import layouts
from .accumulators import locate


class Feeder(wiring.Component):
    """Gives indices into the operand buffers, and the array's `load` and `swap` beside them.

    A `sweep` is offered once its operands are in the buffers, and taken when its weights have left
    them. It needs as many cycles as it has rows, but no fewer than `dim`. `row` is one cycle behind
    `row_index`. A row waits while an earlier one, of the last `spacing`, has the same accumulators.
    """

    sweep: stream.Interface
    weights_index: Signal
    load: Signal
    swap: Signal
    row_index: Signal
    row: data.View
    panel_freed: Signal

    def __init__(self, config: Config, spacing: int) -> None:
        self._config = config
        self._spacing = spacing
        super().__init__(
            {
                "sweep": In(stream.Signature(layouts.sweep(config))),
                "weights_index": Out(range(layouts.WEIGHT_TILES * config.matrix_dim)),
                "load": Out(1),
                "swap": Out(1),
                "row_index": Out(range(layouts.PANELS * MAX_ROWS)),
                "row": Out(layouts.row(config)),
                "panel_freed": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        dim_bits = self._config.matrix_dim.bit_length() - 1

        # The sweep whose weights are in the cells' spare registers, or on their way there.
        has_spare = Signal()
        spare = registered(m, self.sweep.payload, self.load)
        column = self.weights_index[:dim_bits]
        m.d.comb += [
            self.load.eq(self.sweep.valid & (column == 0) & (self.swap | ~has_spare)),
            self.sweep.ready.eq(column.all()),
        ]
        m.d.sync += has_spare.eq(self.load | (has_spare & ~self.swap))
        with m.If(self.load | column.any()):
            m.d.sync += self.weights_index.eq(self.weights_index + 1)

        # The sweep whose rows are going in.
        sweeping = Signal()
        sweep = Signal.like(spare)
        panel = Signal(range(layouts.PANELS))
        index = Signal(range(MAX_ROWS))
        feeds = Signal()
        fed = delays(m, feeds, self._spacing, reset=True)[1:]
        targets = delays(m, sweep.target, self._spacing)[1:]
        clashes = [was & (each == sweep.target) for was, each in zip(fed, targets, strict=True)]
        ends = named(m, feeds & (sweep.rows == 1))
        m.d.comb += [
            feeds.eq(sweeping & ~Cat(clashes).any()),
            self.row_index.eq(Cat(index, panel)),
            self.swap.eq(has_spare & (ends | ~sweeping)),
            self.panel_freed.eq(ends & sweep.ends_panel),
        ]
        m.d.sync += [
            sweeping.eq(self.swap | (sweeping & ~ends)),
            panel.eq(panel + self.panel_freed),
        ]
        with m.If(self.swap):
            m.d.sync += [sweep.eq(spare), index.eq(0)]
        with m.Elif(feeds):
            m.d.sync += [
                index.eq(index + 1),
                sweep.rows.eq(sweep.rows - 1),
                sweep.target.eq(sweep.target + sweep.stride),
            ]

        row = Signal.like(self.row)
        word = sweep.target.shift_left(dim_bits)
        m.d.comb += [
            row.valid.eq(feeds),
            row.place.eq(locate(m, self._config, word, sweep.accumulators)),
            row.columns.eq(sweep.columns),
            row.overwrite.eq(sweep.overwrite),
            row.integer.eq(sweep.integer),
            row.ends_command.eq(ends & sweep.ends_command),
            self.row.eq(delayed(m, row, 1, reset=True)),
        ]
        return m
