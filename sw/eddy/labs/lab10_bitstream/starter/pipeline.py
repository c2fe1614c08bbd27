"""What both dot products share. There is nothing to do here."""

from amaranth import Signal, signed
from amaranth.lib.wiring import In, Out

PORTS = {"a": In(signed(8)).array(4), "b": In(signed(8)).array(4), "total": Out(signed(18))}


def register(m, value):
    """`value`, one cycle later. It costs a flip-flop for each bit."""
    later = Signal(value.shape(), reset_less=True, src_loc_at=1)
    m.d.sync += later.eq(value)
    return later
