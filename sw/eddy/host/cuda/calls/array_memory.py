"""CUDA arrays and mipmapped arrays: making, describing and freeing them."""

from dataclasses import replace

from eddy.base.errors import OutOfMemoryError
from eddy.runtime.texture_memory import Array, ArrayFlag, Channels, ResourceKind

from ..arrays import Storage, Texels, find_array, read_channels
from ..errors import require
from ..regions import Kind, Region
from ..state import State
from ..table import call
from .copies import Extent


def allocate(
    state: State, result: int, channels: Channels, extent: Extent, flags: int, levels: int | None
) -> None:
    state.memory.pack("Q", result, 0)
    context = state.context()
    try:
        array, memory = Array.allocate(context.gpu.driver, channels, extent, flags, levels)
    except OutOfMemoryError:
        if not context.gpu.is_busy:
            raise
        context.gpu.finish(retry=True)  # Its streams may have memory to free.
        return allocate(state, result, channels, extent, flags, levels)
    start, device = context.window.start + memory.address, context.gpu.index
    state.regions.add(region := Region(start, memory.size, Kind.ARRAY, device, memory))
    state.create(result, Texels(device, channels, array, Storage(region)))


@call("cudaMallocArray")
def malloc(state: State, result: int, channels: int, width: int, height: int, flags: int) -> None:
    require(not flags & (ArrayFlag.LAYERED | ArrayFlag.CUBEMAP))
    malloc_3d(state, result, channels, (width, height, 0), flags)


@call("cudaMalloc3DArray")
def malloc_3d(state: State, result: int, channels: int, extent: Extent, flags: int) -> None:
    allocate(state, result, read_channels(state, channels), extent, flags, None)


@call("cudaMallocMipmappedArray")
def malloc_mipmapped(
    state: State, result: int, channels: int, extent: Extent, levels: int, flags: int
) -> None:
    allocate(state, result, read_channels(state, channels), extent, flags, levels)


@call("cudaGetMipmappedArrayLevel", "cuMipmappedArrayGetLevel")
def get_level(state: State, result: int, handle: int, number: int) -> None:
    whole = find_array(state, handle, ResourceKind.MIPMAPPED)
    assert whole.storage
    if number not in (levels := whole.storage.levels):
        levels[number] = state.handle_of(replace(whole, resource=whole.array.level(number)))
    state.memory.pack("Q", result, levels[number])


@call("cudaFreeArray", "cuArrayDestroy")
def free(state: State, handle: int, kind: int = ResourceKind.ARRAY) -> None:
    """The textures and surfaces that were made of it become bad ones."""
    state.context().wait()
    if not handle:
        return
    storage = find_array(state, handle, kind).storage
    assert storage and storage.region
    require(handle not in storage.levels.values())
    state.process.finish(retry=True)
    for each in storage.objects:
        each.describe(None)
    state.release(storage.region)
    storage.region = None
    for gone in handle, *storage.levels.values():
        del state.handles[gone]


@call("cudaFreeMipmappedArray", "cuMipmappedArrayDestroy")
def free_mipmapped(state: State, handle: int) -> None:
    free(state, handle, ResourceKind.MIPMAPPED)


@call("cudaArrayGetInfo")
def get_info(state: State, channels: int, extent: int, flags: int, handle: int) -> None:
    texels = find_array(state, handle)
    if channels:
        get_channels(state, channels, handle)
    if extent:
        state.memory.pack("3Q", extent, *texels.array.extent)
    if flags:
        state.memory.pack("I", flags, texels.array.flags)


@call("cudaGetChannelDesc")
def get_channels(state: State, result: int, handle: int) -> None:
    state.memory.pack("5i", result, *find_array(state, handle).channels)
