"""Takes back what clang lets the optimiser assume.

Where C++ leaves a result undefined, clang tells LLVM that the case cannot arise, or that its
result is *poison*. LLVM then deletes the tests and stores around it. Kernels meet such cases all
the time, in threads whose results nobody wants, and NVIDIA's GPUs give them plain values.

| Clang says                               | After this pass                                |
|------------------------------------------|------------------------------------------------|
| a signed sum or product does not overflow | it wraps                                       |
| a pointer stays inside its array          | it is a number                                 |
| an argument is set, and a reference valid | nothing is read before the program reads it    |
| a `bool` in memory is 0 or 1              | any byte but 0 is true                         |
| `__builtin_clz` is not given 0            | it gives the width                             |
| an index is inside a local array or table | a read outside gives some value, and keeps it  |
| the end of a function is not reached      | the kernel stops there with a fault            |

`arithmetic` and `unset` have the cases that need new code. What the user promises in so many
words, with `__restrict__` or `__builtin_assume`, stays.
"""

from ..ir import (
    I1,
    Function,
    Global,
    Instruction,
    Literal,
    Local,
    Module,
    Scalar,
    Struct,
    Value,
    Vector,
)
from .templates import expand

_PROMISES = ("nsw", "nuw", "nusw", "exact", "inbounds", "noundef", "nonnull", "dereferenceable")
_HAVE_A_POISON_SWITCH = ("llvm.ctlz.", "llvm.cttz.", "llvm.abs.")


def drop_assumptions(module: Module) -> None:
    for function in module.functions.values():
        function.flags = _without_promises(function.flags)
        for parameter in function.parameters:
            parameter.attributes = _without_promises(parameter.attributes)
        for each in function.instructions:
            _drop_promises(each)
        _read_any_byte_as_bool(function)
        _freeze_reads_by_index(function, module)
        _trap_where_unreachable(function)


def _without_promises(words: list[str]) -> list[str]:
    return [each for each in words if not each.startswith(_PROMISES)]


def _drop_promises(instruction: Instruction) -> None:
    instruction.flags = _without_promises(instruction.flags)
    instruction.attributes = {n: _without_promises(a) for n, a in instruction.attributes.items()}
    if instruction.callee.startswith(_HAVE_A_POISON_SWITCH):
        instruction.operands[-1] = Literal(I1, "false")
    # Clang itself computes with constants, and has made poison of a division such as `1 / 0`.
    instruction.operands = [
        Literal(each.type, "zeroinitializer") if each.text in ("poison", "undef") else each
        for each in instruction.operands
    ]


def _read_any_byte_as_bool(function: Function) -> None:
    """Clang loads a `bool` as a byte with a `range`, and keeps its lowest bit."""
    loads = set()

    def read(each: Instruction) -> list[Instruction] | None:
        if each.opcode == "load" and "range" in each.metadata:
            del each.metadata["range"]
            each.metadata.pop("noundef", None)
            loads.add(each.value)
        if each.opcode == "trunc" and each.type == I1 and (byte := each.operands[0]) in loads:
            return expand(each, f"%result = icmp ne {byte.type} %byte, 0", byte=byte)
        return None

    function.rewrite(read)


def _freeze_reads_by_index(function: Function, module: Module) -> None:
    """LLVM knows where these arrays end. `freeze` turns its poison into some fixed value."""
    arrays: set[Value] = {each.value for each in function.instructions if each.opcode == "alloca"}
    elements: set[Value] = set()

    def is_known(pointer: Value) -> bool:
        variable = module.variables.get(pointer.name) if isinstance(pointer, Global) else None
        return pointer in arrays or (variable is not None and variable.kind == "constant")

    def freeze(each: Instruction) -> list[Instruction] | None:
        if each.opcode == "getelementptr" and is_known(each.operands[0]):
            arrays.add(each.value)
            is_member = isinstance(each.type, Struct) and each.operands[1].number == 0
            if not is_member or each.operands[0] in elements:
                elements.add(each.value)
        reads_element = each.opcode == "load" and each.address in elements
        is_component = each.opcode in ("extractelement", "insertelement")
        if is_component and isinstance(each.operands[-1], Local):
            return _frozen(each)
        return _frozen(each) if reads_element and isinstance(each.type, Scalar | Vector) else None

    function.rewrite(freeze)


def _frozen(instruction: Instruction) -> list[Instruction]:
    type_ = instruction.value.type
    freeze = expand(instruction, f"%result = freeze {type_} %raw")
    instruction.result = f"{instruction.result}~raw"
    return [instruction, *freeze]


def _trap_where_unreachable(function: Function) -> None:
    """One with no source line is clang's own, and truly is."""
    for block in function.blocks:
        *before, last = block.instructions
        follows_call = bool(before) and before[-1].assembly is not None
        if last.opcode == "unreachable" and "dbg" in last.metadata and not follows_call:
            block.instructions[-1:-1] = expand(last, 'call void asm sideeffect "ebreak", ""()')
