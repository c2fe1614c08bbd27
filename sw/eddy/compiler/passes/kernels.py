"""Gives each kernel an entry, and lets the optimiser drop what no kernel needs."""

import math
import re
from collections.abc import Collection

from ..debug_info import signature_of
from ..ir import POINTER, VOID, Block, Function, Global, Module, Parameter, parse_code
from ..signature import ARGUMENT_ALIGNMENT, Kind, Signature
from .annotations import Annotations

INSTANCE = "__eddy_instance"
KERNEL_SECTION = ".kernel"
BODY, OPENCL_BODY = "__eddy_body_", "__clang_ocl_kern_imp_"
"""How the name of a function begins that an entry calls, or in OpenCL that function in turn."""


def keep_only_instance(module: Module) -> None:
    """If the source names one kernel as its `INSTANCE`, the others are ordinary functions."""
    if (instance := module.variables.get(INSTANCE)) and instance.initializer:
        wanted = [*instance.initializer.leaves()]
        for name, function in module.functions.items():
            is_wanted = Global(POINTER, name) in wanted
            if function.section == KERNEL_SECTION and not is_wanted:
                function.section = None


def add_entries(module: Module, annotations: Annotations) -> dict[str, Signature]:
    """Gives each kernel's name to a function that takes the packed arguments and runs it."""
    kernels: dict[str, Signature] = {}
    for body in module.defined_functions:
        if body.section == KERNEL_SECTION:
            name, body.name, body.section = body.name, f"{BODY}{len(kernels)}", None
            kernels[name] = signature_of(module, body, annotations["launch_bounds"].get(name))
            module.functions[body.name] = body
            module.functions[name] = _entry(module, name, body, kernels[name])
    return kernels


def _entry(module: Module, name: str, body: Function, signature: Signature) -> Function:
    code, arguments = [], []
    for index, (each, declared) in enumerate(
        zip(signature.parameters, body.parameters, strict=True)
    ):
        size, alignment = each.dtype.itemsize, math.gcd(each.offset, ARGUMENT_ALIGNMENT)
        value, place = f"%value{index}", f"%place{index}"
        code.append(f"{place} = getelementptr inbounds i8, ptr %arguments, i32 {each.offset}")
        if each.kind is Kind.STRUCT and declared.type == POINTER:
            # The kernel may change its copy. If it does not, the optimiser drops the copy.
            code += [
                f"{value} = alloca [{size} x i8], align {max(math.gcd(size, 256), 4)}",
                f"call void @llvm.memcpy(ptr {value}, ptr align {alignment} {place}, "
                f"i32 {size}, i1 false)",
            ]
        else:
            code.append(f"{value} = load {declared.type}, ptr {place}, align {alignment}")
        arguments.append(f"{declared.type} {value}")
    code += [f"call void @{body.name}({', '.join(arguments)}) alwaysinline", "ret void"]

    scope, location = _at_first_line(module, body)
    instructions = parse_code("\n".join(code), module)
    for instruction in instructions:
        if instruction.opcode in ("load", "call"):
            instruction.metadata["dbg"] = location
    promises = [
        *("noalias", "readonly", f"align {ARGUMENT_ALIGNMENT}"),
        f"dereferenceable({signature.argument_bytes})",
    ]
    group = next(each for each in body.attributes if each in module.attribute_groups)
    return Function(
        name,
        VOID,
        [Parameter(POINTER, promises, "arguments")] if arguments else [],
        attributes=[group, '"disable-tail-calls"="true"'],
        metadata={"dbg": scope},
        blocks=[Block(None, instructions)],
    )


def _at_first_line(module: Module, body: Function) -> tuple[str, str]:
    """Debug information for a function that stands where `body` does, and for its code."""
    source = module.node(body.metadata.get("dbg"))
    file, line = source.text("file"), source.number("line")
    scope = module.metadata.add(
        f'distinct !DISubprogram(name: "entry", scope: {file}, file: {file}, line: {line}, '
        f"scopeLine: {line}, type: !DISubroutineType(types: !{{}}), "
        f"spFlags: DISPFlagDefinition, unit: {source.text('unit')})"
    )
    return scope, module.metadata.add(f"!DILocation(line: {line}, scope: {scope})")


def internalize(module: Module, entries: Collection[str]) -> None:
    """Lets the optimiser inline freely, and drop whatever no kernel needs."""
    for pinned in ("llvm.used", "llvm.compiler.used"):
        module.variables.pop(pinned, None)
    inline = (each.assembly.template for each in module.instructions if each.assembly)
    assembly = b"\n".join([*module.assembly, *inline]).decode(errors="replace")
    named_in_assembly = set(re.findall(r"\w+", assembly))
    for function in module.defined_functions:
        if function.name not in entries and function.name not in named_in_assembly:
            function.linkage = ["internal"]
