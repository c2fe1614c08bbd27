"""The engine that runs copies."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config, trace

from ..lib.words import named, registered
from ..ports.layouts import pulses, trace_record
from ..ports.memory import matrix_port, texel_port
from . import layouts
from .cutter import Cutter
from .sharing import READS_IN_FLIGHT, buffered, merge, shared_reader
from .texels import TEXELS_IN_FLIGHT, TexelReader
from .wires import rotated_bytes


class Copier(wiring.Component):
    """Reads far ahead of its writes, across rows and commands, to hide the latency of memory.

    Either end may be shared memory or device memory, and with the port `texels` the source may be a
    texture. `finished` pulses as a command's last write takes effect. After `stop`, the pieces
    under way are completed, and then it is `quiet`.
    """

    command: stream.Interface
    shared: Any
    shared_write: stream.Interface
    request: stream.Interface
    line: stream.Interface
    texels: Any
    stop: Signal
    finished: Signal
    quiet: Signal
    read: stream.Interface
    written: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        self._row_bytes = layouts.shared_row_bytes(config)
        self._width = layouts.widest_line(config)
        memory = matrix_port(config).members
        super().__init__(
            {
                "command": In(stream.Signature(layouts.copy(config))),
                "shared": Out(shared_reader(config)),
                **{name: memory[name] for name in ("shared_write", "request", "line")},
                **({"texels": Out(texel_port(config))} if config.has_texel_copies else {}),
                "stop": In(1),
                "finished": Out(1),
                "quiet": Out(1),
                "read": Out(pulses(trace_record(config, trace.COPY_READ))),
                "written": Out(pulses(trace_record(config, trace.COPY_WRITE))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config = self._config
        m.submodules.cutter = cutter = Cutter(config)
        wiring.connect(m, wiring.flipped(self.command), cutter.command)
        m.d.comb += cutter.stop.eq(self.stop)

        # A piece fetches at most one line, so the second queue has room whenever the first has.
        reads_ahead = max(config.dcache_misses, 2 * READS_IN_FLIGHT)
        depth = max(reads_ahead, TEXELS_IN_FLIGHT * config.has_texel_copies)
        m.submodules.stores = stores = fifo.SyncFIFOBuffered(
            width=layouts.store(config).size + 1, depth=depth
        )
        m.submodules.lines = lines = fifo.SyncFIFOBuffered(width=8 * self._width, depth=depth)

        request = stream.Signature(self.request.payload.shape())
        reads, writes = request.create(), request.create()
        merge(m, reads, writes, self.request)
        # A read ignores these, so they need no multiplexer.
        m.d.comb += [reads.p.data.eq(writes.p.data), reads.p.mask.eq(writes.p.mask)]
        pieces, fetches = cutter.piece, stream.Signature(layouts.fetch(config)).create()
        has_room, offered = stores.w_rdy, pieces.valid
        if depth > reads_ahead:  # The memory system has no room for more reads than that.
            may_go = named(m, pieces.p.fetch.texel.wanted | (stores.level < reads_ahead))
            has_room, offered = has_room & may_go, offered & may_go
        m.d.comb += [
            pieces.ready.eq(has_room & fetches.ready),
            stores.w_en.eq(offered & fetches.ready),
            stores.w_data.eq(Cat(pieces.p.store, pieces.p.fetches)),
            fetches.valid.eq(pieces.valid & pieces.p.fetches & has_room),
            fetches.p.eq(pieces.p.fetch),
        ]
        fetches = buffered(m, "fetches", fetches)
        if config.has_texel_copies:
            self._fetch_texels_too(m, fetches, reads, lines)
        else:
            self._fetch(
                m, fetches, reads, lines.w_stream, Signal.like(lines.level, name="in_flight")
            )
        aligned = self._align(m, stores, lines)
        ready = buffered(m, "aligned", aligned)
        self._store(m, ready, writes)
        m.d.sync += self.quiet.eq(
            ~Cat(pieces.valid, stores.level, aligned.valid, ready.valid).any()
        )
        return m

    def _fetch_texels_too(self, m: Module, fetches: Any, reads: Any, lines: Any) -> None:
        """Lines must arrive in order, so the texture unit and the memories wait for each other."""
        m.submodules.reader = reader = TexelReader(self._config)
        wiring.connect(m, reader.texels, wiring.flipped(self.texels))
        plain, line = fetches.signature.create(), lines.w_stream.signature.flip().create()
        in_flight, is_texel = Signal.like(lines.level), fetches.p.texel.wanted
        self._fetch(m, plain, reads, line, in_flight)
        m.d.comb += [
            plain.valid.eq(fetches.valid & ~is_texel & ~reader.busy),
            plain.p.eq(fetches.p),
            reader.texel.valid.eq(fetches.valid & is_texel & (in_flight == 0)),
            reader.texel.p.eq(fetches.p.texel),
            fetches.ready.eq(plain.ready | reader.texel.valid & reader.texel.ready),
            lines.w_en.eq(line.valid | reader.line.valid),
            lines.w_data.eq(Mux(reader.busy, self._repeated(reader.line.p), line.p)),
        ]

    def _fetch(self, m: Module, fetches: Any, reads: Any, lines: Any, in_flight: Signal) -> None:
        shared, fetch = self.shared, fetches.p

        # The two memories answer after different times, so only one may have reads in flight.
        from_shared = Signal()
        may_read = fetches.valid & ((in_flight == 0) | (from_shared == fetch.shared))
        asks = named(m, may_read & Mux(fetch.shared, shared.request.ready, reads.ready))
        unanswered = in_flight - lines.valid
        m.d.sync += in_flight.eq(Mux(asks, unanswered + 1, unanswered))
        with m.If(may_read):
            m.d.sync += from_shared.eq(fetch.shared)

        row, line = self._repeated(shared.data.p), self._repeated(self.line.p)
        m.d.comb += [
            shared.request.valid.eq(may_read & fetch.shared),
            shared.request.p.eq(_line_of(fetch.offset, self._row_bytes)),
            reads.valid.eq(may_read & ~fetch.shared),
            reads.p.line.eq(_line_of(fetch.offset, self._config.bus_bytes)),
            fetches.ready.eq(asks),
            lines.valid.eq(shared.data.valid | self.line.valid),
            lines.payload.eq(Mux(from_shared, row, line)),
            self.read.valid.eq(asks),
            self.read.p.offset.eq(fetch.offset),
            self.read.p.bytes.eq(fetch.bytes),
        ]

    def _align(self, m: Module, stores: Any, lines: Any) -> Any:
        """Gives each piece with its bytes in their new places, in a line of the widest kind."""
        width, layout = self._width, layouts.store(self._config)
        fields = {"data": 8 * width, "mask": width, "store": layout}
        aligned = stream.Signature(data.StructLayout(fields)).create()
        store, fetches = layout(stores.r_data[:-1]), stores.r_data[-1]
        moves = aligned.ready | ~aligned.valid
        takes = named(m, moves & stores.r_rdy & (lines.r_rdy | ~fetches))
        with m.If(moves):
            m.d.sync += aligned.valid.eq(takes)

        # Zeros come only at the end of a row, when its last line is no longer needed.
        line = registered(m, Mux(store.fills, 0, lines.r_data), takes & (fetches | store.fills))
        store = registered(m, store, takes)
        run = ~(C(-1, width) << store.bytes)[:width]
        m.d.comb += [
            stores.r_en.eq(takes),
            lines.r_en.eq(takes & fetches),
            aligned.p.data.eq(Cat(rotated_bytes(m, line, store.rotation, width))),
            aligned.p.mask.eq(run << store.offset[: len(store.rotation)]),
            aligned.p.store.eq(store),
        ]
        return aligned

    def _store(self, m: Module, aligned: Any, writes: Any) -> None:
        store, shared_write, bus_bytes = aligned.p.store, self.shared_write, self._config.bus_bytes
        has_bytes = aligned.valid & store.bytes.any()
        for port, size, wanted in (
            (shared_write, self._row_bytes, store.shared),
            (writes, bus_bytes, ~store.shared),
        ):
            part = _line_of(store.offset[: len(store.rotation)], size)
            m.d.comb += [
                port.valid.eq(has_bytes & wanted),
                port.p.data.eq(aligned.p.data.word_select(part, 8 * size)),
                port.p.mask.eq(aligned.p.mask.word_select(part, size)),
            ]
        taken = Mux(store.shared, shared_write.ready, writes.ready)
        m.d.comb += [
            shared_write.p.row.eq(_line_of(store.offset, self._row_bytes)),
            writes.p.line.eq(_line_of(store.offset, bus_bytes)),
            writes.p.write.eq(1),
            aligned.ready.eq(taken | ~has_bytes),
            self.finished.eq(aligned.valid & aligned.ready & store.last),
            self.written.valid.eq(has_bytes & taken),
            self.written.p.offset.eq(store.offset),
            self.written.p.bytes.eq(store.bytes),
        ]

    def _repeated(self, line: Value) -> Value:
        return line.replicate(8 * self._width // len(line))


def _line_of(offset: Value, line_bytes: int) -> Value:
    return offset[line_bytes.bit_length() - 1 :]
