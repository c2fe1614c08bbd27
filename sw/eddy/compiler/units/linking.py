"""Makes one program for a device from the module files that belong together."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from eddy.base.cache import cached, digest
from eddy.base.errors import CompileError

from .. import cuda
from ..debug_info import Entity
from ..driver import explaining
from ..image import Image
from ..ir import POINTER, Global, parse
from ..passes.block_memory import SHARED_SECTION, is_shared
from ..passes.kernels import KERNEL_SECTION
from ..pipeline import Pipeline, compiler_digest
from ..program import KernelProgram
from ..target import WIDE_TRIPLE, Target
from ..tools import clang, decode, encode, scratch_directory
from .module_file import ModuleFile


def link_modules(
    modules: Sequence[ModuleFile], target: Target, window: int, gaps: bool = False
) -> KernelProgram:
    """`Pipeline` describes `window` and `gaps`."""
    texts = [each.translated(target).ir for each in modules]
    system = tuple(sorted({Path(folder) for each in modules for folder in each.system}))
    source = modules[0].source
    pipeline = Pipeline(target, "-O3", True, gaps, window, system).for_any_debugger(source)
    with explaining(source):
        made = pipeline.compile(texts[0] if len(texts) == 1 else _joined(texts, target), ())
        return KernelProgram(made, target, source, {}, _no_instances)


def own_name(image: Image, symbol: str, number: int) -> str:
    """What the program calls a kernel or a variable of its module of this number."""
    return own if (own := _suffixed(symbol, number)) in image.symbols else symbol


def _suffixed(symbol: str, number: int) -> str:
    return f"{symbol}.of.{number}"


def _no_instances(name: str, provided: Mapping[str, int]) -> NoReturn:
    raise CompileError(f"this module has no kernel {name!r}")


def _joined(texts: Sequence[str], target: Target) -> str:
    flags = [*cuda.machine_flags(target, WIDE_TRIPLE), "-x", "ir", "-disable-llvm-passes", "-w"]

    def build(entry: Path) -> None:
        first, *others = (_with_own_names(text, number) for number, text in enumerate(texts))
        with scratch_directory() as directory:
            linked = []
            for number, text in enumerate(others):
                clang([*flags, "-emit-llvm-bc"], directory, text, f"{number}.bc")
                linked += ["-mlink-bitcode-file", f"{number}.bc"]
            (entry / "ir").write_bytes(
                encode(clang([*flags, *linked, "-emit-llvm"], directory, first))
            )

    entry = cached("modules", digest(compiler_digest(), *flags, *map(encode, texts)), build)
    return decode((entry / "ir").read_bytes())


def _with_own_names(text: str, number: int) -> str:
    """Clang makes a `static` kernel or variable public, so two files could clash over its name."""
    module, renamed = parse(text), []
    for function in module.defined_functions:
        if function.section == KERNEL_SECTION:
            renamed.append(function.name)
            function.name = _suffixed(function.name, number)
    for variable in module.variables.values():
        if is_shared(variable):  # Its address space is not printed.
            variable.section = SHARED_SECTION
        described = Entity(module.metadata, variable.metadata.get("dbg"))["var"]
        if described.text("isLocal") == "true" and variable.initializer:
            renamed.append(variable.name)
            variable.name = _suffixed(variable.name, number)
    module.substitute({name: Global(POINTER, _suffixed(name, number)) for name in renamed})
    return str(module)
