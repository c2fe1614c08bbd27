"""From source text to bytes in device memory, with stock clang and lld.

    program = compile_source(source, config)
    image = program.link(allocate(program.size, program.alignment))
    kernel = image.kernel("saxpy")

driver        runs a front end, and then the `pipeline`, which has the other steps in order
source        the user's text, and `options`; `target` is what clang is told about the device
cuda          a front end: source to LLVM IR, with the headers in `include/`; `opencl` is another
front_end     what they share: the user's `includes`, `missing_libraries`, and `diagnostics`
repairs       CUDA that clang alone would refuse or get wrong; `ptx` rewrites inline PTX
semantics     what clang is told where a language leaves the meaning open
ir            LLVM IR as objects; `debug_info` reads the source's names and types from it
passes        edits to the IR: entries, variables, ids, and results where C++ gives none
backend       LLVM's optimiser and code generator, tuned for warps
layout        the order of blocks that lets lanes reconverge; `assembly` parses them
attribution   source lines for the instructions that LLVM left without one
entry         a thread's first and last instructions
debugging     whole debug information, for `eddy debug`
assembler     macros for the instruction table; `bare` builds programs that are not kernels
library       software `double` and 64-bit division
linker        runs lld; `tools` finds it and clang
program       compiled code that can be linked at any address
image         linked code: segments, symbols, kernels and source `lines`
embedded      where in a Python script a kernel's string stands
signature     a kernel's parameters, and where each lies in the packed arguments
units         the `.cu` files of whole programs, and the module files that they carry
printf        the host's half of `printf`
spirv         Vulkan's shaders, as CUDA C++
"""

from .driver import compile_source
from .image import Image, Kernel, Segment, SourceLine, Symbol
from .printf import PrintfBuffer
from .program import Program
from .signature import Kind, Parameter, Signature

__all__ = [
    "Image",
    "Kernel",
    "Kind",
    "Parameter",
    "PrintfBuffer",
    "Program",
    "Segment",
    "Signature",
    "SourceLine",
    "Symbol",
    "compile_source",
]
