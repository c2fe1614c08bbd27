"""SPIR-V's types. A value of any is a row of scalars, each of one *kind*.

A kind is a letter, such as `FLOAT`. A signed integer is `unsigned` too, since in SPIR-V the
instruction decides how its bits are read.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from .binary import Decorations
from .errors import Malformed, at_most, require

MAX_SCALARS = 16384
"""In a value, or in a variable of one thread."""
MAX_DEPTH = 64

BOOL, INTEGER, FLOAT, IMAGE, SAMPLER = "b", "u", "f", "i", "s"
C_TYPES = {BOOL: "bool", INTEGER: "unsigned", FLOAT: "float"}
KIND_NAMES = {BOOL: "Booleans", INTEGER: "integers", FLOAT: "floats"}


class Type:
    """As it stands, this is `void` or a function's type, which have no values."""

    size = 0  # Its scalars.
    depth = 0
    is_sized = False
    has: frozenset[str] = frozenset()  # The kinds that occur in it.

    @cached_property
    def kinds(self) -> str:
        """Of each of its scalars."""
        require(self.is_sized, "a value cannot have this type")
        at_most(self.size, MAX_SCALARS, "scalars in one value or private variable")
        return self._kinds() if self.size else ""

    @property
    def has_handles(self) -> bool:
        return not self.has.isdisjoint((IMAGE, SAMPLER))

    def _kinds(self) -> str:
        return "".join(self.has) * self.size

    def member(self, index: int) -> tuple["Type", int]:
        """The type of a member or an element, and how many scalars come before it."""
        raise Malformed("an index leads into what is no composite")

    def _holds(self, members: Sequence["Type"]) -> None:
        self.depth = 1 + max((each.depth for each in members), default=0)
        at_most(self.depth, MAX_DEPTH, "types inside each other")
        self.has = frozenset().union(*(each.has for each in members))


class Scalar(Type):
    size, is_sized = 1, True

    def __init__(self, kind: str) -> None:
        self.has = frozenset(kind)


class Array(Type):
    """A runtime array has the `count` 0. `stride` is in bytes, and only counts in a buffer."""

    def __init__(self, element: Type, count: int, stride: int | None = None) -> None:
        self.element, self.count, self.stride = element, count, stride
        self.size, self.is_sized = count * element.size, count > 0 and element.is_sized
        self._holds([element])

    def _kinds(self) -> str:
        return self.element.kinds * self.count

    def member(self, index: int) -> tuple[Type, int]:
        require(index < self.count, f"there is no element {index} among {self.count}")
        return self.element, index * self.element.size


class Vector(Array):
    pass


class Matrix(Array):
    """An array of columns."""


class Member(NamedTuple):
    type: Type
    decorations: Decorations


class Struct(Type):
    def __init__(self, members: Sequence[Member], decorations: Decorations) -> None:
        self.members, self.decorations = members, decorations
        *self._starts, self.size = accumulate((each.type.size for each in members), initial=0)
        self.is_sized = all(each.type.is_sized for each in members)
        self.of_any_member = {name for each in members for name in each.decorations}
        self._holds([each.type for each in members])

    def _kinds(self) -> str:
        return "".join(each.type.kinds for each in self.members)

    def member(self, index: int) -> tuple[Type, int]:
        require(index < len(self.members), f"there is no member {index} among {len(self.members)}")
        return self.members[index].type, self._starts[index]


class Sampler(Type):
    size, is_sized, has = 1, True, frozenset(SAMPLER)


class Image(Type):
    """`kind` is that of its texels. `dimension` and `format` are names of the grammar."""

    size, is_sized, has = 1, True, frozenset(IMAGE)

    def __init__(
        self, kind: str, dimension: str, is_arrayed: bool, is_storage: bool, format: str
    ) -> None:
        self.kind, self.dimension, self.format = kind, dimension, format
        self.is_arrayed, self.is_storage = is_arrayed, is_storage

    @property
    def takes_a_sampler(self) -> bool:
        return not self.is_storage and self.dimension not in ("Buffer", "SubpassData")


class SampledImage(Type):
    """Its scalars are the image's handle and the sampler's distance. Their sum is a handle."""

    size, is_sized, has = 2, True, frozenset(IMAGE + SAMPLER)

    def __init__(self, image: Image) -> None:
        self.image = image

    def _kinds(self) -> str:
        return IMAGE + SAMPLER


class PointerType(Type):
    def __init__(self, pointee: Type) -> None:
        self.pointee = pointee


def innermost(type_: Type) -> tuple[Type, int]:
    """What an array of descriptors holds, and how many. Any other type is one of itself."""
    count = 1
    while isinstance(type_, Array) and not isinstance(type_, Vector | Matrix):
        count *= type_.count
        type_ = type_.element
    return type_, count
