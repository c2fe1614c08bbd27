"""Follows one core's `trace.stages`, and finds the state of each warp in each cycle.

A row stands for the cycles until the next. Two cycles with an instruction in the same stage never
look alike, so whatever a row sets off holds from the next row on. All rows and warps are worked on
at once, in arrays with a row for each row and a column for each warp.
"""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddy_arch import Config, trace

from .states import State

Array = NDArray[Any]
Fields = dict[str, Array]
"""Those of `trace.stages` and the `cycle`, each with a value for each row."""
_PIPES = (1 << len(trace.PIPES)) - 1
_STATE_BITS = 4
_DEMAND = "own_tag", "needed_tags", "needed_resources"


@dataclass(slots=True)
class Flight:
    """An instruction, from the scoreboard on. Its `pc` and `mask` come when it executes."""

    warp: int
    own_tag: int = 0
    needed_tags: int = 0
    resources: int = 0
    cycle: int = 0
    """Of its issue."""
    uniform: bool = False
    pc: int = 0
    mask: int = 0

    @property
    def tag(self) -> int:
        """-1 if it has no result."""
        return self.own_tag.bit_length() - 1

    @property
    def pipe(self) -> int:
        return (self.resources & _PIPES).bit_length() - 1


class Change(NamedTuple):
    """From `cycle` on, a warp is in `state`. If it waits for a result, that has `tag`.

    `clock` shares each cycle out among the warps that are live, and not at a barrier. So the
    differences between all the warps' clocks add up to the cycles in which the core had work.
    """

    cycle: int
    clock: float
    state: int
    tag: int


class Followed(NamedTuple):
    """Some rows, with the instruction that was `tagged` and that which `issued`, by row."""

    fields: Fields
    tagged: dict[int, Flight]
    issued: dict[int, Flight]


def unpack(config: Config, rows: NDArray[np.uint32]) -> Fields:
    words = np.pad(rows[:, 2:], ((0, 0), (0, 2))).T.astype(np.uint64, order="C")
    pairs = words[:-1] | words[1:] << np.uint64(32)
    fields, offset = {}, 0
    for name, width in trace.stages(config).items():
        field = pairs[offset // 32] >> np.uint64(offset % 32) & np.uint64((1 << width) - 1)
        fields[name], offset = field.view(np.int64), offset + width
    # Until the core is reset, it shows how the launch before ended.
    fields["live"] = fields["live"] * fields["running"]
    return fields | {"cycle": rows[:, 0].astype(np.int64)}


class CoreStages:
    """For each warp, it adds to the `changes` of state and the instructions that have `issued`."""

    def __init__(self, config: Config) -> None:
        self._config, warps = config, config.warps
        self.changes = [deque[Change]() for _ in range(warps)]
        self.issued = [deque[Flight]() for _ in range(warps)]
        self._queues = [deque[Flight]() for _ in range(warps)]
        self._held = np.zeros((3, warps), np.int32)
        """Each warp's busy tags, and the tags and resources that its first instruction needs."""
        self._codes = np.zeros(warps, np.int16)
        self._cycle, self._clock, self._rate = 0, 0.0, 0.0
        self._cycles, self._misses = [0], [0]

    def follow(self, rows: NDArray[np.uint32]) -> Followed:
        followed = Followed(unpack(self._config, rows), {}, {})
        fields = followed.fields
        codes = self._states(fields, *self._scoreboard(followed))
        clocks = self._clocks(fields["cycle"], codes)
        at, warps = np.nonzero(codes != np.vstack([self._codes, codes[:-1]]))
        tags, states = np.divmod(codes[at, warps], 1 << _STATE_BITS)
        columns = (each.tolist() for each in (fields["cycle"][at], clocks[at], states, tags))
        for warp, change in zip(warps.tolist(), map(Change, *columns), strict=True):
            self.changes[warp].append(change)
        self._codes = codes[-1]
        self._cycles = self._cycles[-1:] + fields["cycle"].tolist()
        self._misses = self._misses[-1:] + fields["dcache_misses"].tolist()
        return followed

    def missed(self, cycle: int) -> bool:
        """Whether the access of a cycle among the latest rows fetched its line."""
        return bool(self._misses[bisect_right(self._cycles, cycle) - 1])

    def _scoreboard(self, followed: Followed) -> Array:
        """`_held`, for each row. It is made from the bits that flip from one row to the next."""
        fields = followed.fields
        flips = np.zeros((3, len(fields["cycle"]) + 1, self._config.warps), np.int32)
        flips[:, 0] = self._held
        if moves := self._moves(followed):
            rows, warps, *bits = np.array(moves).T
            for plane, flipped in zip(flips, bits, strict=True):
                np.bitwise_xor.at(plane, (rows + 1, warps), flipped)
        for pipe in trace.PIPES:
            [rows] = np.nonzero(warps := fields[f"{pipe}_release"])
            flips[0, rows + 1, warps[rows] - 1] ^= 1 << fields[f"{pipe}_release_tag"][rows]
        held = np.bitwise_xor.accumulate(flips, axis=1)
        self._held = held[:, -1].copy()
        return held[:, :-1]

    def _moves(self, followed: Followed) -> list[tuple[int, ...]]:
        """Takes instructions through the queues. Gives the row, the warp and the bits that flip."""
        fields, moves = followed.fields, list[tuple[int, ...]]()
        [rows] = np.nonzero(fields["issue"] | fields["scoreboard"])
        names = "cycle", "issue", "uniform", "scoreboard", *_DEMAND
        events = np.array([rows, *(fields[name][rows] for name in names)]).T.tolist()
        for row, cycle, issue, uniform, scoreboard, *demand in events:
            if issue:
                queue = self._queues[issue - 1]
                followed.issued[row] = flight = queue.popleft()
                flight.cycle, flight.uniform = cycle, bool(uniform)
                self.issued[flight.warp].append(flight)
                moves.append((row, flight.warp, flight.own_tag, *_needs(flight)))
                if queue:
                    moves.append((row, flight.warp, 0, *_needs(queue[0])))
            if scoreboard:
                queue = self._queues[scoreboard - 1]
                followed.tagged[row] = flight = Flight(scoreboard - 1, *demand)
                if not queue:
                    moves.append((row, flight.warp, 0, *_needs(flight)))
                queue.append(flight)
        return moves

    def _states(self, fields: Fields, busy: Array, tags: Array, resources: Array) -> Array:
        """Each has its `State`, and above that the tag which it waits for."""
        live, at_barrier, at_matrix, steering, missed, queued = (
            self._members(fields[name]) for name in trace.WARP_SETS
        )
        issues = fields["issue"][:, None] == np.arange(1, self._config.warps + 1)
        blocked = busy & tags
        tag = np.frexp(blocked.astype(np.float32))[1] - 1  # The highest, so loads come first.
        is_ready = queued & (blocked == 0) & ~issues
        full = np.where(is_ready, resources & fields["full_resources"][:, None], 0)
        cases = (
            (~live, State.ENDED),
            (issues, State.ISSUE),
            (is_ready, self._worst_since_issue(full, issues)),
            (tag >= trace.ARITHMETIC_TAGS, State.MEMORY + (tag << _STATE_BITS)),
            (queued, State.ARITHMETIC + (tag << _STATE_BITS)),
            (at_barrier, State.BARRIER),
            (at_matrix, State.MATRIX),
            (missed, State.ICACHE),
            (steering, State.BRANCH),
        )
        conditions, codes = zip(*cases, strict=True)
        states: Array = np.select(conditions, codes, State.FETCH)
        return states.astype(np.int16)

    def _worst_since_issue(self, full: Array, issues: Array) -> Array:
        """A warp that found its pipe or queue full waits for that until it gets its turn."""
        ranks = (full > 0).astype(np.int32) + (full > _PIPES)
        was_ready = (self._codes >= State.READY) & (self._codes <= State.QUEUE)
        ranks[0] = np.maximum(ranks[0], (self._codes - State.READY) * (was_ready & ~issues[0]))
        turns = np.cumsum(issues, axis=0, dtype=np.int32)
        worst: Array = np.maximum.accumulate(4 * turns + ranks, axis=0) & 3
        return worst + State.READY

    def _members(self, sets: Array) -> Array:
        octets = sets.astype("<i8").view(np.uint8).reshape(-1, 8)
        return np.unpackbits(octets, axis=1, count=self._config.warps, bitorder="little").view(bool)

    def _clocks(self, cycles: Array, codes: Array) -> Array:
        active = np.count_nonzero((codes != State.ENDED) & (codes != State.BARRIER), axis=1)
        rates = np.append(self._rate, (active > 0) / np.maximum(active, 1))
        ticks = np.diff(cycles, prepend=self._cycle) * rates[:-1]
        clocks = np.cumsum(np.append(self._clock, ticks))[1:]
        self._cycle, self._clock, self._rate = cycles[-1], clocks[-1], rates[-1]
        return clocks


def _needs(flight: Flight) -> tuple[int, int]:
    return flight.needed_tags, flight.resources
