"""A graph as launches that are ready to run, any number of times."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from eddy.base.errors import LaunchError
from eddy.ops.launches import Launch
from eddy.runtime import DeviceArray, Run
from eddy.runtime.arrays import Owner

from .adapting import adapted
from .buffers import allocate
from .costs import Costs
from .fusion import Task, fuse
from .lowering import lower
from .nodes import Constant, Fill, Input, Map, Node, Positions, Store, Stored
from .tensor import Tensor


class Step(NamedTuple):
    layer: str
    launch: Launch


class Plan:
    """Computes `outputs` from the placeholders `inputs`. One thread may run it at a time.

    Making it fuses the graph, reserves all its memory, and copies its weights to the device. What
    depends on weights alone is in `setup`, and runs only at first and after a weight has changed.
    All else is in `steps`.
    """

    def __init__(self, device: Owner, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        self.device, self._inputs = device, list(inputs)
        results = adapted([_own_node(each) for each in outputs], device.config)
        tasks = fuse(results)
        _check_sources(device, tasks, inputs)

        fixed: set[Node] = set()
        for task in tasks:
            changes = isinstance(task.node, Input | Stored) or task.node in results
            if not changes and task.reads <= fixed:
                fixed.add(task.node)
        once = [task for task in tasks if task.node in fixed]
        always = [task for task in tasks if task.node not in fixed]
        kept = {*results, *(node for task in always for node in task.reads & fixed)}
        self._buffers = buffers = allocate(device, [*once, *always], kept)

        self.setup, self.steps = (
            [Step(_layer(task), launch) for task in part for launch in lower(task, buffers)]
            for part in (once, always)
        )
        self._results = [
            buffers[node] if isinstance(node, Store) else buffers[node].reshape(tensor.shape)
            for node, tensor in zip(results, outputs, strict=True)
        ]
        self._weights = [task.node.weight for task in once if isinstance(task.node, Constant)]
        self._changed = [task.changes for task in tasks if task.changes]
        self._versions: list[int] | None = None

    def run(self, *values: ArrayLike | DeviceArray) -> list[DeviceArray]:
        """With a value for each input. The next run overwrites the arrays that it gives."""
        for _ in self._launched(values):
            pass
        return list(self._results)

    def profile(self, *values: ArrayLike | DeviceArray) -> tuple[list[DeviceArray], Costs]:
        """Runs it on the RTL, and also gives what each layer cost, without `setup`."""
        if self.device.driver.cycles is None:
            raise LaunchError('only the RTL has cycles to profile; use Device("rtl")')
        costs = Costs(self.device.config)
        for step, run in self._launched(values):
            costs.add(step.layer, step.launch, run)
        return list(self._results), costs

    @property
    def listing(self) -> str:
        """The CUDA that was written for it, each kernel once, without the headers it includes."""
        return "\n".join(dict.fromkeys(each.launch.listing for each in self.setup + self.steps))

    def _launched(self, values: Sequence[ArrayLike | DeviceArray]) -> Iterator[tuple[Step, Run]]:
        self._feed(values)
        if (versions := [each.version for each in self._weights]) != self._versions:
            for step in self.setup:
                step.launch()
            self._versions = versions
        for step in self.steps:
            yield step, step.launch()

    def _feed(self, values: Sequence[ArrayLike | DeviceArray]) -> None:
        if len(values) != len(self._inputs):
            raise LaunchError(f"this plan has {len(self._inputs)} inputs, not {len(values)}")
        pairs = zip(self._inputs, values, strict=True)
        needed = [(self._buffers[x.node], value) for x, value in pairs if x.node in self._buffers]
        # A result of the last run may lie in an input, where another value is about to go.
        changed = [self._buffers[each] for each in self._changed]
        for index, (buffer, value) in enumerate(needed):
            others = (each for each in changed if each is not buffer)
            if isinstance(value, DeviceArray) and any(map(value.overlaps, others)):
                needed[index] = buffer, value.copy()
        for buffer, value in needed:
            buffer.set(value)


def _own_node(output: Tensor) -> Node:
    """One that has exactly its elements, in row-major order, and that the plan computes."""
    node, layout = output.view
    is_computed = not isinstance(node, Input | Stored | Constant | Fill | Positions)
    if is_computed and layout.is_contiguous and layout.size == node.whole.layout.size:
        return node
    return Map(output.shape, output.dtype, None, operands=(output.view,), layer=node.layer)


def _check_sources(device: Owner, tasks: Sequence[Task], inputs: Sequence[Tensor]) -> None:
    given = {each.node for each in inputs}
    if any(not isinstance(each.node, Input) or each.view != each.node.whole for each in inputs):
        raise LaunchError("the inputs of a plan must be tensors that `placeholder` gave")
    for node in (task.node for task in tasks):
        if isinstance(node, Input) and node not in given:
            raise LaunchError(f"the outputs need {Tensor(*node.whole)}, which is not an input")
        if isinstance(node, Stored) and node.array.device is not device:
            raise LaunchError("the arrays are on different devices; copy one by way of its get()")


def _layer(task: Task) -> str:
    """A product gives its name to what is fused with it."""
    products = (region.product.node for region in task.regions if region.product)
    return next(products, task.node).layer


def evaluate(device: Owner, tensor: Tensor, out: DeviceArray | None = None) -> DeviceArray:
    """Computes it now: into a new array, or broadcast and converted into `out`."""
    if out is not None:
        if out.device is not device:
            raise LaunchError("the arrays are on different devices; copy one by way of its get()")
        value = tensor.broadcast_to(out.shape).view
        tensor = Tensor(*Store(out.shape, out.dtype, out, operands=(value,)).whole)
    return Plan(device, [], [tensor]).run()[0]
