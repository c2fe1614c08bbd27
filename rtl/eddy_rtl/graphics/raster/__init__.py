"""The rasteriser. `eddy.model.graphics.raster` is its specification.

unit     Rasteriser: takes a triangle from a warp, keeps its quads, and hands them out
walker   visits the blocks of the tile that the scissor leaves, one a cycle
set_up   finds each edge's function at the first of those
edge     says which pixels of a block are inside one edge
"""

from .unit import Rasteriser

__all__ = ["Rasteriser"]
