"""Lab 10. A dot product with few flip-flops."""

from amaranth import Module
from amaranth.lib import wiring
from pipeline import PORTS, register  # noqa: F401


class Dot(wiring.Component):
    """Takes new operands in every cycle, and gives their total `latency` cycles later."""

    latency = 0

    def __init__(self):
        super().__init__(PORTS)

    def elaborate(self, platform):
        m = Module()
        # TODO: this is right, but slow.
        products = [a * b for a, b in zip(self.a, self.b, strict=True)]
        m.d.comb += self.total.eq(sum(products))
        return m
