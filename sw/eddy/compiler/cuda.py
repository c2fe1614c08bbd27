"""The CUDA front end: clang's own CUDA mode, aimed at RISC-V, with Eddy's headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from eddy.base.cache import cached, digest
from eddy.base.errors import CompileError

from . import fast_math, ptx, semantics
from .front_end import ANY_LANGUAGE, Dialect, SourceError, emit_ir
from .front_end import INCLUDE as INCLUDE
from .missing_libraries import MISSING_LIBRARIES
from .options import Options
from .passes.kernels import INSTANCE
from .source import Source
from .target import TRIPLE, WIDE_TRIPLE, Target
from .tools import clang, zig_directory, zig_identity

_LANGUAGE = (
    *("-x", "cuda", "-fgnuc-version=4.2.1", "-fdeclspec"),
    *("-fcxx-exceptions", "-fexceptions"),  # Host code may throw.
    # Errors to clang, where nvcc or its older standards accept the code.
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-dynamic-exception-spec"),
    "-Wno-reserved-user-defined-literal",
)

_ON_THE_DEVICE = (
    *("-fcuda-is-device", "-fno-threadsafe-statics"),
    "-fcheck-new",  # `new` gives null when the heap is full.
)
_ABIS = {TRIPLE: "ilp32", WIDE_TRIPLE: "lp64"}

_IN_THE_PRELUDE = (
    *("cuda_profiler_api", "builtin_types"),
    *("device_launch_parameters", "device_functions", "device_atomic_functions"),
    *("math_functions", "vector_types", "vector_functions", "sm_20_atomic_functions"),
    *("host_defines", "host_config", "device_types", "driver_functions", "common_functions"),
    *("cuda_device_runtime_api", "crt/host_defines", "crt/device_functions", "crt/math_functions"),
    "crt/host_config",  # By this, `eddy cc` knows a toolkit's folder of headers, its own included.
    *("surface_types", "cuda_texture_types", "cuda_surface_types", "surface_functions"),
    *("texture_fetch_functions", "texture_indirect_functions", "surface_indirect_functions"),
    *(f"sm_{version}_atomic_functions" for version in (11, 12, 32, 35, 60)),
    *(f"sm_{version}_intrinsics" for version in (20, 30, 32, 35, 61)),
)
_ONE_LINE_HEADERS = {
    **{f"{name}.h": "#include <cuda_runtime.h>" for name in _IN_THE_PRELUDE},
    **{f"cooperative_groups/{x}.h": "#include <cooperative_groups.h>" for x in ("reduce", "scan")},
    **dict.fromkeys(
        ("nvToolsExt.h", "nvToolsExtCudaRt.h", "nvtx3/nvToolsExtCudaRt.h"),
        "#include <nvtx3/nvToolsExt.h>",
    ),
    **{
        f"cuda/std/{x}": f"#include <{x}>\nnamespace cuda {{ namespace std = ::std; }}"
        for x in ("cstdint", "limits", "type_traits", "cmath")
    },
}

_ON_DEMAND = {name: f"using __eddy::{name};\n" for name in ("texture", "surface")}
"""CUDA 11's templates. CUDA 12 has none, so programs may have their own use for the names."""

# Host code counts on nvcc to include these. Kernels alone do without, and so may use their names.
_HOST_PRELUDE = "#include <eddy/host_libraries.h>\n"

# For host code's `dynamic_cast`, each class with virtual functions has a `type_info`, which points
# to one of these vtables of the C++ library. Device code never follows that pointer.
_TYPE_INFO_VTABLES = "".join(
    f"@_ZTVN10__cxxabiv1{len(name)}{name}E = constant [3 x ptr] zeroinitializer\n"
    for name in (f"__{kind}class_type_info" for kind in ("", "si_", "vmi_"))
)

# nvcc reads `<< <` and `>> >` as the brackets of a launch, and Visual Studio writes them so.
_SPACED_BRACKETS = re.compile(
    r"""
    # Left as they are: comments, raw strings, strings, characters, 1'000 and `operator<< <T>`.
      //[^\n]* | /\*.*?(?:\*/|\Z)
    | \b(?:u8|[uUL])?R"(?P<end>[^(\s]{0,16})\(.*?(?:\)(?P=end)"|\Z)
    | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
    | \b\d[\w']* | \boperator\s*(?:<<|>>)
    | (?P<pair><<(?=\s+<)|>>(?=\s+>(?![>=]))) (?P<gap>\s+) .
    """,
    re.VERBOSE | re.DOTALL,
)


def system_directories(triple: str = TRIPLE) -> list[Path]:
    """Eddy's headers, then the C and C++ libraries', for their types and for host code."""
    library = zig_directory() / "lib"
    machine = triple.partition("-")[0]
    c_library = (f"{machine}-linux-musl", "generic-musl", "riscv-linux-any", "any-linux-any")
    return [
        *(INCLUDE, INCLUDE / "host"),
        *(library / each for each in ("libcxx/include", "libcxxabi/include", "include")),
        *(library / "libc" / "include" / each for each in c_library),
    ]


@dataclass(frozen=True)
class Side:
    """One way in which clang reads CUDA: for the device's `triple`, or with None for the host."""

    flags: tuple[str, ...]
    """The machine, and where its libraries' headers are."""
    triple: str | None
    prelude: str = "#include <eddy/cuda.h>"


def machine_flags(target: Target, triple: str) -> list[str]:
    """With an ABI that passes each parameter as one argument of the IR."""
    return [*target.flags, "-triple", triple, "-target-abi", _ABIS[triple]]


def device_flags(target: Target, triple: str) -> list[str]:
    return [*ANY_LANGUAGE, *machine_flags(target, triple), *semantics.CUDA_FLAGS, *_ON_THE_DEVICE]


def _kernels_alone(target: Target, triple: str) -> Side:
    paths = (word for each in system_directories(triple) for word in ("-isystem", str(each)))
    return Side((*device_flags(target, triple), *paths), triple)


def _flags(side: Side, target: Target, options: Options) -> list[str]:
    language = [*_LANGUAGE, f"-std=gnu++{options.cuda_standard}"]
    return [*side.flags, *language, *fast_math.header_macros(target, options)]


@cache
def _headers_digest() -> str:
    # A precompiled `#pragma once` holds only for a file that has kept its time of modification.
    paths = sorted(INCLUDE.rglob("*.h"))
    return digest(*(b"%d %b" % (each.stat().st_mtime, each.read_bytes()) for each in paths))


def write_short_headers(folder: Path) -> None:
    """The headers that are a line each."""
    for name, line in _ONE_LINE_HEADERS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{line}\n")


def _prepared_headers(side: Side, target: Target, options: Options) -> Path:
    """A directory with the precompiled prelude, and with the short headers."""
    flags = [*_flags(side, target, options), *target.header_macros, "-emit-pch"]

    def build(entry: Path) -> None:
        write_short_headers(entry)
        # It names no file of the cache, which may therefore be moved.
        clang(flags, entry, side.prelude, "prelude.pch")
        if side.triple:
            from_ir = [*machine_flags(target, side.triple), "-x", "ir", "-emit-llvm-bc"]
            clang(from_ir, entry, _TYPE_INFO_VTABLES, "vtables.bc")

    texts = _headers_digest(), str(_ONE_LINE_HEADERS), _TYPE_INFO_VTABLES, side.prelude
    return cached("headers", digest(zig_identity(), *texts, *flags), build)


def _flags_and_prelude(side: Side, target: Target, options: Options) -> tuple[list[str], list[str]]:
    """Clang's flags, and apart from them those that load the precompiled prelude."""
    prepared = _prepared_headers(side, target, options)
    prelude = ["-include-pch", f"{prepared}/prelude.pch", "-fno-validate-pch"]
    # The short headers come first: the host's own path may lead to NVIDIA's.
    flags = ["-isystem", str(prepared), *_flags(side, target, options), *target.macros]
    vtables = ["-mlink-builtin-bitcode", f"{prepared}/vtables.bc"] if side.triple else []
    return [*flags, *vtables], prelude


def prepare(
    side: Side, source: Source, target: Target, options: Options
) -> tuple[list[str], list[str]]:
    """The flags for the user's source, and those that load the prelude."""
    if options.opencl_flags:
        raise CompileError("the -cl- options are for OpenCL, and this source is CUDA")
    flags, precompiled = _flags_and_prelude(side, target, options)
    flags += ["-fkeep-persistent-storage-variables"] if side.triple else []
    return [*flags, *options.preprocessor, "-iquote", str(source.directory)], precompiled


def dialect(prologue: str, target: Target, options: Options, precompiled: Sequence[str]) -> Dialect:
    pragma = "" if options.cuda_fuses else "#pragma clang fp contract(off)\n"
    pragma += fast_math.prologue(target, options)
    included = "".join(f'#include "{each}"\n' for each in options.pre_includes)
    return Dialect(prologue + pragma + included, _edit, MISSING_LIBRARIES, precompiled, _ON_DEMAND)


def _join_brackets(text: str) -> str:
    """Whatever follows a bracket keeps its line and its column."""
    return _SPACED_BRACKETS.sub(lambda x: x["gap"] + 3 * x[0][0] if x["pair"] else x[0], text)


def _edit(text: str) -> str:
    return ptx.translate(_join_brackets(text))


def translate(source: Source, target: Target, options: Options, directory: Path) -> str:
    """Unoptimised IR, in the form that `passes` describes."""
    flags, precompiled = prepare(_kernels_alone(target, WIDE_TRIPLE), source, target, options)
    is_program = re.search(r"<<\s*<|\bmain\s*\(", source.text)
    errors = []
    # A file that does not look like a program may still hold a function for the host.
    for prelude in (_HOST_PRELUDE,) if is_program else ("", _HOST_PRELUDE):
        try:
            return emit_ir(
                source, flags, options, directory, dialect(prelude, target, options, precompiled)
            )
        except SourceError as error:
            errors.append(error)
    raise min(errors, key=lambda each: str(each).count("error: "))


def compile_library(text: str, target: Target, options: Options, output: Path) -> None:
    """Writes bitcode for another front end to link with: 32-bit pointers, and no source lines."""
    accuracy = Options(fast_math=options.fast_math, precise=options.precise)
    flags, precompiled = _flags_and_prelude(_kernels_alone(target, TRIPLE), target, accuracy)
    clang([*flags, *precompiled, "-w", "-emit-llvm-bc"], output.parent, text, output.name)


def with_instance(source: Source, name: str) -> Source:
    """`source`, with a line that makes clang instantiate the kernel template `name`."""
    if not re.fullmatch(r"[\w:\s]+<[^;{}#\n\"]*>\s*", name):
        raise CompileError(f"{name!r} is not the name of a template's instance, as in f<int, 4>")
    request = f'extern "C" {{ __device__ auto* {INSTANCE} = &{name}; }}'
    return replace(source, text=f'{source.text}\n\n#line 1 "<kernel name>"\n{request}')
