"""Writes the C++ that defines the overloads of built-in functions that a module calls."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from ..ir import POINTER, Global, Module
from .mangling import IMAGES, Type, demangle
from .table import BUILTINS, FAMILIES, Each, Rule, Test, Whole

_PREFIX = "__eddy_opencl"
_CUDA_NAMES = {"long": "int64_t", "ulong": "uint64_t", "half": "__half", "event_t": "void*"}
_CUDA_NAMES |= {"sampler_t": "Sampler*", **IMAGES}
_ROUNDINGS = {"_rte": "rn", "_rtz": "rz", "_rtn": "rd", "_rtp": "ru"}


def cuda_type(element: str, width: int = 1) -> str:
    scalar = _CUDA_NAMES.get(element, element)
    return scalar if width == 1 else f"Vector<{scalar}, {width}>"


def function(symbol: str, parameters: Sequence[str], statements: Sequence[str]) -> str:
    """A definition that the OpenCL module links to, and that is always inlined."""
    head = f'extern "C" __device__ __attribute__((always_inline)) auto {symbol}'
    body = "\n    ".join(statements)
    return f"namespace __eddy::cl {{ {head}({', '.join(parameters)}) {{\n    {body}\n}} }}"


def define_builtins(module: Module) -> list[str]:
    """Definitions for those that `module` calls. They are renamed: `sin(float)` is CUDA's too."""
    declared = (name for name, each in module.functions.items() if not each.blocks)
    definitions = {symbol: text for symbol in declared if (text := _definition(symbol))}
    module.substitute({symbol: Global(POINTER, _PREFIX + symbol) for symbol in definitions})
    for symbol in definitions:
        module.functions[_PREFIX + symbol] = renamed = module.functions.pop(symbol)
        renamed.name = _PREFIX + symbol
    return list(definitions.values())


def _definition(symbol: str) -> str | None:
    name, types = demangle(symbol) or ("", [])
    rule = BUILTINS.get(name) or _from_family(name)
    if rule is None:
        return None
    arguments = dict(zip(ascii_lowercase, types, strict=False))
    is_vector = any(each.width > 1 for each in types)
    statements = [f"using T = {cuda_type(each.element)};" for each in types[:1]]
    if isinstance(rule, Test):
        rule = (
            Each(f"-({rule.expression})", "Mask<T>") if is_vector else Each(rule.expression, "int")
        )
    if isinstance(rule, Whole):
        statements.append(f"return {rule.expression.replace('...', ', '.join(arguments))};")
    else:
        statements.append(f"constexpr bool is_vector = {is_vector:d};")
        statements += _for_each_component(rule, arguments)
    parameters = [
        f"{cuda_type(each.element, each.width)}{'*' * each.is_pointer} {letter}"
        for letter, each in arguments.items()
    ]
    return function(_PREFIX + symbol, parameters, statements)


def _for_each_component(rule: Each, arguments: dict[str, Type]) -> list[str]:
    def component(letter: str, type_: Type, index: int) -> str:
        if type_.is_pointer:
            return f"({cuda_type(type_.element)}*){letter} + {index}"
        return f"{letter}[{index}]" if type_.width > 1 else letter

    scalars = (f"{cuda_type(t.element)}{'*' * t.is_pointer} {x}" for x, t in arguments.items())
    width = max(each.width for each in arguments.values())
    calls = (
        f"one({', '.join(component(*each, index) for each in arguments.items())})"
        for index in range(width)
    )
    return [
        f"auto one = []({', '.join(scalars)}) -> {rule.result} {{ return {rule.expression}; }};",
        f"return {cuda_type(rule.result, width)}{{{', '.join(calls)}}};",
    ]


def _from_family(name: str) -> Rule | None:
    for pattern, rule in FAMILIES.items():
        if found := re.fullmatch(pattern, name):
            parts = found.groupdict("")
            to_integer = parts.get("to", "half") not in ("half", "float", "double")
            suffix = parts.get("mode") or ("_rtz" if to_integer else "_rte")
            values = {
                "to": cuda_type(parts.get("to", "")),
                "n": parts.get("n") or 1,
                "mode": f"Round::{_ROUNDINGS[suffix]}",
                **{flag: int(bool(parts.get(flag))) for flag in ("sat", "aligned")},
            }
            return type(rule)(*(text.format(**values) for text in vars(rule).values()))
    return None
