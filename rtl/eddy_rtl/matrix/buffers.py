"""Decoded operands on their way to the array. This is also where they are transposed."""

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.ram import block_ram
from ..lib.words import named, registered
from . import layouts
from .numbers import Numbers
from .wires import exchanged


class OperandBuffer(wiring.Component):
    """Holds vectors that run along K: the rows of A, or the columns of B.

    Element k of vector v lies at address v of bank `k ^ v`. So a stored row meets every bank once,
    whether it runs along K or across it.

    A buffer of `width` slices has `width * dim` banks. It takes a line that long in a cycle, and
    gives `width` vectors of one slice, evenly spread over a tile. For those to meet every bank once
    too, v has its bits in another order: see `_shuffled`.

    `vectors` come `latency` cycles after their index, not counting those in which `advance` is low.
    """

    write: Signal
    tag: data.View
    elements: list[Signal]
    advance: Signal
    index: data.View
    vectors: list[Signal]

    latency = 2

    def __init__(self, config: Config, index: data.StructLayout) -> None:
        self._dim_bits, self._width_bits = config.matrix_dim.bit_length() - 1, index["slice"].width
        self._operand = Numbers.of(config).operand
        banks = config.matrix_dim << self._width_bits
        super().__init__(
            {
                "write": In(1),
                "tag": In(layouts.line_tag(config)),
                "elements": In(self._operand).array(banks),
                "advance": In(1),
                "index": In(index),
                "vectors": Out(self._operand).array(banks),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        tag, index = self.tag, self.index
        dim_bits, bank_bits = self._dim_bits, self._dim_bits + self._width_bits
        first = tag.tile.shift_left(dim_bits)  # The first vector of the line's tile.
        along = first | tag.index

        stored = []
        for bank, element in enumerate(self._by_bank(m, first, along)):
            # Of the vectors that are read together, this bank serves one.
            which = (index.slice ^ bank >> dim_bits).shift_left(dim_bits - self._width_bits)
            name, depth = f"bank_{bank}", 1 << len(index.vector)
            write, word = block_ram(
                m, name, self._operand.size, depth, index.vector | which, self.advance
            )
            across = Cat(self._shuffled(C(bank, bank_bits) ^ tag.index), first[bank_bits:])
            # A line of wide elements is short, and must spare the tiles before its own.
            is_earlier = across[dim_bits:bank_bits] < first[dim_bits:bank_bits]
            m.d.comb += [
                write.en.eq(self.write & ~(tag.across & is_earlier)),
                write.addr.eq(Mux(tag.across, across, along)),
                write.data.eq(element),
            ]
            stored.append(word)

        pattern = self._shuffled(index.vector) ^ index.slice.shift_left(dim_bits)
        in_order = exchanged(m, stored, registered(m, pattern, self.advance))
        for output, element in zip(self.vectors, in_order, strict=True):
            m.d.comb += output.eq(registered(m, element, self.advance))
        return m

    def _shuffled(self, vector: Value) -> Value:
        """The low bits of a vector's number, with the top ones of its place in a tile moved up.

        They change places with those of the tile, so to shuffle twice changes nothing.
        """
        tile, width = self._dim_bits, self._width_bits
        return Cat(vector[: tile - width], vector[tile : tile + width], vector[tile - width : tile])

    def _by_bank(self, m: Module, first: Value, along: Value) -> list[Value]:
        """The elements of a line, each at the number of its bank."""
        tag, bits = self.tag, self._dim_bits + self._width_bits
        elements = [Value.cast(each) for each in self.elements]
        shuffled = [elements[C.cast(self._shuffled(C(n, bits))).value] for n in range(1 << bits)]
        line = [named(m, Mux(tag.across, *pair)) for pair in zip(shuffled, elements, strict=True)]
        pattern = Mux(tag.across, self._shuffled(first) ^ tag.index, self._shuffled(along))
        return exchanged(m, line, named(m, pattern))
