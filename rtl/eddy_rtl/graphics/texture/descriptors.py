"""The descriptors that a sampler has used last."""

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.textures import DESCRIPTOR_BYTES

from ...lib import sets
from ...lib.pipeline import pipeline
from ...lib.words import named, registered
from ...ports.memory import descriptor_lines, texture_port
from . import shapes

ENTRIES = 8


class DescriptorCache(wiring.Component):
    """Adds its descriptor to a lookup, in one cycle. One that misses waits for memory.

    Any entry can hold any descriptor, and they are replaced in turn.
    """

    lookup: stream.Interface
    described: stream.Interface
    memory: wiring.PureInterface
    invalidate: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "lookup": In(stream.Signature(shapes.lookup(config))),
                "described": Out(stream.Signature(shapes.described(config))),
                "memory": Out(texture_port(config)),
                "invalidate": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        handle = self.lookup.p.handle
        m.submodules.entries = entries = Memory(
            shape=shapes.DESCRIPTOR.size, depth=ENTRIES, init=[]
        )
        read, write = entries.read_port(domain="comb"), entries.write_port()
        tags = [Signal.like(handle, name=f"tag_{n}", reset_less=True) for n in range(ENTRIES)]
        present, victim = Signal(ENTRIES), Signal(range(ENTRIES))
        hits = named(m, present & Cat(tag == handle for tag in tags))

        found = stream.Signature(0).create()
        moves = pipeline(m, found, self.described, stages=1)
        m.d.comb += [
            found.valid.eq(self.lookup.valid & hits.any()),
            self.lookup.ready.eq(found.ready & hits.any()),
            read.addr.eq(sets.lowest(hits)),
            self.described.p.lookup.eq(registered(m, self.lookup.p, moves, "lookup")),
            self.described.p.texture.eq(registered(m, read.data, moves, "texture")),
            write.addr.eq(victim),
        ]

        self._fetch(m, self.lookup.valid & ~hits.any(), write.data, write.en)
        with m.If(write.en):
            m.d.sync += [present.eq(present | sets.only(victim, ENTRIES)), victim.eq(victim + 1)]
            for number, tag in enumerate(tags):
                with m.If(victim == number):
                    m.d.sync += tag.eq(handle)
        with m.If(self.invalidate):
            m.d.sync += [present.eq(0), victim.eq(0)]
        return m

    def _fetch(self, m: Module, misses: Value, descriptor: Signal, is_whole: Signal) -> None:
        """Reads the lookup's descriptor, which is several lines or a part of one."""
        request, line = self.memory.request, self.memory.line
        lines, shift = descriptor_lines(self._config), exact_log2(self._config.bus_bytes)
        offset = self.lookup.p.handle << shapes.HANDLE_SHIFT
        asked, arrived, waiting = Signal(range(lines)), Signal(range(lines)), Signal()

        m.d.comb += request.p.eq(offset[shift:] | asked)
        with m.If(misses & ~waiting):
            m.d.sync += [waiting.eq(1), request.valid.eq(1)]
        with m.If(request.valid & request.ready):
            m.d.sync += [asked.eq(asked + 1), request.valid.eq(asked != lines - 1)]

        within = offset[:shift][exact_log2(DESCRIPTOR_BYTES) :]
        part = line.p.word_select(within, len(descriptor) // lines)
        m.d.sync += is_whole.eq(line.valid & (arrived == lines - 1))
        with m.If(line.valid):
            m.d.sync += [arrived.eq(arrived + 1), descriptor.eq(Cat(descriptor[len(part) :], part))]
        with m.If(is_whole):
            m.d.sync += waiting.eq(0)
