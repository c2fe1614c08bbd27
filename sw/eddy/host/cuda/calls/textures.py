"""Texture and surface objects, and the binding of references."""

from dataclasses import dataclass, replace
from typing import Any

from eddy.runtime.texture_handles import (
    Description,
    Handle,
    Sampling,
    border_of_bits,
    surface,
    texture,
    wipe_dropped,
)
from eddy.runtime.texture_memory import (
    FACES,
    ArrayFlag,
    ChannelKind,
    Channels,
    Resource,
    ResourceKind,
)

from .. import arrays
from ..arrays import Texels, find_array, read_channels
from ..errors import Refusal, require
from ..modules import symbol_at
from ..references import Reference
from ..state import State
from ..table import call

_VIEW_FORMATS = [
    Channels.alike(count, bits, kind)
    for bits, kind in (
        *(
            (bits, kind)
            for bits in (8, 16, 32)
            for kind in (ChannelKind.UNSIGNED, ChannelKind.SIGNED)
        ),
        *((bits, ChannelKind.FLOAT) for bits in (16, 32)),
    )
    for count in (1, 2, 4)
]
"""From `cudaResourceViewFormat` 1 on."""


@dataclass(frozen=True)
class _Object:
    device: int
    handle: Handle
    given: dict[str, Any]
    """The structs that it was made from, by their types."""


class _Texture(_Object): ...


class _Surface(_Object): ...


def _create(
    state: State, result: int, kind: type[_Object], texels: Texels, what: Description, given: Any
) -> None:
    arrays.require_here(state, texels)
    context = state.context()
    handle = Handle(context.gpu.driver, what)
    # With the window's high word, the objects of two GPUs differ. Kernels read only the low one.
    state.memory.pack("Q", result, number := context.window.start + handle.address)
    state.handles[number] = kind(texels.device, handle, given)
    if texels.storage:
        texels.storage.objects.add(handle)


def create_texture(
    state: State, result: int, texels: Texels, how: Sampling, view: int, given: dict[str, Any]
) -> None:
    resource = texels.resource
    if view:
        given["cudaResourceViewDesc"] = state.read("cudaResourceViewDesc", view)
        resource = _viewed(texels, given["cudaResourceViewDesc"])
    _create(
        state, result, _Texture, texels, texture(resource, border_of_bits(resource, how)), given
    )


def create_surface(state: State, result: int, texels: Texels, given: dict[str, Any]) -> None:
    _create(state, result, _Surface, texels, surface(texels.resource), given)


def _viewed(texels: Texels, view: Any) -> Resource:
    """Some of an array's levels and layers, in any format whose texels have the same size."""
    number, *extent, first_level, last_level, first, last = view.tolist()
    require(texels.storage and tuple(extent) == texels.array.extent)
    if not 0 <= number <= len(_VIEW_FORMATS):
        raise Refusal("NotSupported", "Eddy does not support compressed textures")
    image, flags = texels.resource.image, texels.resource.flags
    format_ = _VIEW_FORMATS[number - 1].format if number else image.format
    require(format_.bytes == image.format.bytes and first_level <= last_level < image.levels)
    image = replace(image, format=format_).level(first_level, last_level - first_level + 1)
    faces = FACES if flags & ArrayFlag.CUBEMAP else 1
    if flags & ArrayFlag.LAYERED:
        require(first <= last < image.depth // faces)
        image = image.layer(first * faces, (last - first + 1) * faces)
    else:
        require(first == last == 0)
    return replace(texels.resource, image=image)


def _resource(state: State, pointer: int) -> tuple[Texels, dict[str, Any]]:
    given = state.read("cudaResourceDesc", pointer)
    channels = Channels(*given["res"]["linear"]["desc"].tolist())
    texels = arrays.described(state, int(given["resType"]), given["res"], channels)
    return texels, {"cudaResourceDesc": given}


@call("cudaCreateTextureObject")
def new_texture(state: State, result: int, resource: int, sampling: int, view: int) -> None:
    texels, given = _resource(state, resource)
    how = given["cudaTextureDesc"] = state.read("cudaTextureDesc", sampling)
    chosen = arrays.sampling_of(how, how["readMode"], how["normalizedCoords"])
    create_texture(state, result, texels, chosen, view, given)


@call("cudaCreateSurfaceObject")
def new_surface(state: State, result: int, resource: int) -> None:
    create_surface(state, result, *_resource(state, resource))


def _destroyer(kind: type[_Object], *names: str) -> None:
    @call(*names)
    def destroy(state: State, number: int) -> None:
        """Launches that are pending may still use it."""
        if number:
            gpu = state.context(state.find(kind, number, "InvalidValue").device).gpu
            gpu.finish(retry=True)
            del state.handles[number]
            wipe_dropped(gpu.driver)


def _getter(kind: type[_Object], name: str, struct: str) -> None:
    @call(name)
    def get(state: State, result: int, number: int) -> None:
        require(struct in (given := state.find(kind, number, "InvalidValue").given))
        state.memory.write(result, given[struct].tobytes())


_destroyer(_Texture, "cudaDestroyTextureObject", "cuTexObjectDestroy")
_destroyer(_Surface, "cudaDestroySurfaceObject", "cuSurfObjectDestroy")
_getter(_Texture, "cudaGetTextureObjectResourceDesc", "cudaResourceDesc")
_getter(_Texture, "cudaGetTextureObjectTextureDesc", "cudaTextureDesc")
_getter(_Texture, "cudaGetTextureObjectResourceViewDesc", "cudaResourceViewDesc")
_getter(_Surface, "cudaGetSurfaceObjectResourceDesc", "cudaResourceDesc")


# References. A texture starts at any texel, so every offset is 0.


def _reference(state: State, host: int, kind: str = "texture") -> Reference:
    found = state.find(Reference, host, error := f"Invalid{kind.title()}")
    require(found.struct == f"{kind}Reference", error)
    return found


def _give_offset(state: State, result: int) -> None:
    if result:
        state.memory.pack("Q", result, 0)


@call("cudaBindTexture")
def bind_linear(
    state: State, offset: int, host: int, pointer: int, channels: int, size: int
) -> None:
    reference = _reference(state, host)
    if size:
        reference.bind(state, arrays.linear(state, pointer, read_channels(state, channels), size))
    else:
        reference.unbind(state.context())
    _give_offset(state, offset)


@call("cudaBindTexture2D")
def bind_pitched(
    state: State, offset: int, host: int, pointer: int, channels: int, *sides: int
) -> None:
    reference = _reference(state, host)
    reference.bind(state, arrays.pitched(state, pointer, read_channels(state, channels), *sides))
    _give_offset(state, offset)


def _binder(name: str, kind: str, resource: ResourceKind) -> None:
    @call(name)
    def bind_array(state: State, host: int, handle: int, channels: int) -> None:
        reference, texels = _reference(state, host, kind), find_array(state, handle, resource)
        arrays.require_here(state, texels)
        if channels and read_channels(state, channels) != texels.channels:
            raise Refusal("InvalidChannelDescriptor", f"the array's texels are {texels.channels}")
        reference.bind(state, texels)


_binder("cudaBindTextureToArray", "texture", ResourceKind.ARRAY)
_binder("cudaBindTextureToMipmappedArray", "texture", ResourceKind.MIPMAPPED)
_binder("cudaBindSurfaceToArray", "surface", ResourceKind.ARRAY)


@call("cudaUnbindTexture")
def unbind(state: State, host: int) -> None:
    _reference(state, host).unbind(state.context())


@call("cudaGetTextureAlignmentOffset")
def get_offset(state: State, result: int, host: int) -> None:
    require(_reference(state, host).texels(state.context()), "InvalidTextureBinding")
    state.memory.pack("Q", result, 0)


@call("cudaGetTextureReference")
def get_texture_reference(state: State, result: int, symbol: int) -> None:
    state.memory.pack("Q", result, _reference(state, symbol_at(state, symbol)).host)


@call("cudaGetSurfaceReference")
def get_surface_reference(state: State, result: int, symbol: int) -> None:
    state.memory.pack("Q", result, _reference(state, symbol_at(state, symbol), "surface").host)
