"""Launches that compute a formula for each element, with `kernels/elementwise.cu`."""

import math

from eddy.base.sizes import ceil_div, round_up
from eddy.runtime import DeviceArray
from eddy.runtime.layouts import Layout, coalesce
from eddy_arch import Config

from .elements import as_words
from .formulas import Formula, Lookup, Read, read
from .generator import Element, grid, require_countable, words
from .launches import Launch
from .lines import block_size

_LEAST_RUN, _LEAST_WARPS = 3, 4


def elementwise(formula: Formula, out: DeviceArray) -> list[Launch]:
    """`out[...] = formula`. It is right even if the formula reads memory that `out` has."""
    if not out.size:
        return []
    if any(_is_overwritten(term, out) for term in formula.terms()):
        spare = out.device.empty(out.shape, out.dtype)
        return [*elementwise(formula, spare), *elementwise(read(spare), out)]
    return [_launch(Element(formula, out), out, "map")]


def scatter(
    formula: Formula,
    at: Formula,
    shape: tuple[int, ...],
    out: DeviceArray,
    combine: str | None = None,
) -> list[Launch]:
    """Stores each element of a formula over `shape` at the position `at` of `out`.

    Of several for one position, any may stay, unless the function `combine` joins each with what
    is there. The formulas must not read `out`.
    """
    if not math.prod(shape):
        return []
    start = out.viewed(Layout(shape, (0,) * len(shape)))
    return [_launch(Element(formula, start, at, combine), start, "scatter")]


def contiguous(array: DeviceArray) -> tuple[DeviceArray, list[Launch]]:
    """The same values in C order, and what must run before they are there."""
    if array.layout.is_contiguous:
        return array, []
    copy = array.device.empty(array.shape, array.dtype)
    source, target = as_words(array, copy)
    return copy, elementwise(read(source), target)


def kernel_name(kind: str, functions: list[str]) -> str:
    """For profiles, such as `map_add_relu`."""
    return "_".join([kind, *(functions[:4] or ["copy"])])


def _is_overwritten(term: Formula, out: DeviceArray) -> bool:
    """Whether one thread might store to an element that another has still to read."""
    if isinstance(term, Lookup):
        return term.table.overlaps(out)
    if not (isinstance(term, Read) and term.array.overlaps(out)):
        return False
    x = term.array
    # The stride of a side of 1 is never used.
    mine, theirs = coalesce([x.layout, out.layout])
    return (x.memory.address, mine, x.itemsize) != (out.memory.address, theirs, out.itemsize)


def _launch(element: Element, out: DeviceArray, kind: str) -> Launch:
    # Neighbouring lanes store neighbouring elements.
    order, config = out.layout.memory_order, out.device.config
    layouts = coalesce([each.take_axes(order) for each in element.layouts])
    shape = layouts[0].shape
    require_countable(out.size)
    loop, hop = _loop(shape, config)
    sides = [hop if axis == loop else side for axis, side in enumerate(shape)]
    strides = [[each.strides[axis] for each in layouts] for axis in range(len(shape))]
    threads = grid(sides, [[*steps, axis == loop] for axis, steps in enumerate(strides)])
    step = words([hop * each for each in strides[loop]])
    name, block = kernel_name(kind, element.functions), block_size(config)
    return Launch(
        out.device,
        element.source("elementwise", strides[loop]),
        name,
        {"NAME": name, "RANK": len(shape)},
        ceil_div(math.prod(sides), block),
        block,
        (*element.arguments, threads, shape[loop], hop, step),
    )


def _loop(shape: tuple[int, ...], config: Config) -> tuple[int, int]:
    """The axis that threads loop along, and how many share it, so that they just fill the GPU.

    Starting a thread costs more than an element, so a small array gets fewer.
    """
    size, choices = math.prod(shape), []
    threads = min(config.harts, max(size // _LEAST_RUN, _LEAST_WARPS * config.lanes))
    for axis, side in enumerate(shape):
        hop = max(threads // (size // side), 1)
        hop = min(round_up(hop, config.lanes) if axis == len(shape) - 1 else hop, side)
        choices.append((size // side * hop, axis, hop))
    return min(choices)[1:]
