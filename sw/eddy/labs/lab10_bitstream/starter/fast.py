"""Lab 10. A dot product for a fast clock."""

from amaranth import Module, Mux
from amaranth.lib import wiring
from pipeline import PORTS, register  # noqa: F401


def multiply(m, a, b):
    # Long multiplication: row i is `a` if bit i of `b` is set, and is worth 2**i. But `b` is
    # signed, so row 7 is worth -2**7.
    rows = [Mux(bit, a, 0) for bit in b]
    # TODO: add the rows up, in stages.
    return rows[0]


class Dot(wiring.Component):
    latency = 0  # TODO

    def __init__(self):
        super().__init__(PORTS)

    def elaborate(self, platform):
        m = Module()
        p0, p1, p2, p3 = (multiply(m, a, b) for a, b in zip(self.a, self.b, strict=True))
        # TODO: this has three adders in a row.
        m.d.comb += self.total.eq(p0 + p1 + p2 + p3)
        return m
