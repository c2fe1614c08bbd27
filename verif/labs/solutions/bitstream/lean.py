"""Lab 10. A dot product with few flip-flops."""

from amaranth import Module
from amaranth.lib import wiring
from pipeline import PORTS, register


class Dot(wiring.Component):
    """Takes new operands in every cycle, and gives their total `latency` cycles later."""

    latency = 1

    def __init__(self):
        super().__init__(PORTS)

    def elaborate(self, platform):
        m = Module()
        products = [register(m, a * b) for a, b in zip(self.a, self.b, strict=True)]
        m.d.comb += self.total.eq(sum(products))
        return m
