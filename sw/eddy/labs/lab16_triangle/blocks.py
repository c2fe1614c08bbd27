"""The edge test alone: the edges that it is given, and what is wrong with its answers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from amaranth.lib import wiring

from eddy_arch.raster import VERTEX_BITS

from .. import Failed
from ..hardware import simulate
from ..rasteriser import EDGE, PIXEL

_DIRECTIONS = [each for each in product((1, 0, -1), repeat=2) if any(each)]
_LENGTH_BITS = 3, 9, 12, 17, VERTEX_BITS
"""Short edges come first, so that a complaint has small numbers if it can."""
_FAR_BITS = EDGE["value"].width - 2


class Edge(NamedTuple):
    value: int
    dx: int
    dy: int

    def at(self, column: int, row: int) -> int:
        return self.value + PIXEL * (self.dx * row - self.dy * column)

    def has(self, column: int, row: int) -> bool:
        """The top-left rule is the same as moving the centre a hair right, and far less down."""
        return (self.at(column, row), -self.dy, self.dx) > (0, 0, 0)

    @property
    def kind(self) -> str:
        if self.dy:
            return "left" if self.dy < 0 else "right"
        return "top" if self.dx > 0 else "bottom"


_SLIPS: dict[str, Callable[[Edge, int, int], bool]] = {
    "No bit is ever set. Is `self.inside` assigned, with `m.d.comb +=`?": lambda *_: False,
    "Every bit is the wrong way round: inside is above zero.": lambda e, x, y: e.at(x, y) < 0,
    "Every pixel gets the first one's answer.": lambda e, x, y: e.has(0, 0),
    "Both rows get the first one's answer.": lambda e, x, y: e.has(x, 0),
    "A step of one pixel is 256 units, not 1.": lambda e, x, y: e.value + e.dx * y - e.dy * x > 0,
    "A step to the right subtracts dy.": lambda e, x, y: e.has(-x, y),
    "A step down adds dx.": lambda e, x, y: e.has(x, -y),
    "A step right changes it by dy, and a step down by dx.": (
        lambda e, x, y: e.value + PIXEL * (e.dx * x - e.dy * y) > 0
    ),
    "Yours takes every pixel on an edge, so neighbours both draw it.": (
        lambda e, x, y: e.at(x, y) >= 0
    ),
    "Yours takes no pixel on an edge, so neighbours both leave it out.": (
        lambda e, x, y: e.at(x, y) > 0
    ),
    "Yours is a bottom-right rule. Remember that y runs down.": (
        lambda e, x, y: (e.at(x, y), e.dy, -e.dx) > (0, 0, 0)
    ),
    "The low 8 bits of `value` matter too.": lambda e, x, y: e.at(x, y) >= PIXEL,
}
"""A student is told of the first whose function gives every one of their answers."""


def through_centres(rng: np.random.Generator, columns: int) -> list[Edge]:
    edges = []
    for bits, (across, down) in product(_LENGTH_BITS, _DIRECTIONS):
        dx, dy = (int(sign * rng.integers(1 << bits - 2, 1 << bits)) for sign in (across, down))
        column, row = int(rng.integers(columns)), int(rng.integers(2))
        edges.append(Edge(-Edge(0, dx, dy).at(column, row), dx, dy))
    return edges


def between_centres(rng: np.random.Generator, columns: int) -> list[Edge]:
    """Some miss a centre by the least that they can, and some miss the whole block by far."""
    edges, pixels = [], [*_pixels(columns)]
    for edge in through_centres(rng, columns):
        near, far = (max(abs(edge.dx), abs(edge.dy)) * PIXEL, 1 << _FAR_BITS)
        for distance in int(rng.integers(-near, near)), 1, -1, int(rng.integers(-far, far)):
            moved = edge._replace(value=edge.value + distance)
            edges += [moved] * all(moved.at(*each) for each in pixels)
    return sorted(edges, key=lambda each: max(map(abs, each)).bit_length())


def compare(block: wiring.Component, edges: Sequence[Edge]) -> None:
    columns = len(block.inside[0])
    inputs = [{"edge": EDGE.const(each._asdict()).as_bits()} for each in edges]
    answers = [
        (edge, x, y, bool(seen["inside"][y] >> x & 1))
        for edge, seen in zip(edges, simulate(block, inputs, ["inside"]), strict=True)
        for x, y in _pixels(columns)
    ]
    if not (wrong := [(edge, x, y, got) for edge, x, y, got in answers if got != edge.has(x, y)]):
        return

    edge, x, y, got = wrong[0]
    slips = (text for text, slip in _SLIPS.items() if all(slip(*a[:3]) == a[3] for a in answers))
    advice = next(slips, "")
    if not advice and all(max(abs(e.value), abs(e.dx), abs(e.dy)) >> 15 for e, *_ in wrong):
        advice = "Only large numbers go wrong. Is a `Signal` of yours too narrow?"
    tie = "" if edge.at(x, y) else f", and this is a {edge.kind} edge"
    raise Failed(
        f"EdgeTest({columns}) with value = {edge.value}, dx = {edge.dx} and dy = {edge.dy}:\n"
        f"at row {y}, column {x} the edge function is {edge.at(x, y)}{tie}.\n"
        f"So inside[{y}][{x}] should be {not got:d}, but is {got:d}. {advice}"
    )


def _pixels(columns: int) -> Iterator[tuple[int, int]]:
    return ((x, y) for y in range(2) for x in range(columns))
