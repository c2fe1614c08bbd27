"""Where a texture's texels lie, and how they are read. The arguments have CuPy's names."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

from eddy.base.errors import BadValue
from eddy.runtime import DeviceArray, texture_memory
from eddy.runtime.arrays import Owner
from eddy.runtime.checks import shown
from eddy.runtime.texture_handles import Sampling
from eddy.runtime.texture_memory import Resource, ResourceKind

from .channels import ChannelFormatDescriptor, checked, integer
from .cuda_array import CUDAarray


class ResourceDescriptor:
    """The texels, which it keeps from being freed.

    | `restype`                 | Needs                                              |
    |---------------------------|----------------------------------------------------|
    | `cudaResourceTypeArray`   | `cuArr`                                            |
    | `cudaResourceTypeLinear`  | `arr`, `chDesc` and `sizeInBytes`                  |
    | `cudaResourceTypePitch2D` | `arr`, `chDesc`, `width`, `height`, `pitchInBytes` |
    """

    device: Owner
    resource: Resource

    def __init__(
        self,
        restype: int,
        cuArr: CUDAarray | None = None,
        arr: DeviceArray | None = None,
        chDesc: ChannelFormatDescriptor | None = None,
        sizeInBytes: int = 0,
        width: int = 0,
        height: int = 0,
        pitchInBytes: int = 0,
    ) -> None:
        self.cuArr, self.arr, self.chDesc = cuArr, arr, chDesc
        self._given: dict[str, Any] = {"resType": integer("restype", restype)}
        if restype == ResourceKind.ARRAY:
            cuArr = checked("cuArr", cuArr, CUDAarray)
            self.device, self.resource = cuArr.device, cuArr.resource
            self._given["array"] = {"array": cuArr.ptr}
            return
        if restype not in (ResourceKind.LINEAR, ResourceKind.PITCHED):
            raise BadValue(
                f"restype must be cudaResourceTypeArray, Linear or Pitch2D, not {shown(restype)}"
            )
        arr = checked("arr", arr, DeviceArray)
        chDesc = checked("chDesc", chDesc, ChannelFormatDescriptor)
        self.device, room = arr.device, arr.memory.size
        given = {"devPtr": arr.ptr, "desc": chDesc.get_channel_format()}
        if restype == ResourceKind.LINEAR:
            if (size := integer("sizeInBytes", sizeInBytes)) > room:
                raise BadValue(f"sizeInBytes is {size:,}, but arr has {room:,} bytes")
            self.resource = texture_memory.linear(arr.ptr, chDesc.channels, size)
            self._given["linear"] = given | {"sizeInBytes": size}
        else:
            sides = {"width": width, "height": height, "pitchInBytes": pitchInBytes}
            width, height, pitch = (integer(*each) for each in sides.items())
            self.resource = texture_memory.pitched(
                arr.ptr, chDesc.channels, width, height, pitch, room
            )
            self._given["pitch2D"] = given | sides

    def get_resource_desc(self) -> dict[str, Any]:
        return dict(self._given)


class TextureDescriptor:
    """What is left out is 0, as in C. So a normalised axis with no address mode wraps."""

    def __init__(
        self,
        addressModes: Iterable[int] | None = None,
        filterMode: int = 0,
        readMode: int = 0,
        sRGB: int | None = None,
        borderColors: Iterable[float] | None = None,
        normalizedCoords: int | None = None,
        maxAnisotropy: int | None = None,
    ) -> None:
        self._anisotropy = integer("maxAnisotropy", maxAnisotropy or 0)
        self.sampling = Sampling(
            tuple(integer("an address mode", x) for x in _padded("addressModes", addressModes, 3)),
            integer("filterMode", filterMode),
            integer("readMode", readMode),
            bool(sRGB),
            tuple(map(float, _padded("borderColors", borderColors, 4))),
            bool(normalizedCoords),
        )

    def get_texture_desc(self) -> dict[str, Any]:
        how = self.sampling
        return {
            "addressMode": how.addressing,
            "filterMode": how.filter,
            "readMode": how.reads_normalised,
            "sRGB": int(how.srgb),
            "borderColor": how.border,
            "normalizedCoords": int(how.normalised_coordinates),
            "maxAnisotropy": self._anisotropy,
        }


def _padded(name: str, given: Any, count: int) -> list[Any]:
    values = [] if given is None else [*given] if isinstance(given, Iterable) else None
    if values is None or len(values) > count or not all(isinstance(x, Real) for x in values):
        raise BadValue(f"{name} must be a tuple of up to {count} numbers, not {shown(given)}")
    return values + [0] * (count - len(values))
