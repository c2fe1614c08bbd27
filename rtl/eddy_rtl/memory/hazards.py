"""Finds the unanswered write that a read must not overtake."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from . import shapes
from .flags import Flags

COUNT_BITS = 14
"""Writes are numbered in order, modulo `2 ** COUNT_BITS`."""
INDEX_BITS = 8


class WriteHazards(wiring.Component):
    """A hash table of the latest writes, which looks up what `next_line` was a cycle ago.

    `found` says that write number `latest` is unanswered and may be to that line. `record` enters
    write number `ordered` for it. `answered` is the number of the oldest unanswered write.

    Lines that share an entry while they are in flight leave a pattern that matches them all: the
    bits in which they differ are ignored. So a write is never missed, and reads of another array
    are seldom held up. An entry so old that its number has come round again costs only a wait.
    """

    next_line: Signal
    record: Signal
    ordered: Signal
    answered: Signal
    found: Signal
    latest: Signal

    def __init__(self, line_bits: int) -> None:
        super().__init__(
            {
                "next_line": In(line_bits),
                "record": In(1),
                "ordered": In(COUNT_BITS),
                "answered": In(COUNT_BITS),
                "found": Out(1),
                "latest": Out(COUNT_BITS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        tag = Signal(len(self.next_line) - INDEX_BITS, reset_less=True)
        layout = data.StructLayout({"tag": len(tag), "ignored": len(tag), "number": COUNT_BITS})
        m.submodules.table = table = memory.Memory(shape=layout, depth=1 << INDEX_BITS, init=[])
        write = table.write_port()
        read = table.read_port(transparent_for=[write])
        m.d.comb += read.addr.eq(shapes.hashed(self.next_line, INDEX_BITS))
        m.d.sync += [tag.eq(self.next_line[INDEX_BITS:]), write.addr.eq(read.addr)]

        m.submodules.used = used = Flags(INDEX_BITS)
        m.d.comb += [used.index.eq(write.addr), used.set.eq(self.record)]

        entry = read.data
        # Far fewer writes are in flight than the counts can tell apart, so signs compare them.
        is_answered, is_ordered = (
            (entry.number - count)[COUNT_BITS - 1] for count in (self.answered, self.ordered)
        )
        unanswered = used.flag & is_ordered & ~is_answered
        different = entry.tag ^ tag
        m.d.comb += [
            self.found.eq(unanswered & ((different & ~entry.ignored) == 0)),
            self.latest.eq(entry.number),
            write.data.tag.eq(tag),
            write.data.ignored.eq(Mux(unanswered, entry.ignored | different, 0)),
            write.data.number.eq(self.ordered),
            write.en.eq(self.record),
        ]
        return m
