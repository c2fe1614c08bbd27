"""What a device says that it has. A feature or a limit that is not here is zero."""

from typing import Any

from eddy.compiler.spirv import MAX_CLIP_DISTANCES, PUSH_WORDS
from eddy.graphics.state import MAX_BUFFERS, MAX_COLOURS, MAX_SIDE, MAX_VARYINGS, MAX_WIDTH
from eddy_arch import Config
from eddy_arch.raster import SUBPIXEL_BITS
from eddy_arch.registers import MAX_GRID
from eddy_arch.textures import MAX_FETCHED_WIDTH, WEIGHT_BITS

from .layouts import layout

INSTANCE_EXTENSIONS = {
    "VK_KHR_surface": 25,
    "VK_KHR_xcb_surface": 6,
    "VK_KHR_xlib_surface": 6,
    "VK_EXT_headless_surface": 1,
    "VK_KHR_get_physical_device_properties2": 2,
}
DEVICE_EXTENSIONS = {
    "VK_KHR_swapchain": 68,  # Later revisions need Vulkan 1.1.
    "VK_KHR_maintenance1": 2,
    "VK_KHR_bind_memory2": 1,
    "VK_KHR_get_memory_requirements2": 1,
    "VK_KHR_push_descriptor": 2,
    "VK_KHR_storage_buffer_storage_class": 1,
}

MAX_LAYERS = MAX_VOLUME_SIDE = 2048
MAX_SETS = 8
MAX_DESCRIPTORS = 4096
"""Of one type, in a pipeline's layout."""
MAX_ATTRIBUTES = 32
MAX_ANISOTROPY = 16
PUSH_BYTES = 4 * PUSH_WORDS
ALIGNMENT = 16
"""Of a buffer, and of an offset in one."""

_EVERYWHERE = """
    robustBufferAccess
    shaderUniformBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
"""
_WITH_TEXTURES = """
    imageCubeArray shaderImageGatherExtended shaderResourceMinLod samplerAnisotropy
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat
    shaderSampledImageArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing
"""
_WITH_RASTERISER = """
    fullDrawIndexUint32 independentBlend multiDrawIndirect drawIndirectFirstInstance depthClamp
    depthBiasClamp wideLines largePoints occlusionQueryPrecise inheritedQueries
    fillModeNonSolid vertexPipelineStoresAndAtomics fragmentStoresAndAtomics shaderClipDistance
"""


def features(config: Config) -> list[str]:
    names = _WITH_TEXTURES * config.has_textures + _WITH_RASTERISER * config.has_rasteriser
    return (_EVERYWHERE + names).split()


def limits(config: Config) -> dict[str, Any]:
    names, most = layout("PhysicalDeviceLimits").members, 2**32 - 1

    def all_like(value: int, *parts: str) -> dict[str, int]:
        return {name: value for name in names if any(part in name for part in parts)}

    return {
        **all_like(MAX_SIDE, "maxImageDimension", "FramebufferWidth", "FramebufferHeight"),
        **all_like(MAX_LAYERS, "Layers"),
        **all_like(MAX_DESCRIPTORS, "maxPerStage", "maxDescriptorSet", "CombinedOutputResources"),
        **all_like(config.heap_bytes, "BufferRange"),
        **all_like(most, "AllocationCount", "maxDraw"),
        **all_like(ALIGNMENT, "OffsetAlignment"),
        **all_like(1, "SampleCounts", "Granularity", "RowPitchAlignment", "nonCoherentAtomSize"),
        **all_like(SUBPIXEL_BITS, "subPixelPrecisionBits", "viewportSubPixelBits"),
        "subTexelPrecisionBits": WEIGHT_BITS,
        "mipmapPrecisionBits": 4,  # Of the logarithm in a level of detail.
        **all_like(MAX_VARYINGS, "maxVertexOutputComponents", "maxFragmentInputComponents"),
        **all_like(MAX_COLOURS, "maxColorAttachments", "maxFragmentOutputAttachments"),
        **all_like(MAX_CLIP_DISTANCES * config.has_rasteriser, "maxClipDistances"),
        "maxImageDimension3D": MAX_VOLUME_SIDE,
        "maxTexelBufferElements": MAX_FETCHED_WIDTH,
        "maxPushConstantsSize": PUSH_BYTES,
        "maxBoundDescriptorSets": MAX_SETS,
        "maxVertexInputAttributes": MAX_ATTRIBUTES,
        "maxVertexInputBindings": MAX_BUFFERS,
        "maxVertexInputAttributeOffset": 0xFFFF,
        "maxVertexInputBindingStride": 0xFFFF,
        "maxComputeSharedMemorySize": config.shared_bytes,
        "maxComputeWorkGroupCount": MAX_GRID,
        "maxComputeWorkGroupInvocations": config.threads,
        "maxComputeWorkGroupSize": (config.threads,) * 3,
        "maxSamplerLodBias": 16,
        "maxSamplerAnisotropy": MAX_ANISOTROPY if "samplerAnisotropy" in features(config) else 1,
        "maxViewports": 1,
        "maxViewportDimensions": (MAX_SIDE, MAX_SIDE),
        "viewportBoundsRange": (-2 * MAX_SIDE, 2 * MAX_SIDE - 1),
        "minMemoryMapAlignment": 64,
        **all_like(-8, "minTexelOffset", "minTexelGatherOffset"),
        **all_like(7, "maxTexelOffset", "maxTexelGatherOffset"),
        "maxSampleMaskWords": 1,
        "timestampComputeAndGraphics": True,
        "timestampPeriod": 1,  # A cycle counts as a nanosecond, as in CUDA and OpenCL.
        "discreteQueuePriorities": 2,
        "pointSizeRange": (1, MAX_WIDTH),
        "lineWidthRange": (1, MAX_WIDTH),
        "pointSizeGranularity": 2 / 2**SUBPIXEL_BITS,
        "lineWidthGranularity": 2 / 2**SUBPIXEL_BITS,
        "strictLines": True,
        "standardSampleLocations": True,
    }
