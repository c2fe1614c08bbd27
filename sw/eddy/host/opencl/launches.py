"""From an NDRange to a launch."""

import math
from collections.abc import Sequence

import numpy as np

from eddy.runtime.tasks import Task
from eddy_arch import Config
from eddy_arch.registers import MAX_GRID

from .buffers import MemoryObject
from .codes import Code, require
from .entry import entry
from .events import Command
from .executable import Range
from .kernels import Kernel
from .queues import WAITING, Queue, Waiting
from .session import Session

USUAL_GROUP = 256
"""The most work-items in a group whose size the driver chooses, unless the grid needs more."""
_ADDRESSES = 2**32


def choose_group(size: Sequence[int], config: Config) -> list[int]:
    """A work-group whose sides divide those of `size`: large, in whole warps, and long in x."""

    def divisors(axis: int, most: int) -> list[int]:
        return [side for side in range(1, most + 1) if size[axis] % side == 0]

    # First the least that keeps the grid within its limits.
    group = [
        next((d for d in divisors(axis, config.threads) if size[axis] // d <= MAX_GRID[axis]), 1)
        for axis in range(3)
    ]
    most = min(USUAL_GROUP, config.threads)
    for axis in range(3):
        others = math.prod(group) // group[axis]
        larger = (each for each in divisors(axis, most // others) if each > group[axis])
        group[axis] = max(
            (group[axis], *larger), key=lambda side: (side * others % config.lanes == 0, side)
        )
    return group


def _check_range(
    size: Sequence[int], offset: Sequence[int], group: Sequence[int], kernel: Kernel, config: Config
) -> None:
    threads, required = config.threads, kernel.code.signature.required_block
    too_large = (
        f"a work-group of {math.prod(group):,} does not fit: this device runs {threads} "
        f"({config.warps} warps x {config.lanes} lanes); raise warps or lanes with --set"
    )
    require(max(group) <= threads, Code.INVALID_WORK_ITEM_SIZE, too_large)
    require(math.prod(group) <= threads, Code.INVALID_WORK_GROUP_SIZE, too_large)
    divides = all(part and whole % part == 0 for whole, part in zip(size, group, strict=True))
    require(divides and required in (None, (*group,)), Code.INVALID_WORK_GROUP_SIZE)
    ends = map(sum, zip(size, offset, strict=True))
    require(max(ends) <= _ADDRESSES, Code.INVALID_GLOBAL_OFFSET)
    require(
        all(whole // part <= most for whole, part, most in zip(size, group, MAX_GRID, strict=True)),
        Code.INVALID_GLOBAL_WORK_SIZE,
        f"a launch may have at most {MAX_GRID} work-groups along its sides",
    )
    require(
        kernel.local_bytes <= config.shared_bytes,
        Code.OUT_OF_RESOURCES,
        f"a work-group of {kernel.name} needs {kernel.local_bytes:,} bytes of local memory, but "
        f"this device has {config.shared_bytes:,} (shared_kib={config.shared_kib})",
    )


def _enqueue(
    session: Session,
    command: Command,
    queue: Queue,
    kernel: Kernel,
    size: Sequence[int],
    offset: Sequence[int],
    group: Sequence[int],
    waiting: Waiting,
) -> None:
    """`offset` and `group` are empty if the program gave none."""
    program, device, dimensions = kernel.program, queue.device, len(size)
    require(program.context is queue.context, Code.INVALID_CONTEXT)
    require(device in program.devices, Code.INVALID_PROGRAM_EXECUTABLE)
    require(len(kernel.arguments) == len(kernel.declaration.arguments), Code.INVALID_KERNEL_ARGS)
    require(0 < min(size) <= max(size) < _ADDRESSES, Code.INVALID_GLOBAL_WORK_SIZE)
    size, offset, config = (*size, 1, 1)[:3], (*offset, 0, 0, 0)[:3], session.process.config
    group = group or kernel.code.signature.required_block or choose_group(size, config)
    group = (*group, 1, 1)[:3]
    _check_range(size, offset, group, kernel, config)
    grid = tuple(whole // part for whole, part in zip(size, group, strict=True))
    arguments = [value for _, value in sorted(kernel.arguments.items())]
    buffers = [each for each in arguments if isinstance(each, MemoryObject)]
    require(all(each.references for each in buffers), Code.INVALID_MEM_OBJECT)

    def on_device(argument: object) -> object:
        if isinstance(argument, MemoryObject):
            return argument.argument(device)
        return np.frombuffer(argument, np.uint8) if isinstance(argument, bytes) else argument

    def work() -> list[Task]:
        gpu, values = session.process.gpu(device.index), [*map(on_device, arguments)]
        ranged = Range(grid, group, dimensions, offset)
        return [program.built.job(gpu, kernel.name, ranged, values, queue.is_alone)]

    queue.enqueue(command, waiting, work, [kernel, *buffers])


@entry(
    "cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, "
    f"size_t* offset, size_t* size, size_t* group, {WAITING})"
)
def enqueue_range(
    session: Session,
    queue: Queue,
    kernel: Kernel,
    dimensions: int,
    offset: int,
    size: int,
    group: int,
    waiting: Waiting,
) -> None:
    require(1 <= dimensions <= 3, Code.INVALID_WORK_DIMENSION)
    require(size, Code.INVALID_GLOBAL_WORK_SIZE)
    sides = [session.words(each, dimensions) if each else () for each in (size, offset, group)]
    _enqueue(session, Command.NDRANGE_KERNEL, queue, kernel, sides[0], sides[1], sides[2], waiting)


@entry(f"cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, {WAITING})")
def enqueue_task(session: Session, queue: Queue, kernel: Kernel, waiting: Waiting) -> None:
    _enqueue(session, Command.TASK, queue, kernel, (1,), (), (1,), waiting)
