"""Sources that are compiled one by one, and then linked into a program for one device."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NoReturn

from eddy.base.cache import digest
from eddy.base.errors import CompileError

from .. import diagnostics
from ..ir import Function, Module, parse
from ..options import Options
from ..pipeline import Pipeline
from ..program import KernelProgram
from ..source import TEXT_NAME, Source
from ..target import Target
from ..tools import clang, scratch_directory
from .front_end import AS_IT_IS, complete, joined, translate_alone

FORMAT = 1
"""The version of stored units."""
RANGE_SYMBOL = "__eddy_range"
"""Four words: a launch's dimensions and its offsets. A program that reads none has no symbol."""


@dataclass(frozen=True)
class Unit:
    """One source as IR. `text` is kept for messages, and `level` is an option such as `-O3`."""

    text: str
    ir: str
    level: str
    fast_math: bool = False
    precise: Sequence[str] = ()
    """These two are as in `Options`."""


@dataclass(frozen=True)
class Argument:
    """A kernel's parameter, in the words of its source. `space` is clang's number for it."""

    name: str
    type_name: str
    qualifiers: str
    space: int


@dataclass(frozen=True)
class Declaration:
    arguments: tuple[Argument, ...]
    attributes: str


def compile_unit(source: Source, target: Target, options: Options) -> Unit:
    with scratch_directory() as directory:
        ir = translate_alone(source, target, options, directory)
    return Unit(source.text, ir, options.level, options.fast_math, sorted(options.precise))


def link_units(
    units: Sequence[Unit], target: Target, *, offsets: bool = False, gaps: bool = False
) -> KernelProgram:
    """With `offsets`, its global ids follow `RANGE_SYMBOL`, which costs each thread a load."""
    first, *others = units
    with scratch_directory() as directory:
        files = [f"unit{number}.bc" for number in range(len(others))]
        for unit, file in zip(others, files, strict=True):
            clang([*target.flags, *AS_IT_IS, "-emit-llvm-bc"], directory, unit.ir, file)
        ir = joined(first.ir, files, target, directory) if others else first.ir
        # All units share one library, which is as accurate as any of them asks.
        precise = frozenset(name for each in units for name in each.precise)
        accuracy = Options(fast_math=all(each.fast_math for each in units), precise=precise)
        ir = complete(ir, target, accuracy, directory, offsets)
    # All units have one name, so a line can be quoted only if there is no other unit.
    source = Source(TEXT_NAME, "" if others else first.text, directory)
    pipeline = Pipeline(target, first.level, layout=True, gaps=gaps).for_any_debugger(source)
    try:
        made = pipeline.compile(ir, ())
    except RecursionError:
        raise CompileError("the program nests its types or its loops too deeply") from None
    diagnostics.report(made.warnings, source, Options())
    return KernelProgram(made, target, source, {}, _no_templates)


def _no_templates(name: str, provided: Mapping[str, int]) -> NoReturn:
    raise CompileError(f"there is no kernel {name!r}: OpenCL C has no templates")


def declarations(units: Sequence[Unit]) -> dict[str, Declaration]:
    """Of the kernels, in the order of their sources."""
    return {
        function.name: _declaration(module, function)
        for module in (parse(each.ir) for each in units)
        for function in module.defined_functions
        if "spir_kernel" in function.flags
    }


def _declaration(module: Module, kernel: Function) -> Declaration:
    def attached(kind: str) -> list[str]:
        node = module.node(kernel.metadata.get(kind))
        return [node.text(str(place)).removeprefix("i32 ") for place, _ in enumerate(node)]

    columns = (attached(f"kernel_arg_{x}") for x in ("name", "type", "type_qual", "addr_space"))
    rows = zip(*columns, strict=True)
    sizes = {kind: attached(kind) for kind in ("reqd_work_group_size", "work_group_size_hint")}
    return Declaration(
        tuple(Argument(name, type_, words, int(space)) for name, type_, words, space in rows),
        " ".join(f"{kind}({','.join(sides)})" for kind, sides in sizes.items() if sides),
    )


def store(units: Sequence[Unit], kind: int, target: Target) -> bytes:
    """What OpenCL calls a binary. It suits every GPU that has the same instructions."""
    body = {"kind": kind, "target": target.flags, "units": [*map(asdict, units)]}
    record = {"format": FORMAT, "digest": digest(json.dumps(body)), "program": body}
    return json.dumps(record).encode()


def load(data: bytes, target: Target) -> tuple[tuple[Unit, ...], int]:
    """The units and the kind that were stored."""
    try:
        record = json.loads(data.rstrip(b"\0"))
        if record["format"] != FORMAT:
            raise CompileError(f"the binary has format {record['format']!r}, and not {FORMAT}")
        body = record["program"]
        if record["digest"] != digest(json.dumps(body)):
            raise CompileError("the binary is damaged")
        if not {*body["target"]} <= {*target.flags}:
            raise CompileError("the binary needs instructions that this GPU lacks")
        return tuple(Unit(**each) for each in body["units"]), body["kind"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise CompileError("the binary is not one of Eddy's") from None
