"""Follows the trace of one launch on the model.

The trace decides only which warp issues next, when an access takes effect, when a turn is forced,
and what a clock reads. The model computes everything else, and compares.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from eddy_arch import trace
from eddy_arch.csrs import TIMING_DEPENDENT
from eddy_arch.disassemble import REGISTER_NAMES
from eddy_arch.faults import Fault
from eddy_arch.isa import HIGH_HALF
from eddy_arch.matrix import COMMANDS
from eddy_arch.operations import Unit

from .access import Access
from .accesses import Accesses
from .blocks import Blocks
from .decode import Decoded
from .difference import Difference
from .history import Issued, NamedLaunch, Step
from .lanes import lanes_of
from .launch import Block, FaultRecord
from .machine import Machine
from .matrix.deadline import Deadline
from .matrix.follower import Follower
from .matrix.instructions import MatrixEffect
from .parts import Part, judge_of
from .past import Past
from .units import Result
from .warp import Place, Warp
from .writes import Write, Writes

_HEADER = trace.HEADER_WORDS
_ISSUE_WORDS = _HEADER + len(trace.ISSUE.fields)
_WRITE_WORDS = _HEADER + len(trace.WRITE.fields)
_SILENT_ON_X0 = frozenset({Unit.ALU, Unit.CROSS_LANE, Unit.CONTROL})


class Checker:
    """Raises `Difference` at the first row that the architecture does not allow."""

    def __init__(self, machine: Machine, past: Past, launch: NamedLaunch) -> None:
        self._machine, self._past, self.launch = machine, past, launch
        config, cores = machine.config, range(machine.config.cores)
        self.cycle = 0
        self._blocks = Blocks(machine)
        writes = self._writes = {warp: Writes(warp, config.beat_lanes) for warp in past.warps}
        self._accesses = [Accesses(machine, core, writes, past.memory) for core in cores]
        self._matrix = [Follower(machine, writes, past.memory, each) for each in past.accumulators]
        self._deadlines: list[Deadline] = []  # One for each faulty command.
        self._channels, self._beat_lanes = trace.channels(config), config.beat_lanes

    def follow(self, rows: NDArray[np.uint32]) -> None:
        """Most rows are writes, whose lanes are compared as bytes, and so are never unpacked."""
        channels, deadlines, data = self._channels, self._deadlines, rows.tobytes()
        writes = [[self._writes[warp] for warp in core.warps] for core in self._machine.cores]
        row_bytes, beat_bytes = 4 * rows.shape[1], 4 * self._beat_lanes
        for index, row in enumerate(rows[:, :_ISSUE_WORDS].tolist()):
            self.cycle, core, channel = row[0], row[1], channels[row[2]]
            for each in deadlines:
                each.advance(self.cycle)
            if channel is trace.WRITE:
                start = index * row_bytes + 4 * _WRITE_WORDS
                middle = start + beat_bytes
                values, flags = data[start:middle], data[middle : middle + beat_bytes]
                warp, register, mask = row[_HEADER:_WRITE_WORDS]
                writes[core][warp].check(register, mask, values, flags)
            elif channel is trace.ISSUE:
                self._on_issue(core, *row[_HEADER:])
            else:
                self._on_other(core, channel, rows[index, _HEADER:].tolist())

    def _on_other(self, core: int, channel: trace.Channel, payload: list[int]) -> None:
        count, lanes = len(channel.fields), self._beat_lanes
        fields, rest = payload[:count], payload[count:]
        if channel is trace.ACCESS:
            serial, mask, failed, lows, highs = fields
            offsets, data = rest[:lanes], rest[lanes : 2 * lanes]
            self._accesses[core].on_access(serial, mask, failed, lows, highs, offsets, data)
        elif channel is trace.LAUNCH:
            self._on_launch(core, *fields)
        else:
            columns = [rest] * len(channel.column_fields)
            getattr(self._matrix[core], f"on_{channel.name}")(*fields, *columns)

    def finish(self, fault: FaultRecord, aborted_at: int | None) -> None:
        """The RTL says that the launch is over, with this in its fault registers."""
        # Faults that come within a few cycles of each other may be noticed in either order.
        faults = self._machine.faults or [FaultRecord()]
        if fault not in faults and not self._is_overtaken(fault, aborted_at):
            blamed = faults[0] if self._machine.faults else fault
            core, thread = divmod(blamed.hart, self._machine.config.threads)
            number, lane = divmod(thread, self._machine.config.lanes)
            where = self._machine.cores[core].warps[number], blamed.pc, lane
            part = judge_of(self._machine.fetch(blamed.pc))
            raise Difference("the fault", str(fault), str(faults[0]), *where, part=part)
        for accesses in self._accesses:
            accesses.check_all_finished()
        for writes in self._writes.values():
            writes.check_none_owed()
        if aborted_at is None and not self._machine.faults:
            self._check_all_ended()

    def _is_overtaken(self, fault: FaultRecord, aborted_at: int | None) -> bool:
        """Whether every fault is of a command that the RTL need not have judged by the abort."""
        if aborted_at is None or fault.kind is not Fault.NONE:
            return False
        for each in self._deadlines:
            each.advance(aborted_at)
        waiting = sum(not each.passed_by(aborted_at) for each in self._deadlines)
        return waiting == len(self._machine.faults)

    def _check_all_ended(self) -> None:
        for warp in self._writes:
            if warp.live:
                lane, what = lanes_of(warp.live)[0], "the launch ended with a live thread"
                pc = warp.lane(lane)[1]
                raise Difference(what, warp=warp, pc=pc, lane=lane, part=Part.BARRIERS)
        with _blaming_the_launcher():
            self._blocks.check_all_started()
        for command in (each for matrix in self._matrix for each in matrix.unfinished()):
            raise Difference("a command never finished", warp=command.warp, pc=command.pc)

    def _on_launch(
        self, core: int, number: int, x: int, y: int, z: int, index: int, *bases: int
    ) -> None:
        warp, matrix = self._machine.cores[core].warps[number], self._matrix[core]
        unfinished = [command.block for command in matrix.unfinished()]
        with _blaming_the_launcher():
            self._blocks.start(warp, Block((x, y, z), *bases), index, unfinished)

    def _on_issue(self, core: int, serial: int, number: int, pc: int, mask: int, turn: int) -> None:
        machine, matrix = self._machine, self._matrix[core]
        warp = machine.cores[core].warps[number]
        place = self._place(warp, pc, mask, turn)
        decoded = machine.fetch(pc)
        if decoded is not None and self._writes[warp].unknown:
            self._check_operands_arrived(warp, pc, mask, decoded)
        if warp in matrix.waits:
            matrix.check_wait_is_over(warp)
        word = machine.word_at(pc)
        issued = Issued(self.launch, self.cycle, warp, warp.block, warp.index, pc, word, mask)
        step = self._past.warps[warp].add(issued, decoded)
        effect = machine.execute(warp, place, mask, decoded)
        if type(effect) is Result:
            self._expect(step, effect)
        elif isinstance(effect, Access):
            self._accesses[core].issue(serial, step, effect)
        elif isinstance(effect, MatrixEffect):
            matrix.issue(step, effect)
        elif _is_command(decoded):  # A sound one has an effect.
            warps = machine.config.warps
            self._deadlines.append(Deadline(warps, matrix, self._accesses[core], self.cycle))

    def _expect(self, step: Step, result: Result) -> None:
        decoded, mask, writes = step.decoded, step.issued.mask, self._writes[step.issued.warp]
        if decoded is None or (rd := decoded.rd) is None:
            return
        if decoded.csr in TIMING_DEPENDENT:
            writes.forget(rd, mask)
            writes.expect(rd, Write(step, mask, None, writes.no_flags))
        elif rd != 0 or decoded.unit not in _SILENT_ON_X0:
            step.result = result.value
            flags = writes.no_flags if result.flags is None else result.flags.tobytes()
            writes.expect(rd, Write(step, mask, result.value.tobytes(), flags))
            if result.high is not None:
                high = Write(step, mask, result.high.tobytes(), writes.no_flags)
                writes.expect(rd + HIGH_HALF, high)

    def _place(self, warp: Warp, pc: int, mask: int, turn: int) -> Place:
        """Where the lanes that the RTL issues are, if the SIMT rules let them issue."""
        if warp.parked or not warp.groups:
            what = f"a warp issued while it was {warp.state.name}"
            raise Difference(what, f"mask {mask:#x}", "no lanes", warp, pc, part=Part.BARRIERS)
        place = min(warp.groups)
        if turn:
            for other, lanes in warp.groups.items():
                if other[1] == pc and mask and lanes & mask == mask:
                    return other
        if place[1] != pc:
            what = "the PC after this instruction"
            for fault in self._machine.faults:
                if fault.pc == warp.pc and fault.hart - warp.first_hart in range(warp.lanes):
                    what += f", which is a fault: {fault}"
            last = self._machine.fetch(warp.pc)
            part = None if last and last.unit is Unit.CONTROL else Part.RECONVERGENCE
            raise Difference(what, pc, place[1], warp, warp.pc, part=part)
        if differing := warp.groups[place] ^ mask:
            where = warp, pc, lanes_of(differing)[0]
            raise Difference("the mask", mask, warp.groups[place], *where, part=Part.RECONVERGENCE)
        return place

    def _check_operands_arrived(self, warp: Warp, pc: int, mask: int, decoded: Decoded) -> None:
        unknown = self._writes[warp].unknown
        for register in (*decoded.sources, decoded.rd):
            if register in unknown and (early := unknown[register] & mask):
                what = f"it issued before an earlier result had reached {REGISTER_NAMES[register]}"
                lane = lanes_of(early)[0]
                raise Difference(
                    what, warp=warp, pc=pc, lane=lane, part=Part.SCOREBOARD, register=register
                )


def _is_command(decoded: Decoded | None) -> bool:
    return decoded is not None and decoded.unit is Unit.MATRIX and decoded.op in COMMANDS


@contextmanager
def _blaming_the_launcher() -> Iterator[None]:
    try:
        yield
    except Difference as difference:
        difference.part = Part.LAUNCHER
        raise
