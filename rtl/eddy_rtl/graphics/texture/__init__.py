"""The texture unit. `eddy.model.graphics` is its specification, and docs/textures.md has a diagram.

unit          TextureUnit: deals a beat's lanes to the samplers, and keeps each thread's operands
sharer        lets the matrix unit's copy engine take turns with the warps at one sampler
sampler       serves one lane's lookup a cycle, in one or more *passes* of four words each:
  descriptors   finds the texture's descriptor
  levels        puts the coordinates in fixed point, and chooses the levels of the mipmap
  footprint     finds the texels round a coordinate, and their weights
  addresses     finds those in memory
  cache         reads them, from four banks
  filter        blends them, with the arithmetic of `numbers`
shapes        the payloads between those
"""

from .unit import TextureUnit

__all__ = ["TextureUnit"]
