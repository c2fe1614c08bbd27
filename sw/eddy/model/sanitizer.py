"""The model, watching for mistakes that the hardware lets pass."""

import copy
import weakref
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from eddy.base.errors import Hazard, HazardKind
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import ControlOp, Unit

from .access import Access
from .decode import Decoded
from .graphics.coherence import TextureHistory, Touch
from .lanes import lanes_of
from .launch import Block, Launch, position
from .machine import Machine
from .matrix.commands import Copy, Cursor
from .races import SharedHistory
from .state import Lookup
from .transport import ModelTransport
from .units import Effect
from .warp import Place, Warp


class _Byte(IntEnum):
    OUTSIDE = 0
    UNWRITTEN = 1
    WRITTEN = 2


class _Watched:
    """What is known of one block while it runs."""

    def __init__(self, config: Config, launch: Launch) -> None:
        self.shared = SharedHistory(launch.threads, config.lanes)
        self.live_warps = launch.warps(config)
        self.barriers = [(0, 0, 0)] * self.live_warps
        """Each warp's latest: its number, its PC, and the first thread to reach it."""


class Sanitizer(Machine):
    """Collects the `hazards` of a launch. Stacks and bare programs are not checked."""

    def __init__(self, config: Config, isa: InstructionSet) -> None:
        super().__init__(config, isa)
        self.hazards: dict[tuple[HazardKind, int], Hazard] = {}
        self.shared_gaps: tuple[range, ...] = ()
        """The bytes of a block's shared memory that belong to no array, in the next launch."""
        self._heap = np.zeros(config.heap_bytes, np.uint8)
        self._sizes: dict[int, int] = {}  # Of the allocations, by offset.
        self._blocks = weakref.WeakKeyDictionary[Block, _Watched]()
        self._textures = TextureHistory()

    def allocate(self, offset: int, size: int, written: bool) -> None:
        self._sizes[offset] = size
        self._heap[offset : offset + size] = _Byte.WRITTEN if written else _Byte.UNWRITTEN

    def free(self, offset: int) -> None:
        self._heap[offset : offset + self._sizes.pop(offset)] = _Byte.OUTSIDE

    def mark_written(self, offset: int, size: int) -> None:
        states = self._heap[offset : offset + size]
        states[states == _Byte.UNWRITTEN] = _Byte.WRITTEN

    def start(self, launch: Launch) -> None:
        self.hazards, self._textures = {}, TextureHistory()
        super().start(launch)

    def execute(self, warp: Warp, place: Place, mask: int, decoded: Decoded | None) -> Effect:
        self.lookups = []
        effect = super().execute(warp, place, mask, decoded)
        if self.launch.bare or self.faults or decoded is None:
            return effect
        if warp.block not in self._blocks:
            self._blocks[warp.block] = _Watched(self.config, self.launch)
        block = self._blocks[warp.block]
        for lookup in self.lookups:
            self._check_lookup(warp, lookup)
        if isinstance(effect, Access):
            self._check_access(block, warp, effect)
        elif isinstance(effect, Copy):
            self._check_copy(block, warp, effect)
        elif decoded.unit is Unit.CONTROL:
            self._check_control(block, warp, decoded)
        return effect

    def _check_access(self, block: _Watched, warp: Warp, access: Access) -> None:
        reads = access.data is None or access.atomic
        for lane, thread in _threads(warp):
            start = access.locations[lane]
            locations = range(start, start + access.size)
            if access.atomic:
                block.shared.note_atomic(thread)
            if self._check_gaps(warp, thread, locations, "reads" if reads else "writes"):
                continue
            if reads:
                self._check_bytes(block, warp, thread, locations, "reads")
            if start >= self.config.memory_bytes:
                stored = None if access.data is None else access.data[lane]
                self._check_race(block, warp, thread, locations, access.atomic, stored)
            elif access.data is not None:
                self._check_bytes(block, warp, thread, locations, "writes")

    def _check_race(
        self, block: _Watched, warp: Warp, thread: int, at: range, atomic: bool, stored: int | None
    ) -> None:
        if other := block.shared.access(thread, warp.pc, at, atomic, stored):
            verb = "reads" if stored is None else "writes"
            detail = (
                f"{verb} {self._name(warp, at)}, with no barrier "
                f"since thread {position(other.thread, self.launch.block)} "
                f"{'read' if other.stored is None else 'wrote'} there"
            )
            self._report(HazardKind.RACE, warp, thread, detail, at, other.pc)

    def _check_copy(self, block: _Watched, warp: Warp, command: Copy) -> None:
        """A copy may move bytes that nothing wrote, such as the padding of a tile."""
        *_, (_, thread) = _threads(warp)
        for tile, verb in ((command.source, "copies"), (command.target, "writes")):
            for row in _rows(tile):
                self._check_gaps(warp, thread, row, verb)
                self._check_bytes(block, warp, thread, row, verb)

    def _check_lookup(self, warp: Warp, lookup: Lookup) -> None:
        """Only its first mistake counts, since a bad descriptor leads anywhere."""
        thread = warp.index * warp.lanes + lookup.lane
        touch = Touch(warp.block.position, thread, warp.pc)
        for addresses in lookup.descriptor, *lookup.texels:
            verb = "takes as a descriptor" if addresses is lookup.descriptor else "looks up"
            start = addresses.start % 2**32 - MEMORY_BASE
            at = range(start, start + len(addresses))
            if not 0 <= start <= self.config.heap_bytes - len(at):
                detail = f"{verb} {len(at)} bytes at {MEMORY_BASE + start:#x}"
                return self._report(HazardKind.OUT_OF_BOUNDS, warp, thread, detail)
            states = self._heap[at.start : at.stop].tobytes()
            if _Byte.OUTSIDE in states:
                kind = HazardKind.OUT_OF_BOUNDS
            elif _Byte.WRITTEN not in states:
                kind = HazardKind.UNWRITTEN
            elif other := self._textures.look_up(touch, at):
                return self._report_stale(warp, thread, at, verb, other, "wrote")
            else:
                continue
            return self._report(kind, warp, thread, f"{verb} {self._name(warp, at)}", at)
        return None

    def _report_stale(
        self, warp: Warp, thread: int, at: range, verb: str, other: Touch, other_verb: str
    ) -> None:
        who = f"thread {position(other.thread, self.launch.block)} of block {other.block}"
        detail = f"{verb} {self._name(warp, at)}, which {who} {other_verb}"
        self._report(HazardKind.STALE_TEXELS, warp, thread, detail, at, other.pc)

    def _check_gaps(self, warp: Warp, thread: int, at: range, verb: str) -> bool:
        """Says whether the bytes reach into a gap of shared memory, and so were reported."""
        if at.start < self.config.memory_bytes:
            return False
        start = self._address(warp, at.start) - SHARED_BASE
        for gap in filter(None, self.shared_gaps):
            if gap.start < start + len(at) and start < gap.stop:
                past, before = start + len(at) - gap.start, gap.stop - start
                is_past = gap.start and (past <= before or gap.stop >= self.launch.shared_bytes)
                where = (
                    f"{past} bytes past the end" if is_past else f"{before} bytes before the start"
                )
                detail = f"{verb} as far as {where} of a shared array"
                self._report(HazardKind.OUT_OF_BOUNDS, warp, thread, detail, at)
                return True
        return False

    def _check_bytes(self, block: _Watched, warp: Warp, thread: int, at: range, verb: str) -> None:
        """Only a read of which no byte was written counts, since a struct may have padding."""
        if at.start >= self.config.memory_bytes:
            if verb == "writes":
                block.shared.written.update(at)
            unwritten = block.shared.written.isdisjoint(at)
        elif at.start < self.config.heap_bytes:
            states = self._heap[at.start : at.stop].tobytes()
            if _Byte.OUTSIDE in states:
                detail = f"{verb} {self._name(warp, at)}"
                self._report(HazardKind.OUT_OF_BOUNDS, warp, thread, detail, at)
                return
            unwritten = _Byte.WRITTEN not in states
            if verb == "writes":
                self._heap[at.start : at.stop] = _Byte.WRITTEN
                touch = Touch(warp.block.position, thread, warp.pc)
                if self.config.has_textures and (other := self._textures.write(touch, at)):
                    self._report_stale(warp, thread, at, verb, other, "looked up")
        else:
            return
        if unwritten and verb == "reads":
            self._report(HazardKind.UNWRITTEN, warp, thread, f"reads {self._name(warp, at)}", at)

    def _check_control(self, block: _Watched, warp: Warp, decoded: Decoded) -> None:
        """Whole warps may meet at different barriers, as a producer and its consumers do."""
        barriers = block.shared.barriers
        for lane, thread in _threads(warp):
            if decoded.op is ControlOp.SYNC_WARP:
                block.shared.sync_warp(thread, int(warp.registers[decoded.sources[0]][lane]))
            elif decoded.op is ControlOp.SYNC_BLOCK:
                barriers[thread] += 1
                number, pc, first = block.barriers[warp.index]
                if barriers[thread] > number:
                    block.barriers[warp.index] = barriers[thread], warp.pc, thread
                elif pc != warp.pc:
                    detail = f"waits here, but thread {position(first, self.launch.block)} waits"
                    self._report(HazardKind.BARRIER, warp, thread, detail, other_pc=pc)
        block.live_warps -= not warp.live
        number, pc, first = max(block.barriers)
        if not block.live_warps and min(barriers) < number:
            absent = position(barriers.index(min(barriers)), self.launch.block)
            self._report(
                HazardKind.BARRIER, warp, first, f"waits here, but thread {absent} ends", pc=pc
            )

    def _address(self, warp: Warp, location: int) -> int:
        if location < self.config.memory_bytes:
            return MEMORY_BASE + location
        return SHARED_BASE + self.memory.offset(location) - warp.block.shared_base

    def _name(self, warp: Warp, at: range) -> str:
        if at.start >= self.config.memory_bytes:
            offset = self._address(warp, at.start) - SHARED_BASE
            return f"{len(at)} bytes at byte {offset} of shared memory"
        start, size = min(
            self._sizes.copy().items(),
            key=lambda each: max(each[0] - at.start, at.start - each[0] - each[1]),
        )
        array = f"the array of {size} bytes at {MEMORY_BASE + start:#x}"
        return f"{len(at)} bytes at byte {at.start - start} of {array}"

    def _report(
        self,
        kind: HazardKind,
        warp: Warp,
        thread: int,
        detail: str,
        at: range | None = None,
        other_pc: int | None = None,
        pc: int | None = None,
    ) -> None:
        pc = warp.pc if pc is None else pc
        who = warp.block.position, position(thread, self.launch.block)
        address = self._address(warp, at.start) if at else None
        self.hazards.setdefault((kind, pc), Hazard(kind, pc, *who, detail, address, other_pc))


class SanitizedTransport(ModelTransport):
    def __init__(self, config: Config, isa: InstructionSet) -> None:
        super().__init__(config, isa)
        self.machine = self.sanitizer = Sanitizer(config, isa)

    def write_memory(self, offset: int, data: bytes) -> None:
        super().write_memory(offset, data)
        self.sanitizer.mark_written(offset, len(data))


def _threads(warp: Warp) -> Iterator[tuple[int, int]]:
    """Each lane that issued, and the number of its thread in the block."""
    return ((lane, warp.index * warp.lanes + lane) for lane in lanes_of(warp.mask))


def _rows(tile: Cursor) -> Iterator[range]:
    cursor = copy.copy(tile)
    while size := cursor.left_in_row:
        yield range(cursor.location, cursor.location + size)
        cursor.advance(size)
