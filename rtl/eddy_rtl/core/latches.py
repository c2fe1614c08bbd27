"""The latches, in which each pipe keeps its last result for each warp."""

from amaranth import Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.warp_state import WarpTable
from ..ports import layouts, payloads
from ..ports.layouts import pulses
from ..ports.payloads import Pipe

DESTINATION = data.StructLayout({"to_latch": 1, "to_bank": 1})
"""Where a result goes."""


def takes_latch(instruction: data.View, pipe: Pipe) -> Value:
    return instruction.has_result & ~instruction.scalar_result & (instruction.form.pipe == pipe)


class LatchOwners(wiring.Component):
    """Gives the `destinations` of the results that have these `tickets`. Combinational.

    An instruction becomes the owner of its latch as it issues, and only the owner writes there. So
    a load that missed does not spoil the result of a later one that hit. If the next instruction
    overwrites the register, only that one can need the result, and the bank never gets it.
    """

    issued: stream.Interface
    is_overwritten: Signal
    tickets: list[data.View]
    destinations: list[data.View]

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "issued": In(pulses(payloads.instruction(config))),
                "is_overwritten": In(1),  # The next instruction of its warp replaces its result.
                "tickets": In(layouts.ticket(config)).array(len(Pipe)),
                "destinations": Out(DESTINATION).array(len(Pipe)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        issued = self.issued.p
        new = Signal(data.StructLayout({"tag": len(issued.tag), "is_overwritten": 1}))
        m.d.comb += [new.tag.eq(issued.tag), new.is_overwritten.eq(self.is_overwritten)]
        for pipe, ticket, to in zip(Pipe, self.tickets, self.destinations, strict=True):
            m.submodules[pipe.name.lower()] = owners = WarpTable(new.shape(), self._config.warps)
            owners.write(issued.warp, new, self.issued.valid & takes_latch(issued, pipe))
            owner = owners.read(ticket.warp)
            m.d.comb += [
                to.to_latch.eq(ticket.register.any() & ~ticket.scalar & (ticket.tag == owner.tag)),
                to.to_bank.eq(~(to.to_latch & owner.is_overwritten)),
            ]
        return m


class Latches(wiring.Component):
    """Those of one pipe beside one bank: a row for each of its beats of each warp.

    `words` come a cycle after the row `source` is `read`.
    """

    source: Signal
    read: Signal
    words: data.View
    target: Signal
    lanes: Signal
    new: data.View

    def __init__(self, lanes: int, row_bits: int) -> None:
        super().__init__(
            {
                "source": In(row_bits),
                "read": In(1),
                "words": Out(data.ArrayLayout(32, lanes)),
                "target": In(row_bits),
                "lanes": In(lanes),  # Those of the row `target` that take their `new` word.
                "new": In(data.ArrayLayout(32, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.ram = ram = Memory(
            shape=self.new.shape(), depth=1 << len(self.source), init=[]
        )
        reader, writer = ram.read_port(), ram.write_port(granularity=1)
        m.d.comb += [
            reader.addr.eq(self.source),
            reader.en.eq(self.read),
            self.words.eq(reader.data),
            writer.addr.eq(self.target),
            writer.data.eq(self.new),
            writer.en.eq(self.lanes),
        ]
        return m
