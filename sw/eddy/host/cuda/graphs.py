"""Work that is recorded, to be done later and any number of times."""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from .context import Context, Work
from .errors import Refusal


@dataclass(frozen=True, eq=False)
class Node:
    context: Context
    work: Work


@dataclass(eq=False)
class Graph:
    after: dict[Node, list[Node]] = field(default_factory=dict)
    """Each node, with those that it must follow."""
    handles: dict[Node, int] = field(default_factory=dict)
    """Of those that the program has been told of."""

    def append(self, node: Node) -> None:
        """As the last of all. Streams submit their work in an order in which it can be done."""
        last = next(reversed(self.after), None)
        self.after[node] = [last] if last else []

    def in_order(self) -> list[Node]:
        try:
            return list(TopologicalSorter(self.after).static_order())
        except CycleError:
            raise Refusal("InvalidValue") from None


@dataclass(eq=False)
class Executable:
    nodes: dict[Node, Node]
    """In order: each node of the graph that it was made from, and the one that runs for it."""


@dataclass(eq=False)
class Capture:
    """It starts on one stream. Others join by waiting for an event that was recorded in it."""

    origin: object
    graph: Graph = field(default_factory=Graph)
    is_invalid: bool = False
    is_over: bool = False

    def refuse(self, name: str) -> Refusal:
        self.is_invalid = True
        return Refusal(name)
