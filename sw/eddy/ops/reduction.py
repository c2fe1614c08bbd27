"""Launches that combine a formula's values over some axes, with `kernels/reduction.cu`."""

import math

from eddy.base.sizes import ceil_div
from eddy.runtime import DeviceArray
from eddy.runtime.layouts import Layout, coalesce
from eddy_arch import Config

from .elementwise import elementwise, kernel_name
from .formulas import Formula, number, read
from .functions import carried, identity
from .generator import Element, grid, require_countable, words
from .launches import Launch
from .lines import block_size

# The terms for each thread. Fewer would not pay for starting it, and rounding errors grow with
# the length of a run.
_SHORTEST_RUN, _LONGEST_RUN = 16, 1024
_AT_ONCE, _FEW_TERMS = 4, 8


def reduction(
    function: str, formula: Formula, terms: tuple[int, ...], out: DeviceArray
) -> list[Launch]:
    """Combines with `function` over the last axes of a formula whose shape is `out.shape + terms`.

    No atomics are used, so the result has the same bits on every run.
    """
    if not out.size:
        return []
    start = identity(function, formula.dtype)
    if not math.prod(terms):
        return elementwise(number(start, start.dtype), out)
    device, rank = out.device, out.ndim
    spread = Layout((*out.shape, *terms), (*out.layout.strides, *[0] * len(terms)))
    layouts = Element(formula, out.viewed(spread)).layouts
    order = layouts[min(1, len(layouts) - 1)].memory_order
    kept = coalesce([each.take_axes(range(rank)) for each in layouts])
    combined = coalesce([each.take_axes([x for x in order if x >= rank]) for each in layouts])
    *row_sides, length = combined[0].shape
    team = _team(kept, combined, device.config)
    row_parts, parts = _parts(out.size, math.prod(row_sides), length, team, device.config)

    target, after = out, []
    if (count := row_parts * parts) > 1:
        target = device.empty((count, *out.shape), carried(formula.dtype))
        by_result = target.viewed(target.layout.take_axes([*range(1, rank + 1), 0]))
        after = reduction(function, read(by_result), (count,), out)
        packed = Layout.row_major(out.shape)
        kept = coalesce([packed, *(each.take_axes(range(rank)) for each in layouts[1:])])

    # A thread's offsets are those of the cursors, then its first row and its first term.
    steps, still = [each.strides[-1] for each in combined], [0] * (len(layouts) - 1)
    axes = [
        (row_parts, [parts * out.size, *still, 1, 0]),
        (parts, [out.size, *(team * each for each in steps[1:]), 0, team]),
        *((side, [*strides, 0, 0]) for side, strides in _axes(kept)),
        (team, [*steps, 0, 1]),
    ]
    axes = [axis for axis in axes if axis[0] > 1] or axes[-1:]
    rows = _axes(combined)[:-1] or [(1, [0] * len(layouts))]
    threads, row_grid = (grid(*zip(*each, strict=True)) for each in (axes, rows))

    element, hop, block = Element(formula, target), parts * team, block_size(device.config)
    name = kernel_name("reduce", [function, *element.functions])
    sizes = {"TEAM": team, "RANK": len(axes), "ROW_RANK": len(rows)}
    # Many warps hide each other's loads. A few must overlap their own.
    is_lonely = count * out.size * team <= block and length >= 2 * _AT_ONCE * hop
    sizes["AT_ONCE"] = _AT_ONCE if is_lonely and len(element.terms) <= _FEW_TERMS else 1
    loop = (row_parts, require_countable(length), hop, words([hop * each for each in steps]))
    first = Launch(
        device,
        element.source("reduction", steps),
        name,
        {"NAME": name, "COMBINE": function, **sizes},
        ceil_div(count * out.size * team, block),
        block,
        (*element.arguments, start, threads, row_grid, *loop),
    )
    return [first, *after]


def _axes(layouts: list[Layout]) -> list[tuple[int, list[int]]]:
    """The side of each, and its stride in each layout."""
    sides = enumerate(layouts[0].shape)
    return [(side, [each.strides[axis] for each in layouts]) for axis, side in sides]


def _team(kept: list[Layout], combined: list[Layout], config: Config) -> int:
    """Several lanes for each result, if they then load from fewer lines or would else be idle.

    Joining their totals costs as much as many terms, so a team is no wider than it need be.
    """

    def scattered(layouts: list[Layout]) -> int:
        return sum(min(abs(each.strides[-1]), config.lanes) for each in layouts[1:])

    results, length, team = kept[0].size, combined[0].shape[-1], config.beat_lanes
    if length < team or (scattered(combined) >= scattered(kept) and results >= config.lanes):
        return 1
    while team < config.lanes and 2 * team <= length and results * team < config.harts // 2:
        team *= 2
    return team


def _parts(results: int, rows: int, length: int, team: int, config: Config) -> tuple[int, int]:
    """Among how many teams the rows of a result are shared, and the terms of each row."""
    run = rows * ceil_div(length, team)
    to_fill = min(config.harts // (results * team), run // _SHORTEST_RUN)
    wanted = max(to_fill, ceil_div(run, _LONGEST_RUN))
    row_parts = min(rows, wanted)
    return row_parts, min(ceil_div(wanted, row_parts), ceil_div(length, team))
