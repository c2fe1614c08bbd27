"""CUDA's textures and surfaces, with the names and the arguments of CuPy's `cupy.cuda.texture`.

channels     what a texel is made of
cuda_array   `CUDAarray`, and the copies to and from it
descriptors  where the texels lie, and how they are read
objects      `TextureObject` and `SurfaceObject`, which kernels take, and `TextureReference`
runtime      the constants, which CuPy keeps in `cupy.cuda.runtime`; they are also here
"""

from . import runtime as runtime
from .channels import ChannelFormatDescriptor as ChannelFormatDescriptor
from .cuda_array import CUDAarray as CUDAarray
from .descriptors import ResourceDescriptor as ResourceDescriptor
from .descriptors import TextureDescriptor as TextureDescriptor
from .objects import SurfaceObject as SurfaceObject
from .objects import TextureObject as TextureObject
from .objects import TextureReference as TextureReference
from .runtime import *  # noqa: F403
