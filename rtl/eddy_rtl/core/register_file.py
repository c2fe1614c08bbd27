"""The register file: banks with a word for each thread, scalar registers and latches."""

from itertools import combinations

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config

from ..lib import sets
from ..lib.words import delayed, registered
from ..ports import layouts, payloads
from ..ports.layouts import per_lane, pulses
from ..ports.payloads import Pipe
from .bursts import LATCH_WRITE, LATCHES
from .high_halves import HighHalves, high_halves

EVENTS = "register_reads", "register_writes", "register_conflicts", "latch_reads"
"""The counters that the register file drives."""


def sources_of_beat(config: Config) -> data.StructLayout:
    """Three `registers`, of which those in `used` are read: some of them `from_latch`."""
    return data.StructLayout(
        {
            "registers": data.ArrayLayout(layouts.register_bits(config), 3),
            "used": 3,
            "doubles": 3 * config.has_fp64,  # Those whose high halves are read too.
            "from_latch": 3,
            "latch": range(LATCHES),
            "beat": range(config.beats),
            "warp": range(config.warps),
        }
    )


def read_port(config: Config) -> wiring.Signature:
    """`words` come a cycle after a `request` is `granted`, and later by `Config.read_delay`."""
    return wiring.Signature(
        {
            "request": Out(sources_of_beat(config)),
            "first": Out(1),  # Its instruction issues in this cycle.
            "later": Out(1),  # It issued before.
            "granted": In(1),
            "words": In(per_lane(config, 32)).array(3),
            "highs": In(high_halves(config.beat_lanes * config.has_fp64)).array(3),
        }
    )


def scalar_highs(config: Config) -> data.ArrayLayout:
    return data.ArrayLayout(high_halves(int(config.has_fp64)), 3)


def bank_of(config: Config, beat: Value) -> Value:
    return beat[: exact_log2(min(config.register_banks, config.beats))]


class RegisterFile(wiring.Component):
    """Each bank reads three registers of one beat a cycle, and writes one.

    Beats go to the banks in turn. So two instructions that issue in different cycles, and take
    their beats in order, never want the same bank. If they skip some and meet, the older goes
    first. Commit sees to it that `writes` never meet.

    Registers start as zero, and x0 is never written. There is no bypass.
    """

    reads: list[wiring.PureInterface]
    offered: data.View
    scalar_request: data.View
    scalars: data.View
    scalar_highs: data.View
    writes: list[stream.Interface]
    destinations: list[data.View]
    events: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        self._bank_bits = len(bank_of(config, Signal(range(config.beats))))
        events = payloads.events(config).members
        super().__init__(
            {
                "reads": In(read_port(config)).array(len(Pipe)),
                # The request that is `first`, if any is. That is known late in the cycle.
                "offered": In(sources_of_beat(config)),
                "scalar_request": In(sources_of_beat(config)),
                "scalars": Out(data.ArrayLayout(32, 3)),  # They come when `words` would.
                "scalar_highs": Out(scalar_highs(config)),
                "writes": In(pulses(layouts.result(config))).array(len(Pipe)),
                "destinations": In(LATCH_WRITE, init={"to_bank": 1}).array(len(Pipe)),
                "events": Out(data.StructLayout({name: events[name] for name in EVENTS})),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        self._arbitrate(m)
        banks, highs = zip(*(self._bank(m, n) for n in range(1 << self._bank_bits)), strict=True)
        for read in self.reads:
            bank = delayed(m, bank_of(self._config, read.request.beat), 1 + self._config.read_delay)
            for source, words in enumerate(read.words):
                for lane, word in enumerate(words):
                    m.d.comb += word.eq(Array(each[lane][source] for each in banks)[bank])
                if self._config.has_fp64:
                    of_banks = Array(each[source].as_value() for each in highs)
                    m.d.comb += read.highs[source].eq(of_banks[bank])
        if self._config.has_scalar_registers:
            self._scalars(m)
        self._count_words(m)
        return m

    def _arbitrate(self, m: Module) -> None:
        m.d.comb += [read.granted.eq(1) for read in self.reads]
        if self._config.beats == 1:  # Only the instruction that issues has anything to read.
            return
        for one, other in combinations(self.reads, 2):
            was_older = Signal()
            m.d.sync += was_older.eq(other.first | ~one.first & was_older)
            same_bank = ~bank_of(self._config, one.request.beat ^ other.request.beat).any()
            with m.If(one.request.used.any() & other.request.used.any() & same_bank):
                with m.If(one.later & (~other.later | was_older)):
                    m.d.comb += other.granted.eq(0)
                with m.Else():
                    m.d.comb += one.granted.eq(0)

    def _bank(self, m: Module, bank: int) -> tuple[list[list[Value]], list[data.View]]:
        """A RAM for each lane. Gives the three words that each has read, and the high halves."""
        config, bits = self._config, self._bank_bits
        request = Signal(sources_of_beat(config), name=f"request_{bank}")
        m.d.comb += request.eq(self.offered)
        if config.beats == 1:
            m.d.comb += request.used.eq(-1)  # Cheaper than to wait for the plan.
        else:
            with m.If(bank_of(config, self.offered.beat) != bank):
                m.d.comb += request.used.eq(0)
            for read in self.reads:
                here = bank_of(config, read.request.beat) == bank
                with m.If(read.later & read.request.used.any() & read.granted & here):
                    m.d.comb += request.eq(read.request)
        request = delayed(m, request, config.read_delay)

        writes = [
            each.valid & ~each.p.ticket.scalar & (bank_of(config, each.p.ticket.beat) == bank)
            for each in self.writes
        ]
        write = self._chosen(m, writes, f"write_{bank}")
        destination = LATCH_WRITE(_first(writes, self.destinations))
        ticket, words = write.ticket, []
        register = ticket.register[: layouts.register_bits(config)]
        sources = [Cat(each, request.beat[bits:], request.warp) for each in request.registers]
        from_latch = registered(m, request.from_latch, name=f"from_latch_{bank}")
        target = Cat(register, ticket.beat[bits:], ticket.warp)
        for lane, word in enumerate(write.value):
            changes = Cat(writes).any() & register.any() & write.mask[lane] & ~ticket.second.any()
            read = _ram(
                m,
                f"bank_{bank}_{lane}",
                (sources, request.used & ~request.from_latch),
                (target, word, changes & destination.to_bank),
            )
            if config.has_latches:
                [latched] = _ram(
                    m,
                    f"latches_{bank}_{lane}",
                    ([Cat(request.beat[bits:], request.latch)], request.from_latch.any()),
                    (
                        Cat(ticket.beat[bits:], destination.latch),
                        word,
                        changes & destination.to_latch,
                    ),
                )
                read = [Mux(from_latch[n], latched, each) for n, each in enumerate(read)]
            words.append(read)
        if not config.has_fp64:
            return words, []
        m.submodules[f"high_halves_{bank}"] = high = HighHalves(config.beat_lanes, len(target))
        return words, _connect(m, high, (sources, request), (target, write, Cat(writes).any()))

    def _scalars(self, m: Module) -> None:
        request = delayed(m, self.scalar_request, self._config.read_delay)
        writes = [each.valid & each.p.ticket.scalar for each in self.writes]
        write = self._chosen(m, writes, "scalar_write")
        register = write.ticket.register[: layouts.register_bits(self._config)]
        sources = [Cat(each, request.warp) for each in request.registers]
        target = Cat(register, write.ticket.warp)
        changes = Cat(writes).any() & register.any() & ~write.ticket.second.any()
        words = _ram(m, "scalars", (sources, request.used), (target, write.value[0], changes))
        m.d.comb += self.scalars.eq(Cat(words))
        if self._config.has_fp64:
            m.submodules.scalar_high_halves = high = HighHalves(1, len(target))
            read = _connect(m, high, (sources, request), (target, write, Cat(writes).any()))
            m.d.comb += [high.write.p.mask.eq(1), self.scalar_highs.eq(Cat(read))]

    def _count_words(self, m: Module) -> None:
        """A bank reads all its lanes, and writes only those of the mask."""
        width, events = self._config.beat_lanes, self.events
        used = [(sets.when(r.granted, r.request.used), r.request.from_latch) for r in self.reads]
        written = (
            sets.when(write.valid & to.to_bank, Mux(write.p.ticket.scalar, 1, write.p.mask))
            for write, to in zip(self.writes, self.destinations, strict=True)
        )
        from_banks = sum(sets.count(sources & ~latched) for sources, latched in used)
        from_scalars = sets.count(self.scalar_request.used)
        if self._config.has_fp64:
            for read, (sources, _) in zip(self.reads, used, strict=True):
                from_banks += sets.count(sources & read.request.doubles)
            from_scalars += sets.count(self.scalar_request.used & self.scalar_request.doubles)
        m.d.comb += [
            events.register_reads.eq(width * from_banks + from_scalars),
            events.latch_reads.eq(width * sum((each & latched).any() for each, latched in used)),
            events.register_writes.eq(sum(map(sets.count, written))),
            events.register_conflicts.eq(sum(~read.granted for read in self.reads)),
        ]

    def _chosen(self, m: Module, wanted: list[Value], name: str) -> data.View:
        """The write that is `wanted`, if any is."""
        write = Signal.like(self.writes[0].p, name=name)
        for field in "ticket", "mask":
            m.d.comb += write[field].eq(_first(wanted, [each.p[field] for each in self.writes]))
        for lane, word in enumerate(write.value):
            m.d.comb += word.eq(_first(wanted, [each.p.value[lane] for each in self.writes]))
        return write


def _connect(
    m: Module,
    high: HighHalves,
    reads: tuple[list[Value], data.View],
    write: tuple[Value, data.View, Value],
) -> list[data.View]:
    """`reads` are addresses and their request. `write` is an address, a result and an enable."""
    (sources, request), (target, result, enable) = reads, write
    m.d.comb += [
        high.sources.eq(Cat(sources)),
        high.used.eq(request.used),
        high.doubles.eq(request.doubles),
        high.write.valid.eq(enable),
        high.write.p.address.eq(target),
        high.write.p.words.eq(result.value),
        high.write.p.mask.eq(result.mask),
        high.write.p.double.eq(result.ticket.double),
        high.write.p.second.eq(result.ticket.second),
    ]
    return high.read


def _first(wanted: list[Value], values: list[Value]) -> Value:
    return Mux(wanted[0], values[0], _first(wanted[1:], values[1:])) if values[1:] else values[0]


def _ram(
    m: Module, name: str, reads: tuple[list[Value], Value], write: tuple[Value, Value, Value]
) -> list[Value]:
    """`reads` are addresses and their enables. `write` is an address, a word and an enable."""
    m.submodules[name] = ram = Memory(shape=32, depth=1 << len(write[0]), init=[])
    port = ram.write_port()
    m.d.comb += [
        wire.eq(each) for wire, each in zip((port.addr, port.data, port.en), write, strict=True)
    ]
    words = []
    for address, enable in zip(*reads, strict=True):
        port = ram.read_port()
        m.d.comb += [port.addr.eq(address), port.en.eq(enable)]
        words.append(port.data)
    return words
