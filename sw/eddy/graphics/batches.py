"""Splits the draws of a pass into batches, each of which fits in the renderer's memory.

A primitive has one record however it is clipped, and one bit in each bin whether it is set or not.
So the room that it needs is known before it is shaded, and no bin can overflow.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .state import Draw

MAX_PRIMITIVES = 65535
"""Of a batch. A tile marks its pixels with 16 bits."""
PRIMITIVE_BYTES = 160
_CORNER_WORDS = 5  # Before the varyings.


@dataclass(frozen=True)
class Part:
    """`count` primitives of a draw from `first` on, which are numbered across its instances."""

    draw: Draw
    first: int
    count: int

    @property
    def corner_bytes(self) -> int:
        return self.count * 3 * 4 * (_CORNER_WORDS + self.draw.pipeline.vertex.varyings)


def batches(draws: Iterable[Draw], tiles: int, room: int) -> Iterator[list[Part]]:
    """There is at least one. A batch of one primitive may take more bytes than `room`."""
    parts: list[Part] = []
    primitives, used = 0, 0.0
    for draw in draws:
        each = PRIMITIVE_BYTES + Part(draw, 0, 1).corner_bytes + tiles / 8
        first, total = 0, draw.pipeline.primitives(draw.count) * draw.instances
        while first < total:
            fit = min(int((room - used) // each), MAX_PRIMITIVES - primitives)
            if fit < 1 and parts:
                yield parts
                parts, primitives, used = [], 0, 0
                continue
            count = min(max(fit, 1), total - first)
            parts.append(Part(draw, first, count))
            first, primitives, used = first + count, primitives + count, used + count * each
    yield parts
