"""Turns `x << n | x >> (32 - n)` into a rotation, as nvcc does.

Hashes and ciphers write it with counts that exceed 32, where the shifts alone would give zero. It
is also one instruction, where each shift needs a test of its count.
"""

from collections.abc import Hashable

from ..ir import I32, I64, Function, Instruction, Value
from .templates import expand

_ROTATIONS = {("shl", "lshr"): "llvm.fshl.i32", ("lshr", "shl"): "llvm.fshr.i32"}
_REPEATABLE = {
    *("load", "getelementptr", "trunc", "zext", "sext"),
    *("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"),
}


def find_rotations(function: Function) -> None:
    """Before optimisation, each mention of `x` or `n` is a load or an expression of its own."""
    firsts: dict[Hashable, Value] = {}
    same_as: dict[Value, Value] = {}
    recent: dict[Value, Instruction] = {}

    def operands(each: Instruction) -> tuple[Value, ...]:
        return tuple(same_as.get(operand, operand) for operand in each.operands)

    def rotation(first: Instruction, second: Instruction) -> str | None:
        """The intrinsic, if `second` shifts in what `first` shifts out."""
        name = _ROTATIONS.get((first.opcode, second.opcode))
        rest = recent.get(operands(second)[-1])
        if not name or not rest or rest.opcode != "sub" or rest.operands[0].number != 32:
            return None
        return name if operands(first) == (operands(second)[0], operands(rest)[1]) else None

    def visit(each: Instruction) -> list[Instruction] | None:
        if each.opcode not in _REPEATABLE or "volatile" in each.flags or "atomic" in each.flags:
            firsts.clear()  # Memory may have changed.
            recent.clear()
            return None
        is_cast = each.opcode in ("trunc", "zext", "sext")
        if is_cast and {each.type, each.operands[0].type} == {I32, I64}:
            # A count may pass through `size_t`, as in `8 * sizeof x - n`. Its low word stays.
            same_as[each.value] = operands(each)[0]
            return None
        key = each.opcode, I32 if is_cast and each.type == I64 else each.type, operands(each)
        same_as[each.value], recent[each.value] = firsts.setdefault(key, each.value), each
        if each.opcode != "or" or each.type != I32 or not recent.keys() >= {*each.operands}:
            return None
        a, b = (recent[operand] for operand in each.operands)
        for first, second in (a, b), (b, a):
            if name := rotation(first, second):
                x, n = first.operands
                return expand(each, f"%result = call i32 @{name}(i32 %x, i32 %x, i32 %n)", x=x, n=n)
        return None

    if any(
        each.opcode == "lshr" and each.operands[1].number is None for each in function.instructions
    ):
        function.rewrite(visit)
