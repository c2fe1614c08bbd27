"""Gives each task's node its memory. Values that are never needed at once share an arena."""

import gc
import math
from collections.abc import Collection, Sequence

import numpy as np

from eddy.base.errors import OutOfMemoryError
from eddy.base.sizes import ceil_div, round_up
from eddy.runtime import DeviceArray
from eddy.runtime.allocator import ALIGNMENT
from eddy.runtime.arrays import Owner
from eddy.runtime.gaps import Gaps

from .fusion import Task
from .nodes import Constant, Input, Node, Store, Stored

MIB = 1 << 20


def allocate(
    device: Owner, tasks: Sequence[Task], kept: Collection[Node]
) -> dict[Node, DeviceArray]:
    """`tasks` are in the order in which they run. The nodes in `kept` get memory of their own."""
    nodes = [task.node for task in tasks]
    weights = {(each.weight, each.packing): each for each in nodes if isinstance(each, Constant)}
    in_place = {task.node: task.changes for task in tasks if task.changes}
    others = [
        each
        for each in nodes
        if not (isinstance(each, Constant | Stored | Store) or each in in_place)
    ]
    own = dict.fromkeys(each for each in others if each in kept or isinstance(each, Input))
    offsets, arena_bytes = _pack(tasks, set(others) - set(own))
    missing = [each for each in weights.values() if not each.weight.is_on(device, each.packing)]
    _require_room(device, sum(map(_bytes, missing)), sum(map(_bytes, own)) + arena_bytes)

    buffers = {node: device.empty(node.shape, node.dtype) for node in own}
    arena = device.empty(arena_bytes, np.uint8).memory if offsets else None
    for node in nodes:
        if isinstance(node, Constant):
            buffers[node] = node.weight.on(device, node.packing)
        elif isinstance(node, Stored | Store):
            buffers[node] = node.array if isinstance(node, Stored) else node.target
        elif node in in_place:
            buffers[node] = buffers[in_place[node]].reshape(node.shape)
        elif arena and node in offsets:
            part = arena.part(arena.address + offsets[node], _bytes(node))
            buffers[node] = DeviceArray(device, part, node.shape, node.dtype)
    return buffers


def _pack(tasks: Sequence[Task], shared: set[Node]) -> tuple[dict[Node, int], int]:
    """The offset of each in the arena, and the arena's size."""
    reads = [task.reads & shared for task in tasks]
    last_use = {node: time for time, nodes in enumerate(reads) for node in nodes}
    gaps, offsets = Gaps(sum(map(_bytes, shared)), ALIGNMENT), {}
    for time, task in enumerate(tasks):
        if task.node in shared:
            offsets[task.node] = gaps.take(_bytes(task.node), from_top=False)
        for node in reads[time]:
            if last_use[node] == time:
                gaps.give_back(offsets[node], offsets[node] + _bytes(node))
    return offsets, max((start + _bytes(node) for node, start in offsets.items()), default=0)


def _require_room(device: Owner, weights: int, values: int) -> None:
    """Before any weight is copied. For a plan with none, the allocator's refusal says enough."""
    needed, allocator = weights + values, device.driver.allocator
    if weights and needed > allocator.free_bytes:
        gc.collect()  # Dropped arrays may be waiting in reference cycles.
    if weights and needed > (free := allocator.free_bytes):
        enough = 1 << (device.config.memory_bytes - free + needed - 1).bit_length()
        raise OutOfMemoryError(
            f"out of device memory: this model needs {needed:,} bytes, {weights:,} of them for its "
            f"weights, but {free:,} are free; that takes memory_mib={ceil_div(enough, MIB)}"
        )


def _bytes(node: Node) -> int:
    return round_up(max(math.prod(node.shape) * node.dtype.itemsize, 1), ALIGNMENT)
