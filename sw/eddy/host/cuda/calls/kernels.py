"""Launches, attributes and occupancy."""

import math

from eddy.runtime.kernel import Kernel
from eddy_arch.memory_map import SHARED_ALIGNMENT

from .. import launches
from ..context import Context, Work
from ..declarations import ENUMS, NUMBERS
from ..errors import Refusal, require
from ..launches import Dim3
from ..modules import Function, kernel_of
from ..properties import REGISTERS
from ..references import with_bindings
from ..state import State
from ..table import call

_DYNAMIC_SHARED = NUMBERS["cudaFuncAttributeMaxDynamicSharedMemorySize"]
_CARVEOUT = NUMBERS["cudaFuncAttributePreferredSharedMemoryCarveout"]


def _function(state: State, handle: int) -> Function:
    return state.find(Function, handle, "InvalidDeviceFunction")


def kernel_at(state: State, handle: int, context: Context | None = None) -> Kernel:
    context = context or state.context()
    return kernel_of(state, context, _function(state, handle), "InvalidDeviceFunction")


def launching(
    state: State, context: Context, handle: int, grid: Dim3, block: Dim3, pointers: int, shared: int
) -> Work:
    kernel = kernel_at(state, handle, context)
    values = launches.listed_arguments(state, kernel, pointers)
    launch = launches.prepare(state, context, kernel, grid, block, shared, values)
    return with_bindings(state, context, _function(state, handle).unit.group, launch)


@call("cudaLaunchKernel")
def launch(
    state: State, handle: int, grid: Dim3, block: Dim3, pointers: int, shared: int, stream: int
) -> None:
    context = state.context(state.stream(stream).device)
    state.submit(stream, launching(state, context, handle, grid, block, pointers, shared))


@call("cudaLaunchCooperativeKernel")
def launch_resident(
    state: State, handle: int, grid: Dim3, block: Dim3, pointers: int, shared: int, stream: int
) -> None:
    config, context = state.process.config, state.context(state.stream(stream).device)
    work = launching(state, context, handle, grid, block, pointers, shared)
    kernel = kernel_at(state, handle, context)
    most = config.cores * kernel.resident_blocks(math.prod(block), shared)
    if math.prod(grid) > most:
        cause = f"{kernel.name} has {math.prod(grid):,} blocks, and this GPU holds {most} at once"
        raise Refusal("CooperativeLaunchTooLarge", cause)
    state.submit(stream, work)


def attributes_of(state: State, handle: int) -> dict[str, int]:
    """The members of `cudaFuncAttributes`, in the order of the driver API's numbers."""
    kernel, chosen = kernel_at(state, handle), _function(state, handle).attributes
    room = state.process.config.shared_bytes - kernel.shared_size_bytes
    return {
        "maxThreadsPerBlock": kernel.max_threads_per_block,
        "sharedSizeBytes": kernel.shared_size_bytes,
        "constSizeBytes": 0,
        "localSizeBytes": 0,
        "numRegs": REGISTERS,
        "ptxVersion": 70,
        "binaryVersion": 70,
        "cacheModeCA": 0,
        "maxDynamicSharedSizeBytes": chosen.get(_DYNAMIC_SHARED, room),
        "preferredShmemCarveout": chosen.get(_CARVEOUT, -1),
    }


@call("cudaFuncGetAttributes")
def get_attributes(state: State, result: int, handle: int) -> None:
    state.write("cudaFuncAttributes", result, **attributes_of(state, handle))


@call("cudaFuncSetAttribute", "cuFuncSetAttribute")
def set_attribute(state: State, handle: int, attribute: int, value: int) -> None:
    """A launch may take all of a core's shared memory without asking."""
    room = state.process.config.shared_bytes - kernel_at(state, handle).shared_size_bytes
    require(
        value in {_DYNAMIC_SHARED: range(room + 1), _CARVEOUT: range(-1, 101)}.get(attribute, ())
    )
    _function(state, handle).attributes[attribute] = value


@call("cudaFuncSetCacheConfig", "cudaFuncSetSharedMemConfig", "cuFuncSetCacheConfig")
def set_preference(state: State, handle: int, preference: int) -> None:
    _function(state, handle)
    require(preference in ENUMS["cudaFuncCache"].values())


@call(
    "cudaOccupancyMaxActiveBlocksPerMultiprocessor", "cuOccupancyMaxActiveBlocksPerMultiprocessor"
)
@call("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def active_blocks(
    state: State, result: int, handle: int, threads: int, shared: int, flags: int = 0
) -> None:
    require(threads > 0)
    kernel = kernel_at(state, handle)
    state.memory.pack("i", result, kernel.resident_blocks(threads, shared))


@call("cudaOccupancyAvailableDynamicSMemPerBlock")
def available_shared(state: State, result: int, handle: int, blocks: int, threads: int) -> None:
    config, kernel = state.process.config, kernel_at(state, handle)
    require(threads > 0 and 0 < blocks <= kernel.resident_blocks(threads, 0))
    share = config.shared_bytes // blocks // SHARED_ALIGNMENT * SHARED_ALIGNMENT
    state.memory.pack("Q", result, share - kernel.shared_size_bytes)
