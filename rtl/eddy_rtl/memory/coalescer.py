"""Splits a beat's request into parts that each touch one row."""

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.memory_map import Space

from ..lib import sets
from ..lib.words import named
from ..ports import layouts
from . import shapes


class Coalescer(wiring.Component):
    """Offers a part a cycle with no latency, and takes the request along with its last part.

    A part is the lanes that share a line, or that need no more than a word from each bank, or one
    lane of I/O. So lanes that touch the same word are always together.
    """

    request: stream.Interface
    part: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "request": In(stream.Signature(layouts.memory_request(config))),
                "part": Out(stream.Signature(shapes.part(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, geometry = self._config, shapes.Geometry(self._config)
        request, part = self.request.payload, self.part.payload
        lanes = range(config.beat_lanes)

        done = Signal(config.beat_lanes)
        left = request.mask & ~done
        shared, io = (
            left & Cat(request.space[lane] == space for lane in lanes)
            for space in (Space.SHARED, Space.IO)
        )

        lines = [offset[geometry.line_shift :] for offset in request.offset]
        banks = [offset[2 : geometry.bank_shift] for offset in request.offset]
        rows = [offset[geometry.bank_shift :][: len(part.rows[0])] for offset in request.offset]
        line = Signal.like(part.line)
        bank_rows = Array(Signal.like(row, name=f"row{n}") for n, row in enumerate(part.rows))
        # The last assignment wins, so the lowest lane chooses the line, and the row of its bank.
        for lane in reversed(lanes):
            with m.If(left[lane]):
                m.d.comb += line.eq(lines[lane])
            with m.If(shared[lane]):
                m.d.comb += bank_rows[banks[lane]].eq(rows[lane])

        # Device memory goes last: only its parts can be delayed, and `last` must arrive last.
        unopposed = _with_leaders(m, shared, banks, rows)
        mask, space = Signal(config.beat_lanes), Signal(Space)
        with m.If(shared.any()):
            m.d.comb += [space.eq(Space.SHARED), mask.eq(shared & unopposed)]
        with m.Elif(io.any()):
            m.d.comb += [space.eq(Space.IO), mask.eq(sets.only_lowest(io))]
        with m.Else():
            served = Cat(lines[lane] == line for lane in lanes)
            m.d.comb += [space.eq(Space.GLOBAL), mask.eq(left & served)]

        for position, offset in zip(part.operands.position, request.offset, strict=True):
            in_banks, in_line = offset[: geometry.bank_shift], offset[: geometry.line_shift]
            m.d.comb += position.eq(Mux(shared.any(), in_banks, in_line))

        last = mask == left
        m.d.comb += [
            part.operands.data.eq(request.data),
            part.operands.compare.eq(request.compare),
            part.operands.mask.eq(mask),
            part.operands.ticket.eq(request.ticket),
            part.operands.op.eq(request.op),
            part.operands.space.eq(space),
            part.operands.last.eq(last & ~request.ticket.more),
            part.offset.eq(request.offset),
            part.line.eq(line),
            part.rows.eq(Cat(*bank_rows)),
            part.serial.eq(request.serial),
            part.first.eq(done == 0),
            self.part.valid.eq(self.request.valid),
            self.request.ready.eq(self.part.ready & last),
        ]
        with m.If(self.part.valid & self.part.ready):
            m.d.sync += done.eq(Mux(last, 0, done | mask))

        return m


def _with_leaders(m: Module, active: Value, banks: list[Value], rows: list[Value]) -> Value:
    """The lanes that want the same row as the lowest active lane of their bank.

    Lanes are compared in pairs, all at once, which is quicker than waiting for each bank's row.
    """
    leaders, served = [], []
    for lane, (bank, row) in enumerate(zip(banks, rows, strict=True)):
        rivals = named(m, active[: lane + 1] & Cat(other == bank for other in banks[: lane + 1]))
        leaders.append(named(m, ~rivals[:lane].any()))
        same_row = Cat(other == row for other in rows[: lane + 1])
        served.append((rivals & Cat(leaders) & same_row).any())
    return Cat(served)
