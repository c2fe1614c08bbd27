"""Decides which nodes go to memory, and which are computed inside the kernel that needs them.

Working back from the outputs, an element-wise node joins the kernel of its consumer if nothing
else needs it, and no element would be computed twice. A product then takes such a kernel as its
epilogue.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from eddy.runtime.layouts import Layout

from .nodes import Assemble, Fill, Gather, Input, Map, Node, Positions, Product, Scatter, View

MAX_TERMS, MAX_LEAVES = 48, 12
"""In one kernel. With more, its cursors and values would not fit in the registers."""


@dataclass(eq=False)
class Region:
    """What one kernel computes for each element of a space. All its views have that shape.

    roots    the values that its node takes from it
    place    where in the node they go, if the kernel only stores them
    inner    the nodes that it computes on the way
    leaves   those that it reads from memory, or that need none
    product  the leaf that it is the epilogue of
    """

    roots: tuple[View, ...]
    place: Layout | None = None
    inner: set[View] = field(default_factory=set)
    leaves: set[View] = field(default_factory=set)
    product: View | None = None

    def over_product(self, layout: Layout) -> Layout | None:
        """A layout over this space as one over the product's, if strides can give that."""
        assert self.product
        node, seen_as = self.product
        return layout.take_axes(seen_as.memory_order).reshape(node.shape)


@dataclass(frozen=True, eq=False)
class Task:
    """Fills the memory of a node. That is the memory of the input that it `changes`, if any."""

    node: Node
    regions: tuple[Region, ...]
    changes: Input | None = None

    @property
    def reads(self) -> set[Node]:
        """The nodes that must be in memory by then."""
        views = [*self.node.arrays, *([self.changes.whole] if self.changes else [])]
        for region in self.regions:
            views += [each for each in region.leaves if each != region.product]
            computed = [*region.inner, *([region.product] if region.product else [])]
            views += [array for each in computed for array in each.node.arrays]
        return {node for node, _ in views if not isinstance(node, Fill | Positions)}


Use = tuple[Region | None, Layout]
"""A view of a node in a region. With none, the node is needed in memory."""


def needed_by(node: Node) -> list[Node]:
    return [each.node for each in (*node.operands, *node.arrays) if 0 not in node.shape]


def in_order(
    outputs: Iterable[Node], needs: Callable[[Node], list[Node]] = needed_by
) -> list[Node]:
    """They and all that they need, each after its operands. A deep graph needs no deep stack."""
    done: dict[Node, None] = {}
    stack = [(node, False) for node in reversed(list(outputs))]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            done[node] = None
        elif node not in done:
            stack += [(node, True), *((each, False) for each in reversed(needs(node)))]
    return list(done)


def fuse(outputs: Sequence[Node]) -> list[Task]:
    """A task for each node that goes to memory, in an order in which they can run."""
    uses: dict[Node, set[Use]] = defaultdict(set)
    for node in outputs:
        uses[node].add((None, node.whole.layout))

    def note(region: Region | None, views: Iterable[View]) -> None:
        for view in views:
            uses[view.node].add((region, view.layout))
            if region:
                region.leaves.add(view)

    tasks: dict[Node, Task] = {}
    for node in reversed(in_order(outputs)):
        if isinstance(node, Fill | Positions) or not uses[node]:
            continue
        if 0 in node.shape:
            tasks[node] = Task(node, ())
            continue
        note(None, node.arrays)
        if not _can_inline(node, uses[node]):
            tasks[node] = Task(node, _regions(node))
            for each in tasks[node].regions:
                # A map is the one thing that its own kernel computes first.
                note(each, node.operands if node.whole in each.inner else each.roots)
            continue
        for region, layout in uses[node]:
            assert region
            region.leaves.remove(View(node, layout))
            region.inner.add(View(node, layout))
            note(region, operands_of(View(node, layout)))

    for node in [each for each in reversed(tasks) if isinstance(each, Product)]:
        if 0 not in node.shape and _give_epilogue(node, uses[node]):
            del tasks[node]
    for node in [each for each in tasks if isinstance(each, Scatter) and tasks[each].regions]:
        tasks[node] = _in_place(tasks[node], uses)
    return list(reversed(tasks.values()))


def operands_of(view: View) -> list[View]:
    """The elements that those of a view are computed from. It must be part of a region."""
    if view == view.node.whole:
        return list(view.node.operands)
    composed = [(node, layout.compose(view.layout)) for node, layout in view.node.operands]
    return [View(node, layout) for node, layout in composed if layout]


def _in_place(scatter: Task, uses: Mapping[Node, set[Use]]) -> Task:
    """A scatter need not copy an input that nothing else reads, such as a cache of keys."""
    copying, storing = scatter.regions
    source, layout = copying.roots[0]
    is_whole = layout.is_contiguous and layout.size == source.whole.layout.size
    if isinstance(source, Input) and is_whole and uses[source] == {(copying, layout)}:
        return Task(scatter.node, (storing,), source)
    return scatter


def _regions(node: Node) -> tuple[Region, ...]:
    whole = node.whole
    match node:
        case Map() | Gather():
            return (Region((whole,), whole.layout, {whole}),)
        case Assemble():
            pieces = zip(node.operands, node.places, strict=True)
            return tuple(Region((view,), place) for view, place in pieces if place.size)
        case Scatter():
            return Region(node.operands[:1], whole.layout), Region(node.operands[1:])
    return (Region(node.operands),) if node.operands else ()


def _can_inline(node: Node, uses: set[Use]) -> bool:
    if not isinstance(node, Map | Gather):
        return False
    is_free = _only_widens(node)
    for region, layout in uses:
        if region is None or (layout.repeats and not is_free):
            return False
        operands = operands_of(View(node, layout))
        if len(operands) < len(node.operands) or len(region.inner) >= MAX_TERMS:
            return False
        if _cursors(region.leaves.union(operands)) - 1 > MAX_LEAVES:
            return False
    return len(uses) == 1 or is_free


def _only_widens(node: Node) -> bool:
    """Such a node is cheaper to compute again than to load."""
    is_cast = isinstance(node, Map) and node.function is None
    return is_cast and node.dtype.itemsize > node.operands[0].node.dtype.itemsize


def _cursors(leaves: Iterable[View]) -> int:
    return sum(not isinstance(node, Fill) for node, _ in leaves)


def _give_epilogue(product: Node, uses: set[Use]) -> bool:
    """It can if one kernel alone needs its sums, all of them, and only stores what it computes."""
    (region, layout), *others = uses
    if others or region is None or region.place is None or region.product:
        return False
    in_its_order = layout.take_axes(layout.memory_order)
    if not in_its_order.is_contiguous or layout.size != product.whole.layout.size:
        return False
    region.product = View(product, layout)
    if not all(map(region.over_product, [region.place, *(each for _, each in region.leaves)])):
        region.product = None
    return region.product is not None
