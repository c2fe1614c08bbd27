"""One sampler: its stages, wired together."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config

from ...ports.memory import texture_port, texture_reads
from . import shapes
from .addresses import AddressFinder
from .cache import TexelCache
from .descriptors import DescriptorCache
from .filter import Filter
from .footprint import FootprintFinder
from .levels import LevelChooser

EVENTS = "texture_lookups", "texture_passes", "texture_misses"


class Sampler(wiring.Component):
    """Answers each `lookup` in order, 36 cycles later if it hits. It begins a pass every cycle."""

    lookup: stream.Interface
    answer: stream.Interface
    memory: wiring.PureInterface
    invalidate: Signal
    events: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "lookup": In(stream.Signature(shapes.lookup(config))),
                "answer": Out(stream.Signature(shapes.answer(config))),
                "memory": Out(texture_port(config)),
                "invalidate": In(1),  # Empties both caches.
                "events": Out(data.StructLayout(dict.fromkeys(EVENTS, 1))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config = self._config
        # A stall has crossed many stages when it gets here, and this queue ends its way.
        m.submodules.lookups = lookups = SyncFIFO(width=shapes.lookup(config).size, depth=2)
        m.submodules.descriptors = descriptors = DescriptorCache(config)
        m.submodules.levels = levels = LevelChooser(config)
        m.submodules.footprint = footprint = FootprintFinder(config)
        m.submodules.addresses = addresses = AddressFinder(config)
        m.submodules.cache = cache = TexelCache(config)
        m.submodules.filter = filter = Filter(config)
        connect(m, flipped(self.lookup), lookups.w_stream)
        connect(m, lookups.r_stream, descriptors.lookup)
        connect(m, descriptors.described, levels.described)
        connect(m, levels.level_pass, footprint.level_pass)
        connect(m, footprint.footprint, addresses.footprint)
        connect(m, addresses.located, cache.located)
        connect(m, cache.texels, filter.texels)
        connect(m, filter.answer, flipped(self.answer))
        self._share_memory(m, descriptors.memory, cache.memory)

        request = self.memory.request
        m.d.comb += [
            descriptors.invalidate.eq(self.invalidate),
            cache.invalidate.eq(self.invalidate),
            self.events.texture_lookups.eq(self.answer.valid & self.answer.ready),
            self.events.texture_passes.eq(cache.texels.valid & cache.texels.ready),
            self.events.texture_misses.eq(request.valid & request.ready),
        ]
        return m

    def _share_memory(
        self, m: Module, first: wiring.PureInterface, second: wiring.PureInterface
    ) -> None:
        """Lines come back in order, so a queue of one bit says whose each is."""
        request, line = self.memory.request, self.memory.line
        m.submodules.askers = askers = SyncFIFO(width=1, depth=texture_reads(self._config))
        m.d.comb += [
            request.valid.eq(first.request.valid | second.request.valid),
            request.p.eq(Mux(first.request.valid, first.request.p, second.request.p)),
            first.request.ready.eq(request.ready),
            second.request.ready.eq(request.ready & ~first.request.valid),
            askers.w_en.eq(request.valid & request.ready),
            askers.w_data.eq(~first.request.valid),
            askers.r_en.eq(line.valid),
        ]
        for number, port in enumerate((first, second)):
            m.d.comb += [
                port.line.valid.eq(line.valid & (askers.r_data == number)),
                port.line.p.eq(line.p),
            ]
