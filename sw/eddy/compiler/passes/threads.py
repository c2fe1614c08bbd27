"""Makes `volatile` and `__restrict__` mean for many threads what they do on NVIDIA's GPUs."""

from ..ir import DOUBLE, I64, Function, Instruction, Module, reachable
from .templates import expand

_LOAD = """
    %bits = call i64 @__eddy_load_whole(ptr %address)
    %result = bitcast i64 %bits to {type}
"""
_STORE = """
    %bits = bitcast {type} %value to i64
    call void @__eddy_store_whole(ptr %address, i64 %bits)
"""


def keep_long_words_whole(module: Module) -> None:
    """LLVM may move 32 bits at a time. `eddy/volatile.h` has accesses that do not tear."""
    for function in module.defined_functions:
        if function.name not in ("__eddy_load_whole", "__eddy_store_whole"):
            _keep_whole(function)


def _keep_whole(function: Function) -> None:
    private = {each.value for each in function.instructions if each.opcode == "alloca"}
    stores = 0

    def access(each: Instruction) -> list[Instruction] | None:
        nonlocal stores
        if each.opcode not in ("load", "store") or {"volatile", "atomic"}.isdisjoint(each.flags):
            return None
        if each.type not in (I64, DOUBLE) or each.address in private or each.alignment < 8:
            return None
        if each.opcode == "load":
            return expand(each, _LOAD.format(type=each.type), address=each.address)
        stores += 1
        each.result = f"store~{stores}"
        value, address = each.operands
        return expand(each, _STORE.format(type=each.type), value=value, address=address)

    function.rewrite(access)


def forget_restrict_across_barriers(module: Module) -> None:
    """`noalias` lets clang keep a value in a register while another thread changes it."""
    users: dict[str, set[str]] = {}
    for user, names in module.uses().items():
        for name in names:
            users.setdefault(name, set()).add(user)
    barriers = (f.name for f in module.defined_functions if any(map(_is_barrier, f.instructions)))
    for name in reachable(users, barriers) & module.functions.keys():
        for parameter in module.functions[name].parameters:
            parameter.attributes = [each for each in parameter.attributes if each != "noalias"]


def _is_barrier(instruction: Instruction) -> bool:
    if assembly := instruction.assembly:
        return "~{memory}" in assembly.constraints or assembly.template.startswith(b"sync.")
    return instruction.opcode == "fence"
