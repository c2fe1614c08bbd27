"""Transition-minimised differential signalling (TMDS), the line code of DVI 1.0."""

from amaranth import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eddy_rtl.lib.words import invert_if, registered

from .mode import WORD_BITS

CONTROL_TOKENS = (0b1101010100, 0b0010101011, 0b0101010100, 0b1010101011)
"""They have more transitions than any colour's word, so a receiver finds the words' edges."""


def _ones(value: Value) -> Value:
    return sum(value)


class TmdsEncoder(wiring.Component):
    """`word` carries the `byte` of two cycles before, or the `control` unless that was `visible`.

    Its bit 0 is sent first.
    """

    byte: Signal
    control: Signal
    visible: Signal
    word: Signal

    def __init__(self) -> None:
        super().__init__(
            {"byte": In(8), "control": In(2), "visible": In(1), "word": Out(WORD_BITS)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # First, few transitions: each bit is the XOR of those up to it. If the byte has many ones,
        # that would flip often, and XNOR does not.
        by_xor = _ones(self.byte[1:]) < 4
        chain = Cat(self.byte[: n + 1].xor() ^ (~by_xor & (n % 2)) for n in range(8))
        bits, is_xor = registered(m, chain, name="bits"), registered(m, by_xor, name="is_xor")
        control = registered(m, self.control, name="control")
        visible = registered(m, self.visible, name="visible")

        # Then, as many ones as zeros: the bits are inverted if they would add to the imbalance.
        # Both of these count half of the ones less the zeros.
        imbalance, surplus, inverts = Signal(signed(4)), Signal(signed(4)), Signal()
        m.d.comb += surplus.eq(_ones(bits) - 4)
        with m.If((imbalance == 0) | (surplus == 0)):
            m.d.comb += inverts.eq(~is_xor)
        with m.Else():
            m.d.comb += inverts.eq((imbalance < 0) == (surplus < 0))

        with m.If(visible):
            change = Mux(inverts, -surplus, surplus) + is_xor + inverts - 1
            m.d.sync += self.word.eq(Cat(invert_if(inverts, bits), is_xor, inverts))
            m.d.sync += imbalance.eq(imbalance + change)
        with m.Else():
            m.d.sync += [self.word.eq(Array(CONTROL_TOKENS)[control]), imbalance.eq(0)]
        return m
