"""Keeps the array busy: streams one sweep's rows while it loads the next one's weights."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.matrix import MAX_ROWS

from ..lib.words import delayed, delays, named, registered
from . import layouts
from .accumulators import locate


class Feeder(wiring.Component):
    """Gives indices into the operand buffers, and the array's controls beside them.

    A `sweep` is offered once its operands are in the buffers, and taken when its weights have left
    them. It needs a cycle for each of its rows, or the cycles of loading its weights if those are
    more. `row` is one cycle behind `row_index`. A row waits while an earlier one, of the last
    `spacing`, has any of its accumulators.
    """

    sweep: stream.Interface
    weights_index: data.View
    control: data.View
    row_index: data.View
    row: data.View
    panel_freed: Signal
    events: data.View

    def __init__(self, config: Config, spacing: int) -> None:
        self._config = config
        self._spacing = spacing
        super().__init__(
            {
                "sweep": In(stream.Signature(layouts.sweep(config))),
                "weights_index": Out(layouts.weights_index(config)),
                "control": Out(layouts.array_control(config)),
                "row_index": Out(layouts.row_index(config)),
                "row": Out(layouts.row(config)),
                "panel_freed": Out(1),
                "events": Out(layouts.SWEEP_EVENTS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, swap = self._config, self.control.swap
        has_spare, spare = self._load(m)

        # The sweep whose rows are going in.
        sweeping = Signal()
        sweep = Signal.like(spare)
        panel = Signal(range(layouts.PANELS))
        index = Signal(range(MAX_ROWS))
        feeds = Signal()
        ends = named(m, feeds & (sweep.rows == 1))
        m.d.comb += [
            feeds.eq(sweeping & ~self._clashes(m, feeds, sweep)),
            self.row_index.vector.eq(Cat(index, panel)),
            swap.eq(has_spare & (ends | ~sweeping)),
            self.panel_freed.eq(ends & sweep.ends_panel),
        ]
        m.d.sync += [
            sweeping.eq(swap | (sweeping & ~ends)),
            panel.eq(panel + self.panel_freed),
        ]
        with m.If(swap):
            m.d.sync += [sweep.eq(spare), index.eq(spare.slice * layouts.few_rows(config))]
        with m.Elif(feeds):
            m.d.sync += [
                index.eq(index + 1),
                sweep.rows.eq(sweep.rows - 1),
                sweep.target.eq(sweep.target + sweep.stride),
            ]

        row = Signal.like(self.row)
        word = sweep.target.shift_left(config.matrix_dim.bit_length() - 1)
        # A sparse sweep has two tiles without pairing.
        is_paired = sweep.columns > Mux(sweep.sparse.any(), 2, 1) * config.matrix_dim
        m.d.comb += [
            row.valid.eq(feeds & sweep.columns.any()),
            row.place.eq(locate(m, config, word, sweep.accumulators)),
            row.columns.eq(sweep.columns),
            row.slice_number.eq(sweep.slice_number),
            row.overwrite.eq(sweep.overwrite),
            row.integer.eq(sweep.integer),
            row.ends_command.eq(ends & sweep.ends_command),
            self.row.eq(delayed(m, row, 1, reset=True)),
            self.events.paired_rows.eq(row.valid & is_paired),
            self.events.sparse_rows.eq(row.valid & sweep.sparse.any()),
            self.events.skipped_sweeps.eq(feeds & ~row.valid & config.skip_zeros),
        ]
        return m

    def _load(self, m: Module) -> tuple[Value, data.View]:
        """Loads a sweep's tiles, one after another, into the cells' spare registers.

        Gives whether the last tile of a sweep is there or on its way, and that sweep.
        """
        config, sweep, control = self._config, self.sweep.payload, self.control
        dim = config.matrix_dim
        column = Signal(range(dim // layouts.line_tiles(config)))
        tile = Signal.like(control.tile)
        strip = Signal(range(layouts.strips(config)))
        has_spare = Signal()

        is_last_tile = sweep.columns <= dim * (tile + 1)
        moves = named(m, control.load | column.any())
        ends_tile = named(m, moves & column.all())
        first = Cat(sweep.tile | tile, strip)
        m.d.comb += [
            control.load.eq(self.sweep.valid & (column == 0) & (control.swap | ~has_spare)),
            control.tile.eq(tile),
            control.sparse.eq(sweep.sparse),
            self.weights_index.vector.eq(dim * first | column),
            self.weights_index.slice.eq(sweep.slice),
            self.sweep.ready.eq(ends_tile & is_last_tile),
        ]
        m.d.sync += [
            has_spare.eq(control.load & is_last_tile | has_spare & ~control.swap),
            column.eq(column + moves),
            tile.eq(Mux(self.sweep.ready, 0, tile + ends_tile)),
            strip.eq(strip + (self.sweep.ready & sweep.ends_strip)),
        ]
        return has_spare, registered(m, sweep, control.load)

    def _clashes(self, m: Module, feeds: Value, sweep: data.View) -> Value:
        """Whether a row that is still on its way has some of the accumulators of the next.

        Each has an aligned run of groups. Two such runs overlap if they differ in low bits only.
        """
        fed, targets, more_tiles = (
            delays(m, each, self._spacing, reset=each is feeds)[1:]
            for each in (feeds, sweep.target, sweep.more_tiles)
        )
        overlaps = (
            (target | more | sweep.more_tiles) == (sweep.target | more | sweep.more_tiles)
            for target, more in zip(targets, more_tiles, strict=True)
        )
        return (Cat(fed) & Cat(overlaps)).any()
