"""Cuts a copy into pieces that each lie within one line at both ends."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.words import least, named
from . import layouts


class Cutter(wiring.Component):
    """Gives a piece a cycle. Here a line is a beat of the bus, a row of shared memory, or a
    texel as it is once converted.

    So a copy moves a line a cycle if its ends are aligned alike, and half of that otherwise. One
    with nothing to write still gives a piece, of no bytes. `stop` drops the rest of a copy.
    """

    command: stream.Interface
    piece: stream.Interface
    stop: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "command": In(stream.Signature(layouts.copy(config))),
                "piece": Out(stream.Signature(layouts.piece(config))),
                "stop": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        command, piece = self.command.payload, self.piece.payload
        cutting = Signal()
        # Each has the next byte's offset, and the bytes and rows that are left, with this row.
        source, target = Signal.like(command.source), Signal.like(command.target)
        source_row, target_row = Signal.like(source.offset), Signal.like(target.offset)
        row_begins = Signal()

        def begin_row(offsets: tuple[Value, Value], source_rows: Value, target_rows: Value) -> None:
            m.d.sync += [
                row_begins.eq(1),
                source.offset.eq(offsets[0]),
                source_row.eq(offsets[0]),
                source.rows.eq(source_rows),
                source.bytes.eq(Mux(source_rows.any(), command.source.bytes, 0)),
                target.offset.eq(offsets[1]),
                target_row.eq(offsets[1]),
                target.rows.eq(target_rows),
                target.bytes.eq(Mux(target_rows.any(), command.target.bytes, 0)),
            ]

        begins_line, source_run, _ = self._run(m, source, self._source_line_mask())
        _, target_run, target_fits = self._run(m, target, self._line_mask(command.target))
        fills = source.bytes == 0
        size = named(m, Mux(fills, target_run, least(source_run, target_run)))
        ends_row = target_fits & (fills | (source_run >= target_run))
        ends = named(m, ends_row & (~target.rows[1:].any() | (target.bytes == 0)))

        m.d.sync += self.command.ready.eq(0)
        with m.If(self.piece.ready):
            m.d.sync += self.piece.valid.eq(0)
        with m.If(self.stop):
            m.d.sync += cutting.eq(0)
        with m.Elif(~cutting):
            m.d.sync += cutting.eq(self.command.valid & ~self.command.ready)
            offsets = command.source.offset, command.target.offset
            begin_row(offsets, command.source.rows, command.target.rows)
        with m.Elif(self.piece.ready | ~self.piece.valid):
            m.d.sync += [
                self.command.ready.eq(ends),
                cutting.eq(~ends),
                self.piece.valid.eq(1),
                piece.fetch.offset.eq(source.offset),
                piece.fetch.shared.eq(command.source.shared),
                piece.fetches.eq(~fills & target.bytes.any() & (row_begins | begins_line)),
                piece.fetch.bytes.eq(least(source_run, target.bytes)),
                piece.store.offset.eq(target.offset),
                piece.store.shared.eq(command.target.shared),
                piece.store.bytes.eq(size),
                piece.store.rotation.eq(source.offset - target.offset),
                piece.store.fills.eq(fills),
                piece.store.last.eq(ends),
            ]
            with m.If(ends_row):
                offsets = source_row + command.source.stride, target_row + command.target.stride
                begin_row(offsets, source.rows - source.rows.any(), target.rows - 1)
            with m.Else():
                m.d.sync += [
                    row_begins.eq(0),
                    source.offset.eq(source.offset + size),
                    source.bytes.eq(Mux(fills, 0, source.bytes - size)),
                    target.offset.eq(target.offset + size),
                    target.bytes.eq(target.bytes - size),
                ]
        if self._config.has_texel_copies:
            self._walk_texels(m, cutting, begins_line, ends_row)
        return m

    def _walk_texels(self, m: Module, cutting: Value, fetches: Value, ends_row: Value) -> None:
        """Gives each piece the next texel that has not been fetched."""
        first, texel = self.command.payload.texel, Signal(layouts.texel(self._config))
        with m.If(~cutting):
            m.d.sync += texel.eq(first)
        with m.Elif(self.piece.ready | ~self.piece.valid):
            m.d.sync += [
                self.piece.payload.fetch.texel.eq(texel),
                texel.place.x.eq(Mux(ends_row, first.place.x, texel.place.x + fetches)),
                texel.place.y.eq(texel.place.y + ends_row),
            ]

    def _line_mask(self, side: data.View) -> Value:
        """The bits of an offset that count the bytes within a line of that side's memory."""
        config = self._config
        return Mux(side.shared, layouts.shared_row_bytes(config) - 1, config.bus_bytes - 1)

    def _source_line_mask(self) -> Value:
        command = self.command.payload
        if not self._config.has_texel_copies:
            return self._line_mask(command.source)
        of_texel = ((1 << command.texel.conversion.log_bytes) - 1) & layouts.MAX_TEXEL_BYTES - 1
        return Mux(command.texel.wanted, of_texel.as_unsigned(), self._line_mask(command.source))

    def _run(self, m: Module, side: data.View, last: Value) -> tuple[Value, Value, Value]:
        """Whether a side stands at the start of a line, its bytes in that line, and if that is all.

        Only the low bits are compared, since a carry chain as long as `bytes` would be slow.
        """
        bits = layouts.widest_line(self._config).bit_length()
        room = named(m, ((~side.offset & last) + 1)[:bits])
        fits = named(m, ~side.bytes[bits:].any() & (side.bytes[:bits] <= room))
        return (side.offset & last) == 0, named(m, Mux(fits, side.bytes[:bits], room)), fits
