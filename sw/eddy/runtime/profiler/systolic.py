"""Follows the first rows that core 0's systolic array multiplies.

The trace has the cycle and the sums of each row, but not its operands. The model's matrix unit
works those out from the traced registers and stores, and from the memory that copies read. They are
kept only if they give the traced sums, bit for bit.
"""

from collections import deque
from dataclasses import asdict

import numpy as np

from eddy.model.decode import Decoder
from eddy.model.difference import Difference
from eddy.model.lanes import lanes_of
from eddy.model.launch import Block, LaneFault, Launch
from eddy.model.matrix.arithmetic import Numbers
from eddy.model.matrix.commands import Copy, Multiply
from eddy.model.matrix.instructions import Move, execute
from eddy.model.state import State
from eddy_arch.matrix import Slot
from eddy_arch.operations import MatrixOp
from eddy_arch.table import ISA

from .origins import Origins, Tile
from .recording import ArrayRow, ArrayTrace, Sweep
from .subject import Subject

MAX_ROWS = 256
MAX_SWEEPS = 32


class ArrayFollower:
    """The recorder passes it the records of core 0, until it is `done`."""

    def __init__(self, subject: Subject) -> None:
        self._subject, config = subject, subject.config
        self.trace = ArrayTrace(_latency(config.matrix_dim))
        self.done = False
        launch = Launch(**asdict(subject.launch))
        if launch.bare:
            launch = Launch(
                shared_bytes=config.shared_bytes, accumulator_bytes=config.accumulator_bytes
            )
        self._state = State(config)
        self._state.begin(launch)
        self._warps, self._decoder = self._state.cores[0].warps, Decoder(config, ISA)
        self._loaded: set[int] = set()
        self._moves: deque[Move] = deque()
        self._origins = Origins(subject.arrays)
        self._copies: deque[tuple[Copy, Tile, Tile]] = deque()  # With its source and target.
        self._unwritten: deque[int] = deque()  # Bytes of each of those.
        self._multiplies: deque[tuple[Multiply, Tile, Tile]] = deque()  # With A and B.
        self._commands = 0
        self._operands: list[Numbers] = []  # Of the first of those, once it has begun.

    def launch(self, number: int, shared_base: int, accumulator_base: int) -> None:
        self._warps[number].block = Block((0, 0, 0), shared_base, accumulator_base)

    def write(self, number: int, register: int, mask: int, values: list[int]) -> None:
        warp = self._warps[number]
        warp.write(register, mask, np.array(values, np.uint32))

    def store(self, mask: int, size: int, offsets: list[int], data: list[int]) -> None:
        """To shared memory."""
        memory = self._state.memory
        for lane in lanes_of(mask):
            value = bytearray(data[lane].to_bytes(4, "little")[:size])
            memory.store_bytes(memory.shared_location(0) + offsets[lane], value)

    def issue(self, number: int, pc: int, mask: int) -> None:
        """Of a matrix instruction or an accumulator move."""
        warp, decoded = self._warps[number], self._decoder.decode(self._subject.word_at(pc))
        if decoded and decoded.op is MatrixOp.COPY_TEXELS:
            self.done = True  # The trace does not say what memory a sampler reads.
            return
        warp.pc, warp.mask = pc, mask
        try:
            effect = decoded and execute(self._state, warp, decoded)
        except LaneFault:  # The launch is about to fault, or used a register of an earlier one.
            self.done = True
            return
        a, b, target = (
            Tile(warp.descriptors[slot], warp.block.shared_base)
            for slot in (Slot.A, Slot.B, Slot.TARGET)
        )
        if isinstance(effect, Move):
            effect.rd = effect.rd and 0  # The register's value comes with the trace.
            self._moves.append(effect)
        elif isinstance(effect, Multiply):
            self._multiplies.append((effect, a, b))
        elif isinstance(effect, Copy) and effect.target.left_in_row:
            self._copies.append((effect, a, target))
            self._unwritten.append(target.descriptor.rows * target.descriptor.row_bytes)

    def move(self, mask: int) -> None:
        if self._moves:
            self._moves[0].perform(mask)
            if not self._moves[0].mask:
                self._moves.popleft()

    def copy_write(self, size: int) -> None:
        """A copy takes effect whole, with its last write."""
        if not self._copies:
            return
        self._unwritten[0] -= size
        if self._unwritten[0] <= 0:
            for offset in self._subject.pages.keys() - self._loaded:
                self._state.memory.write(offset, self._subject.pages[offset])
                self._loaded.add(offset)
            self._unwritten.popleft()
            copy, source, target = self._copies.popleft()
            copy.perform()
            self._origins.copied(source, target)

    def row(
        self, cycle: int, bank: int, word: int, slice_number: int, columns: int, values: list[int]
    ) -> None:
        """Of a sweep that takes several tiles of B, the first is kept."""
        config, trace = self._subject.config, self.trace
        if not self._multiplies:
            self.done = True
            return
        multiply, dim = self._multiplies[0][0], config.matrix_dim
        if not self._operands:
            self._begin(*self._multiplies[0])
        first = bank * config.accumulator_bytes // 8 + word
        try:
            with np.errstate(all="ignore"):
                row = multiply.step(first, slice_number, columns)
        except Difference:
            trace.agrees, self.done = False, True
            return
        (a, b), k, integer = self._operands, dim * slice_number, multiply.integer
        if row.m == 0:
            if len(trace.sweeps) == MAX_SWEEPS:
                self.done = True
                return
            weights = _values(b.part(slice(k, k + dim), slice(row.n, row.n + dim)), integer)
            sweep = self._commands, multiply.pc, integer, k, row.n, weights, *self._corners
            trace.sweeps.append(Sweep(*sweep))
        [inputs] = _values(a.part(slice(row.m, row.m + 1), slice(k, k + dim)), integer)
        sums = values[: min(columns, dim)]
        trace.rows.append(ArrayRow(cycle, len(trace.sweeps) - 1, row.m, inputs, sums))
        trace.agrees &= values[:columns] == row.values
        self.done = len(trace.rows) == MAX_ROWS
        if multiply.is_over:
            self._multiplies.popleft()
            self._operands = []

    def _begin(self, multiply: Multiply, a: Tile, b: Tile) -> None:
        # A kernel may not change the operands before the command's last row.
        for slot in Slot:
            multiply.read(slot, 0, self._subject.config.shared_bytes)
        self._commands += 1
        self._operands = multiply.operands()
        self._corners = self._origins.corner(a), self._origins.corner(b)


def _latency(dim: int) -> int:
    """Cycles from a row's entering the corner cell until its sums are written."""
    from eddy_rtl.matrix.adder import ColumnAdder

    return 2 * dim + ColumnAdder.latency


def _values(numbers: Numbers, integer: bool) -> list[list[str]]:
    """As text, in which JSON can hold NaN and the infinities too."""
    exact = np.ldexp(numbers.significand.astype(np.float64), numbers.exponent.astype(np.int32))
    values = np.where(numbers.special == 0, exact, numbers.special)
    return [[f"{value:{'.0f' if integer else '.6g'}}" for value in row] for row in values.tolist()]
