"""The driver API's arrays, textures and surfaces, and its copies in two and three dimensions."""

from dataclasses import replace
from typing import Any

from eddy.runtime.texture_memory import ChannelKind, Channels, ResourceKind

from .. import arrays
from ..arrays import Texels, find_array
from ..declarations import NUMBERS
from ..errors import require
from ..state import State
from ..table import call
from . import array_copies, array_memory, textures
from .copies import DEFAULT, Box, Copying, array_box

_FORMATS = {
    **{
        NUMBERS[f"CU_AD_FORMAT_{kind.name}_INT{bits}"]: (bits, kind)
        for kind in (ChannelKind.UNSIGNED, ChannelKind.SIGNED)
        for bits in (8, 16, 32)
    },
    NUMBERS["CU_AD_FORMAT_HALF"]: (16, ChannelKind.FLOAT),
    NUMBERS["CU_AD_FORMAT_FLOAT"]: (32, ChannelKind.FLOAT),
}
_HOST, _DEVICE, _ARRAY, _UNIFIED = (
    NUMBERS[f"CU_MEMORYTYPE_{each}"] for each in ("HOST", "DEVICE", "ARRAY", "UNIFIED")
)


def _channels(format_: int, count: int) -> Channels:
    require(format_ in _FORMATS)
    return Channels.alike(count, *_FORMATS[format_])


@call("cuArrayCreate")
def create(state: State, result: int, shape: int) -> None:
    width, height, *texel = state.read("CUDA_ARRAY_DESCRIPTOR", shape).tolist()
    array_memory.allocate(state, result, _channels(*texel), (width, height, 0), 0, None)


@call("cuArray3DCreate", "cuMipmappedArrayCreate")
def create_3d(state: State, result: int, shape: int, levels: int | None = None) -> None:
    width, height, depth, *texel, flags = state.read("CUDA_ARRAY3D_DESCRIPTOR", shape).tolist()
    array_memory.allocate(state, result, _channels(*texel), (width, height, depth), flags, levels)


def _members(texels: Texels) -> dict[str, int]:
    texel, (width, height, _) = (texels.channels.x, texels.channels.f), texels.array.extent
    [format_] = (number for number, each in _FORMATS.items() if each == texel)
    count = texels.array.image.format.channels
    return {"Width": width, "Height": height, "Format": format_, "NumChannels": count}


@call("cuArrayGetDescriptor")
def get_shape(state: State, result: int, handle: int) -> None:
    texels = find_array(state, handle)
    require(not texels.array.extent[2])
    state.write("CUDA_ARRAY_DESCRIPTOR", result, **_members(texels))


@call("cuArray3DGetDescriptor")
def get_shape_3d(state: State, result: int, handle: int) -> None:
    texels = find_array(state, handle)
    more = {"Depth": texels.array.extent[2], "Flags": texels.array.flags}
    state.write("CUDA_ARRAY3D_DESCRIPTOR", result, **_members(texels), **more)


# Copies


def _copy_boxes(state: State, record: Any, stream: int | None) -> None:
    given = {"Depth": 1} | dict(zip(record.dtype.names, record.tolist(), strict=True))
    extent = given["WidthInBytes"], given["Height"], given["Depth"]

    def box(side: str) -> Box:
        x, y, z, pitch, rows = (
            given.get(side + each, 0) for each in ("XInBytes", "Y", "Z", "Pitch", "Height")
        )
        require((where := given[f"{side}MemoryType"]) in (_HOST, _DEVICE, _ARRAY, _UNIFIED))
        if where == _ARRAY:
            return array_box(state, given[f"{side}Array"], (x, y, z), extent)
        start = given[f"{side}Host" if where == _HOST else f"{side}Device"]
        pitch, rows = pitch or extent[0], rows or extent[1]
        return Box(start + (z * rows + y) * pitch + x, pitch, rows)

    Copying(state, box("dst"), box("src"), extent, DEFAULT).submit(stream)


@call("cuMemcpy2D", "cuMemcpy2DUnaligned", "cuMemcpy2DAsync")
def copy_2d(state: State, copy: int, stream: int | None = None) -> None:
    _copy_boxes(state, state.read("CUDA_MEMCPY2D", copy), stream)


@call("cuMemcpy3D", "cuMemcpy3DAsync")
def copy_3d(state: State, copy: int, stream: int | None = None) -> None:
    _copy_boxes(state, state.read("CUDA_MEMCPY3D", copy), stream)


@call("cuMemcpyHtoA", "cuMemcpyHtoAAsync", "cuMemcpyDtoA")
def to_array(
    state: State, to: int, x: int, source: int, size: int, stream: int | None = None
) -> None:
    array_copies.to_array(state, to, x, 0, source, size, DEFAULT, stream)


@call("cuMemcpyAtoH", "cuMemcpyAtoHAsync", "cuMemcpyAtoD")
def from_array(
    state: State, to: int, source: int, x: int, size: int, stream: int | None = None
) -> None:
    array_copies.from_array(state, to, source, x, 0, size, DEFAULT, stream)


@call("cuMemcpyAtoA")
def between_arrays(state: State, to: int, to_x: int, source: int, x: int, size: int) -> None:
    array_copies.between_arrays(state, to, to_x, 0, source, x, 0, size, DEFAULT)


# Objects


def _resource(state: State, pointer: int) -> Texels:
    kind, parts, flags = state.read("CUDA_RESOURCE_DESC", pointer)
    require(not flags)
    _, *texel, _ = parts["linear"].tolist()
    channels = _channels(*texel) if kind >= ResourceKind.LINEAR else Channels(0, 0, 0, 0, 0)
    return arrays.described(state, int(kind), parts, channels)


@call("cuTexObjectCreate")
def create_texture(state: State, result: int, resource: int, sampling: int, view: int) -> None:
    given = state.read("CUDA_TEXTURE_DESC", sampling)

    def has(flag: str) -> bool:
        return bool(given["flags"] & NUMBERS[f"CU_TRSF_{flag}"])

    how = arrays.sampling_of(given, not has("READ_AS_INTEGER"), has("NORMALIZED_COORDINATES"))
    how = replace(how, srgb=has("SRGB"), seamless=has("SEAMLESS_CUBEMAP"))
    textures.create_texture(state, result, _resource(state, resource), how, view, {})


@call("cuSurfObjectCreate")
def create_surface(state: State, result: int, resource: int) -> None:
    textures.create_surface(state, result, _resource(state, resource), {})
