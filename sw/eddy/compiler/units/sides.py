"""Clang's two runs on a `.cu` file of a whole program.

Both read the headers of this machine's C++ compiler, so a type has one layout and one mangled
name in the program's `.cu` files, in its `.cpp` files and on the device.
"""

import os
import platform
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from eddy.base import toolchain
from eddy.base.errors import ToolError

from .. import cuda
from ..front_end import INCLUDE, Dialect, emit_ir, run_on_source
from ..missing_libraries import MISSING_LIBRARIES
from ..options import Options
from ..source import Source
from ..target import WIDE_TRIPLE, Target
from ..tools import encode, scratch_directory, zig_directory

_HOST = "x86_64-unknown-linux-gnu"
_HOST_FLAGS = (
    *("-triple", _HOST, "-target-cpu", "x86-64", "-mrelocation-model", "pic", "-pic-level", "2"),
    *("-funwind-tables=2", "-fmath-errno", "-ferror-limit", "10", "-DEDDY_FOR_HOST"),
    # What works under GCC by luck, and what clang's optimiser would break: casts between pointers,
    # a sum that overflows, a variable that is not set, and a function without its `return`.
    *("-relaxed-aliasing", "-fwrapv", "-no-enable-noundef-analysis", "-fno-strict-return"),
    "-fno-finite-loops",
    "-target-sdk-version=12.0",  # Or a launch would use the calls of CUDA 9.
)
_PRELUDE = "".join(f"#include <eddy/{x}.h>\n" for x in ("cuda", "std_math", "host_libraries"))
_PROLOGUE = "#include <assert.h>\n"
"""Once more, now that the user's `NDEBUG` is known."""
_OUR_LIBRARY = """extern "C" char link_with_the_libcudart_of_eddy_cc;
[[gnu::used]] static char* __eddy_library = &link_with_the_libcudart_of_eddy_cc;
"""
"""NVIDIA's library has every other name that an object needs. Linked with it, a program crashes."""
_MISSING = [each for each in MISSING_LIBRARIES if not re.fullmatch(each.headers, "immintrin.h")]


def host_compiler() -> tuple[str, ...]:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise ToolError(
            f"`eddy cc` needs Linux on x86-64, not {sys.platform} on {platform.machine()}"
        )
    if not (compiler := toolchain.system_compiler()):
        raise ToolError("`eddy cc` needs a C++ compiler: install g++, or name one in CXX")
    return compiler


@cache
def host_directories() -> tuple[str, ...]:
    """The host compiler's, with clang's own headers before those that only GCC can read."""
    said = toolchain.run(["sh", "-c", '"$@" -E -v -x c++ /dev/null 2>&1', "sh", *host_compiler()])
    found = [Path(each).resolve() for each in re.findall(r"(?m)^ (/.*)$", said)]
    # Some of the lines are commands, too long for `Path.is_dir`.
    folders = [each for each in found if os.path.isdir(each)]  # noqa: PTH112
    of_cpp = [each for each in folders if "c++" in each.parts]
    others = [each for each in folders if each not in of_cpp]
    ordered = *of_cpp, zig_directory() / "lib" / "include", *others
    return tuple(map(str, ordered))


def _side(machine: Sequence[str], options: Options, triple: str | None) -> cuda.Side:
    paths = (word for each in (str(INCLUDE), *host_directories()) for word in ("-isystem", each))
    # Macros such as `_FILE_OFFSET_BITS` are meant for the headers that are precompiled.
    early = (each for each in options.preprocessor if re.match("-[DU]_", each))
    version = f"-DEDDY_HOST_COMPILER={_version()}"  # Its headers change with it.
    return cuda.Side((*machine, *paths, *early, version), triple, _PRELUDE)


@cache
def _version() -> str:
    return re.sub(r"\W", "_", toolchain.version_of(*host_compiler()))


def _dialect(target: Target, options: Options, precompiled: Sequence[str]) -> Dialect:
    return replace(cuda.dialect(_PROLOGUE, target, options, precompiled), missing=_MISSING)


def translate(source: Source, target: Target, options: Options, directory: Path) -> str:
    """The device's half, as unoptimised IR."""
    machine = *cuda.device_flags(target, WIDE_TRIPLE), "-aux-triple", _HOST
    flags, precompiled = cuda.prepare(_side(machine, options, WIDE_TRIPLE), source, target, options)
    return emit_ir(source, flags, options, directory, _dialect(target, options, precompiled))


def compile_for_host(
    source: Source,
    target: Target,
    options: Options,
    module: bytes,
    more_flags: Sequence[str],
    action: str = "-emit-obj",
) -> bytes:
    """An object file, which hands `module` to the runtime library when its program starts.

    The `action` `-S` gives it as assembly, and `-E` gives the preprocessed source.
    """
    options = replace(options, fast_math=Options.fast_math, precise=Options.precise)
    flags, precompiled = cuda.prepare(_side(_HOST_FLAGS, options, None), source, target, options)
    with scratch_directory() as directory:
        (directory / "module").write_bytes(module)
        flags += [*more_flags, "-fcuda-include-gpubinary", "module"]
        dialect = _dialect(target, options, precompiled)
        if action == "-E":  # Only the prelude's macros are wanted.
            flags += ["-imacros", "eddy/cuda.h"]
            dialect = replace(dialect, precompiled=())
        else:
            dialect = replace(dialect, prologue=_OUR_LIBRARY + dialect.prologue)
        return encode(run_on_source(source, action, flags, options, directory, dialect))
