"""Moves the structs that `lp64` passes in long integers a word at a time.

A `float2` goes to a function as one `i64`. The optimiser would keep it in that form wherever the
function is inlined, and the lanes would move each float to the integer registers and back.
"""

from itertools import count

from ..ir import I64, Array, Function, Instruction, Module, Scalar, Struct, Type
from .templates import expand

_I128, _PAIR = Scalar("i128"), Array(2, I64)


def split_small_structs(module: Module) -> None:
    for function in module.defined_functions:
        _split(function)


def _split(function: Function) -> None:
    of_words = {
        each.value
        for each in function.instructions
        if each.opcode == "alloca" and isinstance(each.type, Struct) and each.type.alignment == 4
    }
    names = (f"words~{number}" for number in count())

    def split(each: Instruction) -> list[Instruction] | None:
        if each.opcode not in ("load", "store") or each.flags or int(each.options[-1]) < 4:
            return None
        if each.type != _PAIR and not (each.type in (I64, _I128) and each.address in of_words):
            return None
        if each.opcode == "load":
            return expand(each, _load(each.type), address=each.address)
        each.result = next(names)
        return expand(each, _store(each.type), value=each.operands[0], address=each.address)

    function.rewrite(split)


def _load(type_: Type) -> str:
    if type_ != _PAIR:
        return _load_words(type_, 0, "%result")
    return f"""{_load_words(I64, 0, "%first")}{_load_words(I64, 8, "%second")}
        %half = insertvalue {_PAIR} zeroinitializer, i64 %first, 0
        %result = insertvalue {_PAIR} %half, i64 %second, 1
    """


def _store(type_: Type) -> str:
    if type_ != _PAIR:
        return _store_words(type_, 0, "%value")
    return f"""
        %first = extractvalue {_PAIR} %value, 0
        %second = extractvalue {_PAIR} %value, 1
        {_store_words(I64, 0, "%first")}{_store_words(I64, 8, "%second")}
    """


def _load_words(integer: Type, start: int, result: str) -> str:
    code, so_far = "", "0"
    for at in range(start, start + integer.size, 4):
        code += f"""
            %at{at} = getelementptr i8, ptr %address, i32 {at}
            %word{at} = load i32, ptr %at{at}, align 4
            %wide{at} = zext i32 %word{at} to {integer}
            %placed{at} = shl {integer} %wide{at}, {8 * (at - start)}
            %joined{at} = or {integer} {so_far}, %placed{at}
        """
        so_far = f"%joined{at}"
    return f"{code}{result} = bitcast {integer} {so_far} to {integer}"


def _store_words(integer: Type, start: int, value: str) -> str:
    return "".join(
        f"""
            %at{at} = getelementptr i8, ptr %address, i32 {at}
            %lowered{at} = lshr {integer} {value}, {8 * (at - start)}
            %word{at} = trunc {integer} %lowered{at} to i32
            store i32 %word{at}, ptr %at{at}, align 4
        """
        for at in range(start, start + integer.size, 4)
    )
