"""A kernel's parameters, and where each lies in the packed arguments."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

ARGUMENT_ALIGNMENT = 16
"""The packed arguments start at a multiple of this."""
IS_POINTER = "is pointer"
"""A key in the `metadata` of the dtype of a struct's member."""


class Kind(Enum):
    BOOL = auto()
    INTEGER = auto()  # Enums too.
    FLOAT = auto()
    POINTER = auto()
    STRUCT = auto()
    LOCAL = auto()  # An OpenCL `__local` pointer, which the launch gives memory.
    IMAGE = auto()  # OpenCL's, as is the next. Its `type_name` is like `read_only image2d_t`.
    SAMPLER = auto()


@dataclass(frozen=True)
class Parameter:
    """One parameter. Its value is stored as a `dtype` at `offset` in the packed arguments.

    `dtype` gives size and signedness. It is `uint32` for a pointer, and a structured type with
    the compiler's offsets for a struct, where CUDA's pointers are `uint64`.
    `element` is the type that a pointer leads to, or None
    where any array will do: for `void*`, `char*`, and a struct that is only declared. For a
    pointer to arrays or to OpenCL vectors, it is the type of their elements.

    `width` counts the components of the OpenCL vector that it is, or that it points to. By value,
    that is a `STRUCT` whose `dtype` is an array. A vector of three has the size of four.
    """

    name: str
    type_name: str
    kind: Kind
    dtype: np.dtype[Any]
    offset: int
    element: np.dtype[Any] | None = None
    width: int = 1
    alignment: int = 1
    """Of its type on the host. `offset` is aligned to at most a word."""

    def __str__(self) -> str:
        return f"{self.type_name} {self.name}".strip()


@dataclass(frozen=True)
class Signature:
    """A kernel as its source declares it. `name` has its namespaces and template arguments.

    `max_threads` is from `__launch_bounds__`, and `required_block` from `reqd_work_group_size`.
    """

    name: str
    parameters: tuple[Parameter, ...]
    max_threads: int | None = None
    required_block: tuple[int, ...] | None = None

    @property
    def argument_bytes(self) -> int:
        return max((each.offset + each.dtype.itemsize for each in self.parameters), default=0)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"
