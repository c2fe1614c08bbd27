"""Matrix products and convolutions."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from eddy.base.errors import LaunchError
from eddy.ops.elements import Dtype
from eddy.ops.functions import INT32, carried, is_float
from eddy.ops.products import as_matrices
from eddy.ops.windows import Axis

from .arranging import assemble, pad, windows
from .nodes import Constant, Conv, Fill, Matmul
from .reductions import reduce
from .scopes import current_precision, operand_type
from .tensor import Tensor, apply, before_copy, common_shape, full

Padding = Sequence[tuple[int, int]]

_CODES = np.dtype(np.int8), np.dtype(np.uint8)
_HOLD_ANY_CODE = tuple(map(np.dtype, (np.float16, ml_dtypes.bfloat16, np.float32)))


def matmul(a: Tensor, b: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    """As NumPy's `@`. With `dtype=np.int32`, products of 8-bit integers do not wrap."""
    if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise LaunchError(f"cannot multiply {a} by {b}: the sides that are summed over differ")
    if b.ndim == 1:
        return matmul(a, b[:, None], dtype)[..., 0]
    if a.ndim == 1:
        return matmul(a[None], b, dtype)[..., 0, :]
    a, b, sums, result = _typed(a, b, dtype)
    if (codes := _as_codes(b)) is not None:
        b = codes
    elif (codes := _as_codes(a)) is not None:
        a = codes
    batch, (m, k), n = common_shape(a.shape[:-2], b.shape[:-2]), a.shape[-2:], b.shape[-1]
    if isinstance(b.node, Constant):
        b = b.contiguous()
    a, b = a.broadcast_to((*batch, m, k)), b.broadcast_to((*batch, k, n))
    # Against one matrix, a batch is only more rows.
    rows = a.layout.reshape((math.prod(batch) * m, k))
    if rows and b.size and not any(b.layout.strides[:-2]):
        a, b = a.viewed(rows), b[(0,) * len(batch)]
    a, b = _stack(a), _stack(b)
    tf32 = current_precision() == "tf32"
    node = Matmul((*a.shape[:2], n), sums, tf32, arrays=(a.view, b.view))
    return Tensor(*node.whole).reshape((*batch, m, n)).astype(result)


def conv(
    x: Tensor,
    w: Tensor,
    strides: Sequence[int],
    padding: Padding,
    dilations: Sequence[int],
    groups: int = 1,
    *,
    padding_value: Any = 0,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Of (images, channels, *sides) by (filters, channels of a group, *taps), as in PyTorch.

    `padding` is (before, after) for each side, and `padding_value` is as in `pad`.
    """
    rank = x.ndim - 2
    if (
        {rank} != {w.ndim - 2, len(strides), len(padding), len(dilations)}
        or min(rank, groups) < 1
        or x.shape[1] != groups * w.shape[1]
        or w.shape[0] % groups
    ):
        raise LaunchError(
            f"cannot convolve {x} with {w} in {groups} groups, with strides {tuple(strides)}, "
            f"padding {tuple(padding)} and dilations {tuple(dilations)}"
        )
    if rank == 1:
        flat = x[:, :, None], w[:, :, None], (1, *strides), ((0, 0), *padding), (1, *dilations)
        return conv(*flat, groups, padding_value=padding_value, dtype=dtype)[:, :, 0]
    x, w, sums, result = _typed(x, w, dtype)
    patches = windows(pad(x, padding, padding_value), w.shape[2:], strides, dilations)
    if rank > 2:
        return _by_patches(patches, w, groups, sums).astype(result)
    if isinstance(padding_value, Tensor) and isinstance(padding_value.node, Fill):
        padding_value = np.asarray(padding_value.node.value).astype(x.dtype)
    elif isinstance(padding_value, Tensor):
        # The kernels take it as an argument, and this one is known only when the plan runs.
        x, padding, padding_value = pad(x, padding, padding_value), [(0, 0)] * 2, 0

    outputs = patches.shape[2:4]
    down, across = map(Axis.padded, x.shape[2:], w.shape[2:], strides, padding, dilations)
    arrays = x.moveaxis(1, -1).contiguous().view, w.transpose((2, 3, 1, 0)).contiguous().view
    shape, tf32 = (x.shape[0], math.prod(outputs), w.shape[0]), current_precision() == "tf32"
    node = Conv(shape, sums, tf32, down, across, groups, padding_value, arrays=arrays)
    pixels = Tensor(*node.whole)
    return pixels.reshape((x.shape[0], *outputs, w.shape[0])).moveaxis(-1, 1).astype(result)


def conv_transpose(
    x: Tensor,
    w: Tensor,
    strides: Sequence[int],
    padding: Padding,
    dilations: Sequence[int],
    groups: int = 1,
) -> Tensor:
    """The gradient of `conv` by its images. `w` is (channels, filters of a group, *taps).

    `padding` is cut from the result, and a negative one adds to it.
    """
    if x.ndim != w.ndim or x.shape[1] != w.shape[0] or groups < 1 or w.shape[0] % groups:
        raise LaunchError(f"cannot convolve {x} with the transpose of {w} in {groups} groups")
    for axis, stride in enumerate(strides, 2):
        x = _spread(x, axis, stride)
    channels, filters, *taps = w.shape
    grouped = w.reshape((groups, channels // groups, filters, *taps)).moveaxis(2, 1)
    flipped = grouped[(..., *[slice(None, None, -1)] * len(taps))]
    w = flipped.reshape((groups * filters, channels // groups, *taps))
    reaches = [(size - 1) * dilation for size, dilation in zip(taps, dilations, strict=True)]
    borders = [(reach - a, reach - b) for reach, (a, b) in zip(reaches, padding, strict=True)]
    return conv(x, w, [1] * len(taps), borders, dilations, groups)


def _typed(a: Tensor, b: Tensor, dtype: DTypeLike | None) -> tuple[Tensor, Tensor, Dtype, Dtype]:
    """The operands as they are multiplied, the type of the sums, and that of the result."""
    common = apply("multiply", full((), 0, a.dtype), full((), 0, b.dtype)).dtype
    result = common if dtype is None else np.dtype(dtype)
    if not is_float(common) and common.kind != "c":
        wraps = max(common.itemsize, result.itemsize) <= INT32.itemsize
        return a, b, INT32 if wraps else np.dtype(np.int64), result
    taken = operand_type(common)
    return a.astype(taken), b.astype(taken), carried(common), result


def _as_codes(x: Tensor) -> Tensor | None:
    """The 8-bit integers that these floats were converted from, if they are no more than that.

    A product converts them itself, so quantised weights cross the bus as they are.
    """
    node = x.node
    if x.dtype not in _HOLD_ANY_CODE:
        return None
    if isinstance(node, Constant):
        source = node.weight.value.dtype
        if source not in _CODES or any(t not in (source, *_HOLD_ANY_CODE) for _, t in node.packing):
            return None
        packing = tuple((layout, source) for layout, _ in node.packing)
        return Tensor(replace(node, dtype=source, packing=packing), x.layout)
    if (converted := before_copy(x)) is not None:
        return converted if converted.dtype in _CODES else _as_codes(converted)
    return None


def _stack(x: Tensor) -> Tensor:
    """As (batch, row, column), laid out as a product's kernel can read it."""
    x = x.in_memory()
    x = x if as_matrices(x.layout) and x.layout.strides[-2:] != (0, 0) else x.copy()
    return x.reshape((math.prod(x.shape[:-2]), *x.shape[-2:]))


def _by_patches(patches: Tensor, w: Tensor, groups: int, sums: Dtype) -> Tensor:
    """A convolution of any rank, from the windows (images, channels, *outputs, *taps)."""
    filters, channels, *taps = w.shape
    images, outputs = patches.shape[0], patches.shape[2 : 2 + len(taps)]
    patches = patches.reshape((images, groups, channels, *outputs, *taps))
    w = w.reshape((groups, filters // groups, channels, *taps))
    if channels == 1:
        # Each sum is too short for the matrix unit, and no copy of the windows is needed.
        terms = patches.astype(sums) * w[(slice(None),) * 2 + (0, *[None] * len(taps))].astype(sums)
        totals = reduce("add", terms, range(-len(taps), 0))
    else:
        depth = channels * math.prod(taps)
        rows = patches.moveaxis(2, -1).moveaxis(1, 0)
        rows = rows.reshape((groups, images * math.prod(outputs), depth))
        columns = w.moveaxis(2, -1).moveaxis(1, -1).reshape((groups, depth, filters // groups))
        totals = matmul(rows, columns, sums).reshape((groups, images, *outputs, filters // groups))
        totals = totals.moveaxis(0, 1).moveaxis(-1, 2)
    return totals.reshape((images, filters, *outputs))


def _spread(x: Tensor, axis: int, stride: int) -> Tensor:
    """With `stride - 1` zeros between neighbours along an axis."""
    if stride == 1 or x.shape[axis] < 2:
        return x
    shape = (*x.shape[:axis], (x.shape[axis] - 1) * stride + 1, *x.shape[axis + 1 :])
    zeros = full(shape, 0, x.dtype)
    keys = [(*[slice(None)] * axis, slice(first, None, stride)) for first in range(stride)]
    return assemble(shape, [(keys[0], x), *((key, zeros[key]) for key in keys[1:])])
