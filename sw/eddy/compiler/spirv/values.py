"""A value while it is translated: the C++ for each of its scalars, a name or a literal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .errors import Malformed
from .types import BOOL, FLOAT, Type


class Literal(str):
    """A scalar whose bits are known."""

    bits: int

    @classmethod
    def of(cls, kind: str, bits: int) -> "Literal":
        bits %= 1 << 32
        if kind == BOOL:
            text, bits = "true" if bits else "false", int(bool(bits))
        elif kind == FLOAT:
            number = np.uint32(bits).view(np.float32)
            text = f"{number!s}f" if np.isfinite(number) else f"as_float({bits:#x}u)"
            text = f"({text})" if text.startswith("-") else text
        else:
            text = f"{bits}u" if bits < 1 << 16 else f"{bits:#x}u"
        literal = cls(text)
        literal.bits = bits
        return literal


class Value(NamedTuple):
    type: Type
    parts: Sequence[str]


def zeros(type_: Type) -> list[str]:
    zero = {kind: Literal.of(kind, 0) for kind in type_.has}
    return [zero[kind] for kind in type_.kinds]


def known(part: str, what: str) -> int:
    if not isinstance(part, Literal):
        raise Malformed(f"{what} must be a constant")
    return part.bits
