"""`Tensor`, its views, and the functions that take one element at a time."""

import math
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

from eddy.base.errors import LaunchError
from eddy.ops.elements import Dtype
from eddy.ops.functions import c_name, kind_of, signature
from eddy.runtime.layouts import Key, Layout, Shape
from eddy.runtime.shapes import device_dtype

from .fusion import operands_of
from .nodes import Constant, Fill, Map, Node, Positions, View

Operand: TypeAlias = "Tensor | bool | int | float | complex | np.generic"

_maps: MutableMapping[tuple[Any, ...], Map] = WeakValueDictionary()
"""What is asked for twice is computed once."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """An array that a plan will compute. Its methods follow NumPy's, and run nothing."""

    node: Node
    layout: Layout

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def dtype(self) -> Dtype:
        return self.node.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self.layout.size

    @property
    def view(self) -> View:
        return View(self.node, self.layout)

    def viewed(self, layout: Layout) -> "Tensor":
        """Other elements of the same node."""
        return Tensor(self.node, layout)

    def axis(self, axis: int) -> int:
        """Counts from the front an axis that may be counted from the back."""
        if not -self.ndim <= axis < self.ndim:
            raise LaunchError(f"{self} has no axis {axis}")
        return int(axis) % self.ndim

    def axes(self, axes: int | Sequence[int] | None) -> list[int]:
        """Likewise for several, or with None for all."""
        if axes is None:
            return list(range(self.ndim))
        found = [self.axis(each) for each in (axes if isinstance(axes, Sequence) else [axes])]
        if len(set(found)) < len(found):
            raise LaunchError(f"{axes} names an axis of {self} twice")
        return found

    def transpose(self, axes: Sequence[int] | None = None) -> "Tensor":
        order = self.axes(axes)[:: -1 if axes is None else 1]
        if len(order) != self.ndim:
            raise LaunchError(f"{axes} must name every axis of {self}")
        return self.viewed(self.layout.take_axes(order))

    def moveaxis(self, source: int, destination: int) -> "Tensor":
        order = list(range(self.ndim))
        order.insert(self.axis(destination), order.pop(self.axis(source)))
        return self.transpose(order)

    def broadcast_to(self, shape: Sequence[int]) -> "Tensor":
        try:
            return self.viewed(self.layout.broadcast(checked_shape(shape)))
        except ValueError as error:
            raise LaunchError(str(error)) from None

    def reshape(self, shape: Sequence[int]) -> "Tensor":
        """One side may be -1. It is a copy only if no view has that shape."""
        known = math.prod(side for side in shape if side != -1)
        sides = [self.size // known if side == -1 and known else int(side) for side in shape]
        if math.prod(sides) != self.size or list(shape).count(-1) > 1 or min([0, *sides]) < 0:
            raise LaunchError(f"cannot reshape {self} to {tuple(shape)}")
        if layout := self.layout.reshape(sides):
            return self.viewed(layout)
        return self.copy().viewed(Layout.row_major(sides))

    def __getitem__(self, keys: Key | tuple[Key, ...]) -> "Tensor":
        return self.viewed(self.layout.index(keys if isinstance(keys, tuple) else (keys,)))

    def along(self, axis: int, key: int | slice) -> "Tensor":
        """Indexes one axis."""
        return self[(*[slice(None)] * self.axis(axis), key)]

    def copy(self) -> "Tensor":
        """The same values in memory of their own, in row-major order."""
        return Tensor(*_map(None, self.dtype, (self.view,)).whole)

    def contiguous(self) -> "Tensor":
        """The same values in memory, in row-major order. It is a copy only if they are not yet."""
        return self.in_memory() if self.layout.is_contiguous else self.copy()

    def in_memory(self) -> "Tensor":
        return self.copy() if isinstance(self.node, Fill | Positions) else self

    def astype(self, dtype: DTypeLike) -> "Tensor":
        wanted = device_dtype(dtype)
        if wanted == self.dtype:
            return self
        c_name(self.dtype), c_name(wanted)
        return _mapped(None, wanted, [self])

    def __add__(self, other: Operand) -> "Tensor":
        return apply("add", self, other)

    def __radd__(self, other: Operand) -> "Tensor":
        return apply("add", other, self)

    def __sub__(self, other: Operand) -> "Tensor":
        return apply("subtract", self, other)

    def __rsub__(self, other: Operand) -> "Tensor":
        return apply("subtract", other, self)

    def __mul__(self, other: Operand) -> "Tensor":
        return apply("multiply", self, other)

    def __rmul__(self, other: Operand) -> "Tensor":
        return apply("multiply", other, self)

    def __truediv__(self, other: Operand) -> "Tensor":
        return apply("divide", self, other)

    def __rtruediv__(self, other: Operand) -> "Tensor":
        return apply("divide", other, self)

    def __neg__(self) -> "Tensor":
        return apply("negative", self)

    __array_ufunc__ = None  # So that a NumPy scalar on the left leaves the work to this class.

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value until a plan runs")

    def __repr__(self) -> str:
        return f"a tensor of {self.dtype} and shape {self.shape}"


def full(shape: Sequence[int], value: Any, dtype: DTypeLike) -> Tensor:
    """As NumPy's, which refuses a Python integer that the type cannot hold."""
    wanted = device_dtype(dtype)
    with np.errstate(over="ignore"):
        node = Fill((), wanted, np.asarray(value, wanted)[()])
    return Tensor(*node.whole).broadcast_to(shape)


def apply(function: str, *operands: Operand) -> Tensor:
    """A function of `ops.functions`, with NumPy's broadcasting and types."""
    kinds = [each.dtype if isinstance(each, Tensor) else kind_of(each) for each in operands]
    *taken, result = signature(function, kinds)
    tensors = [
        each if isinstance(each, Tensor) else full((), each, dtype)
        for each, dtype in zip(operands, taken, strict=True)
    ]
    return _mapped(function, result, broadcast(*tensors))


def broadcast(*tensors: Tensor) -> list[Tensor]:
    """All with one shape."""
    shape = common_shape(*(each.shape for each in tensors))
    return [each.broadcast_to(shape) for each in tensors]


def common_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, shapes))
        raise LaunchError(f"the shapes {listed} cannot be broadcast together") from None


def checked_shape(shape: Sequence[int]) -> Shape:
    if any(side < 0 for side in shape):
        raise LaunchError(f"the shape {tuple(shape)} has a negative side")
    return tuple(map(int, shape))


def storage_order(tensors: Sequence[Tensor]) -> list[int]:
    """The order of axes in which to store what is computed from these, which have one rank.

    It is that of the largest, so a transpose passes through element-wise work and moves no data.
    """

    def weight(tensor: Tensor) -> tuple[bool, int]:
        sides = zip(tensor.shape, tensor.layout.strides, strict=True)
        elements = math.prod(side for side, stride in sides if stride)
        return not isinstance(tensor.node, Constant | Fill | Positions), elements

    layout = max(tensors, key=weight).layout
    moving = [axis for axis, side in enumerate(layout.shape) if side > 1 and layout.strides[axis]]
    in_memory = (axis for axis in layout.memory_order if axis in moving)
    return [next(in_memory) if axis in moving else axis for axis in range(len(layout.shape))]


def before_copy(x: Tensor) -> Tensor | None:
    """The elements that these were copied or converted from, if they were, and a view has them."""
    if not isinstance(x.node, Map) or x.node.function is not None:
        return None
    sources = operands_of(x.view)
    return Tensor(*sources[0]) if sources else None


def inverse(order: Sequence[int]) -> list[int]:
    """The transpose that undoes another."""
    return sorted(range(len(order)), key=order.__getitem__)


def _mapped(function: str | None, dtype: Dtype, tensors: Sequence[Tensor]) -> Tensor:
    """Along an axis where all of them repeat one element, the result is computed once."""
    shape, order = tensors[0].shape, storage_order(tensors)
    needed = tuple(
        slice(None if any(each.layout.strides[axis] for each in tensors) else 1)
        for axis in range(len(shape))
    )
    node = _map(function, dtype, tuple(each[needed].transpose(order).view for each in tensors))
    return Tensor(*node.whole).transpose(inverse(order)).broadcast_to(shape)


def _map(function: str | None, dtype: Dtype, operands: tuple[View, ...]) -> Node:
    source, layout = operands[0]
    if function is None and isinstance(source, Constant):
        packing = (*source.packing, (layout, dtype))
        return replace(source, shape=layout.shape, dtype=dtype, packing=packing)
    new = Map(layout.shape, dtype, function, operands=operands)
    return _maps.setdefault((function, dtype, operands), new)
