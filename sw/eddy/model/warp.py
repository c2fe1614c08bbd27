"""A warp: its registers, where each of its lanes is, and when a waiting lane may go on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eddy_arch import Config
from eddy_arch.isa import FLOAT_BASE
from eddy_arch.matrix import Descriptor, Slot
from eddy_arch.registers import WarpState
from eddy_arch.simt import LaneState

from .lanes import WORD, Words, broadcast, lanes_of, truths_of
from .launch import Block

Place = tuple[int, int]
"""(-level, PC), so that the least place is the deepest level and, within it, the lowest PC."""


@dataclass(frozen=True)
class Waiting:
    """A lane that waits, and will go on at `pc`. `members` is the operand of its `sync.warp`."""

    state: LaneState
    level: int
    pc: int
    members: int = 0


@dataclass(frozen=True)
class Parked:
    """Why a whole warp waits, with the two operands of its `bar` or `wspawn`."""

    state: WarpState
    rs1: int
    rs2: int


class Warp:
    """A live lane is either in one of `groups`, and runnable, or in `waiting`."""

    def __init__(self, config: Config, core: int, number: int) -> None:
        self.core, self.number = core, number
        self.lanes = config.lanes
        self.all_lanes = (1 << config.lanes) - 1
        self.first_hart = core * config.threads + number * config.lanes
        self._all_ones = broadcast(WORD, config.lanes)
        self.registers = [broadcast(0, config.lanes)] * (2 * FLOAT_BASE)
        self.high_halves: dict[int, Words] = {}
        """Of the float registers that hold a double. That of a float is all ones: a NaN's."""
        self.descriptors = dict.fromkeys(Slot, Descriptor())
        self.clear_graphics()
        self.start(Block(), index=0, mask=0, pc=0)

    def clear_graphics(self) -> None:
        """What the texture unit and the rasteriser keep, as registers do, for this warp."""
        zeros = broadcast(0, self.lanes)
        self.texture_operands = [zeros] * 2  # Those of `tex.set`.
        self.texel = [zeros] * 3  # Green, blue and alpha.
        self.quads: list[tuple[int, int]] = []  # Each has its number, and its covered corners.

    def start(self, block: Block, index: int, mask: int, pc: int) -> None:
        """Becomes warp `index` of a block. Registers keep what they held."""
        self.block, self.index = block, index
        self.frm = self.fflags = broadcast(0, self.lanes)
        self.groups: dict[Place, int] = {}
        self.waiting: dict[int, Waiting] = {}
        self.parked: Parked | None = None
        # The lanes that issued last.
        self.mask, self.level, self.pc = mask, 0, pc
        self.resume(mask, 0, pc)

    def write(self, register: int, mask: int, value: Words) -> None:
        if register != 0:
            self.registers[register] = self.merge(mask, value, self.registers[register])
        if register in self.high_halves:
            self.write_high(register, mask, self._all_ones)

    def high_half(self, register: int) -> Words:
        return self.high_halves.get(register, self._all_ones)

    def write_high(self, register: int, mask: int, value: Words) -> None:
        """After `write`, it makes a double of what that wrote."""
        self.high_halves[register] = self.merge(mask, value, self.high_half(register))
        if self.high_halves[register].min() == WORD:
            del self.high_halves[register]

    def doubles(self, register: int) -> list[int]:
        """All 64 bits of a float register."""
        halves = zip(
            self.registers[register].tolist(), self.high_half(register).tolist(), strict=True
        )
        return [high << 32 | low for low, high in halves]

    def merge(self, mask: int, new: Words, old: Words) -> Words:
        return new if mask == self.all_lanes else np.where(truths_of(mask, self.lanes), new, old)

    def issue(self, place: Place, mask: int) -> None:
        """Takes lanes out of their group. The instruction puts them wherever they go next."""
        if rest := self.groups.pop(place) & ~mask:
            self.groups[place] = rest
        self.mask, self.level, self.pc = mask, -place[0], place[1]

    def resume(self, mask: int, level: int, pc: int) -> None:
        """Makes lanes runnable. They join any that are at the same place: this is reconvergence."""
        if mask:
            place = -level, pc
            self.groups[place] = self.groups.get(place, 0) | mask

    def drop(self, mask: int) -> None:
        """Makes lanes idle, whatever they were doing."""
        self.groups = {
            place: rest for place, lanes in self.groups.items() if (rest := lanes & ~mask)
        }
        self.waiting = {lane: why for lane, why in self.waiting.items() if not mask >> lane & 1}

    def release(self, lanes: list[int]) -> None:
        for lane in lanes:
            why = self.waiting.pop(lane)
            self.resume(1 << lane, why.level, why.pc)

    def release_joins_and_warp_syncs(self) -> None:
        """Every lane is judged on the state before any is released."""
        deepest, live = max(self._levels()), self.live
        self.release(
            [
                lane
                for lane, why in self.waiting.items()
                if (why.state is LaneState.AT_JOIN and why.level == deepest)
                or (why.state is LaneState.AT_WARP_SYNC and self._met(lane, why.members & live))
            ]
        )

    def _levels(self) -> Iterator[int]:
        yield from (-depth for depth, _ in self.groups)
        yield from (why.level for why in self.waiting.values())

    def _met(self, lane: int, members: int) -> bool:
        """Whether each of the other members waits for `lane`."""
        others = map(self.waiting.get, lanes_of(members & ~(1 << lane)))
        return all(why is not None and why.members >> lane & 1 for why in others)

    @property
    def live(self) -> int:
        """The live lanes, but for those of an instruction that is executing."""
        return sum(self.groups.values()) + sum(1 << lane for lane in self.waiting)

    @property
    def state(self) -> WarpState:
        if self.parked:
            return self.parked.state
        if self.groups:
            return WarpState.RUNNING
        if not self.waiting:
            return WarpState.IDLE
        arrived = all(why.state is LaneState.AT_BLOCK_SYNC for why in self.waiting.values())
        return WarpState.AT_BLOCK_SYNC if arrived else WarpState.DEADLOCKED

    def lane(self, lane: int) -> tuple[LaneState, int]:
        """The state of a lane, and where it goes on."""
        if why := self.waiting.get(lane):
            return why.state, why.pc
        pcs = (pc for (_, pc), mask in self.groups.items() if mask >> lane & 1)
        return next(((LaneState.RUNNABLE, pc) for pc in pcs), (LaneState.IDLE, 0))
