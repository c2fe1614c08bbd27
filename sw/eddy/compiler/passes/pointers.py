"""Turns a module for 64-bit RISC-V into one for the lanes, and keeps its layout in memory.

CUDA has the data model of its host: pointers, `long` and `size_t` take 64 bits. So clang compiles
it for `riscv64`. The lanes address with 32 bits, and after this pass a pointer is:

| Where                       | What                                                        |
|-----------------------------|-------------------------------------------------------------|
| in a register               | its low word                                                |
| in memory, or as an integer | that word, under a high word that is made when it is needed |

The high word is the device's `window` in the host's addresses. It is 0 for a pointer below device
memory, such as null. Nothing reads it back, so an index's high word is dead, and costs nothing.
"""

from dataclasses import replace
from itertools import count

from ..ir import (
    I32,
    I64,
    POINTER,
    Aggregate,
    Array,
    Expression,
    Function,
    Global,
    Instruction,
    Literal,
    Module,
    Scalar,
    Struct,
    Type,
    Value,
)
from ..ir.types import member
from ..target import DATA_LAYOUT, TRIPLE
from .templates import expand

# An array of no elements takes no room, and gives the struct its alignment.
_STORED_POINTER = Struct((POINTER, I32, Array(0, I64)))
_I128 = Scalar("i128")
_STORED: dict[Type, Type] = {
    POINTER: _STORED_POINTER,
    _I128: Struct((_I128, Array(0, Scalar("fp128")))),
}
"""The types that `riscv32` would lay out differently, and those that stand for them in memory."""

_HIGH_WORD = """
    %low = ptrtoint ptr %pointer to i32
    %is.memory = ashr i32 %low, 31
    %high = and i32 %is.memory, {window}
"""
_WHOLE = f"""{_HIGH_WORD}
    %wide.low = zext i32 %low to i64
    %wide.high = zext i32 %high to i64
    %upper = shl i64 %wide.high, 32
    %whole = or i64 %upper, %wide.low
"""
_DIFFERENCE = """
    %low.a = trunc i64 %a to i32
    %low.b = trunc i64 %b to i32
    %bytes = sub i32 %low.a, %low.b
    %result = sext i32 %bytes to i64
"""
_WITH_A_LENGTH = ("llvm.memcpy.p0.p0.i64", "llvm.memmove.p0.p0.i64", "llvm.memset.p0.i64")


def has_wide_pointers(module: Module) -> bool:
    """OpenCL's modules do not: they are for the lanes already."""
    return module.target.get("triple", "").startswith("riscv64")


def narrow_pointers(module: Module, window: int, *, whole_variables: bool = False) -> None:
    """With `whole_variables`, even a local pointer has its high word, for a debugger to read."""
    if not has_wide_pointers(module):
        return
    _retarget(module)
    for struct in module.structs.values():
        struct.members = struct.members and tuple(map(_stored, struct.members))
    for variable in module.variables.values():
        if variable.kind == "alias" or variable.name.startswith("llvm."):
            continue
        variable.type = _stored(variable.type)
        if variable.initializer:
            variable.initializer = _in_memory(variable.initializer, window)
            variable.type = variable.initializer.type
    for function in module.defined_functions:
        is_seen = whole_variables and "dbg" in function.metadata
        _narrow_code(function, window, set() if is_seen else _pointer_variables(function))


def _retarget(module: Module) -> None:
    module.target = {"datalayout": DATA_LAYOUT, "triple": TRIPLE}
    for group in module.attribute_groups.values():
        group[:] = [each.replace("+64bit", "+32bit") for each in group]
    for flag in module.node("!llvm.module.flags"):
        if flag.text("1") == "riscv-isa":
            flag["2"]["0"] = f'!"{flag["2"].text("0").replace("rv64", "rv32")}"'


def _stored(type_: Type) -> Type:
    if isinstance(type_, Array):
        return Array(type_.count, _stored(type_.element))
    if isinstance(type_, Struct):  # One with a name is changed where it is defined.
        members = tuple(map(_stored, type_.members or ())) if not type_.name else None
        return type_ if members is None else Struct(members, type_.packed)
    return _STORED.get(type_, type_)


def _in_memory(value: Value, window: int) -> Value:
    """An initial value. Only a pointer has room for an address, so its type may change."""
    stored = _stored(value.type)
    if isinstance(value, Aggregate) and isinstance(stored, Array | Struct):
        elements = tuple(_in_memory(each, window) for each in value.elements)
        types = tuple(each.type for each in elements)
        if any(each != member(stored, index) for index, each in enumerate(types)):
            stored = Struct(types, isinstance(stored, Struct) and stored.packed)
        return Aggregate(stored, elements)
    if isinstance(value, Expression) and value.opcode == "ptrtoint" and value.type == I64:
        return _in_memory(value.operands[0], window)
    if stored == value.type:
        return _constant(value, window)
    if isinstance(value, Literal) and value.number is None:
        return Literal(stored, "zeroinitializer" if value.text == "null" else value.text)
    assert isinstance(stored, Struct) and stored.members
    alignment = Literal(stored.members[-1], "zeroinitializer")
    if value.type != POINTER:
        return Aggregate(stored, (value, alignment))
    # A vtable holds offsets as pointers, and they are read as 64-bit integers.
    number = value.operands[0].number if isinstance(value, Expression) else None
    high = Literal(I32, str(window if number is None else number >> 32))
    return Aggregate(stored, (_constant(value, window), high, alignment))


def _constant(value: Value, window: int) -> Value:
    """An operand, which may be an expression of addresses."""
    if not isinstance(value, Expression) or value.opcode == "blockaddress":
        return value
    operands = tuple(_constant(each, window) for each in value.operands)
    value = replace(value, operands=operands, indexed=value.indexed and _stored(value.indexed))
    if value.opcode == "ptrtoint" and value.type == I64 and window:
        return Expression(I64, "add", (value, Literal(I64, str(window << 32))))
    return value


def _narrow_code(function: Function, window: int, registers: set[Value]) -> None:
    names = (f"wide~{number}" for number in count())

    def narrow(each: Instruction) -> list[Instruction] | None:
        each.operands = [_constant(operand, window) for operand in each.operands]
        if each.opcode in ("alloca", "getelementptr") and each.value not in registers:
            each.type = _stored(each.type)
        elif each.opcode == "store" and each.type == POINTER and each.address not in registers:
            return _store(each, next(names), window)
        elif each.opcode == "ptrtoint" and each.type == I64 and window:
            code = _WHOLE.format(window=window) + "%result = bitcast i64 %whole to i64"
            return expand(each, code, pointer=each.operands[0])
        elif each.opcode == "sub" and (each.result or "").startswith("sub.ptr.sub"):
            # Clang's name for the bytes between two pointers. Any other `sub` is only slower.
            return expand(each, _DIFFERENCE, a=each.operands[0], b=each.operands[1])
        elif each.callee in _WITH_A_LENGTH:
            return _with_short_length(each, next(names))
        return None

    function.rewrite(narrow)


def _pointer_variables(function: Function) -> set[Value]:
    """Local pointers that are only set and read as such. Nothing can see how they are stored."""
    found: set[Value] = {
        each.value
        for each in function.instructions
        if each.opcode == "alloca" and each.type == POINTER and not each.operands
    }
    for each in function.instructions:
        if each.opcode in ("load", "store") and each.type == POINTER:
            found.difference_update(each.operands[:-1])
        elif not each.callee.startswith("llvm.lifetime."):
            found.difference_update(each.operands)
    return found


def _store(store: Instruction, name: str, window: int) -> list[Instruction]:
    """The low word stays a pointer, so the optimiser still knows where it leads."""
    pointer, address = store.operands
    named = replace(store, result=name)
    if "volatile" in store.flags or "atomic" in store.flags:
        whole = expand(named, _WHOLE.format(window=window), pointer=pointer)
        store.type, store.operands[0] = I64, whole[-1].value
        return [*whole, store]
    code = f"""{_HIGH_WORD.format(window=window)}
        %above = getelementptr i8, ptr %address, i32 4
        store i32 %high, ptr %above, align {min(int(store.options[-1]), 4)}
    """
    return [store, *expand(named, code, pointer=pointer, address=address)]


def _with_short_length(call: Instruction, name: str) -> list[Instruction]:
    """So that no loop counts its bytes with 64 bits."""
    [length] = expand(
        replace(call, result=name), "%result = trunc i64 %length to i32", length=call.operands[3]
    )
    call.operands[0] = Global(POINTER, call.callee.replace("i64", "i32"))
    call.operands[3] = length.value
    return [length, call]
