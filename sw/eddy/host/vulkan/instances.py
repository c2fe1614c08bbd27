"""An instance, and what its physical devices say of themselves."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

from eddy.base.errors import ConfigError
from eddy.graphics.renderer import require_rasteriser
from eddy.graphics.state import MAX_SIDE
from eddy.runtime.allocator import TOP_MARGIN
from eddy.runtime.images import require_textures
from eddy_arch import Config
from eddy_arch.textures import Shape

from . import formats, limits
from .codes import FormatFeature as Feature
from .codes import ImageUsage, MemoryProperty, Queue, Refusal, Result, known
from .entry import destroyed, entry, give, serve, tell
from .layouts import Record, pack, size_of
from .session import Object, Session

API_VERSION = 1, 0, 239
CACHE_UUID = b"Eddy, format 1"
MEMORY_TYPES = MemoryProperty.DEVICE_LOCAL, ~MemoryProperty(0)
PUSH_DESCRIPTOR_PROPERTIES = 1000080000
"""The `sType` of the one struct whose only member Eddy fills in a chain."""
_DISCRETE_GPU, _DEVICE_LOCAL_HEAP, _SPARSE_IMAGE = 2, 1, 0b111
_NEEDED = {
    ImageUsage.SAMPLED: Feature.SAMPLED_IMAGE,
    ImageUsage.STORAGE: Feature.STORAGE_IMAGE,
    ImageUsage.COLOR_ATTACHMENT: Feature.COLOR_ATTACHMENT,
    ImageUsage.DEPTH_STENCIL_ATTACHMENT: Feature.DEPTH_STENCIL_ATTACHMENT,
    ImageUsage.INPUT_ATTACHMENT: Feature.COLOR_ATTACHMENT | Feature.DEPTH_STENCIL_ATTACHMENT,
}
"""An image may have a usage if its format has one of these features."""


class Instance(Object):
    """`windows` is the address of `eddy_window` in the program."""

    is_dispatchable = True

    def __init__(self, session: Session, info: Record, windows: int) -> None:
        super().__init__(session)
        require_extensions(info.ppEnabledExtensionNames, limits.INSTANCE_EXTENSIONS)
        self.windows = windows

    @cached_property
    def devices(self) -> list[int]:
        process = self.session.process
        for check, lost in (require_rasteriser, "graphics"), (require_textures, "images"):
            try:
                check(process.config)
            except ConfigError as error:
                tell(f"warning: Vulkan has no {lost}: {error}")
        return [PhysicalDevice(self, index).publish() for index in range(process.gpu_count)]


class PhysicalDevice(Object):
    is_dispatchable = True

    def __init__(self, instance: Instance, index: int) -> None:
        super().__init__(instance)
        self.instance, self.index, self.config = instance, index, instance.session.process.config


def require_extensions(names: Sequence[str], among: Mapping[str, int]) -> None:
    if absent := ", ".join(name for name in names if name not in among):
        raise Refusal(f"Eddy does not support {absent}", Result.ERROR_EXTENSION_NOT_PRESENT)


def _listed(extensions: Mapping[str, int]) -> list[bytes]:
    return [pack("ExtensionProperties", name.encode(), n) for name, n in extensions.items()]


@entry("eddyCreateInstance", "windows:ptr info:*InstanceCreateInfo out:ptr")
def create_instance(session: Session, windows: int, info: Record, out: int) -> None:
    give(session, out, lambda: Instance(session, info, windows))


destroyed("Instance", parent="")


@entry("vkEnumerateInstanceExtensionProperties", "layer:ptr count:ptr out:ptr")
def instance_extensions(session: Session, count: int, out: int) -> Result:
    return session.enumerate(count, out, _listed(limits.INSTANCE_EXTENSIONS))


@entry("vkEnumerateDeviceExtensionProperties", "PhysicalDevice layer:ptr count:ptr out:ptr")
def device_extensions(session: Session, count: int, out: int) -> Result:
    return session.enumerate(count, out, _listed(limits.DEVICE_EXTENSIONS))


@entry("vkEnumeratePhysicalDevices", "Instance count:ptr out:ptr")
def physical_devices(session: Session, instance: Instance, count: int, out: int) -> Result:
    return session.enumerate(count, out, [pack("u64", each) for each in instance.devices])


def _query(noun: str, parameters: str = "") -> Callable[[Callable[..., bytes]], None]:
    """Adds `vkGetPhysicalDeviceNOUN`, and its second form, whose answer follows a `pNext`."""

    def add(answer: Callable[..., bytes]) -> None:
        def reply(session: Session, arguments: Record, skipped: int = 0) -> None:
            device, *given, out = arguments
            session.memory.write(out + skipped, answer(device.config, *given))

        def chained_reply(session: Session, arguments: Record) -> None:
            reply(session, arguments, size_of("Chained"))
            for kind, address in session.chain(arguments.out):
                if kind == PUSH_DESCRIPTOR_PROPERTIES:
                    session.write(address + size_of("Chained"), "u32", limits.MAX_DESCRIPTORS)

        name, listed = f"vkGetPhysicalDevice{noun}", f"PhysicalDevice {parameters} out:ptr"
        serve(name, listed, reply)
        serve(f"{name}2KHR", listed, chained_reply)

    return add


def _version(major: int, minor: int, patch: int) -> int:
    return major << 22 | minor << 12 | patch


@_query("Features")
def features(config: Config) -> bytes:
    return pack("PhysicalDeviceFeatures", **dict.fromkeys(limits.features(config), True))


@_query("Properties")
def properties(config: Config) -> bytes:
    release = [*map(int, re.findall(r"\d+", version("eddy-gpu"))), 0, 0][:3]
    return pack(
        "PhysicalDeviceProperties",
        apiVersion=_version(*API_VERSION),
        driverVersion=_version(*release),
        deviceType=_DISCRETE_GPU,
        deviceName=f"Eddy {config.cores}x{config.warps}x{config.lanes}".encode(),
        pipelineCacheUUID=CACHE_UUID,
        limits=pack("PhysicalDeviceLimits", **limits.limits(config)),
    )


@_query("MemoryProperties")
def memory_properties(config: Config) -> bytes:
    types = b"".join(pack("MemoryType", each) for each in MEMORY_TYPES)
    heap = pack("MemoryHeap", config.heap_bytes - TOP_MARGIN, _DEVICE_LOCAL_HEAP)
    return pack("PhysicalDeviceMemoryProperties", len(MEMORY_TYPES), types, 1, heap)


@_query("FormatProperties", "format")
def format_properties(config: Config, format: int) -> bytes:
    if not (found := formats.find(format)):
        return pack("FormatProperties")
    of_images = found.features(config)
    return pack("FormatProperties", of_images, of_images, found.buffer_features(config))


def image_limits(config: Config, format: int, type: int, usage: int, flags: int) -> dict[str, Any]:
    """The members of `VkImageFormatProperties`. It refuses an image that Eddy cannot have."""
    found = formats.require_format(format, config, Feature.TRANSFER_DST).features(config)
    lacking = [f"{x.name}" for x, needed in _NEEDED.items() if usage & x and not found & needed]
    if lacking := lacking + ["SPARSE"] * bool(flags & _SPARSE_IMAGE):
        message = f"Eddy does not support {formats.name_of(format)} for a {lacking[0]} image"
        raise Refusal(message, Result.ERROR_FORMAT_NOT_SUPPORTED)
    shape = known(Shape, type, "imageType")
    side = limits.MAX_VOLUME_SIDE if shape is Shape.VOLUME else MAX_SIDE
    return {
        "maxExtent": tuple(side if axis <= shape else 1 for axis in range(3)),
        "maxMipLevels": side.bit_length(),
        "maxArrayLayers": 1 if shape is Shape.VOLUME else limits.MAX_LAYERS,
        "sampleCounts": 1,
        "maxResourceSize": 2**31,
    }


def _answer_for_image(session: Session, config: Config, asked: Record, out: int) -> Result:
    """A program that only asks is told no in silence."""
    try:
        found = image_limits(config, asked.format, asked.type, asked.usage, asked.flags)
    except Refusal:
        found = {}
    session.write(out, "ImageFormatProperties", **found)
    return Result.SUCCESS if found else Result.ERROR_FORMAT_NOT_SUPPORTED


serve(
    "vkGetPhysicalDeviceImageFormatProperties",
    "PhysicalDevice format type tiling usage flags out:ptr",
    lambda session, asked: _answer_for_image(session, session.process.config, asked, asked.out),
)


@entry(
    "vkGetPhysicalDeviceImageFormatProperties2KHR",
    "PhysicalDevice info:*PhysicalDeviceImageFormatInfo2 out:ptr",
)
def image_format_properties(session: Session, info: Record, out: int) -> Result:
    return _answer_for_image(session, session.process.config, info, out + size_of("Chained"))


@entry("vkGetPhysicalDeviceQueueFamilyProperties", "PhysicalDevice count:ptr out:ptr")
def queue_families(session: Session, count: int, out: int) -> None:
    flags = Queue.COMPUTE | Queue.TRANSFER | Queue.GRAPHICS * session.process.config.has_rasteriser
    session.enumerate(count, out, [pack("QueueFamilyProperties", flags, 1, 64, (1, 1, 1))])


@entry("vkGetPhysicalDeviceQueueFamilyProperties2KHR", "PhysicalDevice count:ptr out:ptr")
def chained_queue_families(session: Session, count: int, out: int) -> None:
    queue_families(session, count, out and out + size_of("Chained"))


@entry("vkGetImageSparseMemoryRequirements", "Device Image count:ptr out:ptr")
@entry("vkGetImageSparseMemoryRequirements2KHR", "Device info:ptr count:ptr out:ptr")
@entry(
    "vkGetPhysicalDeviceSparseImageFormatProperties",
    "PhysicalDevice format type samples usage tiling count:ptr out:ptr",
)
@entry(
    "vkGetPhysicalDeviceSparseImageFormatProperties2KHR",
    "PhysicalDevice info:ptr count:ptr out:ptr",
)
def nothing_is_sparse(session: Session, count: int, out: int) -> None:
    session.enumerate(count, out, [])
