"""Keeps source lines for the user's code alone."""

from collections.abc import Collection
from pathlib import Path

from ..ir import Module, Node


def is_from(entity: Node, folders: Collection[Path]) -> bool:
    return any(map(Path(entity["file"].text("filename")).is_relative_to, folders))


def keep_only_user_lines(module: Module, system: Collection[Path], with_variables: bool) -> None:
    """Code from a system header takes the line of its caller once it is inlined."""
    for function in module.defined_functions:
        is_system = is_from(module.node(function.metadata.get("dbg")), system)
        if is_system or not with_variables:
            function.rewrite(lambda each: [] if each.opcode.startswith("#dbg_") else None)
        if is_system:
            function.metadata.pop("dbg", None)
            for each in function.instructions:
                each.metadata.pop("dbg", None)
    for unit in () if with_variables else module.node("!llvm.dbg.cu"):
        unit["emissionKind"] = "DebugDirectivesOnly"
