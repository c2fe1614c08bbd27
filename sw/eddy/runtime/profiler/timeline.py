"""What each warp did over the whole launch, in a table that stays within a limit.

A row says that from a cycle on a warp was in some `State`, with the instruction that it would issue
next, the one that held it up, and its mask. Past the limit, each warp is sampled. *Windows* of
cycles, which are spread over the launch, are spared on core 0, so that it can be stepped there.
"""

from array import array
from collections.abc import Sequence

import numpy as np

from eddy_arch import Config

from . import tables
from .recording import Event, Timeline
from .states import State
from .tables import Table

COLUMNS = CYCLE, TRACK, STATE, PC, CAUSE, MASK = range(6)
"""A track is `core * warps + warp`."""
MAX_ROWS = 1_000_000
WINDOW_CYCLES = 1024
FIRST_WINDOWS, MAX_WINDOWS = 16, 32
"""The first ones are always kept, and up to this many more at even distances."""
VISIT_COLUMNS = 6


def stride(window: int) -> int:
    """From one window to the next, in a launch that has come this far."""
    return 1 << (max(window - FIRST_WINDOWS, 0) // MAX_WINDOWS).bit_length()


def may_be_kept(cycle: int) -> bool:
    """Whether it is in a window, if the launch goes no further."""
    window = cycle // WINDOW_CYCLES
    return window < FIRST_WINDOWS or window % stride(window) == 0


def windows_until(cycle: int) -> list[int]:
    """Their first cycles."""
    last = cycle // WINDOW_CYCLES
    later = (each for each in range(0, last + 1, stride(last)) if each >= FIRST_WINDOWS)
    return [each * WINDOW_CYCLES for each in (*range(min(FIRST_WINDOWS, last + 1)), *later)]


def in_windows(cycles: Table, windows: Sequence[int]) -> np.ndarray:
    return np.isin(cycles // WINDOW_CYCLES * WINDOW_CYCLES, windows)


class TimelineBuilder:
    """Each track's rows must come in order."""

    def __init__(self, config: Config) -> None:
        self._config, self._step = config, 1
        self._words = array("I")

    def add(self, *row: int) -> None:
        self._words.extend(row)
        if len(self._words) >= MAX_ROWS * len(COLUMNS):
            table = self._table()
            windows = windows_until(int(table[:, CYCLE].max()))
            table, self._step = _sampled(table, self._config, windows, self._step, MAX_ROWS // 2)
            self._words = array("I", table.tobytes())

    def finish(self, visits: Table) -> Timeline:
        """`visits` are the rows of `boxes`."""
        table = self._table()
        windows = windows_until(int(table[:, CYCLE].max(initial=0))) if len(visits) else []
        return _timeline(table, visits, self._step, windows)

    def _table(self) -> Table:
        table = np.frombuffer(self._words, np.uint32).reshape(-1, len(COLUMNS))
        return table[np.argsort(table[:, TRACK], kind="stable")]


def halved(timeline: Timeline, config: Config) -> Timeline:
    """With about half of the rows and of the windows."""
    table = tables.unpack(timeline.states, len(COLUMNS))
    windows = timeline.windows[::2]
    table, step = _sampled(table, config, windows, timeline.step, len(table) // 2)
    return _timeline(table, tables.unpack(timeline.visits, VISIT_COLUMNS), step, windows)


def of_events(events: Sequence[Event], config: Config) -> Timeline:
    """For a trace without stages. It shows what executed, and not why the rest of the time went."""
    builder, ends = TimelineBuilder(config), dict[int, int]()
    for event in events:
        track = event.core * config.warps + event.warp
        if ends.get(track, event.cycle) < event.cycle:
            builder.add(ends[track], track, State.UNKNOWN, event.pc, 0, event.mask)
        builder.add(event.cycle, track, State.ISSUE, event.pc, 0, event.mask)
        ends[track] = event.cycle + 1
    for track, end in ends.items():
        builder.add(end, track, State.ENDED, 0, 0, 0)
    return builder.finish(np.empty((0, VISIT_COLUMNS), np.uint32))


def _timeline(table: Table, visits: Table, step: int, windows: list[int]) -> Timeline:
    visits = visits[in_windows(visits[:, CYCLE], windows)]
    return Timeline(tables.pack(table), tables.pack(visits), step, windows)


def _sampled(
    table: Table, config: Config, windows: Sequence[int], step: int, rows: int
) -> tuple[Table, int]:
    """With the shortest step, from this one on, that gives at most this many samples."""
    tracks = np.split(table, np.flatnonzero(np.diff(table[:, TRACK])) + 1)
    cycles = sum(int(each[-1, CYCLE]) - int(each[0, CYCLE]) for each in tracks if len(each))
    while cycles > step * max(rows, 1):
        step *= 2
    sampled = (
        _samples(each, step, windows if each[0, TRACK] < config.warps else [])
        for each in tracks
        if len(each)
    )
    return np.concatenate([table[:0], *sampled]), step


def _samples(track: Table, step: int, windows: Sequence[int]) -> Table:
    """Each `step` cycles take the state of one of them, which no loop's rhythm can predict."""
    starts = track[:, CYCLE].astype(np.int64)
    first, last = starts[0], starts[-1]
    steps = np.arange(first + -first % step, last, step)
    steps = steps[~in_windows(steps, windows)]
    chosen = steps + (steps // step * 0x9E3779B1 % 2**32 * step >> 32)

    # A brief split stays in the picture: so does the first issue of each instruction in a split.
    is_split = (track[:, MASK] != np.bitwise_or.reduce(track[:, MASK])) & (track[:, MASK] > 0)
    [splits] = np.nonzero(is_split & (track[:, STATE] == State.ISSUE))
    splits = splits[np.unique(track[splits, PC], return_index=True)[1]]
    edges = np.add.outer(np.array(windows, np.int64), [0, WINDOW_CYCLES]).ravel()
    exact = [starts[in_windows(track[:, CYCLE], windows)], starts[splits], edges, [first, last]]
    kept = np.clip(np.concatenate(exact), first, last)

    cycles, places = np.unique(np.concatenate([kept, steps]), return_index=True)
    rows = np.searchsorted(starts, np.concatenate([kept, chosen])[places], side="right") - 1
    is_new = np.diff(rows, prepend=-1) != 0
    samples: Table = track[rows[is_new]]
    samples[:, CYCLE] = cycles[is_new]
    return samples
