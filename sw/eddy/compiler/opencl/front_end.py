"""From OpenCL C to IR that holds the built-in functions it calls."""

from collections.abc import Sequence
from pathlib import Path

from eddy.base.errors import CompileError
from eddy_arch import Config

from .. import cuda, fast_math, semantics
from ..front_end import ANY_LANGUAGE, INCLUDE, Dialect, emit_ir
from ..ir import parse
from ..options import Options
from ..source import Source
from ..target import Target
from ..tools import clang
from . import images
from .kernels import mark_kernels, mark_variables
from .mangling import NUMBERS
from .overloads import define_builtins
from .printf import specialise_printf

_EXTENSIONS = (
    *("cl_khr_fp64", "cl_khr_byte_addressable_store"),
    *(
        f"cl_khr_{kind}_{level}_atomics"
        for kind in ("global_int32", "local_int32", "int64")
        for level in ("base", "extended")
    ),
)

_TYPES = [
    *(f"{element}{width}" for element in NUMBERS.values() for width in ("", 2, 3, 4, 8, 16)),
    *("size_t", "ptrdiff_t", "intptr_t", "uintptr_t"),
]

_LANGUAGE = (
    *("-x", "cl", "-cl-std=CL1.2", "-fdeclare-opencl-builtins", "-fgnu89-inline"),
    *("-include", str(INCLUDE / "eddy" / "opencl" / "language.h")),
    *(f"-Das_{name}(...)=__builtin_astype((__VA_ARGS__), {name})" for name in _TYPES),
    *("-fmacro-backtrace-limit=1", "-cl-kernel-arg-info"),
    # Compilers of the language's own day only warned of these.
    *("-Wno-incompatible-pointer-types", "-Wno-int-conversion", "-Wno-implicit-int"),
    "-Wno-return-mismatch",
)

AS_IT_IS = ("-x", "ir", "-disable-llvm-passes", "-O2", "-w")
"""With these, clang reads IR and changes nothing."""


def extensions(config: Config) -> tuple[str, ...]:
    return _EXTENSIONS + ("cl_khr_3d_image_writes",) * config.has_textures


def translate(source: Source, target: Target, options: Options, directory: Path) -> str:
    """Unoptimised IR, in the form that `passes` describes."""
    return complete(translate_alone(source, target, options, directory), target, options, directory)


def translate_alone(source: Source, target: Target, options: Options, directory: Path) -> str:
    """Clang's own IR, in which the built-in functions are only declared."""
    if not options.cuda_fuses or options.cuda_standard != Options.cuda_standard:
        raise CompileError("--fmad and -std are for CUDA, and this source is OpenCL")
    flags = [*target.flags, *ANY_LANGUAGE, *_LANGUAGE, *target.macros, *semantics.OPENCL_FLAGS]
    flags += [f"-cl-ext=-all,{','.join(f'+{each}' for each in extensions(target.config))}"]
    flags += ["-D__IMAGE_SUPPORT__=1"] * target.config.has_textures
    flags += [*options.opencl_flags, *options.preprocessor, "-I", str(source.directory)]
    return emit_ir(source, flags, options, directory, Dialect(fast_math.prologue(target, options)))


def complete(
    ir: str, target: Target, options: Options, directory: Path, offsets: bool = False
) -> str:
    """Adds what `translate_alone` leaves out. With `offsets`, global ids start at the launch's."""
    module = parse(ir)
    images.check_images(module, target.config)
    mark_kernels(module)
    mark_variables(module)

    definitions = [*define_builtins(module), *specialise_printf(module)]
    definitions += images.define_samplers(module)
    prologue = f"#define EDDY_GLOBAL_OFFSETS {offsets:d}", "#include <eddy/opencl/builtins.h>"
    library = "\n".join([*prologue, *images.PROLOGUE, *definitions])
    cuda.compile_library(library, target, options, directory / "builtins.bc")
    return joined(str(module), ["builtins.bc"], target, directory)


def joined(ir: str, bitcode_files: Sequence[str], target: Target, directory: Path) -> str:
    """One module of all, with nothing optimised."""
    others = (word for each in bitcode_files for word in ("-mlink-bitcode-file", each))
    return clang([*target.flags, *others, *AS_IT_IS, "-emit-llvm"], directory, ir)
