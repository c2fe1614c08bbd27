"""Memory as one thread sees it. GDB may hand over a 64-bit pointer, whose low word counts."""

import struct

import numpy as np

from eddy.model.lanes import WORD
from eddy.model.launch import Block
from eddy.model.state import State
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE, stack_offset

from .threads import Thread, Threads

IDS_BASE = 0x1000_0000
"""Where the debugger alone finds `IDS`. The GPU has nothing there."""
IDS = """
typedef struct { unsigned x, y, z; } uint3;
uint3 threadIdx = {1}, blockIdx = {1}, blockDim = {1}, gridDim = {1};
int warpSize = 1;
unsigned __eddy_stacks[2] = {1};
"""
"""As C. Their values only keep them in this order."""


class Spaces:
    def __init__(self, machine: State, threads: Threads) -> None:
        self._machine, self._threads = machine, threads
        self._heap_end = MEMORY_BASE + machine.config.heap_bytes
        self._stacks = SHARED_BASE - machine.config.stack_area_bytes

    def read(self, thread: Thread, address: int, size: int) -> bytes:
        """As many of the bytes as there are."""
        address &= WORD
        if address < ACCUMULATOR_BASE:
            return self._ids(thread)[address - IDS_BASE :][:size] if address >= IDS_BASE else b""
        if address < MEMORY_BASE:
            return self._accumulators(thread)[address - ACCUMULATOR_BASE :][:size]
        pieces = self.locations(thread.warp.core, thread.block, address, size)
        return b"".join(self._machine.memory.bytes.data[x.start : x.stop] for x in pieces)

    def locations(self, core: int, block: Block, address: int, size: int) -> list[range]:
        """Where the model keeps these bytes, up to the first that a load could not reach."""
        machine, address = self._machine, address & WORD
        if MEMORY_BASE <= address < self._heap_end:
            return [range(address - MEMORY_BASE, min(address + size, self._heap_end) - MEMORY_BASE)]
        if address >= SHARED_BASE:
            base = machine.memory.shared_location(core) + block.shared_base
            start = address - SHARED_BASE
            return [range(base + start, base + min(start + size, machine.launch.shared_bytes))]
        pieces, end = [], min(address + size, SHARED_BASE)
        while self._stacks <= address < end:  # Each word of a stack lies apart.
            start, length = (
                stack_offset(machine.config, address),
                min(4 - address % 4, end - address),
            )
            pieces.append(range(start, start + length))
            address += length
        return pieces

    def _ids(self, thread: Thread) -> bytes:
        launch = self._machine.launch
        ids = *self._threads.position(thread), *thread.block.position, *launch.block, *launch.grid
        return struct.pack("<15I", *ids, thread.warp.lanes, self._stacks, SHARED_BASE)

    def _accumulators(self, thread: Thread) -> bytes:
        """A block has half of its words in each of the core's two banks."""
        banks = np.split(self._machine.cores[thread.warp.core].accumulators, 2)
        first, half = (
            thread.block.accumulator_base // 8,
            self._machine.launch.accumulator_bytes // 8,
        )
        return b"".join(bank[first : first + half].tobytes() for bank in banks)
