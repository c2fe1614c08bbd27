"""Describes the code as its author sees it: a kernel is one frame, and a statement has a line."""

import re
from collections import Counter
from collections.abc import Collection

from ..debug_info import Entity
from ..ir import POINTER, Function, Global, Instruction, Local, Module, Node
from ..ir.tokens import quote
from ..passes.kernels import BODY, OPENCL_BODY
from ..passes.templates import expand
from ..tools import encode
from .request import SourcePlace

_NAME = re.compile(r'[%@]("[^"]*"|[-\w$.]+)')
_RECORDS = ("structure_type", "class_type", "union_type")
_CONDITIONAL_BLOCKS = ("if.then", "if.else", "sw.")
"""How clang's names for the blocks of a branch begin."""


def name_source(module: Module, place: SourcePlace) -> None:
    """Clang read the source from its input, in a scratch directory."""
    for key, text in module.metadata.texts.items():
        if text.startswith("!DIFile(") and module.node(key).text("directory") == ".":
            module.node(key)["directory"] = '""'
    name, folder = (quote(encode(str(each))) for each in (place.name, place.folder))
    file = module.metadata.add(f"!DIFile(filename: {name}, directory: {folder})")
    for unit in module.node("!llvm.dbg.cu"):
        unit["file"] = file


def hide_returned_structs(module: Module) -> None:
    """CUDA returns them as 64-bit RISC-V does, and so not where a debugger would look."""
    for function in module.defined_functions:
        signature = Entity(module.metadata, function.metadata.get("dbg"))["type"]
        if signature["types"]["0"].bare.tag in _RECORDS:
            signature["cc"] = "DW_CC_nocall"


def give_statements_code(module: Module) -> None:
    """So that a breakpoint can stop at a `break`, and the end of a scope has a line of its own."""
    for function in module.defined_functions:
        if "dbg" in function.metadata:
            _mark_lone_jumps(module, function)
            for block in function.blocks[1:]:
                _spread_lines(block.instructions)


def _mark_lone_jumps(module: Module, function: Function) -> None:
    """`layout` drops jumps, and a line that has nothing else would go with them."""

    def line(each: Instruction) -> int:
        return module.node(each.metadata.get("dbg")).number("line")

    instructions = Counter(map(line, function.instructions))
    for block in function.blocks:
        jump = block.instructions[-1]
        if jump.opcode != "br" or len(jump.operands) > 1:
            continue
        label, target = block.label or "", jump.operands[0].text.removeprefix("%")
        is_statement = label.startswith(_CONDITIONAL_BLOCKS) and not target.startswith("if.end")
        if (is_statement and instructions[line(jump)] == 1) or target == label:
            block.instructions[-1:-1] = expand(jump, 'call void asm sideeffect "nop", ""()')


def _spread_lines(instructions: list[Instruction]) -> None:
    """One with no line takes that of the next in its block, or else of the last."""
    located = [each.metadata["dbg"] for each in instructions if "dbg" in each.metadata]
    location = located[-1] if located else None
    for each in reversed(instructions):
        if location and not each.opcode.startswith("#"):
            location = each.metadata.setdefault("dbg", location)


def hide_entries(module: Module, entries: Collection[str]) -> None:
    """Code that is inlined into a function with no description keeps its own scopes."""
    calls = Counter(each.callee for each in module.instructions)
    for name in entries:
        entry = wrapper = module.functions[name]
        while inner := _inlined_body(module, wrapper):
            if calls[inner.name] > 1:  # An OpenCL kernel that others call stays a function.
                module.node(inner.metadata["dbg"])["linkageName"] = '""'
                break
            wrapper.metadata.pop("dbg", None)
            wrapper.rewrite(lambda each: [] if each.opcode.startswith("#") else None)
            for each in wrapper.instructions:
                each.metadata.pop("dbg", None)
            wrapper = inner
        for each in wrapper.instructions:
            if each.opcode == "ret" and "dbg" in each.metadata:  # The kernel's closing brace.
                entry.blocks[-1].instructions[-1].metadata["dbg"] = each.metadata["dbg"]


def _inlined_body(module: Module, wrapper: Function) -> Function | None:
    names = (each.callee for each in wrapper.instructions)
    return module.functions.get(next((x for x in names if x.startswith((BODY, OPENCL_BODY))), ""))


def describe_entries(module: Module, entries: Collection[str]) -> None:
    """After optimisation: each entry takes over the description of the kernel inside it."""
    for name in entries:
        entry = module.functions[name]
        locations = (each.metadata["dbg"] for each in entry.instructions if "dbg" in each.metadata)
        if location := next(locations, None):
            kernel = _outermost_function(module.node(location))
            kernel["linkageName"] = quote(encode(name))
            entry.metadata["dbg"] = kernel.key
        else:
            entry.rewrite(lambda each: [] if each.opcode.startswith("#") else None)


def _outermost_function(location: Node) -> Node:
    while location["inlinedAt"]:
        location = location["inlinedAt"]
    scope = location["scope"]
    while not scope["unit"]:
        scope = scope["scope"]
    return scope


def drop_stale_values(module: Module) -> None:
    """The passes after the optimiser remove values that a variable's description may name."""
    symbols = {Global(POINTER, name).text for name in (*module.variables, *module.functions)}
    for function in module.defined_functions:
        defined = symbols | {each.value.text for each in function.instructions if each.result}
        defined |= {Local(each.type, each.name or "").text for each in function.parameters}
        for each in function.instructions:
            if each.opcode.startswith("#"):
                each.options = [_without_unknown(word, defined) for word in each.options]


def _without_unknown(text: str, defined: Collection[str]) -> str:
    return _NAME.sub(lambda name: name[0] if name[0] in defined else "poison", text)
