"""What a GPU says of itself."""

import re

from eddy.compiler import printf
from eddy.runtime.allocator import ALIGNMENT
from eddy.runtime.texture_memory import FACES
from eddy_arch import Config
from eddy_arch.registers import MAX_GRID
from eddy_arch.textures import MAX_FETCHED_WIDTH, MAX_SIDE

from .context import CLOCK_KHZ
from .declarations import layout

REGISTERS = 64
"""Of a thread: those for integers and those for floats. Each has all, whatever its kernel uses."""
NAME = "Eddy"

_RENAMED = {
    "MaxSharedMemoryPerBlock": "sharedMemPerBlock",
    "MaxSharedMemoryPerBlockOptin": "sharedMemPerBlockOptin",
    "MaxSharedMemoryPerMultiprocessor": "sharedMemPerMultiprocessor",
    "ReservedSharedMemoryPerBlock": "reservedSharedMemPerBlock",
    "TotalConstantMemory": "totalConstMem",
    "MaxPitch": "memPitch",
    "MaxRegistersPerBlock": "regsPerBlock",
    "MaxRegistersPerMultiprocessor": "regsPerMultiprocessor",
    "GpuOverlap": "deviceOverlap",
    "KernelExecTimeout": "kernelExecTimeoutEnabled",
    "GlobalMemoryBusWidth": "memoryBusWidth",
    "ComputeCapabilityMajor": "major",
    "ComputeCapabilityMinor": "minor",
    "MaxPersistingL2CacheSize": "persistingL2CacheMaxSize",
}
"""The member of `cudaDeviceProp` for each attribute whose name is not the same."""


def properties(config: Config, device: int, overlaps: bool) -> dict[str, object]:
    """The members of `cudaDeviceProp` that are not zero. `overlaps` is about launches."""
    shared, threads = config.shared_bytes, config.threads
    return {
        "name": [*NAME.encode().ljust(256, b"\0")],
        "uuid": ([*NAME.encode().ljust(15, b"\0"), device],),
        "pciBusID": device,
        "major": 7,
        "warpSize": config.lanes,
        "multiProcessorCount": config.cores,
        "maxThreadsPerBlock": threads,
        "maxThreadsPerMultiProcessor": threads,
        "maxBlocksPerMultiProcessor": config.warps,
        "maxThreadsDim": [threads] * 3,
        "maxGridSize": MAX_GRID,
        "regsPerBlock": threads * REGISTERS,
        "regsPerMultiprocessor": threads * REGISTERS,
        "totalGlobalMem": config.memory_bytes,
        "totalConstMem": config.memory_bytes,  # Constants are ordinary variables.
        "sharedMemPerBlock": shared,
        "sharedMemPerBlockOptin": shared,
        "sharedMemPerMultiprocessor": shared,
        **dict.fromkeys(
            ["textureAlignment", "texturePitchAlignment", "surfaceAlignment"], ALIGNMENT
        ),
        **(_texture_limits() if config.has_textures else {}),
        "memPitch": 2**31 - 1,
        "clockRate": CLOCK_KHZ,
        "memoryClockRate": CLOCK_KHZ // 2,  # Programs double it, for memory that uses both edges.
        "memoryBusWidth": 8 * config.bus_bytes,
        **dict.fromkeys(_TRUE, 1),
        **dict.fromkeys(["concurrentKernels", "streamPrioritiesSupported"], int(overlaps)),
    }


def _texture_limits() -> dict[str, object]:
    members = layout("cudaDeviceProp").names or ()
    cubes = [MAX_SIDE, MAX_SIDE - MAX_SIDE % FACES]
    return {
        **{each: MAX_SIDE for each in members if each.startswith(("maxTexture", "maxSurface"))},
        **dict.fromkeys(["maxTextureCubemapLayered", "maxSurfaceCubemapLayered"], cubes),
        "maxTexture1DLinear": MAX_FETCHED_WIDTH,
        "maxTexture2DLinear": [MAX_SIDE, MAX_SIDE, 2**31 - 1],
    }


_TRUE = (
    *("canMapHostMemory", "managedMemory", "unifiedAddressing", "cooperativeLaunch"),
    *("hostRegisterSupported", "canUseHostPointerForRegisteredMem", "memoryPoolsSupported"),
    *("globalL1CacheSupported", "localL1CacheSupported"),
    *("deviceOverlap", "asyncEngineCount"),  # Without queues, the host copies during a launch.
)


def attribute(config: Config, device: int, overlaps: bool, name: str) -> object:
    """`name` is that of a `cudaDeviceAttr`, without its prefix."""
    values = properties(config, device, overlaps)
    if name[:-1] in ("MaxBlockDim", "MaxGridDim"):
        return config.threads if "Block" in name else MAX_GRID["XYZ".index(name[-1])]
    if side := re.fullmatch(
        r"Max((?:Texture|Surface)\w+?)(Width|Height|Depth|Layers|Pitch)(Alt)?", name
    ):
        limit = values.get(f"max{side[1].replace('Mipmapped', 'Mipmap')}", 0)
        return (
            limit[{"Width": 0, "Height": 1}.get(side[2], -1)] if isinstance(limit, list) else limit
        )
    members = {each.lower(): each for each in layout("cudaDeviceProp").names or ()}
    return values.get(_RENAMED.get(name) or members[name.lower()], 0)


def limits(config: Config) -> dict[str, int]:
    """By the names of `cudaLimit`."""
    return {
        "cudaLimitStackSize": config.stack_bytes,
        "cudaLimitPrintfFifoSize": printf.capacity(config),
    }
