"""From Vulkan's SPIR-V to CUDA C++, which then takes the same way as any other kernel.

    translation = translate(parse(data), "main", Stage.FRAGMENT)

A shader becomes one function, with its calls inlined and its vectors taken apart into scalars.
`include/eddy/spirv` has what that calls. See docs/shaders.md.

interface     what a driver is given
binary        bytes to instructions; `grammar` has their names, and `errors` the refusals
translator    one entry point, from start to end
shader        the state of that, and what the code for an instruction is given
types         types as rows of scalars; `values` has the C++ for each scalar
code          the statements, and their text
spaces        where pointers lead, and the bounds of each memory
resources     descriptors and push constants
stages        inputs, outputs and built-ins
quads         brings lanes together for derivatives

The instructions
declarations  types and constants
arithmetic    those that treat each component alike; `algebra` has vectors and matrices
composites    those that rearrange and pack scalars
memory        variables, loads, stores, atomics and barriers
images        samples, fetches, storage images and queries; `image_access` reads their operands
flow          branches and calls
"""

from .binary import Module, parse
from .interface import PUSH_WORDS, Binding, Kind, Stage, Translation
from .stages import MAX_CLIP_DISTANCES
from .translator import CAPABILITIES, EXTENSIONS, translate

__all__ = [
    "CAPABILITIES",
    "EXTENSIONS",
    "MAX_CLIP_DISTANCES",
    "PUSH_WORDS",
    "Binding",
    "Kind",
    "Module",
    "Stage",
    "Translation",
    "parse",
    "translate",
]
