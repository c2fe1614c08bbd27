"""Loads, stores and atomics.

An instruction checks and translates its pointers when it issues. Its lanes take effect later, one
at a time: straight away on the model alone, and when the RTL says so in lockstep.
"""

from functools import partial, reduce
from operator import add, or_

import numpy as np

from eddy_arch.faults import Fault
from eddy_arch.operations import MemoryOp, Rounding

from . import doubles, floating, rounding
from .decode import Decoded, Function, defines
from .lanes import WORD, Words, lanes_of
from .launch import LaneFault, Launch
from .memory import Memory
from .warp import Warp


def _signed(value: int, bits: int = 32) -> int:
    return value - (value >> bits - 1 << bits)


# What the register gets, from the bytes that were read.
_LOADS: dict[MemoryOp, Function] = {
    MemoryOp.LB: lambda old: _signed(old, 8) & WORD,
    MemoryOp.LH: lambda old: _signed(old, 16) & WORD,
    MemoryOp.FLH: lambda old: floating.HALF_BOX | old,
    **dict.fromkeys((MemoryOp.LW, MemoryOp.LBU, MemoryOp.LHU, MemoryOp.LR), lambda old: old),
}

# What memory gets, from what it held and from rs2.
_UPDATES: dict[MemoryOp, Function] = {
    **dict.fromkeys(
        (MemoryOp.SB, MemoryOp.SH, MemoryOp.SW, MemoryOp.SC, MemoryOp.SWAP, MemoryOp.CAS),
        lambda old, data: data,
    ),
    MemoryOp.ADD: lambda old, data: old + data,
    MemoryOp.XOR: lambda old, data: old ^ data,
    MemoryOp.AND: lambda old, data: old & data,
    MemoryOp.OR: lambda old, data: old | data,
    MemoryOp.MIN: lambda old, data: min(old, data, key=_signed),
    MemoryOp.MAX: lambda old, data: max(old, data, key=_signed),
    MemoryOp.MINU: min,
    MemoryOp.MAXU: max,
    MemoryOp.FADD: lambda old, data: rounding.add(Rounding.RNE, old, data)[0],
}

for _op, _function in (_LOADS | _UPDATES).items():
    defines(_op)(_function)

_LONG_UPDATES: dict[MemoryOp, Function] = _UPDATES | {
    MemoryOp.MIN: lambda old, data: min(old, data, key=partial(_signed, bits=64)),
    MemoryOp.MAX: lambda old, data: max(old, data, key=partial(_signed, bits=64)),
    MemoryOp.FADD: lambda old, data: doubles.add(Rounding.RNE, old, data)[0],
}
_ATOMICS = frozenset(op for op in MemoryOp if op.is_atomic)


class Access:
    """A memory instruction that has issued. `remaining` has the lanes still to take effect."""

    def __init__(self, memory: Memory, launch: Launch, warp: Warp, decoded: Decoded) -> None:
        self._memory = memory
        self.warp, self.decoded = warp, decoded
        self.remaining = warp.mask
        self.size, self.atomic = decoded.instruction.access_bytes, decoded.op in _ATOMICS
        base, *others = [warp.registers[source].tolist() for source in decoded.sources]
        self.data: list[int] | None = others[0] if others else None
        self._expected: list[int] | None = others[1] if decoded.op is MemoryOp.CAS else None
        self.locations = self._locate(launch, base, decoded.immediate)
        # A load of words is one gather, for all lanes at once.
        is_gather = decoded.op is MemoryOp.LW and self.size == 4
        self._indices = np.array(self.locations) >> 2 if is_gather else None

    def _locate(self, launch: Launch, bases: list[int], immediate: int) -> list[int]:
        memory, warp, size = self._memory, self.warp, self.size
        # Most often all lanes are active, aligned, and in the heap or in shared memory.
        if warp.mask == warp.all_lanes and not reduce(or_, bases, immediate) % size:
            ends = min(bases) + immediate, max(bases) + immediate
            if (added := memory.displacement(launch, warp, *ends)) is not None:
                return [base + immediate + added for base in bases]
        locations, plain = [0] * warp.lanes, size <= 4 and not self.atomic
        for lane in lanes_of(warp.mask):
            pointer = bases[lane] + immediate & WORD
            if pointer % size:
                raise LaneFault(Fault.MISALIGNED_ACCESS, lane, pointer)
            locations[lane] = memory.locate(launch, warp, lane, pointer, plain)
            if self.atomic and size > 4 and memory.is_in_stack(locations[lane]):
                raise LaneFault(Fault.OUT_OF_RANGE, lane, pointer)
        return locations

    def perform(self, mask: int) -> Words:
        """Lanes take effect, lowest first. Only those of `mask` count in the result."""
        self.remaining &= ~mask
        if self._indices is not None:
            result: Words = self._memory.words.take(self._indices)
        else:
            result = np.array(self._lane_by_lane(mask), np.uint32)
        if self.decoded.rd is not None:
            self.warp.write(self.decoded.rd, mask, result)
        return result

    def _lane_by_lane(self, mask: int) -> list[int]:
        memory, function, size = self._memory, self.decoded.function, self.size
        values = [0] * self.warp.lanes
        for lane in lanes_of(mask):
            if self.atomic:
                values[lane] = self._atomic(lane)
            elif self.data is None:
                values[lane] = function(memory.load(self.locations[lane], size))
            else:
                memory.store(self.locations[lane], size, self.data[lane])
        return values

    def _atomic(self, lane: int) -> int:
        memory, location, hart = self._memory, self.locations[lane], self.warp.first_hart + lane
        old = memory.load(location, 4)
        if self.data is None:
            memory.reserve(hart, location)
            return old
        new = self.decoded.function(old, self.data[lane])
        if self.decoded.op is MemoryOp.SC:
            if held := memory.holds(hart, location):
                memory.store(location, 4, new)
            memory.cancel(hart)
            return 0 if held else 1
        # A compare-and-swap that fails writes back what it read, which ends reservations too.
        swaps = self._expected is None or self._expected[lane] == old
        memory.store(location, 4, new if swaps else old)
        return old


class LongAccess(Access):
    """One of 64 bits. A stack has the two words of a lane apart, so they may take effect apart."""

    def __init__(self, memory: Memory, launch: Launch, warp: Warp, decoded: Decoded) -> None:
        super().__init__(memory, launch, warp, decoded)
        self.data, self._expected, *_ = [*map(warp.doubles, decoded.sources[1:]), None, None]
        steps = (4 * warp.lanes if memory.is_in_stack(low) else 4 for low in self.locations)
        self.words = self.locations, list(map(add, self.locations, steps))
        """The locations of the low words, and of the high ones."""
        self.left = [warp.mask, warp.mask]
        """Likewise, the lanes still to take effect."""
        self.found = [0] * warp.lanes, [0] * warp.lanes
        """And the words that they read."""

    def perform(self, mask: int) -> Words:
        self.perform_words(mask, mask)
        return np.array(self.found[0], np.uint32)

    def perform_words(self, lows: int, highs: int) -> None:
        """The low words of some lanes take effect, and the high words of some, lane by lane."""
        memory = self._memory
        for lane in lanes_of(lows | highs):
            halves = [half for half, mask in enumerate((lows, highs)) if mask >> lane & 1]
            for half in halves:
                self.found[half][lane] = memory.load(self.words[half][lane], 4)
            if self.data is not None:
                old = self.found[1][lane] << 32 | self.found[0][lane]
                swaps = self._expected is None or self._expected[lane] == old
                new = _LONG_UPDATES[self.decoded.op](old, self.data[lane]) if swaps else old
                for half in halves:
                    memory.store(self.words[half][lane], 4, new >> 32 * half)
        self.left = [self.left[0] & ~lows, self.left[1] & ~highs]
        self.remaining = self.left[0] | self.left[1]
        if self.decoded.rd is not None and (whole := (lows | highs) & ~self.remaining):
            self.warp.write(self.decoded.rd, whole, np.array(self.found[0], np.uint32))
            self.warp.write_high(self.decoded.rd, whole, np.array(self.found[1], np.uint32))
