"""Gives conversions, shifts and divisions a result for all operands: that of NVIDIA's GPUs.

| Case                                | Result                                            |
|-------------------------------------|---------------------------------------------------|
| a float outside the range of `int`  | the nearest end of the range, and so for 64 bits  |
| a float to `char` or `short`        | the low bits of the conversion to 32 bits         |
| a NaN                               | 0 from `float` to 32 bits, otherwise the top bit  |
| a shift by the width or more        | all bits are shifted out                          |
| a shift's count of 64 bits          | only its low 32 bits count                        |
| two shifts that rotate 32 bits      | a rotation, whatever the count is                 |
| division by zero, and its remainder | all ones: 32 of them if the dividend fits 32 bits |
| the least integer over -1           | itself, with the remainder 0                      |

OpenCL leaves these open too, but for its shifts, whose counts clang has already masked.
"""

from ..ir import DOUBLE, I1, I32, I64, Instruction, Module, Scalar, Type, Vector
from .rotations import find_rotations
from .templates import declare_pure, expand

_DIVIDE = {"sdiv": "__eddy_div", "udiv": "__eddy_divu"}
"""The lanes' instructions, as functions. They give those results, where LLVM's would not."""
_LONG = "__eddy_long_"
"""Starts the names of the functions in `eddy/division.h`."""


def define_arithmetic(module: Module) -> None:
    for name in _DIVIDE.values():
        declare_pure(module, name, I32, I32, I32)
    for function in module.defined_functions:
        find_rotations(function)
        if not function.name.startswith(_LONG):
            function.rewrite(_long_division)
    module.rewrite(_defined)


def expand_divisions(module: Module) -> None:
    """After optimisation, since assembly cannot be declared safe to move."""

    def divide(call: Instruction) -> list[Instruction] | None:
        if call.callee not in _DIVIDE.values():
            return None
        assembly = f'asm "{call.callee.removeprefix("__eddy_")} $0, $1, $2", "=r,r,r"'
        a, b = call.arguments
        code = f"%result = call i32 {assembly}(i32 %a, i32 %b) nounwind memory(none)"
        return expand(call, code, a=a, b=b)

    module.rewrite(divide)


def _long_division(each: Instruction) -> list[Instruction] | None:
    if each.opcode not in ("sdiv", "udiv", "srem", "urem") or each.type != I64:
        return None
    a, b = each.operands
    if b.number and b.number.bit_count() == 1:
        return None
    return expand(each, f"%result = call i64 @{_LONG}{each.opcode}(i64 %a, i64 %b)", a=a, b=b)


def _defined(each: Instruction) -> list[Instruction] | None:
    # Clang would fold the instruction on a constant, so it is told to call the intrinsic instead.
    conversion = each.callee.split(".")[1] if each.callee.startswith("llvm.fpto") else each.opcode
    if conversion in ("fptosi", "fptoui"):
        source = each.operands[-1]
        return expand(each, _conversion(conversion, source.type, each.type), a=source)
    if each.opcode in ("shl", "lshr", "ashr"):
        a, b = each.operands
        is_narrow = b.number is not None and 0 <= b.number < _bits(b.type)
        return None if is_narrow else expand(each, _shift(each.opcode, each.type), a=a, b=b)
    if each.opcode in ("sdiv", "udiv", "srem", "urem"):
        a, b = each.operands
        is_safe = b.number not in (None, 0, -1)
        return None if is_safe else expand(each, _division(each.opcode, each.type), a=a, b=b)
    return None


def _bits(type_: Type) -> int:
    assert isinstance(type_, Scalar | Vector)
    return type_.element.bits


def _like(type_: Type, element: Scalar) -> Type:
    """`element`, or a vector of them if `type_` is a vector."""
    return Vector(type_.count, element) if isinstance(type_, Vector) else element


def _constant(type_: Type, number: int) -> str:
    return f"splat ({type_.element} {number})" if isinstance(type_, Vector) else str(number)


def _low_word(type_: Type) -> str:
    return _constant(type_, 0xFFFFFFFF if _bits(type_) > 32 else -1)


def _conversion(opcode: str, source: Type, result: Type) -> str:
    bits = max(_bits(result), 32)
    wide, truth = _like(result, Scalar(f"i{bits}")), _like(result, I1)
    code = f"%saturated = call {wide} @llvm.{opcode}.sat({source} %a)\n"
    value = "%saturated"
    if bits > 32 or _bits(source) >= DOUBLE.bits:
        top_bit, value = _constant(wide, -(1 << bits - 1)), "%wide"
        code += f"""
            %is.nan = fcmp uno {source} %a, %a
            %wide = select {truth} %is.nan, {wide} {top_bit}, {wide} %saturated
        """
    return code + f"%result = {'bitcast' if wide == result else 'trunc'} {wide} {value} to {result}"


def _shift(opcode: str, type_: Type) -> str:
    last = _constant(type_, _bits(type_) - 1)
    code = f"%count = and {type_} %b, {_low_word(type_)}"
    if opcode == "ashr":
        return f"""{code}
            %clamped = call {type_} @llvm.umin({type_} %count, {type_} {last})
            %result = ashr {type_} %a, %clamped
        """
    return f"""{code}
        %shifted = {opcode} {type_} %a, %count
        %is.wide = icmp ugt {type_} %count, {last}
        %result = select {_like(type_, I1)} %is.wide, {type_} zeroinitializer, {type_} %shifted
    """


def _division(opcode: str, type_: Type) -> str:
    """LLVM's own instruction is given a divisor of 1 wherever it would have no result."""
    truth, divide = _like(type_, I1), f"{opcode[0]}div"
    one, ones = _constant(type_, 1), _constant(type_, -1)
    code = f"%by.zero = icmp eq {type_} %b, zeroinitializer\n"
    unsafe, guarded = "%by.zero", "%guarded" if type_ == I32 else "%result"
    if divide == "sdiv":
        unsafe = "%unsafe"
        code += f"""
            %is.least = icmp eq {type_} %a, {_constant(type_, -(1 << _bits(type_) - 1))}
            %negates = icmp eq {type_} %b, {ones}
            %overflows = and {truth} %is.least, %negates
            %unsafe = or {truth} %by.zero, %overflows
        """
    code += f"""
        %divisor = select {truth} {unsafe}, {type_} {one}, {type_} %b
        %plain = {opcode} {type_} %a, %divisor
        %is.long = icmp ugt {type_} %a, {_low_word(type_)}
        %ones = select {truth} %is.long, {type_} {ones}, {type_} {_low_word(type_)}
        {guarded} = select {truth} %by.zero, {type_} %ones, {type_} %plain
    """
    if type_ != I32:
        return code
    # Those guards vanish once the divisor is a constant. For any other, the lanes need none.
    # A remainder is taken from the quotient, so that `a / b` and `a % b` share one division.
    code += f"%quotient = call i32 @{_DIVIDE[divide]}(i32 %a, i32 %b)\n"
    native = "%quotient"
    if opcode != divide:
        native = "%remainder"
        code += """
            %product = mul i32 %quotient, %b
            %difference = sub i32 %a, %product
            %remainder = select i1 %by.zero, i32 -1, i32 %difference
        """
    return f"""{code}
        %is.constant = call i1 @llvm.is.constant(i32 %b)
        %result = select i1 %is.constant, i32 %guarded, i32 {native}
    """
