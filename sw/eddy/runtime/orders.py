"""NumPy's names for the orders in which elements may lie: "C", "F", "A" and "K"."""

from dataclasses import dataclass

from eddy.base.errors import BadValue

from .checks import shown
from .layouts import Layout


@dataclass(frozen=True)
class Flags:
    c_contiguous: bool
    f_contiguous: bool

    def __getitem__(self, name: str) -> bool:
        return {"C_CONTIGUOUS": self.c_contiguous, "F_CONTIGUOUS": self.f_contiguous}[name]


def flags_of(layout: Layout) -> Flags:
    backwards = layout.take_axes(range(len(layout.shape))[::-1])
    return Flags(layout.is_contiguous, backwards.is_contiguous)


def in_fortran_order(order: object, layout: Layout) -> bool:
    """With "A", it depends on the order that the elements are in now."""
    if not isinstance(order, str) or order.upper() not in ("C", "F", "A", "K"):
        raise BadValue(f'order must be "C", "F", "A" or "K", not {shown(order)}')
    return order.upper() == "F" or (order.upper() == "A" and flags_of(layout) == Flags(False, True))


def kept_order(layout: Layout) -> list[int]:
    """NumPy's order "K": an axis goes before those with shorter strides, and a broadcast stays."""
    steps = [abs(x) * (side > 1) for side, x in zip(layout.shape, layout.strides, strict=True)]
    order: list[int] = []
    for axis in reversed(range(len(steps))):
        longer = [n for n, other in enumerate(order, 1) if steps[other] > steps[axis] > 0]
        order.insert(max(longer, default=0), axis)
    return order
