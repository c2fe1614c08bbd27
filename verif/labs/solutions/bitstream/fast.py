"""Lab 10. A dot product for a fast clock."""

from amaranth import Module, Mux
from amaranth.lib import wiring
from pipeline import PORTS, register


def multiply(m, a, b):
    # Long multiplication: row i is `a` if bit i of `b` is set, and is worth 2**i. But `b` is
    # signed, so row 7 is worth -2**7.
    rows = [Mux(bit, a, 0) for bit in b]
    pairs = [register(m, rows[i] + rows[i + 1].shift_left(1)) for i in (0, 2, 4)]
    pairs.append(register(m, rows[6] - rows[7].shift_left(1)))
    low = register(m, pairs[0] + pairs[1].shift_left(2))
    high = register(m, pairs[2] + pairs[3].shift_left(2))
    return register(m, (low + high.shift_left(4))[:16].as_signed())


class Dot(wiring.Component):
    latency = 4

    def __init__(self):
        super().__init__(PORTS)

    def elaborate(self, platform):
        m = Module()
        p0, p1, p2, p3 = (multiply(m, a, b) for a, b in zip(self.a, self.b, strict=True))
        m.d.comb += self.total.eq(register(m, p0 + p1) + register(m, p2 + p3))
        return m
