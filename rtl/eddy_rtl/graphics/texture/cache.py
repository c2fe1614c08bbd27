"""A sampler's cache of texels."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO, SyncFIFOBuffered
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config

from ...lib import sets
from ...lib.pipeline import pipeline
from ...lib.ram import block_ram
from ...lib.words import named, registered
from ...memory.shapes import hashed
from ...ports.memory import texture_misses, texture_port
from . import shapes

BANKS = 4


class TexelCache(wiring.Component):
    """Reads the four words of a pass in one cycle. A hit takes 6 cycles, and passes stay in order.

    Even rows use banks 0 and 1, and odd rows 2 and 3. Of those two, even lines use the first. Where
    that would ask one bank for two lines, the other bank holds a copy: tags are whole addresses,
    and nothing here is ever dirty.

    A miss changes its tag at once, and its pass waits in a queue while later ones look up theirs.
    The line goes into its bank when that pass leaves the queue. So many misses overlap, and none
    evicts what an earlier pass has yet to read. Each costs a cycle.
    """

    located: stream.Interface
    texels: stream.Interface
    memory: wiring.PureInterface
    invalidate: Signal

    def __init__(self, config: Config) -> None:
        self._config, self._shift = config, exact_log2(config.bus_bytes)
        self._entries = (config.texture_kib << 10) // (BANKS * config.bus_bytes)
        place = data.StructLayout({"bank": range(BANKS), "byte": self._shift})
        self._job = data.StructLayout(
            {
                "entries": data.ArrayLayout(range(self._entries), BANKS),
                "fetched": BANKS,
                "places": data.ArrayLayout(data.ArrayLayout(place, 2), 2),
                "recipe": shapes.recipe(config),
            }
        )
        lines = data.ArrayLayout(config.offset_bits - self._shift, BANKS)
        self._need = data.StructLayout({"job": self._job, "lines": lines, "wanted": BANKS})
        super().__init__(
            {
                "located": In(stream.Signature(shapes.located(config))),
                "texels": Out(stream.Signature(shapes.texels(config))),
                "memory": Out(texture_port(config)),
                "invalidate": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        misses = texture_misses(self._config)
        # The first and the third keep a miss, and a busy bus, from stalling much in one cycle.
        m.submodules.needs = needs = SyncFIFO(width=self._need.size, depth=2)
        m.submodules.jobs = jobs = SyncFIFOBuffered(width=self._job.size, depth=max(8, 2 * misses))
        m.submodules.requests = requests = SyncFIFO(width=len(self.memory.request.p), depth=2)
        m.submodules.fills = fills = SyncFIFOBuffered(width=len(self.memory.line.p), depth=misses)
        wiring.connect(m, requests.r_stream, wiring.flipped(self.memory.request))

        unfilled = Signal(range(misses + 1))
        m.d.sync += unfilled.eq(unfilled + requests.w_en - fills.r_en)
        m.d.comb += [
            needs.w_en.eq(self.located.valid),
            needs.w_data.eq(self._share_out(m)),
            self.located.ready.eq(needs.w_rdy),
            fills.w_en.eq(self.memory.line.valid),
            fills.w_data.eq(self.memory.line.p),
        ]
        self._look_up(m, needs, jobs, requests, may_miss=requests.w_rdy & (unfilled != misses))
        self._read(m, jobs, fills)
        return m

    def _share_out(self, m: Module) -> data.View:
        """Gives each texel that has any weight a bank."""
        given, need = self.located.p, Signal(self._need)
        needs_row, needs_second = [1, given.recipe.y_weight.any()], given.recipe.x_weight.any()
        m.d.comb += need.job.recipe.eq(given.recipe)
        for row, (offsets, places) in enumerate(zip(given.offsets, need.job.places, strict=True)):
            first, second = (offset[self._shift :] for offset in offsets)
            are_apart, pair = named(m, first != second), given.starts_odd ^ row
            m.d.comb += [
                places[0].bank.eq(Cat(first[0], pair)),
                places[1].bank.eq(Cat(first[0] ^ are_apart, pair)),
                *(place.byte.eq(offset) for place, offset in zip(places, offsets, strict=True)),
            ]
            for bank in range(BANKS):
                has_first = first[0] == bank % 2
                with m.If(pair == bank // 2):
                    m.d.comb += [
                        need.lines[bank].eq(Mux(has_first, first, second)),
                        need.wanted[bank].eq(
                            needs_row[row] & (has_first | needs_second & are_apart)
                        ),
                    ]
        for entry, line in zip(need.job.entries, need.lines, strict=True):
            m.d.comb += entry.eq(hashed(line[1:], len(entry)))
        return need

    def _look_up(self, m: Module, needs: Any, jobs: Any, requests: Any, may_miss: Value) -> None:
        """Asks for one missing line a cycle, lowest bank first."""
        need, job = self._need(needs.r_data), Signal(self._job)
        absent, asks = Signal(BANKS), Signal(BANKS)
        m.d.comb += job.eq(need.job)
        for bank, line in enumerate(need.lines):
            m.submodules[f"tags_{bank}"] = tags = Memory(
                shape=len(line), depth=self._entries, init=[]
            )
            read, write = tags.read_port(domain="comb"), tags.write_port()
            entry, present = job.entries[bank], Signal(self._entries, name=f"present_{bank}")
            m.d.comb += [
                *(port.addr.eq(entry) for port in (read, write)),
                absent[bank].eq(
                    need.wanted[bank] & ~(sets.has(present, entry) & (read.data == line))
                ),
                write.data.eq(line),
                write.en.eq(asks[bank]),
            ]
            filled = present | sets.only(entry, self._entries, asks[bank])
            m.d.sync += present.eq(sets.when(~self.invalidate, filled))

        # What is absent is judged once, since an invalidation may come between two requests.
        fetched, left = Signal(BANKS), Signal(BANKS)
        missing = named(m, Mux(fetched.any(), left, absent))
        works = needs.r_rdy & jobs.w_rdy
        m.d.comb += [
            asks.eq(sets.when(works & may_miss, sets.only_lowest(missing))),
            requests.w_en.eq(asks.any()),
            requests.w_data.eq(Array(need.lines)[sets.lowest(missing)]),
            job.fetched.eq(fetched | asks),
            jobs.w_data.eq(job),
            jobs.w_en.eq(works & (missing == asks)),
            needs.r_en.eq(jobs.w_en),
        ]
        m.d.sync += [fetched.eq(sets.when(~jobs.w_en, fetched | asks)), left.eq(missing & ~asks)]

    def _read(self, m: Module, jobs: Any, fills: Any) -> None:
        """Writes the oldest job's lines to their banks, and then reads its words."""
        job, filled, whole = self._job(jobs.r_data), Signal(BANKS), stream.Signature(0).create()
        awaited = named(m, job.fetched & ~filled)
        written = named(m, sets.when(jobs.r_rdy & fills.r_rdy, sets.only_lowest(awaited)))
        moves = pipeline(m, whole, self.texels, stages=2)
        m.d.comb += [
            fills.r_en.eq(written.any()),
            whole.valid.eq(jobs.r_rdy & ~awaited.any()),
            jobs.r_en.eq(whole.valid & whole.ready),
        ]
        m.d.sync += filled.eq(sets.when(~jobs.r_en, filled | written))

        lines = []
        for bank, entry in enumerate(job.entries):
            write, line = block_ram(
                m, f"bank_{bank}", len(fills.r_data), self._entries, entry, moves
            )
            m.d.comb += [
                write.en.eq(written[bank]),
                write.addr.eq(entry),
                write.data.eq(fills.r_data),
            ]
            lines.append(line)

        job, each = registered(m, job, moves, "reading"), Signal.like(self.texels.p)
        for words, places in zip(each.words, job.places, strict=True):
            for word, place in zip(words, places, strict=True):
                candidates = Array(line.word_select(place.byte[2:], 32) for line in lines)
                m.d.comb += word.eq(
                    named(m, Value.cast(candidates[place.bank])) >> 8 * place.byte[:2]
                )
        m.d.comb += [
            each.recipe.eq(job.recipe),
            self.texels.p.eq(registered(m, each, moves, "texels")),
        ]
