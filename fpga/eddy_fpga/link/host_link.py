"""The board's end of the serial line."""

from fractions import Fraction

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..memory.words import Words
from .bridge import Bridge
from .framing import Deframer, Framer
from .uart import Receiver, Transmitter


class HostLink(wiring.Component):
    """rx -> receiver -> deframer -> bridge -> framer -> transmitter -> tx.

    `control` has `address_bits`. `served` is high for a cycle after each request.
    """

    rx: Signal
    tx: Signal
    control: wiring.PureInterface
    memory: wiring.PureInterface
    irq: Signal
    gpu_reset: Signal
    served: Signal

    def __init__(self, words: Words, clock_hz: int, baud: int, address_bits: int) -> None:
        self._cycles_per_bit = Fraction(clock_hz, baud)
        self._bridge = Bridge(words, clock_hz, address_bits)
        shared = ("control", "memory", "irq", "gpu_reset")
        super().__init__(
            {"rx": In(1, init=1), "tx": Out(1, init=1), "served": Out(1)}
            | {name: self._bridge.signature.members[name] for name in shared}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(self._cycles_per_bit)
        m.submodules.deframer = deframer = Deframer()
        m.submodules.bridge = bridge = self._bridge
        m.submodules.framer = framer = Framer()
        m.submodules.transmitter = transmitter = Transmitter(self._cycles_per_bit)

        connect(m, receiver.received, deframer.received)
        connect(m, deframer.request, bridge.request)
        connect(m, bridge.reply, framer.reply)
        connect(m, framer.bytes, transmitter.bytes)
        connect(m, bridge.control, flipped(self.control))
        connect(m, bridge.memory, flipped(self.memory))
        m.d.comb += [
            receiver.line.eq(self.rx),
            self.tx.eq(transmitter.line),
            bridge.irq.eq(self.irq),
            self.gpu_reset.eq(bridge.gpu_reset),
            self.served.eq(bridge.request.done),
        ]
        return m
