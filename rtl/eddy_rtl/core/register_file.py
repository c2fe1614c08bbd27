"""The register file: a word for each thread in the banks, and one for each warp beside them."""

from itertools import combinations

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config

from ..lib.words import registered
from ..ports import layouts
from ..ports.layouts import per_lane, pulses
from ..ports.payloads import Pipe


def sources_of_beat(config: Config) -> data.StructLayout:
    """Three `registers`, of which those in `used` are read."""
    return data.StructLayout(
        {
            "registers": data.ArrayLayout(layouts.register_bits(config), 3),
            "used": 3,
            "beat": range(config.beats),
            "warp": range(config.warps),
        }
    )


def read_port(config: Config) -> wiring.Signature:
    """`words` come in the cycle after a `request` is `granted`."""
    return wiring.Signature(
        {
            "request": Out(sources_of_beat(config)),
            "first": Out(1),  # Its instruction issues in this cycle.
            "granted": In(1),
            "words": In(per_lane(config, 32)).array(3),
        }
    )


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
    scalar_request: data.View
    scalars: data.View
    writes: list[stream.Interface]

    def __init__(self, config: Config) -> None:
        self._config = config
        self._bank_bits = len(bank_of(config, Signal(range(config.beats))))
        super().__init__(
            {
                "reads": In(read_port(config)).array(len(Pipe)),
                "scalar_request": In(sources_of_beat(config)),
                "scalars": Out(data.ArrayLayout(32, 3)),  # They come a cycle later.
                "writes": In(pulses(layouts.result(config))).array(len(Pipe)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        self._arbitrate(m)
        banks = [self._bank(m, bank) for bank in range(1 << self._bank_bits)]
        for read in self.reads:
            bank = registered(m, bank_of(self._config, read.request.beat), name="bank")
            for source, words in enumerate(read.words):
                for lane, word in enumerate(words):
                    m.d.comb += word.eq(Array(each[lane][source] for each in banks)[bank])
        if self._config.has_scalar_registers:
            self._scalars(m)
        return m

    def _arbitrate(self, m: Module) -> None:
        m.d.comb += [read.granted.eq(1) for read in self.reads]
        if self._config.beats == 1:  # Only the instruction that issues has anything to read.
            return
        for one, other in combinations(self.reads, 2):
            one_is_older = Signal()
            m.d.comb += one_is_older.eq(other.first | ~one.first & registered(m, one_is_older))
            same_bank = ~bank_of(self._config, one.request.beat ^ other.request.beat).any()
            with m.If(one.request.used.any() & other.request.used.any() & same_bank):
                with m.If(one_is_older):
                    m.d.comb += other.granted.eq(0)
                with m.Else():
                    m.d.comb += one.granted.eq(0)

    def _bank(self, m: Module, bank: int) -> list[list[Value]]:
        """A RAM for each lane. Gives the three words that each has read."""
        config, bits = self._config, self._bank_bits
        request = Signal(sources_of_beat(config), name=f"request_{bank}")
        m.d.comb += request.eq(self.reads[0].request)
        if config.beats == 1:
            m.d.comb += request.used.eq(-1)  # Cheaper than to wait for issue's verdict.
        else:
            m.d.comb += request.used.eq(0)
            for read in self.reads:
                here = bank_of(config, read.request.beat) == bank
                with m.If(read.request.used.any() & read.granted & here):
                    m.d.comb += request.eq(read.request)

        writes = [
            each.valid & ~each.p.ticket.scalar & (bank_of(config, each.p.ticket.beat) == bank)
            for each in self.writes
        ]
        write = self._chosen(m, writes, f"write_{bank}")
        ticket, words = write.ticket, []
        register = ticket.register[: layouts.register_bits(config)]
        for lane in range(config.beat_lanes):
            words.append(
                _ram(
                    m,
                    f"bank_{bank}_{lane}",
                    [Cat(each, request.beat[bits:], request.warp) for each in request.registers],
                    request.used,
                    Cat(register, ticket.beat[bits:], ticket.warp),
                    write.value[lane],
                    Cat(writes).any() & register.any() & write.mask[lane],
                )
            )
        return words

    def _scalars(self, m: Module) -> None:
        request = self.scalar_request
        writes = [each.valid & each.p.ticket.scalar for each in self.writes]
        write = self._chosen(m, writes, "scalar_write")
        register = write.ticket.register[: layouts.register_bits(self._config)]
        words = _ram(
            m,
            "scalars",
            [Cat(each, request.warp) for each in request.registers],
            request.used,
            Cat(register, write.ticket.warp),
            write.value[0],
            Cat(writes).any() & register.any(),
        )
        m.d.comb += self.scalars.eq(Cat(words))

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


def _ram(
    m: Module, name: str, sources: list[Value], used: Value, target: Value, word: Value, when: Value
) -> list[Value]:
    m.submodules[name] = ram = Memory(shape=32, depth=1 << len(target), init=[])
    write = ram.write_port()
    m.d.comb += [write.addr.eq(target), write.data.eq(word), write.en.eq(when)]
    reads = [ram.read_port() for _ in sources]
    for read, address, enable in zip(reads, sources, used, strict=True):
        m.d.comb += [read.addr.eq(address), read.en.eq(enable)]
    return [read.data for read in reads]
