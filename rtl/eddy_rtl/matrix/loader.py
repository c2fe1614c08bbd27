"""From lines of shared memory, at any byte alignment, to decoded elements."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config, trace
from eddy_arch.matrix import Slot

from ..lib.words import delayed, named, registered
from ..ports.layouts import pulses, trace_record
from . import layouts
from .decoder import Decoder
from .numbers import Numbers
from .sharing import READS_IN_FLIGHT, shared_reader
from .wires import rotated_bytes


class Loader(wiring.Component):
    """Reads a row of shared memory a cycle, so a line that lies within one row takes one cycle.

    `elements` are valid with `write`. Lines of scales are not written: they wait here for the
    lines that they apply to.
    """

    line: stream.Interface
    shared: Any
    write: Signal
    tag: data.View
    elements: list[Signal]
    record: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        self._numbers = Numbers.of(config)
        elements = layouts.line_tiles(config) * config.matrix_dim
        super().__init__(
            {
                "line": In(stream.Signature(layouts.line(config))),
                "shared": Out(shared_reader(config)),
                "write": Out(1),
                "tag": Out(layouts.line_tag(config)),
                "elements": Out(self._numbers.operand).array(elements),
                "record": Out(pulses(trace_record(config, trace.OPERAND_READ))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config = self._config
        gathered, tag, line = self._gather(m, self._request(m))

        is_scales = tag.slot.matches(Slot.A_SCALES, Slot.B_SCALES)
        for index, element in enumerate(self.elements):
            # Only a line of narrow elements reaches the later decoders.
            tile = index // config.matrix_dim
            formats = [each for each in config.formats if tile < config.line_tiles(each)]
            m.submodules[f"decoder_{index}"] = decoder = Decoder(config, formats)
            scale = Mux(tag.across, line[index], line[0])
            m.d.comb += [
                decoder.format.eq(tag.format),
                decoder.integer.eq(tag.integer),
                decoder.scale.eq(registered(m, scale, gathered & is_scales)),
                decoder.present.eq(index < tag.count),
                element.eq(decoder.operand),
            ]
            with m.Switch(tag.format):
                for bits in sorted({each.bits for each in formats}):
                    with m.Case(*(each for each in formats if each.bits == bits)):
                        first, shift = divmod(index * bits, 8)
                        m.d.comb += decoder.code.eq(Cat(line[first : first + 4])[shift:][:bits])
        m.d.comb += [
            self.write.eq(delayed(m, gathered & ~is_scales, Decoder.latency, reset=True)),
            self.tag.eq(delayed(m, tag, Decoder.latency)),
        ]
        return m

    def _request(self, m: Module) -> tuple[Value, data.View]:
        """Asks for each row that a line touches. Gives what is known about the row that arrives."""
        line, request = self.line.payload, self.shared.request
        row_bytes = layouts.shared_row_bytes(self._config)
        byte_bits = row_bytes.bit_length() - 1
        done = Signal.like(line.bytes)
        offset = named(m, (line.offset + done)[: len(line.offset)])
        room, left = row_bytes - offset[:byte_bits], line.bytes - done

        fields = {"tag": line.tag.shape(), "rotation": byte_bits, "start": len(done), "last": 1}
        part = Signal(data.StructLayout(fields))
        m.submodules.parts = parts = fifo.SyncFIFO(width=part.shape().size, depth=READS_IN_FLIGHT)
        asks = request.valid & request.ready
        m.d.comb += [
            part.tag.eq(line.tag),
            part.rotation.eq(line.offset),
            part.start.eq(done),
            part.last.eq(left <= room),
            request.valid.eq(self.line.valid & parts.w_rdy),
            request.payload.eq(offset[byte_bits:]),
            self.line.ready.eq(asks & part.last),
            parts.w_en.eq(asks),
            parts.w_data.eq(part),
            parts.r_en.eq(self.shared.data.valid),
            self.record.valid.eq(asks),
            self.record.payload.slot.eq(line.tag.slot),
            self.record.payload.offset.eq(offset),
            self.record.payload.bytes.eq(Mux(part.last, left, room)),
            self.record.payload.last.eq(part.last & line.tag.ends_command),
        ]
        with m.If(asks):
            m.d.sync += done.eq(Mux(part.last, 0, done + room))
        return parts.r_en & parts.r_rdy, data.View(part.shape(), parts.r_data)

    def _gather(
        self, m: Module, arrival: tuple[Value, data.View]
    ) -> tuple[Value, data.View, list[Signal]]:
        """Puts a line together. A row also spoils the bytes after its own, until their turn."""
        arrives, part = arrival
        arrived = delayed(m, arrives, 1, reset=True)
        part = registered(m, part, arrives)
        row = registered(m, self.shared.data.payload, arrives)
        size = layouts.line_bytes(self._config)
        line = [
            registered(m, byte, arrived & (index >= part.start))
            for index, byte in enumerate(rotated_bytes(m, row, part.rotation, size))
        ]
        return delayed(m, arrived & part.last, 1, reset=True), registered(m, part.tag), line
