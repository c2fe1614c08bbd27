"""Credits: how issue knows that a queue further down will have room."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

ROOM = data.StructLayout({"now": 1, "next": 1})
"""Whether a resource can take an instruction that issues in this cycle, and one in the next."""


class Credits(wiring.Component):
    """Counts the free entries of a queue of `depth`.

    An instruction books its entries as it issues, up to `most`, and each is `returned` as it leaves
    the queue. So it does not matter how many stages lie between issue and the queue.
    """

    booked: Signal
    returned: Signal
    room: data.View

    def __init__(self, depth: int, most: int) -> None:
        if not 0 < most <= depth:
            raise ValueError(f"a queue of {depth} cannot take {most} entries at once")
        self._depth, self._most = depth, most
        super().__init__({"booked": In(range(most + 1)), "returned": In(1), "room": Out(ROOM)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        free = Signal(range(self._depth + 1), init=self._depth)
        m.d.sync += free.eq(free + self.returned - self.booked)
        # `booked` comes late in its cycle. If it is one entry at most, a spare one is cheaper.
        may_book = self.booked.any() if self._most > 1 or self._depth == 1 else 1
        m.d.comb += [
            self.room.now.eq(free >= self._most),
            self.room.next.eq(Mux(may_book, free >= 2 * self._most, self.room.now)),
        ]
        return m
