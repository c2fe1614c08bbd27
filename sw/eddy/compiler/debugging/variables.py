"""Describes the variables that outlive a function: the user's own, and those of a block."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ..ir import I8, Array, Module, Node, Struct, Type, Variable
from ..ir.tokens import quote
from ..passes.block_memory import DYNAMIC, Plan, is_shared
from ..passes.sources import is_from

_NUMBERS = {
    "i8": ("char", "signed_char"),
    "i16": ("short", "signed"),
    "i32": ("int", "signed"),
    "i64": ("long long", "signed"),
    "float": ("float", "float"),
    "double": ("double", "float"),
}


def keep_only_user_names(module: Module, system: Collection[Path]) -> None:
    """The headers' `threadIdx` has no value, and would hide the debugger's."""
    for unit in module.node("!llvm.dbg.cu"):
        variables = (each for each in unit["globals"] if not is_from(each["var"], system))
        unit["globals"] = _list(each.key for each in variables)
        unit["imports"] = _list(each.key for each in unit["imports"] if not is_from(each, system))


def dynamic_arrays(module: Module) -> dict[str, Type]:
    """Each `extern __shared__` array, with its type. Clang describes none of them."""
    shared = filter(is_shared, module.variables.values())
    return {_unmangled(each.name): each.type for each in shared if not each.initializer}


def _unmangled(symbol: str) -> str:
    """Of a variable in a namespace, the last of the names that each follow their length."""
    name, rest = symbol, symbol.removeprefix("_ZN") if symbol.startswith("_ZN") else ""
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        name, rest = rest[length.end() : end], rest[end:]
    return name


def take_descriptions(
    module: Module, per_block: Collection[str], dynamic: Mapping[str, Type]
) -> dict[str, list[Node]]:
    """Those of the variables that `block_memory` is about to replace by addresses."""
    found = {
        name: [module.node(variable.metadata["dbg"])]
        for name, variable in module.variables.items()
        if name in per_block and "dbg" in variable.metadata
    }
    taken = {each.key for [each] in found.values()}
    for unit in module.node("!llvm.dbg.cu"):
        unit["globals"] = _list(each.key for each in unit["globals"] if each.key not in taken)
    unit = module.node("!llvm.dbg.cu")["0"]
    found[DYNAMIC] = [
        _variable(module, name, unit.key, _describe_type(module, type_), "!DIExpression()")
        for name, type_ in dynamic.items()
    ]
    return found


def describe_places(
    module: Module, descriptions: Mapping[str, list[Node]], plans: Mapping[str, Plan]
) -> None:
    """A variable that has another address in each kernel is described as local to each."""
    for name, described in descriptions.items():
        addresses = {
            entry: plan.space.base + plan.taken[name].start
            for entry, plan in plans.items()
            if name in plan.taken
        }
        for each in described:
            if len(distinct := set(addresses.values())) == 1:
                _place(module, each, *distinct)
                continue
            for entry, address in addresses.items():
                if kernel := module.functions[entry].metadata.get("dbg"):
                    source, type_ = each["var"].text("name"), each["var"]["type"].key
                    copy = _variable(module, source, kernel, type_, each["expr"].key)
                    _place(module, copy, address)


def _place(module: Module, described: Node, address: int) -> None:
    """LLVM describes only the address of a symbol, so here is one."""
    symbol = f"__eddy_place_{len(module.assembly)}"
    module.assembly.append(f".set {symbol}, {address:#x}".encode())
    metadata = {"dbg": described.key}
    module.variables[symbol] = Variable(symbol, I8, linkage=["external"], metadata=metadata)
    unit = module.node("!llvm.dbg.cu")["0"]
    unit["globals"] = _list([*(each.key for each in unit["globals"]), described.key])


def _variable(module: Module, name: str, scope: str, type_: str, expression: str) -> Node:
    add = module.metadata.add
    fields = f"name: {quote(name.encode())}, scope: {scope}, type: {type_}, isLocal: true"
    variable = add(f"distinct !DIGlobalVariable({fields}, isDefinition: true)")
    return module.node(add(f"!DIGlobalVariableExpression(var: {variable}, expr: {expression})"))


def _describe_type(module: Module, type_: Type) -> str:
    """From the IR's type, which does not say whether an integer has a sign."""
    add = module.metadata.add
    if isinstance(type_, Array):
        element, bounds = _describe_type(module, type_.element), f"count: {type_.count or -1}"
        fields = f"baseType: {element}, elements: !{{!DISubrange({bounds})}}"
        return add(f"!DICompositeType(tag: DW_TAG_array_type, {fields})")
    if isinstance(type_, Struct) and (described := _struct_named(module, type_)):
        return described
    if str(type_) not in _NUMBERS:
        return _describe_type(module, Array(type_.size, I8))
    name, encoding = _NUMBERS[str(type_)]
    return add(f'!DIBasicType(name: "{name}", size: {8 * type_.size}, encoding: DW_ATE_{encoding})')


def _struct_named(module: Module, struct: Struct) -> str | None:
    name = re.split(r"\.|::", str(struct).strip('%"'))[-1]
    for key, text in module.metadata.texts.items():
        is_named = "!DICompositeType(" in text and module.node(key).text("name") == name
        if is_named and module.node(key).number("size") == 8 * struct.size:
            return key
    return None


def _list(keys: Iterable[str]) -> str:
    return f"!{{{', '.join(keys)}}}"
