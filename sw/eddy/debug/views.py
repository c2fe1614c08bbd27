"""The tables of `info cuda`. A star marks the row that holds the thread in focus."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from eddy.model.lanes import lanes_of
from eddy.model.warp import Warp
from eddy.runtime.reports import numbered
from eddy_arch.simt import LaneState

from .launch import Launch
from .threads import Thread, coordinates

Row = tuple[object, ...]
"""Whether it has the focus, and then its cells."""

_WAITS = {
    LaneState.AT_JOIN: "waiting at a join",
    LaneState.AT_WARP_SYNC: "waiting at a warp sync",
    LaneState.AT_BLOCK_SYNC: "waiting at a barrier",
}


def kernels(launch: Launch, focus: Thread) -> str:
    shape, backend = launch.machine.launch, "rtl" if launch.is_recorded else "model"
    sizes = coordinates(shape.grid), coordinates(shape.block), shape.shared_bytes
    row = True, launch.name, *sizes, backend, f"{launch.history.now:,}"
    return _table("Kernel GridDim BlockDim Shared Backend Instructions", [row])


def blocks(launch: Launch, focus: Thread) -> str:
    rows = []
    for block, members in groupby(launch.threads.live(), lambda each: each.block):
        warps = [each.warp for each in members]
        slots = numbered("warp", sorted({each.number for each in warps}))
        place = coordinates(block.position), len(warps), f"core {warps[0].core}, {slots}"
        rows.append((block is focus.block, *place))
    return _table("Block Threads On", rows)


def warps(launch: Launch, focus: Thread) -> str:
    def rows(warp: Warp) -> Iterator[Row]:
        first = coordinates(launch.threads.position(Thread.now_in(warp, 0)))
        head: tuple[object, ...] = warp.core, warp.number, coordinates(warp.block.position), first
        for (state, pc), mask in _groups(launch, warp).items():
            has_focus = focus.is_live and focus.warp is warp and focus.lane in lanes_of(mask)
            yield has_focus, *head, f"{mask:#010x}", state, *_where(launch, pc)
            head = ("",) * len(head)

    found = (row for warp in launch.threads.warps() for row in rows(warp))
    return _table("Core Warp Block FirstThread Mask State PC Line", found)


def lanes(launch: Launch, focus: Thread) -> str:
    groups = _groups(launch, focus.warp) if focus.warp.block is focus.block else {}
    places = {lane: place for place, mask in groups.items() for lane in lanes_of(mask)}
    rows = []
    for lane, (state, pc) in sorted(places.items()):
        thread = coordinates(launch.threads.position(Thread.now_in(focus.warp, lane)))
        rows.append((lane == focus.lane, lane, thread, state, *_where(launch, pc)))
    return _table("Lane Thread State PC Line", rows)


def threads(launch: Launch, focus: Thread) -> str:
    rows = []
    for (block, pc), members in groupby(launch.threads.live(), lambda x: (x.block, x.pc)):
        run = list(members)
        ends = (coordinates(launch.threads.position(each)) for each in (run[0], run[-1]))
        rows.append(
            (focus in run, coordinates(block.position), *ends, len(run), *_where(launch, pc))
        )
    return _table("Block FromThread ToThread Count PC Line", rows)


VIEWS: dict[str, Callable[[Launch, Thread], str]] = {
    each.__name__: each for each in (kernels, blocks, warps, lanes, threads)
}


def _groups(launch: Launch, warp: Warp) -> dict[tuple[str, int], int]:
    """The mask of the lanes in each state at each PC. The warp's own mask comes first."""
    upcoming = launch.history.upcoming
    active = (
        upcoming.place if upcoming and upcoming.warp is warp else min(warp.groups, default=None)
    )
    found = defaultdict[tuple[str, int], int](int)
    for place in sorted(warp.groups, key=lambda each: (each != active, each)):
        state = "active" if place == active else "waiting to reconverge"
        found["waiting at a barrier" if warp.parked else state, place[1]] |= warp.groups[place]
    for lane, why in warp.waiting.items():
        found[_WAITS[why.state], why.pc] |= 1 << lane
    return found


def _where(launch: Launch, pc: int) -> tuple[str, str]:
    return f"{pc:#010x}", launch.image.locate(pc) or ""


def _table(headings: str, rows: Iterable[Row]) -> str:
    cells = [[" ", *headings.split()]]
    cells += (["*" if has_focus else " ", *map(str, rest)] for has_focus, *rest in rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
