"""Follows one core's loads, stores and atomics, and counts what each wastes."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from eddy.model.lanes import lanes_of
from eddy_arch import Config
from eddy_arch.isa import FLOAT_BASE
from eddy_arch.memory_map import SHARED_BASE

from .instructions import Execution

_RECENT = 8
"""A warp's last accesses, whose values registers could well have held."""
_TO_LOOKUP = 3
"""Cycles from a last beat's executing until the first access, when no other is in the way."""


@dataclass(slots=True)
class _Access:
    execution: Execution
    remaining: int
    shared_lanes: int
    earliest: int
    beat: int | None = None
    """That of its last part."""
    end: int = 0
    """The offset after the last byte of that part."""
    bytes: int = 0
    beats: set[int] = field(default_factory=set)
    """Those that reached device memory. Lanes of different beats never share a line's access."""


class Part(NamedTuple):
    """What one record moved: `size` bytes for each of the `places` in its offsets and data."""

    execution: Execution
    is_shared: bool
    places: int
    size: int


def of_warp(config: Config, words: list[int]) -> list[int]:
    """A word for each lane of the warp, from the lane field that `words` start with."""
    return words[: config.beat_lanes] * config.beats


class Accesses:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._unfinished: dict[int, _Access] = {}
        # An access's record does not say which memory it is in, but its pointer does.
        self._registers = defaultdict[tuple[int, int], list[int]](lambda: [0] * config.lanes)
        self._recent = [deque[tuple[int, ...]](maxlen=_RECENT) for _ in range(config.warps)]

    def forget(self, warp: int) -> None:
        """It starts, or passes a barrier, after which memory may hold something else."""
        self._recent[warp].clear()

    def write(self, warp: int, register: int, mask: int, values: list[int]) -> None:
        if 0 < register < FLOAT_BASE:
            held = self._registers[warp, register]
            for lane in lanes_of(mask):
                held[lane] = values[lane]

    def issue(self, serial: int, execution: Execution, beats: int) -> None:
        code, event = execution.code, execution.event
        bases, lanes = self._registers[event.warp, code.sources[0]], lanes_of(event.mask)
        pointers = [(bases[lane] + code.immediate) % 2**32 for lane in lanes]
        shared = sum(1 << n for n, at in zip(lanes, pointers, strict=True) if at >= SHARED_BASE)
        earliest = event.cycle + beats + _TO_LOOKUP
        self._unfinished[serial] = _Access(execution, event.mask, shared, earliest)

        stacks = range(SHARED_BASE - self._config.stack_area_bytes, SHARED_BASE)
        code.site.stacked += pointers[0] in stacks
        recent, key = self._recent[event.warp], (code.stores, *pointers)
        if key in recent:
            code.site.repeats += 1
        else:
            recent.append(key)

    def access(self, cycle: int, record: list[int], missed: bool) -> Part | None:
        serial, mask, _, lows, highs, *words = record
        if (access := self._unfinished.get(serial)) is None:  # Code outside the program.
            return None
        execution, config = access.execution, self._config
        execution.event.end, execution.queued = cycle, range(access.earliest, cycle)
        site, size = execution.code.site, execution.code.size
        finished, width, places = mask, config.beat_lanes, mask
        if size == 8:
            size, finished, width = 4, highs, max(width // 2, 1)
            halves = ((n, h) for h, lanes in enumerate((lows, highs)) for n in lanes_of(lanes))
            places = sum({1 << (2 * lane + half) % config.lanes for lane, half in halves})
        offsets = [words[place % config.beat_lanes] for place in lanes_of(places)]
        beat, is_shared = (mask.bit_length() - 1) // width, bool(mask & access.shared_lanes)
        if is_shared:
            site.passes += 1
            site.conflicts += beat == access.beat
        else:
            site.parts += 1
            site.straddles += beat == access.beat and min(offsets) == access.end
            site.misses += missed
            site.transfers += missed + (execution.code.stores or site.kind == "atomic")
            access.beats.add(beat)
            access.bytes += len(set(offsets)) * size
        if site.kind == "atomic":
            site.collisions += max(Counter(offsets).values()) - 1
        access.beat, access.end = beat, max(offsets) + size
        access.remaining &= ~finished
        if not access.remaining:
            site.needed_parts += max(-(-access.bytes // config.bus_bytes), len(access.beats))
            del self._unfinished[serial]
        return Part(execution, is_shared, places, size)
