"""An array of texels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy.base.errors import BadType, BadValue
from eddy.runtime import Device, DeviceArray, Stream
from eddy.runtime.checks import shown
from eddy.runtime.texture_memory import Array

from .channels import ChannelFormatDescriptor, checked, integer


class CUDAarray:
    """A row of `width` texels, a plane if it has a `height`, or a volume if it has a `depth` too.

    With `cudaArrayLayered` or `cudaArrayCubemap` among the `flags`, the depth counts layers or
    faces. Without a `device`, it is on the one that was opened last.
    """

    def __init__(
        self,
        desc: ChannelFormatDescriptor,
        width: int,
        height: int = 0,
        depth: int = 0,
        flags: int = 0,
        *,
        device: Device | None = None,
    ) -> None:
        self.desc = checked("desc", desc, ChannelFormatDescriptor)
        self.device = Device.current() if device is None else checked("device", device, Device)
        self.device.driver.check_open()
        extent = integer("width", width), integer("height", height), integer("depth", depth)
        self.width, self.height, self.depth = extent
        self.flags = integer("flags", flags)
        self.resource, memory = Array.allocate(
            self.device.driver, desc.channels, extent, self.flags
        )
        self._format = self.resource.image.format
        self._sides = *(each for each in extent[:0:-1] if each), self.width
        self.ndim = len(self._sides)
        self._texels = DeviceArray(self.device, memory, self._shapes[0], self._format.dtype)

    @property
    def ptr(self) -> int:
        return self._texels.ptr

    def copy_from(self, in_arr: NDArray[Any] | DeviceArray, stream: Stream | None = None) -> None:
        """Its shape is `(depth, height, channels * width)`, without the sides that are 0.

        The channels may also be an axis of their own, the last.
        """
        self._like(in_arr).set(in_arr, stream)

    def copy_to(self, out_arr: NDArray[Any] | DeviceArray, stream: Stream | None = None) -> None:
        texels = self._like(out_arr)
        if isinstance(out_arr, DeviceArray):
            out_arr.set(texels, stream)
        else:
            texels.get(stream, out_arr)

    @property
    def _shapes(self) -> tuple[tuple[int, ...], ...]:
        *outer, width = self._sides
        return (*outer, width * self._format.channels), (*outer, width, self._format.channels)

    def _like(self, other: object) -> DeviceArray:
        if not isinstance(other, np.ndarray | DeviceArray):
            raise BadType(f"a CUDAarray copies NumPy and device arrays, not {shown(other)}")
        if other.shape not in self._shapes:
            first, second = self._shapes
            raise BadValue(
                f"shape mismatch: this CUDAarray is {first} or {second}, not {other.shape}"
            )
        if other.dtype != self._format.dtype:
            raise BadValue(
                f"dtype mismatch: this CUDAarray has {self._format.dtype}, not {other.dtype}"
            )
        return self._texels.reshape(other.shape)
