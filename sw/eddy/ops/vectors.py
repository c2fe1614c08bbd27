"""Operations on vectors, and the product of a matrix and a vector."""

import numpy as np

from eddy.base.errors import LaunchError
from eddy.base.sizes import ceil_div
from eddy.runtime import DeviceArray

from .checks import (
    describe,
    device_of,
    given,
    require_dtype,
    require_flags,
    require_integer,
    require_real,
)
from .elements import NUMBERS, WIDE, Dtype, packed, type_macros
from .functions import FLOAT32, INT32
from .lines import Lines, block_size
from .loading import load_kernel
from .mx import MxArray
from .operands import FORMATS, decides_sums, read_operands, require_pair
from .products import matmul
from .reductions import sum_lines

_ELEMENTS_PER_THREAD = 4
_LEAST_FOR_ARRAY = 4096
"""The elements of a matrix that pay for starting the array."""


def axpy(alpha: float, x: DeviceArray, y: DeviceArray) -> DeviceArray:
    """`y += alpha * x`, in place, for arrays of one shape and type. Gives `y`."""
    _require_one_type("axpy", x=x, y=y)
    if x.dtype == np.bool_:
        raise LaunchError(f"axpy: {describe('y', y)} cannot hold a sum; convert it with astype")
    if x.shape != y.shape:
        raise LaunchError(f"axpy: {describe('x', x)} and {describe('y', y)} must have one shape")
    alpha, total = _scalar("axpy", "alpha", alpha, WIDE[x.dtype]), packed(y)
    # A thread must not store an element of `y` that another has still to read as one of `x`.
    is_shifted = x.overlaps(total) and x.memory.address != total.memory.address
    _axpby(alpha, x.copy() if is_shifted else packed(x), 1, total)
    y.set(total)
    return y


def dot(x: DeviceArray, y: DeviceArray) -> DeviceArray:
    """The inner product of two vectors, as an array with no axes."""
    _require_one_type("dot", x=x, y=y)
    if x.ndim != 1 or x.shape != y.shape:
        raise LaunchError(
            f"dot: {describe('x', x)} and {describe('y', y)} must be vectors of one length; "
            "reshape them, or use gemv or matmul"
        )
    return _dots(x, 0, y).reshape(())


def gemv(
    a: DeviceArray | MxArray,
    x: DeviceArray,
    y: DeviceArray | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transpose: bool = False,
    mixed: bool = False,
) -> DeviceArray:
    """`alpha * a @ x + beta * y` as a new vector, or the same with `a.T`.

    With `mixed`, it runs on the matrix unit, and `a` and `x` may differ in type as for `matmul`.
    """
    require_flags("gemv", transpose=transpose, mixed=mixed)
    if mixed or isinstance(a, MxArray):
        device_of("gemv", x=x, **given(y=y))
        _, (matrix, vector) = read_operands("gemv", a=a, x=x)
        require_pair("gemv", matrix, vector, mixed)
        is_integer = decides_sums(matrix, vector).format.is_integer
        named, wide = str(matrix), INT32 if is_integer else FLOAT32
    else:
        device_of("gemv", a=a, x=x, **given(y=y))
        _require_one_type("gemv", a=a, x=x)
        named, wide = describe("a", a), WIDE[a.dtype]
    axis = 0 if transpose else 1
    if len(a.shape) != 2 or x.shape != (a.shape[axis],):
        raise LaunchError(
            f"gemv: {named} must be a matrix, and {describe('x', x)} a vector with "
            f"an element for each of its {'rows' if transpose else 'columns'}"
        )
    shape = (a.shape[1 - axis],)
    if y is not None and (y.shape, y.dtype) != (shape, wide):
        raise LaunchError(
            f"gemv: {describe('y', y)} must be like the result: {wide}, shape {shape}"
        )
    alpha, beta = _scalar("gemv", "alpha", alpha, wide), _scalar("gemv", "beta", beta, wide)

    if mixed or isinstance(a, MxArray) or _suits_array(a, shape[0]):
        column = x.viewed(x.layout.index((slice(None), None)))
        out = matmul(a, column, transpose_a=transpose, mixed=True).view(wide)
    else:
        out = _dots(a, axis, x)
    out = out.reshape(shape)
    # As in BLAS, a `beta` of zero hides even a NaN in `y`.
    addend = packed(y) if beta and y is not None else None
    if addend is not None or alpha != 1:
        _axpby(beta, addend, alpha, out)
    return out


def _suits_array(a: DeviceArray, results: int) -> bool:
    """Even with one column at work, it is five times as fast. But it would round `float32`."""
    config = a.device.config
    has_format = a.dtype != FLOAT32 and FORMATS.get(a.dtype) in config.formats
    return has_format and 0 < config.matrix_dim <= results and a.size >= _LEAST_FOR_ARRAY


def _require_one_type(operation: str, **arrays: DeviceArray) -> None:
    device_of(operation, **arrays)
    (name, first), (other_name, other) = arrays.items()
    require_dtype(operation, name, first, *NUMBERS)
    require_dtype(operation, other_name, other, first.dtype)


def _scalar(operation: str, name: str, value: object, wide: Dtype) -> float:
    if wide.kind != "f":
        return require_integer(operation, name, value, np.iinfo(wide).min, np.iinfo(wide).max)
    return require_real(operation, name, value, wide)


def _axpby(alpha: float, x: DeviceArray | None, beta: float, y: DeviceArray) -> None:
    if y.size:
        block, each = block_size(y.device.config), _ELEMENTS_PER_THREAD
        macros = {"BLOCK": block, "EACH": each, "HAS_X": x is not None}
        kernel = load_kernel(y.device, "axpby", **macros, **type_macros(y))
        kernel(ceil_div(y.size, block * each), block, (alpha, x, beta, y, y.size))


def _dots(a: DeviceArray, axis: int, vector: DeviceArray) -> DeviceArray:
    lines, wide = Lines.along(a, axis).cut(), WIDE[a.dtype]
    out = lines.one_for_each_segment(wide)
    lines.launch("reduce", "dots", (packed(vector), out))
    return out if lines.segments == 1 else sum_lines(out, 1, wide)
