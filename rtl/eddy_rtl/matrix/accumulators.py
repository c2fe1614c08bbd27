"""The accumulator RAM: two banks, shared by the array and the lanes."""

from typing import Any

from amaranth import Array, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..lib.words import registered
from . import layouts

BANKS = 2
CLAIMS = data.StructLayout({"reads": BANKS, "writes": BANKS})
"""The sets of banks whose ports a user needs in one cycle."""


def locate(m: Module, config: Config, word: Value, allocation: data.View) -> data.View:
    """Where a block's `word` lies: its first half is in bank 0, and the rest in bank 1."""
    place = Signal(layouts.place(config))
    base, half = allocation.base[3:], allocation.bytes[3:]
    m.d.comb += [
        place.bank.eq(word >= half),
        place.word.eq(word + Mux(place.bank, base - half, base)),
    ]
    return place


def port(config: Config, words: int) -> wiring.Signature:
    """Reads and writes `words` aligned accumulators. `old` follows `reads` by one cycle."""
    return wiring.Signature(
        {
            "reads": Out(1),
            "source": Out(layouts.place(config)),
            "old": In(32).array(words),
            "writes": Out(words),
            "target": Out(layouts.place(config)),
            "new": Out(32).array(words),
            "upcoming": Out(CLAIMS),  # At least those of the user's next step.
        }
    )


def array_port(config: Config) -> wiring.Signature:
    return port(config, config.sweep_tiles * config.matrix_dim)


class Accumulators(wiring.Component):
    """Each bank serves one read and one write a cycle, and the lanes come first.

    When they take what the array wanted, `advance` is low: that cycle does not count for the array,
    which must stand still. `advance` enables thousands of flip-flops all over the chip, so it is
    decided a cycle early, from the `upcoming` claims.
    """

    array: Any
    lanes: Any
    array_has_work: Signal
    advance: Signal
    conflict: Signal

    def __init__(self, config: Config) -> None:
        self._width = max(config.beat_lanes, config.sweep_tiles * config.matrix_dim)
        self._depth = config.accumulator_bytes // (8 * self._width)
        super().__init__(
            {
                "array": In(array_port(config)),
                "lanes": In(port(config, config.beat_lanes)),
                # An idle array stands still too, which saves power and simulation time.
                "array_has_work": In(1),
                "advance": Out(1),
                "conflict": Out(1),  # The lanes have taken what the array wanted.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        array, lanes = self.array, self.lanes
        present = Signal(CLAIMS)
        m.d.comb += [
            present.reads.eq(sets.only(array.source.bank, BANKS, array.reads)),
            present.writes.eq(sets.only(array.target.bank, BANKS, array.writes.any())),
        ]
        will_meet = (Mux(self.advance, array.upcoming, present) & lanes.upcoming.as_value()).any()
        m.d.sync += [
            self.conflict.eq(self.array_has_work & will_meet),
            self.advance.eq(self.array_has_work & ~will_meet),
        ]

        banks = [self._bank(m, bank) for bank in range(BANKS)]
        for old, word in zip(lanes.old, self._select(m, lanes, banks), strict=True):
            m.d.comb += old.eq(word)
        fresh = registered(m, self.advance)
        for old, word in zip(array.old, self._select(m, array, banks), strict=True):
            m.d.comb += old.eq(Mux(fresh, word, registered(m, old)))
        return m

    def _bank(self, m: Module, bank: int) -> list[Value]:
        """A RAM for each column of a bank. Gives what they read.

        A program that does not wait can read a word as it is written, and must get the old one. So
        these are no `block_ram`s.
        """
        array, lanes = self.array, self.lanes
        column_bits = self._width.bit_length() - 1
        lanes_read = lanes.reads & (lanes.source.bank == bank)
        lanes_write = lanes.writes.any() & (lanes.target.bank == bank)
        array_writes = self.advance & (array.target.bank == bank)
        source = Mux(lanes_read, lanes.source.word, array.source.word)[column_bits:]
        target = Mux(lanes_write, lanes.target.word, array.target.word)[column_bits:]

        def wanted(user: Any, column: int) -> tuple[Value, Value]:
            part, index = divmod(column, len(user.new))
            here = self._part(user, user.target) == part
            return user.writes[index] & here, user.new[index]

        words = []
        for column in range(self._width):
            ram = Memory(shape=32, depth=self._depth, init=[])
            m.submodules[f"bank_{bank}_{column}"] = ram
            read, write = ram.read_port(), ram.write_port()
            lane_enable, lane_word = wanted(lanes, column)
            array_enable, array_word = wanted(array, column)
            m.d.comb += [
                read.addr.eq(source),
                write.addr.eq(target),
                write.en.eq(Mux(lanes_write, lane_enable, array_writes & array_enable)),
                write.data.eq(Mux(lanes_write, lane_word, array_word)),
            ]
            words.append(read.data)
        return words

    def _part(self, user: Any, place: data.View) -> Value:
        """Which part of a row a port that is narrower than the RAM means."""
        return place.word[len(user.new).bit_length() - 1 : self._width.bit_length() - 1]

    def _select(self, m: Module, user: Any, banks: list[list[Value]]) -> list[Value]:
        place, count = registered(m, user.source), len(user.old)
        row = [Mux(place.bank, high, low) for low, high in zip(*banks, strict=True)]
        return [Array(row[index::count])[self._part(user, place)] for index in range(count)]
