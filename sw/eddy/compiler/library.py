"""The routines that LLVM calls for what the lanes lack: `double`, 64-bit division, `memcpy`.

They come from `support/` and from the Zig and musl sources in the `ziglang` package, and go through
the same layout pass as a kernel. A part is built when a program first needs it, and kept.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from eddy.base.cache import cached, digest, progress

from . import assembly, backend, cuda, layout
from .assembler import assemble
from .ir import Module, parse
from .passes import long_words
from .target import TRIPLE, Target
from .tools import clang, scratch_directory, zig, zig_directory, zig_identity

_SUPPORT = Path(__file__).with_name("support")
_INCLUDED = [
    cuda.INCLUDE / "eddy" / f"{x}.h" for x in ("double_math", "float_math", "float_special", "sfu")
]

_Part = tuple[Path, Callable[[Path, Path], Module]]
"""A source file, and what translates it to IR in a scratch directory."""

# Functions of `double` that are not in Zig's runtime or `math.zig`, in two parts by how common.
_MUSL_COMMON = """
    __expo2 __math_invalid __math_oflow __math_uflow __math_xflow atan2 erf exp_data expm1 ldexp
    pow pow_data scalbn sinh
"""
_MUSL_RARE = "__cos __sin acosh asinh atanh j0 j1 jn lgamma lgamma_r remquo remquof signgam tgamma"


def support_libraries(target: Target) -> Iterator[list[Path]]:
    """Ever longer lists of object files. Most programs link with the first, which is empty."""
    library = zig_directory() / "lib"

    def musl(names: str) -> list[_Part]:
        sources = (library / "libc/musl/src/math" / f"{name}.c" for name in names.split())
        return [(each, partial(_from_musl, target)) for each in sources]

    from_cpp = partial(_from_cpp, target)
    stages: list[list[_Part]] = [
        [(library / "compiler_rt.zig", _from_zigs_runtime), (_SUPPORT / "division.cpp", from_cpp)],
        [(_SUPPORT / "math.zig", _from_zig), *musl(_MUSL_COMMON)],
        [(_SUPPORT / "math.cpp", from_cpp), *musl(_MUSL_RARE)],
    ]
    objects: list[Path] = []
    yield objects
    for parts in stages:
        objects = [*objects, *_built(target, parts)]
        yield objects


def _built(target: Target, parts: Sequence[_Part]) -> list[Path]:
    def build(entry: Path) -> None:
        with progress("Building the compiler's support library"), scratch_directory() as directory:
            for source, translate in parts:
                module = translate(source, directory)
                if target.config.has_fp64:
                    long_words.move_bits_in_registers(module)
                code = backend.generate_assembly(module, target, "-O2", directory, {})
                (entry / f"{source.stem}.o").write_bytes(assemble(code, target, directory))

    code = [*map(Path, (__file__, assembly.__file__, backend.__file__, layout.__file__))]
    code += [Path(long_words.__file__)]
    code += sorted(Path(__file__).with_name("ir").glob("*.py"))
    texts = (each.read_bytes() for each in (*dict(parts), *code, *_INCLUDED))
    key = digest(zig_identity(), *target.flags, *texts)
    return sorted(cached("support", key, build).glob("*.o"))


def _from_zig(source: Path, directory: Path) -> Module:
    command: list[str | Path] = [
        *("build-obj", str(source), "-O", "ReleaseFast", "-target", "riscv32-freestanding"),
        *("-mcpu", "generic_rv32+m+a+zba+zbb+zicond"),
        *("-fstrip", "-fno-builtin", "-fno-compiler-rt", "-fomit-frame-pointer"),
        *("-fno-unwind-tables", "-femit-llvm-ir=support.ll", "-fno-emit-bin"),
        *("--cache-dir", str(directory), "--global-cache-dir", str(directory)),
    ]
    zig(command, directory)
    module = parse((directory / "support.ll").read_text())
    module.target["triple"] = TRIPLE
    # Without these, functions take their extensions from the command line.
    for group in module.attribute_groups.values():
        group[:] = [x for x in group if not x.startswith(('"target-features"', '"target-cpu"'))]
    return module


def _from_zigs_runtime(source: Path, directory: Path) -> Module:
    """`division.cpp` takes the place of two routines, and calls them for most operands."""
    module = _from_zig(source, directory)
    for name in ("__divdf3", "__divsf3"):
        renamed = replace(module.variables.pop(name), name=f"zig{name}")
        module.variables[renamed.name] = renamed
    return module


def _from_musl(target: Target, source: Path, directory: Path) -> Module:
    musl = ("src/math", "arch/riscv32", "arch/generic", "src/include", "src/internal")
    paths = (
        *(f"musl/{each}" for each in musl),
        "include/riscv32-linux-musl",
        "include/generic-musl",
    )
    includes = (f"-I{zig_directory() / 'lib' / 'libc' / each}" for each in paths)
    language = ["-x", "c", "-std=c99", "-D_XOPEN_SOURCE=700", *includes]
    return _from_clang(target, language, source, directory)


def _from_cpp(target: Target, source: Path, directory: Path) -> Module:
    includes = (f"-I{each}" for each in cuda.system_directories())
    return _from_clang(target, ["-x", "c++", "-std=gnu++17", *includes], source, directory)


def _from_clang(target: Target, language: list[str], source: Path, directory: Path) -> Module:
    flags = [
        *(*target.flags, "-target-abi", target.abi, "-O2", "-w", "-fgnuc-version=4.2.1"),
        *("-ffp-contract=off", "-mrelocation-model", "static", *language),
    ]
    return parse(clang([*flags, "-emit-llvm"], directory, source.read_text()))
