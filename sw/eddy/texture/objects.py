"""What kernels read and write texels by. The arguments have CuPy's names."""

from weakref import WeakKeyDictionary

import numpy as np

from eddy.base.errors import LaunchError
from eddy.runtime import DeviceArray
from eddy.runtime.allocator import Allocation
from eddy.runtime.texture_handles import Description, Handle, surface, texture

from .channels import checked
from .descriptors import ResourceDescriptor, TextureDescriptor


class _Object(Handle):
    def __init__(self, resource: ResourceDescriptor, description: Description) -> None:
        super().__init__(resource.device.driver, description)
        self.ResDesc = resource

    @property
    def ptr(self) -> int:
        """The handle, for an array or a record of them. It is good as long as this object lives."""
        return self.address

    def __repr__(self) -> str:
        return f"<eddy.texture.{type(self).__name__} {self.address:#x}>"


class TextureObject(_Object):
    """The argument for a `cudaTextureObject_t`. It keeps its texels from being freed."""

    def __init__(self, ResDesc: ResourceDescriptor, TexDesc: TextureDescriptor) -> None:
        resource = checked("ResDesc", ResDesc, ResourceDescriptor).resource
        self.TexDesc = checked("TexDesc", TexDesc, TextureDescriptor)
        super().__init__(ResDesc, texture(resource, TexDesc.sampling))


class SurfaceObject(_Object):
    """The argument for a `cudaSurfaceObject_t`. It keeps its array from being freed."""

    def __init__(self, ResDesc: ResourceDescriptor) -> None:
        super().__init__(ResDesc, surface(checked("ResDesc", ResDesc, ResourceDescriptor).resource))


_bound = WeakKeyDictionary[Allocation, dict[int, TextureObject]]()
"""By a module's memory, and by the address of a reference in it."""


class TextureReference:
    """Binds what `Module.get_texref` gave, until it is bound again or its module is dropped."""

    def __init__(
        self, texref: DeviceArray, ResDesc: ResourceDescriptor, TexDesc: TextureDescriptor
    ) -> None:
        self.texref = checked("texref", texref, DeviceArray)
        self.ResDesc, self.TexDesc = ResDesc, TexDesc
        bound = TextureObject(ResDesc, TexDesc)
        if texref.device.driver is not bound.driver:
            raise LaunchError("the texture reference and its texels are on different devices")
        bound.driver.queue.drain()  # Pending launches still need the earlier binding.
        texref.set(np.array(bound.ptr, np.uint32))
        bound.driver.queue.drain()
        _bound.setdefault(texref.memory.whole or texref.memory, {})[texref.ptr] = bound
