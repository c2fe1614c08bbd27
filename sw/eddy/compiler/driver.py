"""Compiles what the user hands over: picks its front end, and explains what goes wrong."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from eddy.base.errors import CompileError
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.table import ISA

from . import cuda, diagnostics, opencl
from .bare import assemble_program, load_program
from .options import Options
from .pipeline import Pipeline
from .program import KernelProgram, Program
from .source import Source
from .target import Target
from .tools import scratch_directory

FrontEnd = Callable[[Source, Target, Options, Path], str]
"""Gives unoptimised IR in the form that `passes` describes. The path is a scratch directory."""

FRONT_ENDS: Mapping[str, FrontEnd] = {"cuda": cuda.translate, "opencl": opencl.translate}
_SUFFIXES = {
    ".cu": "cuda",
    ".cuh": "cuda",
    ".cl": "opencl",
    ".S": "asm",
    ".s": "asm",
    ".elf": "elf",
}

# Where a tool's own words do not name the cause.
_NOTES = (
    (
        r"configured without the instruction tex|requires cl_khr_3d_image_writes",
        "textures need the texture unit: use config=default, or set texture_width=1 and fpu=true",
    ),
    (
        r"configured without the instruction rast",
        "drawing needs the rasteriser: use config=default, or set raster_width=1 and fpu=true, "
        "with lanes of 4 or more",
    ),
    (r"blockaddress\(", "Eddy does not support a computed goto in a kernel's own body"),
    (
        r"__global__ function.* (from|in) __(global|device)__ function|kernel launch from",
        "Eddy does not support launches from the device (dynamic parallelism)",
    ),
    (
        r"invalid (in|out)put constraint|\w\.([bsuf](16|32|64)|sync|gl|cta)\b[^\n]*;",
        "inline assembly is RISC-V; Eddy does not support PTX beyond what docs/libraries.md lists",
    ),
    (
        r"type '(__private )?half'|'half(2|3|4|8|16)'",
        "in OpenCL, Eddy does not support cl_khr_fp16, but has vload_half and vstore_half; "
        "in CUDA, `half` needs <cuda_fp16.h>",
    ),
    (
        r"identifier '((get_)?(work|sub)_group_|enqueue_kernel|\w+_pipe'|atomic_fetch_)",
        "Eddy does not support OpenCL C 2.0 and later: work-group and sub-group functions, "
        "pipes, C11 atomics, launches from the device",
    ),
)


def compile_source(
    source: str | Path,
    config: Config,
    *,
    lang: str | None = None,
    options: Sequence[str] = (),
    isa: InstructionSet = ISA,
    layout: bool = True,
    gaps: bool = False,
    debuggable: bool = True,
) -> Program:
    """Compiles text, or a `.cu`, `.cl`, `.S` or `.elf` file. Any bad input is a `CompileError`.

    Without `layout`, blocks stay in clang's order: results are the same, but come more slowly.
    With `gaps`, shared arrays lie apart where there is room. Code that is not `debuggable` is
    compiled as always, even under a debugger.
    """
    language, target = _language(source, lang), Target(config, isa)
    parsed = Options.parse(options)
    if language == "elf":
        if parsed != Options():
            raise CompileError(f"{source} is already compiled, and takes no options")
        return load_program(Path(source), config)
    if language == "asm":
        return assemble_program(Source.load(source), target, parsed)
    loaded, pipeline = Source.load(source), Pipeline(target, parsed.level, layout, gaps)
    if debuggable:
        pipeline = pipeline.for_any_debugger(loaded)
    return _Job(FRONT_ENDS[language], loaded, parsed, pipeline).run({})


def _language(source: object, lang: str | None) -> str:
    if not isinstance(source, str | Path):
        raise CompileError(f"the source must be text or a Path, not {type(source).__name__}")
    languages = [*FRONT_ENDS, "asm"]
    suffix = source.suffix if isinstance(source, Path) else ".cu"
    language = _SUFFIXES.get(suffix, _SUFFIXES.get(suffix.lower())) if lang is None else lang
    if language is None:
        raise CompileError(
            f"cannot tell the language of {source}: name it {', '.join(_SUFFIXES)}, or pass lang"
        )
    if language not in languages and (lang or language != "elf"):
        raise CompileError(f"lang must be one of {', '.join(languages)}, not {language!r}")
    return language


@contextmanager
def explaining(source: Source) -> Iterator[None]:
    """Adds the cause to an error of the tools."""
    try:
        yield
    except CompileError as error:
        notes = (f"\nnote: {note}" for sign, note in _NOTES if re.search(sign, str(error)))
        raise CompileError(str(error) + "".join(notes)) from None
    except RecursionError:
        raise CompileError(
            f"{source.name} nests its types or its loops too deeply, by the hundreds"
        ) from None


@dataclass(frozen=True)
class _Job:
    front_end: FrontEnd
    source: Source
    options: Options
    pipeline: Pipeline

    def instantiate(self, name: str, provided: Mapping[str, int]) -> KernelProgram:
        return replace(self, source=cuda.with_instance(self.source, name)).run(provided)

    def run(self, provided: Mapping[str, int]) -> KernelProgram:
        """`provided` has the addresses of variables that an earlier image holds."""
        with explaining(self.source):
            return self._run(provided)

    def _run(self, provided: Mapping[str, int]) -> KernelProgram:
        target = self.pipeline.target
        with scratch_directory() as directory:
            ir = self.front_end(self.source, target, self.options, directory)
        made = self.pipeline.compile(ir, provided)
        diagnostics.report(made.warnings, self.source, self.options)
        return KernelProgram(made, target, self.source, provided, self.instantiate)
