"""What holds the registers: a bank has one of these, and so have the scalar registers."""

from amaranth import Module
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..ports.layouts import pulses
from .high_halves import HighHalves, high_halves, register_read, register_write


class RegisterRam(wiring.Component):
    """A RAM for each lane, with three read ports and one write port. Reads take a cycle."""

    reads: list[data.View]
    words: list[data.View]
    highs: list[data.View]
    write: stream.Interface

    def __init__(self, lanes: int, address_bits: int, fp64: bool) -> None:
        self._lanes, self._address_bits, self._fp64 = lanes, address_bits, fp64
        super().__init__(
            {
                "reads": In(register_read(lanes, address_bits)).array(3),
                "words": Out(data.ArrayLayout(32, lanes)).array(3),
                "highs": Out(high_halves(lanes * fp64)).array(3),
                "write": In(pulses(register_write(lanes, address_bits))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        write = self.write.p
        changes = self.write.valid & write.keeps_low_half & ~write.second
        for lane in range(self._lanes):
            ram = Memory(shape=32, depth=1 << self._address_bits, init=[])
            m.submodules[f"lane_{lane}"] = ram
            writer = ram.write_port()
            m.d.comb += [
                writer.addr.eq(write.address),
                writer.data.eq(write.words[lane]),
                writer.en.eq(changes & write.mask[lane]),
            ]
            for read, words in zip(self.reads, self.words, strict=True):
                reader = ram.read_port()
                m.d.comb += [
                    reader.addr.eq(read.address),
                    reader.en.eq(read.lanes[lane]),
                    words[lane].eq(reader.data),
                ]

        if self._fp64:
            m.submodules.high_halves = high = HighHalves(self._lanes, self._address_bits)
            wiring.connect(m, wiring.flipped(self.write), high.write)
            for source in range(3):
                m.d.comb += high.reads[source].eq(self.reads[source])
                m.d.comb += self.highs[source].eq(high.highs[source])
        return m
