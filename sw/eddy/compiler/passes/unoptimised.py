"""`-O0`: the user's functions stay as they are written, and only the headers' are optimised.

A shuffle or a sine is dozens of small functions. Left alone, their variables would fill a thread's
stack, and a debugger would spend most of its time in them.
"""

from collections.abc import Collection

from ..ir import POINTER, Aggregate, Array, Function, Global, Module, Variable, reachable
from .kernels import BODY, OPENCL_BODY

LEVEL = "-O0"
HEADERS_LEVEL = "-O2"
_PINNED = "llvm.compiler.used"


def shield_user_code(module: Module, entries: Collection[str], per_block: Collection[str]) -> None:
    """Before the optimiser, and once only the user's functions have source lines."""
    users = [each for each in module.defined_functions if "dbg" in each.metadata]
    headers = {each.name for each in module.defined_functions if "dbg" not in each.metadata}
    for function in users:
        _forbid_optimisation(module, function)
        for call in function.instructions:
            if call.callee in headers:  # It is optimised on its own first.
                call.options = ["noinline"]

    # These keep their parameters, their results and their stores, even those that nothing reads.
    names = {*(each.name for each in users), *per_block} & reachable(module.uses(), entries)
    kept = sorted(name for name in names if not name.startswith((BODY, OPENCL_BODY)))
    pinned = tuple(Global(POINTER, name) for name in kept)
    row = Aggregate(Array(len(pinned), POINTER), pinned)
    if pinned:
        module.variables[_PINNED] = Variable(
            _PINNED, row.type, row, linkage=["appending"], section="llvm.metadata"
        )


def _forbid_optimisation(module: Module, function: Function) -> None:
    groups = module.attribute_groups
    for place, key in enumerate(function.attributes):
        if key in groups:
            kept = [
                each for each in groups[key] if each not in ("alwaysinline", "minsize", "optsize")
            ]
            function.attributes[place] = own = f"#{len(groups)}"
            groups[own] = [*kept, "noinline", "optnone"]


def inline_headers(module: Module) -> None:
    """After the optimiser. Its next run gives their code the line of the user's call."""
    module.variables.pop(_PINNED, None)
    groups = module.attribute_groups
    wanted = {
        function.name
        for function in module.defined_functions
        if any("alwaysinline" in groups.get(key, ()) for key in function.attributes)
    }
    for call in module.instructions:
        if call.callee in wanted:
            call.options = ["alwaysinline"]
