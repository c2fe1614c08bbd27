"""A program's CUDA arrays, and the other memory that its textures read."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

from eddy.runtime import texture_memory
from eddy.runtime.images import require_textures
from eddy.runtime.texture_handles import Handle, Sampling
from eddy.runtime.texture_memory import Array, Channels, Resource, ResourceKind
from eddy_arch.textures import MAX_FETCHED_WIDTH

from .context import WINDOW_BYTES
from .errors import Refusal, require
from .regions import Region
from .state import State


@dataclass(eq=False)
class Storage:
    """The memory of an array, which its levels share."""

    region: Region | None
    """None once it has been freed."""
    levels: dict[int, int] = field(default_factory=dict)
    """The handles of those that the program has asked for."""
    objects: WeakSet[Handle] = field(default_factory=WeakSet)


@dataclass(frozen=True)
class Texels:
    """An array or one of its levels, which the program has a handle of. Or its own memory."""

    device: int
    channels: Channels
    resource: Resource
    storage: Storage | None = None

    @property
    def array(self) -> Array:
        assert isinstance(self.resource, Array)
        return self.resource


def find_array(state: State, handle: int, kind: int = ResourceKind.ARRAY) -> Texels:
    texels = state.find(Texels, handle)
    require(texels.resource.kind == kind, "InvalidResourceHandle")
    return texels


def read_channels(state: State, pointer: int) -> Channels:
    return Channels(*state.read("cudaChannelFormatDesc", pointer).tolist())


def linear(state: State, pointer: int, channels: Channels, size: int) -> Texels:
    """Programs overstate `size`, or leave it out. It ends with the allocation."""
    address, room = _reach(state, pointer)
    if size == 2**32 - 1:
        size = MAX_FETCHED_WIDTH * channels.format.bytes
    resource = texture_memory.linear(address, channels, min(size, room))
    return Texels(state.thread.device, channels, resource)


def pitched(
    state: State, pointer: int, channels: Channels, width: int, height: int, pitch: int
) -> Texels:
    address, room = _reach(state, pointer)
    resource = texture_memory.pitched(address, channels, width, height, pitch, room)
    return Texels(state.thread.device, channels, resource)


def described(state: State, kind: int, parts: Any, channels: Channels) -> Texels:
    """`parts` is the union in either API's description of a resource."""
    if kind == ResourceKind.LINEAR:
        pointer, *_, size = parts["linear"].tolist()
        return linear(state, pointer, channels, size)
    if kind == ResourceKind.PITCHED:
        pointer, *_, width, height, pitch = parts["pitch2D"].tolist()
        return pitched(state, pointer, channels, width, height, pitch)
    require(kind in (ResourceKind.ARRAY, ResourceKind.MIPMAPPED))
    return find_array(state, int(parts["array"][0]), kind)


def sampling_of(given: Any, reads_normalised: int, normalised_coordinates: int) -> Sampling:
    """From the members that a reference shares with both APIs' descriptions of a texture."""

    def member(name: str, otherwise: object = 0) -> Any:
        return given[name].tolist() if name in given.dtype.names else otherwise

    return Sampling(
        *(tuple(member("addressMode")), member("filterMode"), int(reads_normalised)),
        *(member("sRGB"), tuple(member("borderColor", (0, 0, 0, 0))), int(normalised_coordinates)),
        *(member("mipmapFilterMode"), member("mipmapLevelBias"), member("minMipmapLevelClamp")),
        *(member("maxMipmapLevelClamp"), member("seamlessCubemap")),
    )


def require_here(state: State, texels: Texels) -> None:
    if texels.device != (device := state.thread.device):
        raise Refusal("InvalidValue", f"the array is on device {texels.device}, not on {device}")


def _reach(state: State, pointer: int) -> tuple[int, int]:
    """Where the texture unit finds these bytes, and how many there are from there on."""
    require_textures(state.process.config)
    region, reached = state.regions.at(pointer), state.on_device(state.context(), pointer)
    if not region or reached is None:
        raise Refusal("InvalidValue", f"{pointer:#x} is in no memory that this GPU can read")
    return reached % WINDOW_BYTES, region.stop - pointer
