"""Matrix products."""

import math
from dataclasses import astuple, replace
from typing import Any

from numpy.typing import DTypeLike

from eddy.base.errors import LaunchError
from eddy.base.sizes import ceil_div
from eddy.runtime import DeviceArray
from eddy.runtime.layouts import Layout

from .checks import require_flags
from .elementwise import contiguous
from .epilogue import Epilogue
from .generator import words
from .launches import Launch, first_element, run, tuned
from .mx import MxArray
from .operands import Operand, decides_sums, lane_types, read_operands, require_pair, runs_on_array
from .product_options import ProductOptions
from .tiling import ArrayTiles, Shape, StreamedTiles, Tile, thread_tile


def matmul(
    a: DeviceArray | MxArray,
    b: DeviceArray | MxArray,
    c: DeviceArray | None = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    bias: DeviceArray | None = None,
    relu: bool = False,
    scale: float | DeviceArray | None = None,
    zero_point: int = 0,
    dtype: DTypeLike | None = None,
    tf32: bool = False,
    mixed: bool = False,
) -> DeviceArray:
    """`a @ b + c` as a new array: `int32` if both are 8-bit integers, else `float32`.

    Sides before the last two are a batch. `float32` runs on the lanes unless `tf32` is set, and
    every other type on the matrix unit. `mixed` lets `a` and `b` differ in type.

    Then come, in this order: `bias`, with an element for each column; `relu`; a product with
    `scale`, which is one number or one for each column; and rounding to `dtype`. For `int8` and
    `uint8`, that adds `zero_point` and saturates.
    """
    device, (left, right) = read_operands("matmul", a=a, b=b)
    require_flags(
        "matmul", transpose_a=transpose_a, transpose_b=transpose_b, tf32=tf32, mixed=mixed
    )
    require_pair("matmul", left, right, mixed)
    result, shape = _shapes(left, right, transpose_a, transpose_b)
    on_array = runs_on_array("matmul", device, left, right, tf32=tf32)
    options = ProductOptions(
        "matmul", decides_sums(left, right), bias, relu, scale, zero_point, dtype
    )
    if c is not None:
        options.require("c", c, options.sum_type, result, result, result[-2:])
    out = options.allocate(result)
    if out.size:
        epilogue = options.epilogue(out, shape.m, c)
        run(plan_matmul(left, right, epilogue, on_array, transpose_a, transpose_b))
    return out


def plan_matmul(
    a: Operand,
    b: Operand,
    epilogue: Epilogue,
    on_array: bool,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> list[Launch]:
    """For operands that have been checked, and a result that is not empty.

    An operand is read where it lies if `as_matrices` takes its layout, and is copied if not.
    """
    config = epilogue.out.device.config
    batch, m, n = epilogue.out.shape
    shape = Shape(batch, m, n, a.shape[-2 if transpose_a else -1])
    (a, flip_a, copy_a), (b, flip_b, copy_b) = _by_rows(a), _by_rows(b)
    flips = {"TRANSPOSE_A": transpose_a != flip_a, "TRANSPOSE_B": transpose_b != flip_b}
    if on_array and shape.k:
        product = _on_array(a, b, shape, epilogue, flips)
    else:
        # With K = 0 there is nothing to read or to multiply, in any type: only the epilogue.
        x, y = (
            (first_element(each) if shape.k else None, *each.layout.strides[:2])
            for each in (a.elements, b.elements)
        )
        rows, columns = thread_tile(config, shape, epilogue.sum_type.itemsize)
        down, across, tiles = shape.tiles(rows, columns * config.lanes)
        macros: dict[str, int | str] = {"ROWS": rows, "COLUMNS": columns}
        macros |= {**flips, **lane_types(a, b)}
        arguments = (*x, *y, m, n, shape.k, down, across)
        product = epilogue.launch("matmul_lanes", macros, (tiles, config.lanes), arguments)
    return [*copy_a, *copy_b, product]


def _on_array(
    a: Operand, b: Operand, shape: Shape, epilogue: Epilogue, flips: dict[str, bool]
) -> Launch:
    """The array streams only B. So a large A by a few columns is computed as its transpose."""
    config, (flip_a, flip_b) = epilogue.out.device.config, flips.values()
    streamed = StreamedTiles(config, shape, a.format, b.format, across=not flip_b)
    if streamed.suit:
        return _in_tiles(a, b, shape, epilogue, flips, streamed)
    swapped = replace(shape, m=shape.n, n=shape.m)
    streamed = StreamedTiles(config, swapped, b.format, a.format, across=flip_a)
    # The transpose of several columns is stored a word at a time, which only long sums make up for.
    if streamed.suit and (shape.n == 1 or shape.k >= 2 * config.matrix_dim * shape.n):
        flips = dict(zip(flips, (not flip_b, not flip_a), strict=True))
        return _in_tiles(b, a, swapped, replace(epilogue, transposed=True), flips, streamed)
    return _in_tiles(a, b, shape, epilogue, flips, ArrayTiles(config, shape, a.format, b.format))


def _in_tiles(
    a: Operand,
    b: Operand,
    shape: Shape,
    epilogue: Epilogue,
    flips: dict[str, bool],
    tiles: ArrayTiles | StreamedTiles,
) -> Launch:
    device, pipeline, (batch, m, n, k) = epilogue.out.device, tiles.pipeline, astuple(shape)
    kernel = "matmul_streamed" if pipeline.streams else "matmul"
    macros = pipeline.macros | flips | {"A_TYPE": a.c_type, "B_TYPE": b.c_type}
    inputs = [x for each in (a.elements, a.scales, b.elements, b.scales) for x in _pitch(each)]

    def plan(tile: Tile) -> Launch:
        rows, columns, depth = tile
        down, across, count = shape.tiles(rows, columns)
        tiling = words([m, n, rows, columns, down, across])
        arguments = (tiling, *inputs, k, depth, count, ceil_div(k, depth))
        threads = pipeline.launch(count, columns)
        along = 2 if pipeline.streams else 1
        return epilogue.launch(kernel, macros, threads, arguments, batch * m * n * k, along)

    left, right = (
        each.format.name.lower() + ".T" * flip
        for each, flip in zip((a, b), flips.values(), strict=True)
    )
    problem = f"{kernel} {batch}x{m}x{k} {left} by {k}x{n} {right}"
    return tuned(device, problem, tiles.best, tiles.all, plan)


def as_matrices(layout: Layout) -> tuple[Layout, bool] | None:
    """As (batch, row, column) with each row in one piece, and whether that took a transpose."""
    *batch, rows, columns = layout.shape
    stack = layout.reshape((math.prod(batch), rows, columns))
    if stack is None or min(stack.strides) < 0:
        return None
    for transposed in (False, True):
        stored = stack.take_axes((0, 2, 1)) if transposed else stack
        if stored.strides[2] == 1 or stored.shape[2] == 1 or not stored.size:
            return stored, transposed
    return None


def _by_rows(operand: Operand) -> tuple[Operand, bool, list[Launch]]:
    """With arrays as `as_matrices` gives them, whether it is transposed, and any copies to make."""
    arrays, flipped, copies = [], False, list[Launch]()
    for array in (operand.elements, *([] if operand.scales is None else [operand.scales])):
        if operand.scales is not None or as_matrices(array.layout) is None:
            array, copy = contiguous(array)
            copies += copy
        found = as_matrices(array.layout)
        assert found
        arrays.append(array.viewed(found[0]))
        flipped = found[1]
    scales = arrays[1] if operand.scales is not None else None
    if scales is None and arrays[0].shape[2] == 1 == arrays[0].layout.strides[1]:
        # A column with no gaps is a row too, and the copy engine takes a row in one piece.
        arrays[0], flipped = arrays[0].viewed(arrays[0].layout.take_axes((0, 2, 1))), not flipped
    return replace(operand, elements=arrays[0], scales=scales), flipped, copies


def _pitch(array: DeviceArray | None) -> tuple[Any, Any]:
    """The pointer, and the `Pitch` of `kernels/matmul.cu`."""
    if array is None:
        return None, words([0, 0])
    return first_element(array), words(array.strides[:2])


def _shapes(
    a: Operand, b: Operand, transpose_a: bool, transpose_b: bool
) -> tuple[tuple[int, ...], Shape]:
    """Of the result, and of the work."""
    if min(len(a.shape), len(b.shape)) < 2:
        raise LaunchError(
            f"matmul: {a} and {b} must each have at least 2 sides; reshape a vector to a row or "
            "a column"
        )
    m, k = _side_and_depth(a, k_is_last=not transpose_a)
    n, other_k = _side_and_depth(b, k_is_last=transpose_b)
    if k != other_k:
        raise LaunchError(
            f"matmul: {a}{', transposed,' if transpose_a else ''} has {k} columns, but "
            f"{b}{', transposed,' if transpose_b else ''} has {other_k} rows; they must be equal"
        )
    rank = max(len(a.shape), len(b.shape))
    batches = {(1,) * (rank - len(each.shape)) + each.shape[:-2] for each in (a, b)}
    batch, *others = [each for each in batches if math.prod(each) != 1] or batches
    if others:
        raise LaunchError(
            f"matmul: {a} and {b} are batches of different shapes; give them the same, or make "
            "one a single matrix"
        )
    return (*batch, m, n), Shape(math.prod(batch), m, n, k)


def _side_and_depth(operand: Operand, k_is_last: bool) -> tuple[int, int]:
    side, depth = (-2, -1) if k_is_last else (-1, -2)
    if operand.axis not in (None, len(operand.shape) + depth):
        raise LaunchError(
            f"matmul: {operand} has its scales along axis {operand.axis}, but the sum runs along "
            f"axis {len(operand.shape) + depth}; quantise it with axis={depth}"
        )
    return operand.shape[side], operand.shape[depth]
