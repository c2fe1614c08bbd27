"""The matrix unit, as a core sees it."""

from typing import Any

from amaranth import Module, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config, trace
from eddy_arch.faults import Fault
from eddy_arch.matrix import QUEUE_DEPTH
from eddy_arch.operations import MatrixOp

from ..lib.sleep import may_sleep
from ..ports.layouts import pulses, result, trace_record
from ..ports.memory import matrix_port, texel_port
from . import layouts
from .accumulators import Accumulators
from .commands import Commands
from .copier import Copier
from .moves import Moves
from .multiplier import Multiplier
from .own_array import config_for
from .queue import CommandQueue
from .sharing import ReadSharer
from .wires import saturated

EVENTS = (
    *("matrix_rows", "accumulator_conflicts", "copy_writes", "operand_reads"),
    *layouts.SWEEP_EVENTS.members,
)
"""The counters that the unit drives."""


class MatrixUnit(wiring.Component):
    """Takes an `instruction` or a `move` in any cycle.

    A command or a wait parks its warp until that is in `released`, or the command is a `fault`.
    A warp must not give up its block's memories while it is `busy`. `stop` must stay high until the
    unit is `quiet`: it drops every command, and cuts short those that have begun.
    """

    instruction: stream.Interface
    released: Signal
    fault: stream.Interface
    move: stream.Interface
    move_fault: Signal
    result: stream.Interface
    memory: Any
    accessing: Signal
    busy: Signal
    stop: Signal
    quiet: Signal
    events: data.View
    records: Any
    texels: Any

    def __init__(self, config: Config, array: type | None = None) -> None:
        self._config, self._array = config_for(array, config), array
        records = {
            channel.name: Out(pulses(trace_record(config, channel)))
            for channel in trace.MATRIX_CHANNELS
        }
        super().__init__(
            {
                "instruction": In(pulses(layouts.instruction(config))),
                "released": Out(config.warps),
                "fault": Out(pulses(layouts.fault(config))),
                "move": In(pulses(layouts.move(config))),
                "move_fault": Out(Fault),
                "result": Out(stream.Signature(result(config))),
                "memory": Out(matrix_port(config)),
                "accessing": In(1),
                "busy": Out(config.warps),
                "stop": In(1),
                "quiet": Out(1),
                "events": Out(data.StructLayout(dict.fromkeys(EVENTS, 1))),
                "records": Out(wiring.Signature(records)),
                **({"texels": Out(texel_port(config))} if config.has_texel_copies else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, memory, records = self._config, self.memory, self.records
        commands, multiplier = Commands(config), Multiplier(config, self._array)
        copies = CommandQueue(config, layouts.copy(config))
        multiplies = CommandQueue(config, layouts.multiply(config))
        stoppable = ResetInserter(self.stop)
        m.submodules.commands = stoppable(commands)
        m.submodules.copies = stoppable(copies)
        m.submodules.multiplies = stoppable(multiplies)
        m.submodules.multiplier = stoppable(multiplier)
        m.submodules.copier = copier = Copier(config)
        m.submodules.sharer = sharer = ReadSharer(config)
        m.submodules.moves = moves = Moves(config)
        m.submodules.accumulators = accumulators = Accumulators(config)

        connect(m, flipped(self.instruction), commands.instruction)
        connect(m, commands.fault, flipped(self.fault))
        given = self.instruction.payload
        allowed = saturated(given.descriptor.address, QUEUE_DEPTH.bit_length())
        for queue, built, engine, wait in (
            (copies, commands.copy, copier, MatrixOp.WAIT_COPIES),
            (multiplies, commands.multiply, multiplier, MatrixOp.WAIT_MULTIPLIES),
        ):
            connect(m, built, queue.push)
            connect(m, queue.command, engine.command)
            m.d.comb += queue.owner.eq(commands.owner)
            m.d.sync += [
                queue.finished.eq(engine.finished),
                queue.wait.valid.eq(self.instruction.valid & (given.op == wait)),
                queue.wait.payload.warp.eq(given.origin.warp),
                queue.wait.payload.allowed.eq(allowed),
            ]

        connect(m, multiplier.shared, sharer.multiplier)
        connect(m, copier.shared, sharer.copier)
        connect(m, sharer.shared.request, flipped(memory.shared_read))
        connect(m, flipped(memory.shared_data), sharer.shared.data)
        connect(m, copier.shared_write, flipped(memory.shared_write))
        connect(m, copier.request, flipped(memory.request))
        connect(m, flipped(memory.line), copier.line)
        if config.has_texel_copies:
            connect(m, copier.texels, flipped(self.texels))

        connect(m, flipped(self.move), moves.move)
        connect(m, moves.result, flipped(self.result))
        connect(m, moves.accumulators, accumulators.lanes)
        connect(m, multiplier.accumulators, accumulators.array)

        connect(m, moves.record, flipped(records.move))
        connect(m, multiplier.read, flipped(records.operand_read))
        connect(m, copier.read, flipped(records.copy_read))
        connect(m, copier.written, flipped(records.copy_write))
        # A user's plain array has fewer columns than the record.
        m.d.comb += records.row.valid.eq(multiplier.row.valid)
        m.d.comb += records.row.payload.eq(multiplier.row.payload.as_value())

        multiplying = multiplies.occupied | accumulators.advance | accumulators.conflict
        moving = moves.accumulators.reads | moves.accumulators.writes.any()
        may_sleep(m, "multiplier", awake=multiplying | self.stop)
        may_sleep(m, "accumulators", awake=multiplying | moving)

        occupied = copies.occupied | multiplies.occupied
        m.d.sync += commands.settled.eq(memory.settled)
        m.d.comb += [
            commands.accessing.eq(self.accessing),
            copier.stop.eq(self.stop),
            accumulators.array_has_work.eq(multiplies.occupied),
            multiplier.advance.eq(accumulators.advance),
            self.released.eq(commands.released | copies.released | multiplies.released),
            self.move_fault.eq(moves.fault),
            self.busy.eq(copies.busy | multiplies.busy),
            self.quiet.eq(commands.idle & copier.quiet & moves.quiet & ~occupied),
            self.events.matrix_rows.eq(multiplier.row.valid),
            self.events.operand_reads.eq(multiplier.read.valid),
            *(self.events[name].eq(multiplier.events[name]) for name, _ in layouts.SWEEP_EVENTS),
            self.events.accumulator_conflicts.eq(accumulators.conflict),
            self.events.copy_writes.eq(copier.written.valid),
        ]
        return m
