"""A graph knows no GPU. This replaces the nodes that the one in hand has no kernel for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from eddy.ops.functions import is_float
from eddy.ops.operands import FORMATS
from eddy_arch import Config

from .attending import suits_array
from .fusion import in_order, needed_by
from .nodes import Attention, Matmul, Node, View
from .tensor import Tensor


def adapted(outputs: Sequence[Node], config: Config) -> list[Node]:
    """A node that needs no replaced one stays the same object."""
    new: dict[Node, Node] = {}
    stand_in = cache(partial(_stand_in, config))

    def needs(node: Node) -> list[Node]:
        return [other] if (other := stand_in(node)) else needed_by(node)

    def renewed(views: tuple[View, ...]) -> tuple[View, ...]:
        return tuple(View(new.get(node, node), layout) for node, layout in views)

    for node in in_order(outputs, needs):
        if other := stand_in(node):
            new[node] = new.get(other, other)
        elif any(each in new for each in needed_by(node)):
            new[node] = replace(node, operands=renewed(node.operands), arrays=renewed(node.arrays))
    return [new.get(each, each) for each in outputs]


def _stand_in(config: Config, node: Node) -> Node | None:
    if isinstance(node, Attention) and not suits_array(node, config):
        return node.written_out
    if isinstance(node, Matmul):
        operands = [Tensor(*each) for each in node.arrays]
        floats = [each.dtype for each in operands if is_float(each.dtype)]
        if len(floats) == 1 and not _mixes(config, operands):
            return replace(node, arrays=tuple(each.astype(floats[0]).view for each in operands))
    return None


def _mixes(config: Config, operands: Sequence[Tensor]) -> bool:
    """Whether the integers of a product with floats can stay as they are, at no cost in speed."""
    built = [FORMATS[each.dtype] in config.formats for each in operands]
    return not any(built) or (all(built) and config.mixed_products)
