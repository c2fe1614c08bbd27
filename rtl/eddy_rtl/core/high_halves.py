"""The upper 32 bits of the float registers, which are built only with `Config.fp64`."""

from amaranth import Cat, Module, Mux, Value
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


def register_read(lanes: int, address_bits: int) -> data.StructLayout:
    return data.StructLayout(
        {
            "address": address_bits,  # The register's bits are lowest.
            "used": 1,
            "lanes": lanes,  # Those whose low words are needed from here.
            "double": 1,  # The high words are needed.
        }
    )


def register_write(lanes: int, address_bits: int) -> data.StructLayout:
    """A result, with its ticket's `double` and `second`."""
    fields = {"words": data.ArrayLayout(32, lanes), "mask": lanes, "address": address_bits}
    return data.StructLayout(fields | {"keeps_low_half": 1, "double": 1, "second": 1})


class HighHalves(wiring.Component):
    """Stands beside the low halves of a `RegisterRam`, and has the same addresses and timing.

    A float's high half is all ones, which makes it a NaN as a double. That is not stored: a bit for
    each register and lane says whether it holds anything else. So only doubles use the wide RAM.
    """

    reads: list[data.View]
    highs: list[data.View]
    write: stream.Interface

    def __init__(self, lanes: int, address_bits: int) -> None:
        self._lanes, self._address_bits = lanes, address_bits
        super().__init__(
            {
                "reads": In(register_read(lanes, address_bits)).array(3),
                "highs": Out(high_halves(lanes)).array(3),
                "write": In(pulses(register_write(lanes, address_bits))),  # Every result.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        lanes, depth, write = self._lanes, 1 << self._address_bits, self.write.p
        m.submodules.words = words = Memory(shape=32 * lanes, depth=depth // 2, init=[])
        m.submodules.kinds = kinds = Memory(shape=lanes, depth=depth, init=[])

        new_words, new_kinds = words.write_port(granularity=32), kinds.write_port(granularity=1)
        is_double = Cat(~word.all() for word in write.words)
        m.d.comb += [
            new_words.addr.eq(_among_floats(write.address)),
            new_words.data.eq(write.words),
            new_words.en.eq(sets.when(self.write.valid & write.second, write.mask)),
            new_kinds.addr.eq(write.address),
            new_kinds.data.eq(Mux(write.second, is_double, 0)),
            # The low half of a double leaves the bit alone: from a stack, it may come last.
            new_kinds.en.eq(
                sets.when(self.write.valid & (write.double == write.second), write.mask)
            ),
        ]
        for read, high in zip(self.reads, self.highs, strict=True):
            of_words, of_kinds = words.read_port(), kinds.read_port()
            m.d.comb += [
                of_words.addr.eq(_among_floats(read.address)),
                of_words.en.eq(read.used & read.double),
                of_kinds.addr.eq(read.address),
                of_kinds.en.eq(read.used),
                high.words.eq(of_words.data),
                high.double.eq(of_kinds.data),
            ]
        return m


def _among_floats(address: Value) -> Value:
    return Cat(address[:NUMBER_BITS], address[NUMBER_BITS + 1 :])
