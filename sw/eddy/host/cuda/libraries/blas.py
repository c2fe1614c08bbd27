"""BLAS on strided matrices. A vector is a matrix of one column."""

import math

import numpy as np

import eddy
from eddy.runtime import DeviceArray

from .strided import ONE, ZERO, Scalar, Strided, combine, launch, record, wide_type


def gemm(alpha: Scalar, a: Strided, b: Strided, beta: Scalar, c: Strided, tf32: bool) -> None:
    """`c = alpha a b + beta c`, for each matrix of the batch."""
    if alpha == ZERO or not a.shape[2]:
        combine(c, ZERO, c, beta)
        return
    # BLAS stores by columns and `ops` by rows, so this works on the transposes: c' = b' a'.
    left, right, target = b.transposed(), a.transposed(), c.transposed()
    if a.dtype == np.float64:
        sums = c.data.device.empty(target.shape, a.dtype)
        arguments = record(*target.shape), sums, a.shape[2], *left.arguments, *right.arguments
        launch(sums.device, "product", sums.size, arguments, a.dtype)
    else:
        (x, x_turned), (y, y_turned) = _as_stored(left), _as_stored(right)
        tf32 = tf32 and a.dtype == np.float32
        sums = eddy.ops.matmul(x, y, transpose_a=x_turned, transpose_b=y_turned, tf32=tf32)
    combine(target, alpha, Strided.of(sums, target.shape), beta)


def gemv(alpha: Scalar, a: Strided, x: Strided, beta: Scalar, y: Strided) -> None:
    """`y = alpha a x + beta y`"""
    matrix, turned = _as_stored(a)
    sums = eddy.ops.gemv(matrix.reshape(matrix.shape[1:]), x.dense().ravel(), transpose=turned)
    combine(y, alpha, Strided.of(sums, y.shape), beta)


def swap(x: Strided, y: Strided) -> None:
    kept = Strided.of(x.copy(), x.shape)
    combine(x, ONE, y)
    combine(y, ONE, kept)


def rotate(x: Strided, y: Strided, cosine: Scalar, sine: Scalar) -> None:
    kept = Strided.of(x.copy(), x.shape)
    combine(x, sine, y, cosine)
    combine(y, -sine, kept, cosine)


def dot(x: Strided, y: Strided) -> DeviceArray:
    return eddy.ops.dot(x.dense().ravel(), y.dense().ravel())


def sum_of_magnitudes(x: Strided) -> DeviceArray:
    return eddy.ops.sum(_magnitudes(x, 1))


def norm(x: Strided) -> DeviceArray:
    sizes = _magnitudes(x, 1)
    largest = eddy.ops.max(sizes)
    _each("shrink", sizes.size, sizes, largest)
    squares = eddy.ops.dot(sizes, sizes)
    _each("root", 1, squares, largest)
    return squares


def place_of_extreme(x: Strided, sign: int) -> DeviceArray:
    """Of the first largest magnitude, or with a `sign` of -1 the first smallest. Counts from 1."""
    sizes, place = _magnitudes(x, sign), x.data.device.empty((), np.int32)
    place.fill(-1)
    _each("find", sizes.size, place, sizes, eddy.ops.max(sizes), like=sizes)
    return place


def _as_stored(matrix: Strided) -> tuple[DeviceArray, bool]:
    """By rows or by columns, whichever may need no copy. Says whether that is by columns."""
    turned = matrix.strides[2] != 1
    return matrix.transposed(turned).dense(), turned


def _magnitudes(x: Strided, sign: int) -> DeviceArray:
    sizes = x.data.device.empty(math.prod(x.shape), wide := wide_type(x.dtype))
    _each("magnitudes", sizes.size, sizes, x.dense() if x.dtype == wide else x.copy(wide), sign)
    return sizes


def _each(
    name: str, count: int, out: DeviceArray, *others: object, like: DeviceArray | None = None
) -> None:
    wide = wide_type((out if like is None else like).dtype)
    launch(out.device, name, count, (count, out, *others), wide)
