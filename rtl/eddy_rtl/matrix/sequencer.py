"""Cuts a strip of B into sweeps: as few as the array and the weights allow."""

from amaranth import C, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.words import least, named
from . import layouts


class Sequencer(wiring.Component):
    """Goes through a `strip` slice by slice, and through each slice from left to right.

    A sweep takes one tile. It takes two if they are integers (`int8_pairs`) or sparse (`sparsity`),
    and four if they are both. `survey` is that of the strip, and there is no latency.
    """

    strip: stream.Interface
    survey: data.View
    sweep: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "strip": In(stream.Signature(layouts.strip(config))),
                "survey": In(layouts.survey(config)),
                "sweep": Out(stream.Signature(layouts.sweep(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        dim, strip, sweep = self._config.matrix_dim, self.strip.payload, self.sweep.payload
        tile, slice = Signal.like(sweep.tile), Signal.like(sweep.slice)
        self._choose_tiles(m, tile, slice)

        columns_left = named(m, (strip.columns - dim * tile)[: len(strip.columns)])
        room = named(m, dim * (sweep.more_tiles + 1))
        ends_slice = named(m, columns_left <= room)
        is_last_slice = slice == strip.last_slice

        # A command's first slice may have to overwrite. Its last one turns -0 into +0, and any NaN
        # into the canonical one, as adding zeros would have.
        skips = Signal()
        if self._config.skip_zeros:
            needed = self._among(self.survey.needed[slice], tile, sweep.more_tiles)
            m.d.comb += skips.eq(
                ~needed & ~sweep.overwrite & ~(strip.in_last_panel & is_last_slice)
            )

        m.d.comb += [
            sweep.rows.eq(Mux(skips, 1, strip.rows)),
            sweep.columns.eq(Mux(skips, 0, least(columns_left, room))),
            sweep.slice_number.eq(strip.slice_number | slice),
            sweep.target.eq(strip.target + tile),
            sweep.stride.eq(strip.stride),
            sweep.accumulators.eq(strip.accumulators),
            sweep.overwrite.eq(strip.overwrite & (slice == 0)),
            sweep.integer.eq(strip.integer),
            sweep.slice.eq(slice),
            sweep.tile.eq(tile),
            sweep.ends_strip.eq(ends_slice & is_last_slice),
            sweep.ends_panel.eq(sweep.ends_strip & strip.ends_panel),
            sweep.ends_command.eq(sweep.ends_strip & strip.ends_command),
            self.sweep.valid.eq(self.strip.valid),
            self.strip.ready.eq(self.sweep.ready & sweep.ends_strip),
        ]
        with m.If(self.sweep.valid & self.sweep.ready):
            m.d.sync += tile.eq(Mux(ends_slice, 0, tile + sweep.more_tiles + 1))
            m.d.sync += slice.eq(Mux(sweep.ends_strip, 0, slice + ends_slice))
        return m

    def _choose_tiles(self, m: Module, tile: Signal, slice: Signal) -> None:
        """The most that fit in the cells, and whose sums lie in one row of the accumulator RAM."""
        config, strip, sweep = self._config, self.strip.payload, self.sweep.payload
        products = Mux(strip.integer & config.has_int8_pairs, 2, 1)
        # The last assignment wins.
        for tiles in (each for each in (2, 4) if each <= config.sweep_tiles):
            aligned = ((tile | strip.target | strip.stride) & tiles - 1) == 0
            with m.If(aligned & (tiles <= products)):
                m.d.comb += sweep.more_tiles.eq(tiles - 1)
            if config.sparsity:
                dense = self._among(self.survey.dense[slice], tile, C(tiles - 1))
                with m.Elif(aligned & (tiles <= 2 * products) & ~dense):
                    m.d.comb += [sweep.more_tiles.eq(tiles - 1), sweep.sparse.eq(1)]

    def _among(self, marks: Value, tile: Signal, more_tiles: Value) -> Value:
        """Whether `tile`, or one of so many after it, is marked."""
        return (marks >> tile & (C(2) << more_tiles) - 1).any()
