"""The upper 32 bits of the float registers, which are built only with `Config.fp64`."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..lib import sets
from ..ports.layouts import pulses

NUMBER_BITS = 5
"""Of a register among those of its kind. The bit above them is set for a float register."""


def high_halves(lanes: int) -> data.StructLayout:
    """Those of one register. A word counts only in the lanes that hold a `double`."""
    return data.StructLayout({"words": data.ArrayLayout(32, lanes), "double": lanes})


class HighHalves(wiring.Component):
    """Stands beside a bank, or the scalar registers, and has the same addresses and timing.

    A float's high half is all ones, which makes it a NaN as a double. That is not stored: a bit for
    each register and lane says whether it holds anything else. So only doubles use the wide RAM.
    """

    sources: data.View
    used: Signal
    doubles: Signal
    read: list[data.View]
    write: stream.Interface

    def __init__(self, lanes: int, address_bits: int) -> None:
        self._lanes, self._address_bits = lanes, address_bits
        write = {"words": 32 * lanes, "mask": lanes, "address": address_bits}
        super().__init__(
            {
                "sources": In(data.ArrayLayout(address_bits, 3)),  # The register's bits are lowest.
                "used": In(3),
                "doubles": In(3),  # The sources whose `words` are needed.
                "read": Out(high_halves(lanes)).array(3),
                # Every result comes here, with its ticket's `double` and `second`.
                "write": In(pulses(data.StructLayout(write | {"double": 1, "second": 1}))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        lanes, depth, write = self._lanes, 1 << self._address_bits, self.write.p
        m.submodules.words = words = Memory(shape=32 * lanes, depth=depth // 2, init=[])
        m.submodules.kinds = kinds = Memory(shape=lanes, depth=depth, init=[])

        new_words, new_kinds = words.write_port(granularity=32), kinds.write_port(granularity=1)
        is_double = Cat(~write.words.word_select(lane, 32).all() for lane in range(lanes))
        m.d.comb += [
            new_words.addr.eq(Cat(write.address[:NUMBER_BITS], write.address[NUMBER_BITS + 1 :])),
            new_words.data.eq(write.words),
            new_words.en.eq(sets.when(self.write.valid & write.second, write.mask)),
            new_kinds.addr.eq(write.address),
            new_kinds.data.eq(Mux(write.second, is_double, 0)),
            # The low half of a double leaves the bit alone: from a stack, it may come last.
            new_kinds.en.eq(
                sets.when(self.write.valid & (write.double == write.second), write.mask)
            ),
        ]
        for source, (address, read) in enumerate(zip(self.sources, self.read, strict=True)):
            of_words, of_kinds = words.read_port(), kinds.read_port()
            m.d.comb += [
                of_words.addr.eq(Cat(address[:NUMBER_BITS], address[NUMBER_BITS + 1 :])),
                of_words.en.eq(self.used[source] & self.doubles[source]),
                of_kinds.addr.eq(address),
                of_kinds.en.eq(self.used[source]),
                read.words.eq(of_words.data),
                read.double.eq(of_kinds.data),
            ]
        return m
