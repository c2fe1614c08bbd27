"""What must have room before an instruction issues: its pipe, and the queue that it will join."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.operations import Unit

from ..execute.unit import ExecutionUnit
from ..lib import sets
from ..lib.credits import ROOM, Credits
from ..ports import layouts, payloads
from ..ports.layouts import pulses
from ..ports.payloads import Pipe

PIPE_STALLS = {Pipe.ALU: "stall_alu", Pipe.FPU: "stall_fpu", Pipe.LOAD_STORE: "stall_load_store"}


@dataclass(frozen=True)
class Queue:
    """A queue of `depth` beats. A wait for it is counted as `stall`."""

    name: str
    depth: int
    stall: str
    is_joined_by: Callable[[data.View], Value]


def _queues(config: Config, units: Sequence[type[ExecutionUnit]]) -> list[Queue]:
    def in_pipe(pipe: Pipe, also: Callable[[data.View], Value | int]) -> Callable[..., Value]:
        return lambda each: (each.form.pipe == pipe) & also(each)

    def for_unit(index: int) -> Callable[[data.View], Value]:
        return in_pipe(Pipe.FPU, lambda each: each.form.fpu_unit == index)

    depth, move = layouts.queue_beats(config), Unit.ACCUMULATOR
    computes = in_pipe(Pipe.ALU, lambda each: each.has_result & (each.form.unit != move))
    moves = in_pipe(Pipe.ALU, lambda each: each.has_result & (each.form.unit == move))
    return [
        Queue("alu_results", depth, "stall_commit", computes),
        *([Queue("move_results", depth, "stall_commit", moves)] if config.matrix_dim else []),
        Queue("requests", depth, "stall_load_store", in_pipe(Pipe.LOAD_STORE, lambda each: 1)),
        *(
            Queue(f"unit_{index}", unit.credits * config.beats, "stall_divide", for_unit(index))
            for index, unit in enumerate(units[1:], 1)
        ),
    ]


class Resources(wiring.Component):
    """Says which resources a `decoded` instruction `needs`, and which have `room`.

    They are numbered with the pipes first, and then the queues. `stalls` has the counter of each.
    """

    decoded: data.View
    needs: Signal
    issued: stream.Interface
    outputs: Signal
    returned: data.View
    pipes: list[data.View]
    room: list[data.View]

    def __init__(self, config: Config, units: Sequence[type[ExecutionUnit]]) -> None:
        self._config, self._queues = config, _queues(config, units)
        self.stalls = [*PIPE_STALLS.values(), *(each.stall for each in self._queues)]
        super().__init__(
            {
                "decoded": In(payloads.instruction(config)),
                "needs": Out(len(self.stalls)),
                "issued": In(pulses(payloads.instruction(config))),
                "outputs": In(range(config.beats + 1)),  # Entries that `issued` books.
                # For each queue: a beat leaves it, or has just left.
                "returned": In(data.StructLayout({each.name: 1 for each in self._queues})),
                "pipes": In(ROOM).array(len(Pipe)),
                "room": Out(ROOM).array(len(self.stalls)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        rooms = list(self.pipes)
        for queue in self._queues:
            m.submodules[queue.name] = credits = Credits(queue.depth, self._config.beats)
            joins = self.issued.valid & queue.is_joined_by(self.issued.p)
            m.d.comb += [
                credits.booked.eq(sets.when(joins, self.outputs)),
                credits.returned.eq(self.returned[queue.name]),
            ]
            rooms.append(credits.room)
        m.d.comb += [port.eq(room) for port, room in zip(self.room, rooms, strict=True)]
        m.d.comb += self.needs.eq(
            Cat(
                *(self.decoded.form.pipe == pipe for pipe in Pipe),
                *(queue.is_joined_by(self.decoded) for queue in self._queues),
            )
        )
        return m
