"""The units that graphics needs. Both are in the FPU's pipe.

texture/   samples and filters images, through a cache of its own
raster/    finds the pixels of a tile that a triangle covers, and hands them to a warp in quads
"""

from .raster import Rasteriser
from .texture import TextureUnit

__all__ = ["Rasteriser", "TextureUnit"]
