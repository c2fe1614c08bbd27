"""Follows the trace of one launch on the model.

The trace decides only which warp issues next, when an access takes effect, when a turn is forced,
and what a clock reads. The model computes everything else, and compares.
"""

from collections import deque
from collections.abc import Callable

from eddy_arch import trace
from eddy_arch.csrs import TIMING_DEPENDENT
from eddy_arch.disassemble import REGISTER_NAMES
from eddy_arch.faults import Fault
from eddy_arch.isa import HIGH_HALF
from eddy_arch.matrix import COMMANDS
from eddy_arch.operations import MemoryOp, Unit

from .access import Access, LongAccess
from .blocks import Blocks
from .decode import Decoded
from .difference import Difference
from .lanes import WORD, lanes_of
from .launch import Block, FaultRecord
from .machine import Machine
from .matrix.follower import Follower
from .matrix.instructions import MatrixEffect
from .units import Result
from .warp import Place, Warp
from .writes import Write, Writes, same_lanes

Row = list[int]
_HEADER = trace.HEADER_WORDS
_SILENT_ON_X0 = frozenset({Unit.ALU, Unit.CROSS_LANE, Unit.CONTROL})


class Checker:
    """Raises `Difference` at the first row that the architecture does not allow.

    The rows of channel `name` go to the method `_on_name`, with the core and the channel's fields,
    and then a list for each of its lane fields, with a word for every lane of the warp.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.cycle = 0
        self._blocks = Blocks(machine)
        self._writes = {warp: Writes(warp) for core in machine.cores for warp in core.warps}
        # Those of each core that are unfinished, oldest first, with their serial and PC.
        self._accesses: list[deque[tuple[int, int, Access]]] = [deque() for _ in machine.cores]
        self._no_flags = [0] * machine.config.lanes
        self._matrix = [Follower(machine, self._writes) for _ in machine.cores]
        self._channels = [self._reader(channel) for channel in trace.channels(machine.config)]

    def _reader(
        self, channel: trace.Channel
    ) -> tuple[Callable[..., None], slice, list[slice], int]:
        """The handler, where its numbers and its lists are, and how often each list repeats."""
        lanes, end = self._machine.config.beat_lanes, _HEADER + len(channel.fields)
        if channel in trace.MATRIX_CHANNELS:
            steps = [getattr(follower, f"on_{channel.name}") for follower in self._matrix]
            columns = [slice(end, None)] * len(channel.column_fields)
            return lambda core, *fields: steps[core](*fields), slice(_HEADER, end), columns, 1
        starts = range(end, end + lanes * len(channel.lane_fields), lanes)
        handler = getattr(self, f"_on_{channel.name}")
        lists = [slice(start, start + lanes) for start in starts]
        return handler, slice(_HEADER, end), lists, self._machine.config.beats

    def follow(self, rows: list[Row]) -> None:
        for row in rows:
            self.cycle = row[0]
            handler, fields, lists, copies = self._channels[row[2]]
            handler(row[1], *row[fields], *[row[each] * copies for each in lists])

    def finish(self, fault: FaultRecord, aborted: bool) -> None:
        """The RTL says that the launch is over, with this in its fault registers."""
        # Faults that come within a few cycles of each other may be noticed in either order.
        faults = self._machine.faults or [FaultRecord()]
        # An abort can overtake a faulty command, which is judged only when its queue has room.
        overtaken = aborted and fault.kind is Fault.NONE and all(map(self._is_of_command, faults))
        if fault not in faults and not overtaken:
            blamed = faults[0] if self._machine.faults else fault
            core, thread = divmod(blamed.hart, self._machine.config.threads)
            number, lane = divmod(thread, self._machine.config.lanes)
            warp = self._machine.cores[core].warps[number]
            raise Difference("the fault", str(fault), str(faults[0]), warp, blamed.pc, lane)
        for accesses in self._accesses:
            for _, pc, access in accesses:
                lane = lanes_of(access.remaining)[0]
                raise Difference("an access never took effect", warp=access.warp, pc=pc, lane=lane)
        for writes in self._writes.values():
            writes.check_none_owed()
        if not aborted and not self._machine.faults:
            for warp in self._writes:
                if warp.live:
                    lane = lanes_of(warp.live)[0]
                    what = "the launch ended with a live thread"
                    raise Difference(what, warp=warp, pc=warp.lane(lane)[1], lane=lane)
            self._blocks.check_all_started()
            for command in (each for matrix in self._matrix for each in matrix.unfinished()):
                raise Difference("a command never finished", warp=command.warp, pc=command.pc)

    def _is_of_command(self, fault: FaultRecord) -> bool:
        decoded = self._machine.fetch(fault.pc)
        return decoded is not None and decoded.unit is Unit.MATRIX and decoded.op in COMMANDS

    def _on_launch(
        self, core: int, number: int, x: int, y: int, z: int, index: int, *bases: int
    ) -> None:
        warp, matrix = self._machine.cores[core].warps[number], self._matrix[core]
        unfinished = [command.block for command in matrix.unfinished()]
        self._blocks.start(warp, Block((x, y, z), *bases), index, unfinished)

    def _on_issue(self, core: int, serial: int, number: int, pc: int, mask: int, turn: int) -> None:
        machine = self._machine
        warp = machine.cores[core].warps[number]
        place = self._place(warp, pc, mask, turn)
        decoded, writes = machine.fetch(pc), self._writes[warp]
        if decoded is not None and writes.unknown:
            self._check_operands_arrived(warp, pc, mask, decoded)
        if warp in self._matrix[core].waits:
            self._matrix[core].check_wait_is_over(warp)
        effect = machine.execute(warp, place, mask, decoded)
        if decoded is None or effect is None:
            return
        rd = decoded.rd
        if isinstance(effect, Access):
            self._accesses[core].append((serial, pc, effect))
            if rd is not None:
                writes.forget(rd, mask)
        elif type(effect) is Result and rd is not None:
            if decoded.csr in TIMING_DEPENDENT:
                writes.forget(rd, mask)
                writes.expect(rd, Write(pc, mask, None, self._no_flags))
            elif rd != 0 or decoded.unit not in _SILENT_ON_X0:
                flags = self._no_flags if effect.flags is None else effect.flags.tolist()
                writes.expect(rd, Write(pc, mask, effect.value.tolist(), flags))
                if effect.high is not None:
                    high = Write(pc, mask, effect.high.tolist(), self._no_flags)
                    writes.expect(rd + HIGH_HALF, high)
        elif isinstance(effect, MatrixEffect):
            self._matrix[core].issue(warp, effect)

    def _place(self, warp: Warp, pc: int, mask: int, turn: int) -> Place:
        """Where the lanes that the RTL issues are, if the SIMT rules let them issue."""
        if warp.parked or not warp.groups:
            what = f"a warp issued while it was {warp.state.name}"
            raise Difference(what, f"mask {mask:#x}", "no lanes", warp, pc)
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
            raise Difference(what, pc, place[1], warp, warp.pc)
        if differing := warp.groups[place] ^ mask:
            raise Difference("the mask", mask, warp.groups[place], warp, pc, lanes_of(differing)[0])
        return place

    def _check_operands_arrived(self, warp: Warp, pc: int, mask: int, decoded: Decoded) -> None:
        unknown = self._writes[warp].unknown
        for register in (*decoded.sources, decoded.rd):
            if register in unknown and (early := unknown[register] & mask):
                what = f"it issued before an earlier result had reached {REGISTER_NAMES[register]}"
                raise Difference(what, warp=warp, pc=pc, lane=lanes_of(early)[0])

    def _on_access(
        self,
        core: int,
        serial: int,
        mask: int,
        failed: int,
        lows: int,
        highs: int,
        offsets: Row,
        data: Row,
    ) -> None:
        if not self._accesses[core]:
            raise Difference(f"core {core} made an access that no instruction asked for")
        oldest, pc, access = self._accesses[core][0]
        warp = access.warp
        if serial != oldest:
            raise Difference("the serial of the next access in order", serial, oldest, warp, pc)
        if not mask or mask & ~access.remaining:
            raise Difference("the lanes of an access", mask, access.remaining, warp, pc)
        if isinstance(access, LongAccess):
            self._follow_pairs(access, pc, (lows, highs), offsets, data)
        else:
            self._check_request(access, pc, mask, offsets, data)
            self._follow_words(access, pc, mask, failed)
        if not access.remaining:
            self._accesses[core].popleft()

    def _follow_words(self, access: Access, pc: int, mask: int, failed: int) -> None:
        warp, rd = access.warp, access.decoded.rd
        values = access.perform(mask).tolist()
        if access.decoded.op is MemoryOp.SC:
            for lane in lanes_of(mask):
                if values[lane] != failed >> lane & 1:
                    rtl, model = ("success", "failure") if values[lane] else ("failure", "success")
                    raise Difference("the outcome of sc.w", rtl, model, warp, pc, lane)
        if rd is not None:
            self._writes[warp].learn(rd, mask)
            self._writes[warp].expect(rd, Write(pc, mask, values, self._no_flags))

    def _follow_pairs(
        self, access: LongAccess, pc: int, masks: tuple[int, int], offsets: Row, data: Row
    ) -> None:
        """`masks` are the lanes whose low words take effect, and those whose high words do."""
        warp, rd, memory = access.warp, access.decoded.rd, self._machine.memory
        for lane in lanes_of(masks[0] ^ masks[1]) if self._machine.config.has_long_atomics else ():
            if not memory.is_in_stack(access.locations[lane]):
                raise Difference("64 bits took effect in two pieces", warp=warp, pc=pc, lane=lane)
        for half, mask in enumerate(masks):
            if mask & ~access.left[half]:
                raise Difference("the lanes of an access", mask, access.left[half], warp, pc)
            for lane in lanes_of(mask):
                at = (2 * lane + half) % warp.lanes
                if offsets[at] != (offset := memory.offset(access.words[half][lane])):
                    raise Difference("the offset accessed", offsets[at], offset, warp, pc, lane)
                if access.data and data[at] != (word := access.data[lane] >> 32 * half & WORD):
                    raise Difference("the data stored", data[at], word, warp, pc, lane)
        access.perform_words(*masks)
        if rd is not None:
            self._writes[warp].learn(rd, (masks[0] | masks[1]) & ~access.remaining)
            for register, mask, found in zip(
                (rd, rd + HIGH_HALF), masks, access.found, strict=True
            ):
                if mask:
                    self._writes[warp].expect(register, Write(pc, mask, [*found], self._no_flags))

    def _check_request(self, access: Access, pc: int, mask: int, offsets: Row, data: Row) -> None:
        warp = access.warp
        if not same_lanes(mask, offsets, access.locations):
            for lane in lanes_of(mask):
                offset = self._machine.memory.offset(access.locations[lane])
                if offsets[lane] != offset:
                    raise Difference("the offset accessed", offsets[lane], offset, warp, pc, lane)
        if access.data is not None and not same_lanes(mask, data, access.data):
            stored = (1 << 8 * access.size) - 1
            for lane in lanes_of(mask):
                rtl, model = data[lane] & stored, access.data[lane] & stored
                if rtl != model:
                    raise Difference("the data stored", rtl, model, warp, pc, lane)

    def _on_write(
        self, core: int, number: int, register: int, mask: int, values: Row, flags: Row
    ) -> None:
        self._writes[self._machine.cores[core].warps[number]].check(register, mask, values, flags)
