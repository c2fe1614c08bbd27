"""Vulkan's results, enums and flags. A test holds each to its `VK_` name in Khronos's header."""

from enum import IntEnum, IntFlag
from typing import TypeVar

from eddy.base.errors import Error

WHOLE_SIZE = 2**64 - 1
REMAINING = UNUSED = 2**32 - 1
"""All the levels or layers that follow, and no attachment."""


class Result(IntEnum):
    SUCCESS = 0
    NOT_READY = 1
    TIMEOUT = 2
    EVENT_SET = 3
    EVENT_RESET = 4
    INCOMPLETE = 5
    SUBOPTIMAL_KHR = 1000001003
    ERROR_OUT_OF_HOST_MEMORY = -1
    ERROR_OUT_OF_DEVICE_MEMORY = -2
    ERROR_INITIALIZATION_FAILED = -3
    ERROR_DEVICE_LOST = -4
    ERROR_MEMORY_MAP_FAILED = -5
    ERROR_EXTENSION_NOT_PRESENT = -7
    ERROR_FEATURE_NOT_PRESENT = -8
    ERROR_FORMAT_NOT_SUPPORTED = -11
    ERROR_SURFACE_LOST_KHR = -1000000000
    ERROR_VALIDATION_FAILED_EXT = -1000011001
    ERROR_INVALID_SHADER_NV = -1000012000


class Refusal(Error):
    """A call fails. By default the program has broken one of Vulkan's rules."""

    def __init__(self, message: str, result: Result = Result.ERROR_VALIDATION_FAILED_EXT) -> None:
        super().__init__(message)
        self.result = result


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def refuse_if(is_wanted: object, feature: str) -> None:
    if is_wanted:
        raise Refusal(f"Eddy does not support {feature}", Result.ERROR_FEATURE_NOT_PRESENT)


Choice = TypeVar("Choice", bound=IntEnum)


def known(kind: type[Choice], number: int, name: str = "") -> Choice:
    """`name` is the member of a struct that has the number."""
    refuse_if(number not in kind._value2member_map_, f"the {name or kind.__name__} {number}")
    return kind(number)


class ImageAspect(IntFlag):
    COLOR = 1
    DEPTH = 2
    STENCIL = 4


class ImageUsage(IntFlag):
    TRANSFER_SRC = 0x1
    TRANSFER_DST = 0x2
    SAMPLED = 0x4
    STORAGE = 0x8
    COLOR_ATTACHMENT = 0x10
    DEPTH_STENCIL_ATTACHMENT = 0x20
    INPUT_ATTACHMENT = 0x80


class FormatFeature(IntFlag):
    SAMPLED_IMAGE = 0x1
    STORAGE_IMAGE = 0x2
    STORAGE_IMAGE_ATOMIC = 0x4
    UNIFORM_TEXEL_BUFFER = 0x8
    STORAGE_TEXEL_BUFFER = 0x10
    STORAGE_TEXEL_BUFFER_ATOMIC = 0x20
    VERTEX_BUFFER = 0x40
    COLOR_ATTACHMENT = 0x80
    COLOR_ATTACHMENT_BLEND = 0x100
    DEPTH_STENCIL_ATTACHMENT = 0x200
    BLIT_SRC = 0x400
    BLIT_DST = 0x800
    SAMPLED_IMAGE_FILTER_LINEAR = 0x1000
    TRANSFER_SRC = 0x4000
    TRANSFER_DST = 0x8000


class MemoryProperty(IntFlag):
    DEVICE_LOCAL = 1
    HOST_VISIBLE = 2
    HOST_COHERENT = 4
    HOST_CACHED = 8


class Queue(IntFlag):
    GRAPHICS = 1
    COMPUTE = 2
    TRANSFER = 4


class ShaderStage(IntFlag):
    VERTEX = 0x1
    TESSELLATION_CONTROL = 0x2
    TESSELLATION_EVALUATION = 0x4
    GEOMETRY = 0x8
    FRAGMENT = 0x10
    COMPUTE = 0x20


class QueryResult(IntFlag):
    """`WIDE` is `VK_QUERY_RESULT_64_BIT`."""

    WIDE = 1
    WAIT = 2
    WITH_AVAILABILITY = 4
    PARTIAL = 8


class QueryType(IntEnum):
    OCCLUSION = 0
    PIPELINE_STATISTICS = 1
    TIMESTAMP = 2


class DescriptorType(IntEnum):
    SAMPLER = 0
    COMBINED_IMAGE_SAMPLER = 1
    SAMPLED_IMAGE = 2
    STORAGE_IMAGE = 3
    UNIFORM_TEXEL_BUFFER = 4
    STORAGE_TEXEL_BUFFER = 5
    UNIFORM_BUFFER = 6
    STORAGE_BUFFER = 7
    UNIFORM_BUFFER_DYNAMIC = 8
    STORAGE_BUFFER_DYNAMIC = 9
    INPUT_ATTACHMENT = 10


class DynamicState(IntEnum):
    VIEWPORT = 0
    SCISSOR = 1
    LINE_WIDTH = 2
    DEPTH_BIAS = 3
    BLEND_CONSTANTS = 4
    DEPTH_BOUNDS = 5
    STENCIL_COMPARE_MASK = 6
    STENCIL_WRITE_MASK = 7
    STENCIL_REFERENCE = 8


class PipelineBindPoint(IntEnum):
    GRAPHICS = 0
    COMPUTE = 1


class AttachmentLoadOp(IntEnum):
    LOAD = 0
    CLEAR = 1
    DONT_CARE = 2


class AttachmentStoreOp(IntEnum):
    STORE = 0
    DONT_CARE = 1


class SamplerAddressMode(IntEnum):
    REPEAT = 0
    MIRRORED_REPEAT = 1
    CLAMP_TO_EDGE = 2
    CLAMP_TO_BORDER = 3


class BorderColor(IntEnum):
    FLOAT_TRANSPARENT_BLACK = 0
    INT_TRANSPARENT_BLACK = 1
    FLOAT_OPAQUE_BLACK = 2
    INT_OPAQUE_BLACK = 3
    FLOAT_OPAQUE_WHITE = 4
    INT_OPAQUE_WHITE = 5


class Filter(IntEnum):
    NEAREST = 0
    LINEAR = 1
