"""The special-function unit's instructions, which `sfu.h` reaches by calling `__eddy_sfu_NAME`."""

from eddy_arch import Config

from ..ir import FLOAT, Instruction, Module, Vector
from .templates import declare_pure, expand

_PREFIX = "__eddy_sfu_"
_RECIPROCAL = f"{_PREFIX}rcp"
_APPROXIMATE = "arcp"
"""Clang's mark on the user's arithmetic under `--use_fast_math`. The library's never has it."""


def describe_special_functions(module: Module, config: Config) -> None:
    """Their calls may move and merge, and a marked division of floats becomes one."""

    def approximate(each: Instruction) -> list[Instruction] | None:
        if _APPROXIMATE not in each.flags:
            return None
        each.flags.remove(_APPROXIMATE)  # Or LLVM would take liberties with `double` too.
        # Stored IR may have been marked for another GPU.
        return _by_reciprocal(each) if each.opcode == "fdiv" and config.has_sfu else None

    module.rewrite(approximate)
    for call in module.instructions:
        if call.callee.startswith(_PREFIX):
            call.options.clear()
            declare_pure(module, call.callee, FLOAT, FLOAT)


def expand_special_functions(module: Module) -> None:
    """After optimisation, since assembly cannot be declared safe to move."""

    def instruction(call: Instruction) -> list[Instruction] | None:
        if not call.callee.startswith(_PREFIX):
            return None
        assembly = f'asm "f{call.callee.removeprefix(_PREFIX)}.s $0, $1", "=f,f"'
        code = f"%result = call float {assembly}(float %x) nounwind memory(none)"
        return expand(call, code, x=call.arguments[0])

    module.rewrite(instruction)


def _by_reciprocal(each: Instruction) -> list[Instruction] | None:
    type_ = each.type
    if FLOAT != (type_.element if isinstance(type_, Vector) else type_):
        return None
    if isinstance(type_, Vector):
        code, inverse = "", "zeroinitializer"
        for n in range(type_.count):
            code += f"""
                %divisor{n} = extractelement {type_} %b, i32 {n}
                %inverse{n} = call float @{_RECIPROCAL}(float %divisor{n})
                %inverses{n} = insertelement {type_} {inverse}, float %inverse{n}, i32 {n}
            """
            inverse = f"%inverses{n}"
    else:
        code, inverse = f"%inverse = call float @{_RECIPROCAL}(float %b)\n", "%inverse"
    a, b = each.operands
    return expand(each, f"{code}%result = fmul {type_} %a, {inverse}", a=a, b=b)
