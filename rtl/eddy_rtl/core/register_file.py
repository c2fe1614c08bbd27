"""The register file: banks with a word for each thread, scalar registers and latches."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config

from ..lib import sets
from ..lib.words import delayed, named, registered
from ..ports import beats, layouts, payloads
from ..ports.layouts import per_lane, pulses
from ..ports.payloads import Pipe, Route
from .high_halves import high_halves
from .latches import DESTINATION, Latches
from .register_ram import RegisterRam

EVENTS = "register_reads", "register_writes", "register_conflicts", "latch_reads"
"""The counters that the register file drives."""


def sources_of_beat(config: Config) -> data.StructLayout:
    """Three `registers`, of which those in `used` are read. `payloads.plan` says how."""
    return data.StructLayout(
        {
            "vector_lanes": payloads.vector_lanes(config),
            "registers": data.ArrayLayout(layouts.register_bits(config), 3),
            "used": 3,
            "doubles": 3 * config.has_fp64,  # Those whose high halves are read too.
            "routes": payloads.routes(config),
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


class _Read(NamedTuple):
    """What a bank has read for each source."""

    words: Sequence[Sequence[Value]]
    highs: Sequence[data.View]


class RegisterFile(wiring.Component):
    """Each bank reads three registers of one beat a cycle, and writes one.

    Beats go to the banks in turn. So two instructions that issue in different cycles, and take
    their beats in order, never want the same bank. If they skip some and meet, the older goes
    first. Commit sees to it that `writes` never meet.

    Registers start as zero, and x0 is never written. There is no bypass.
    """

    reads: list[wiring.PureInterface]
    offered: data.View
    scalar_sources: Signal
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
                "scalar_sources": In(3),  # Those of `offered` that the scalar registers read.
                "scalars": Out(data.ArrayLayout(32, 3)),  # They come when `words` would.
                "scalar_highs": Out(scalar_highs(config)),
                "writes": In(pulses(layouts.result(config))).array(len(Pipe)),
                "destinations": In(DESTINATION, init={"to_bank": 1}).array(len(Pipe)),
                "events": Out(data.StructLayout({name: events[name] for name in EVENTS})),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        self._arbitrate(m)
        banks = [self._bank(m, number) for number in range(1 << self._bank_bits)]
        for read in self.reads:
            bank = delayed(m, bank_of(self._config, read.request.beat), 1 + self._config.read_delay)
            for source, words in enumerate(read.words):
                for lane, word in enumerate(words):
                    m.d.comb += word.eq(Array(each.words[source][lane] for each in banks)[bank])
                if self._config.has_fp64:
                    of_banks = Array(each.highs[source].as_value() for each in banks)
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

    def _request(self, m: Module, bank: int) -> data.View:
        """The one that a bank serves."""
        config = self._config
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
        return delayed(m, request, config.read_delay)

    def _bank(self, m: Module, bank: int) -> _Read:
        config, request = self._config, self._request(m, bank)
        row = Cat(request.beat[self._bank_bits :], request.warp)
        ram = self._ram(m, f"bank_{bank}", config.beat_lanes, request, row)
        for source, read in enumerate(ram.reads):
            m.d.comb += read.lanes.eq(self._lanes(request, source, Route.BANK))

        pipes = [
            each.valid & ~each.p.ticket.scalar & (bank_of(config, each.p.ticket.beat) == bank)
            for each in self.writes
        ]
        write = self._chosen(m, pipes, f"write_{bank}")
        target = Cat(write.ticket.beat[self._bank_bits :], write.ticket.warp)
        self._write(m, ram, Cat(pipes).any(), write, target)
        m.d.comb += ram.write.p.keeps_low_half.eq(
            _first(pipes, [each.to_bank for each in self.destinations])
        )
        if not config.has_latches:
            return _Read(ram.words, ram.highs)

        others = {Route.FIRST_SOURCE: ram.words[0]}
        for pipe, is_writing, to in zip(Pipe, pipes, self.destinations, strict=True):
            route, latches = Route.latch_of(pipe), Latches(config.beat_lanes, len(row))
            m.submodules[f"{pipe.name.lower()}_latches_{bank}"] = latches
            changes = is_writing & to.to_latch & ~write.ticket.second.any()
            m.d.comb += [
                latches.source.eq(row),
                latches.read.eq((request.used & Cat(x == route for x in request.routes)).any()),
                latches.target.eq(target),
                latches.lanes.eq(sets.when(changes, write.mask)),
                latches.new.eq(write.value),
            ]
            others[route] = latches.words

        routes, routed = registered(m, request.routes, name=f"routes_{bank}"), []
        for source, words in enumerate(ram.words):
            for route, other in others.items():
                words = [Mux(routes[source] == route, *x) for x in zip(other, words, strict=True)]
            routed.append(words)
        return _Read(routed, ram.highs)

    def _lanes(self, request: data.View, source: int, route: Route) -> Value:
        """The lanes that read a source by `route`. Without scalar registers, all or none do."""
        config = self._config
        lanes = Const(1).replicate(config.beat_lanes)
        if config.has_scalar_registers:
            lanes = beats.part(config, request.vector_lanes[source], request.beat)
        return sets.when(request.used[source] & (request.routes[source] == route), lanes)

    def _scalars(self, m: Module) -> None:
        request = Signal.like(self.offered)
        m.d.comb += [request.eq(self.offered), request.used.eq(self.scalar_sources)]
        request = delayed(m, request, self._config.read_delay)
        ram = self._ram(m, "scalars", 1, request, request.warp)
        pipes = [each.valid & each.p.ticket.scalar for each in self.writes]
        write = self._chosen(m, pipes, "scalar_write")
        self._write(m, ram, Cat(pipes).any(), write, write.ticket.warp)
        m.d.comb += [
            *(read.lanes.eq(read.used) for read in ram.reads),
            ram.write.p.mask.eq(1),
            ram.write.p.keeps_low_half.eq(1),
            self.scalars.eq(Cat(ram.words)),
            self.scalar_highs.eq(Cat(ram.highs)),
        ]

    def _ram(self, m: Module, name: str, lanes: int, request: data.View, row: Value) -> RegisterRam:
        """One that reads the registers of `request` in a `row`: a warp, or a beat of one."""
        address_bits = layouts.register_bits(self._config) + len(row)
        m.submodules[name] = ram = RegisterRam(lanes, address_bits, self._config.has_fp64)
        for source, read in enumerate(ram.reads):
            m.d.comb += [
                read.address.eq(Cat(request.registers[source], row)),
                read.used.eq(request.used[source]),
                read.double.eq(request.doubles >> source),
            ]
        return ram

    def _write(
        self, m: Module, ram: RegisterRam, valid: Value, result: data.View, row: Value
    ) -> None:
        register = result.ticket.register[: layouts.register_bits(self._config)]
        m.d.comb += [
            ram.write.valid.eq(valid & register.any()),
            ram.write.p.address.eq(Cat(register, row)),
            ram.write.p.words.eq(result.value),
            ram.write.p.mask.eq(result.mask),
            ram.write.p.double.eq(result.ticket.double),
            ram.write.p.second.eq(result.ticket.second),
        ]

    def _count_words(self, m: Module) -> None:
        """The high halves of a double are read in all lanes of a beat, and never from a latch."""
        config, events = self._config, self.events
        from_banks, from_latches = [], []
        for read in self.reads:
            request = read.request
            of_bank, of_latches = (
                Cat(sets.union(self._lanes(request, n, x) for x in routes) for n in range(3))
                for routes in ([Route.BANK], [Route.latch_of(pipe) for pipe in Pipe])
            )
            highs = config.beat_lanes * sets.count(request.used & request.doubles)
            from_banks.append(named(m, Mux(read.granted, sets.count(of_bank) + highs, 0)))
            from_latches.append(named(m, Mux(read.granted, sets.count(of_latches), 0)))
        from_scalars = Cat(self.scalar_sources, self.scalar_sources & self.offered.doubles)
        written = (
            sets.when(
                write.valid & (to.to_bank | write.p.ticket.second.any()),
                Mux(write.p.ticket.scalar, 1, write.p.mask),
            )
            for write, to in zip(self.writes, self.destinations, strict=True)
        )
        m.d.comb += [
            events.register_reads.eq(sum(from_banks) + sets.count(from_scalars)),
            events.latch_reads.eq(sum(from_latches)),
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


def _first(wanted: list[Value], values: list[Value]) -> Value:
    return Mux(wanted[0], values[0], _first(wanted[1:], values[1:])) if values[1:] else values[0]
