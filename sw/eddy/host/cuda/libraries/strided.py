"""Matrices as BLAS passes them: in batches, with any strides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from eddy.base.sizes import ceil_div
from eddy.runtime import DeviceArray
from eddy.runtime.arrays import Owner

Dtype = np.dtype[Any]
Shape = tuple[int, int, int]
"""Matrices, rows and columns."""

_KERNELS = Path(__file__).with_name("blas.cu")
_C_TYPES = {"float16": "__half", "bfloat16": "__nv_bfloat16", "float32": "float"}
_C_TYPES |= {"float64": "double", "int8": "int8_t", "int32": "int"}


@dataclass(frozen=True)
class Strided:
    """`data` has every byte of them, or if they are `listed`, a pointer to each matrix.

    `strides` and `first`, the place of the first element, count elements.
    """

    data: DeviceArray
    dtype: Dtype
    shape: Shape
    strides: Shape
    first: int = 0
    listed: bool = False

    @classmethod
    def of(cls, array: DeviceArray, shape: Shape) -> Self:
        return cls(array, array.dtype, shape, (shape[1] * shape[2], shape[2], 1))

    def transposed(self, really: bool = True) -> Self:
        (count, rows, columns), (step, down, across) = self.shape, self.strides
        turned = replace(self, shape=(count, columns, rows), strides=(step, across, down))
        return turned if really else self

    def dense(self) -> DeviceArray:
        """An array for `eddy.ops`: the same memory if it has no gaps, or else a copy."""
        wanted = Strided.of(self.data, self.shape).strides
        steps = zip(self.shape, self.strides, wanted, strict=True)
        if not self.listed and all(side == 1 or given == own for side, given, own in steps):
            return self.data.reshape(-1).view(self.dtype).reshape(self.shape)
        return self.copy()

    def copy(self, dtype: Dtype | None = None) -> DeviceArray:
        array = self.data.device.empty(self.shape, self.dtype if dtype is None else dtype)
        combine(Strided.of(array, self.shape), ONE, self)
        return array

    @property
    def arguments(self) -> tuple[DeviceArray, Any]:
        return self.data, record(self.listed, self.first, *self.strides)


@dataclass(frozen=True)
class Scalar:
    """`value`, times the one element of `on_device` if there is that."""

    value: float
    on_device: DeviceArray | None = None

    def __neg__(self) -> "Scalar":
        return replace(self, value=-self.value)


ZERO, ONE = Scalar(0), Scalar(1)


def record(*numbers: int) -> Any:
    """A struct of `int`s, as a kernel's argument."""
    return np.array(numbers, np.int64).astype(np.int32)


def wide_type(dtype: Dtype) -> Dtype:
    """That of the arithmetic on such elements."""
    return np.dtype(np.int32 if dtype.kind == "i" else dtype if dtype.itemsize == 8 else np.float32)


def launch(
    device: Owner, name: str, threads: int, arguments: Sequence[Any], wide: Dtype, **types: Dtype
) -> None:
    """Runs a kernel of `blas.cu`. Its types are `wide`, unless `types` says otherwise."""
    from eddy.ops.lines import block_size

    chosen = dict.fromkeys(("WIDE", "SCALAR", "X", "Y", "OUT"), wide) | types
    kernel = device.library_kernel(_KERNELS, name, {k: _C_TYPES[v.name] for k, v in chosen.items()})
    if threads:
        block = block_size(device.config)
        kernel(ceil_div(threads, block), block, arguments)


def combine(
    out: Strided, alpha: Scalar, x: Strided, beta: Scalar = ZERO, y: Strided | None = None
) -> None:
    """`out = alpha x + beta y`, where `y` is `out` unless it is given."""
    y, wide = y or out, wide_type(out.dtype)
    types = {"X": x.dtype, "Y": y.dtype, "OUT": out.dtype}
    arguments = [record(*out.shape), *out.arguments]
    for scalar, term in ((alpha, x), (beta, y)):
        arguments += [scalar.value, scalar.on_device, *term.arguments]
        if scalar.on_device is not None:
            types["SCALAR"] = scalar.on_device.dtype
    launch(out.data.device, "combine", math.prod(out.shape), arguments, wide, **types)
