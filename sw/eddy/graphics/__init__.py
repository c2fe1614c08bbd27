"""A tile-based renderer. Every step of a draw runs on the GPU: see docs/graphics.md.

state      what a draw is made of: `Shader`, `Pipeline`, `Draw` and `RenderPass`
renderer   `Renderer`: launches the kernels of a pass
batches    splits a pass whose primitives do not fit in the bins
sources    writes the kernels for a pipeline's shaders and state
records    the structs that those kernels are given
profiling  what the profiler is told of a pass
kernels/   in the order of a triangle's way:
    vertices.h  finds each corner's vertex, and runs the vertex shader; `strips.cu` finds restarts
    set_up.cu   `clipping.h`, culling, the planes of depth and weights, and `binning.h`
    tiles.h     a warp draws a tile, which `tile_memory.h` holds; with `tests.h` and `blending.h`
    stages.h    what a shader sees; `records.h` has what the kernels pass on
"""

from .renderer import Renderer
from .state import (
    Attachment,
    Attribute,
    Blend,
    BlendOp,
    Buffer,
    Compare,
    Cull,
    DepthBias,
    Draw,
    Factor,
    Fill,
    Indices,
    Pipeline,
    Rectangle,
    RenderPass,
    Shader,
    Stencil,
    StencilOp,
    StencilValues,
    Topology,
    Viewport,
)

__all__ = [
    "Attachment",
    "Attribute",
    "Blend",
    "BlendOp",
    "Buffer",
    "Compare",
    "Cull",
    "DepthBias",
    "Draw",
    "Factor",
    "Fill",
    "Indices",
    "Pipeline",
    "Rectangle",
    "RenderPass",
    "Renderer",
    "Shader",
    "Stencil",
    "StencilOp",
    "StencilValues",
    "Topology",
    "Viewport",
]
