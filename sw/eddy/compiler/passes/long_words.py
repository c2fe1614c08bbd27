"""Moves 64-bit integers through the float registers, on a GPU that has `fp64`.

LLVM would load or store one as two words, and another thread could come between them. `fld` and
`fsd` move it in one piece. LLVM would also pass the bits of a double through the stack, since it
knows `fmvh.x.d` and `fmvp.d.x` only together with the rest of Zfa.

Both passes come after optimisation, to which inline assembly is opaque.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import count

from ..ir import DOUBLE, I32, I64, POINTER, Function, Instruction, Literal, Local, Module, Value
from .templates import expand

_TO_INTEGER = """
    %low = call i32 asm "fmv.x.w $0, $1", "=r,f"(double %a) nounwind memory(none)
    %high = call i32 asm "fmvh.x.d $0, $1", "=r,f"(double %a) nounwind memory(none)
    %wide.low = zext i32 %low to i64
    %wide.high = zext i32 %high to i64
    %upper = shl i64 %wide.high, 32
    %result = or i64 %upper, %wide.low
"""
_TO_DOUBLE = """
    %low = trunc i64 %a to i32
    %upper = lshr i64 %a, 32
    %high = trunc i64 %upper to i32
    %result = call double asm "fmvp.d.x $0, $1, $2", "=f,r,r"(i32 %low, i32 %high) memory(none)
"""
_OPAQUE = '%result = call double asm "", "=f,0"(double %a) nounwind memory(none)'
_CARRY_UPWARDS = ("add", "sub", "mul", "shl", "and", "or", "xor", "phi", "select", "freeze")
"""The low word of their result depends only on the low words of their operands."""


def access_in_one_piece(module: Module) -> None:
    """Leaves alone what no other thread writes, and a load of which only the low word is used."""
    for function in module.defined_functions:
        _in_one_piece(function)


def move_bits_in_registers(module: Module) -> None:
    def move(each: Instruction) -> list[Instruction] | None:
        if each.opcode != "bitcast" or {each.type, each.operands[0].type} != {I64, DOUBLE}:
            return None
        return expand(each, _TO_INTEGER if each.type == I64 else _TO_DOUBLE, a=each.operands[0])

    module.rewrite(move)


def _in_one_piece(function: Function) -> None:
    private, long = _private_pointers(function), _used_in_full(function)
    names = (f"whole~{number}" for number in count())
    as_double: dict[Value, Value] = {}

    def access(each: Instruction) -> list[Instruction] | None:
        if each.opcode not in ("load", "store") or each.type not in (I64, DOUBLE):
            return None
        if each.address in private or each.alignment < 8:
            return None
        if each.opcode == "load":
            if each.type == DOUBLE or each.value not in long:
                return None
            metadata = {kind: node for kind, node in each.metadata.items() if kind != "range"}
            load = replace(each, result=next(names), type=DOUBLE, metadata=metadata)
            as_double[each.value] = load.value
            return [load, *expand(each, "%result = bitcast double %a to i64", a=load.value)]
        value, before = as_double.get(each.operands[0], each.operands[0]), []
        # LLVM splits the store of a constant even if that is a double.
        if value.type == I64 or isinstance(value, Literal):
            code = "%result = bitcast i64 %a to double" if value.type == I64 else _OPAQUE
            before = expand(replace(each, result=next(names)), code, a=value)
            value = before[-1].value
        return [*before, replace(each, type=DOUBLE, operands=[value, each.address])]

    function.rewrite(access)


def _private_pointers(function: Function) -> set[Value]:
    """Those that plainly lead to the thread's stack, or to the kernel's arguments."""
    found: set[Value] = {Local(POINTER, "arguments")}
    for each in function.instructions:
        if each.opcode == "alloca" or (
            each.opcode == "getelementptr" and each.operands[0] in found
        ):
            found.add(each.value)
    return found


def _used_in_full(function: Function) -> set[Value]:
    """The values whose high word may matter."""
    found: set[Value] = set()
    operands: dict[Value, list[Value]] = defaultdict(list)
    waiting: list[Value] = []
    for each in function.instructions:
        if each.opcode in _CARRY_UPWARDS and each.value.type == I64:
            operands[each.value] = each.operands
        elif each.opcode != "inttoptr" and (each.opcode, each.type) != ("trunc", I32):
            waiting += each.operands
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += operands[value]
    return found
