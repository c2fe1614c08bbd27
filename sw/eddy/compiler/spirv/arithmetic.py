"""Instructions that treat each component alike: a row each, with helpers in `spirv/math.h`."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .errors import require
from .interface import Stage
from .shader import Step, expression
from .types import BOOL, FLOAT, INTEGER
from .values import Literal


class Row(NamedTuple):
    """The kinds of the operands and of the result. `fold` computes a specialisation constant."""

    operands: str
    result: str
    text: str
    fold: Callable[..., int] | None = None


def _signed(bits: int) -> int:
    return bits - (bits >> 31 << 32)


def _on_signed(function: Callable[[int, int], int]) -> Callable[[int, int], int]:
    return lambda a, b: function(_signed(a), _signed(b))


def _truncated(a: int, b: int) -> int:
    return int(a / b) if b else -1


def _as_half(bits: int) -> int:
    with np.errstate(all="ignore"):
        half = np.uint32(bits).view(np.float32).astype(np.float16)
    return bits & 1 << 31 if abs(half) < 2**-14 else int(half.astype(np.float32).view(np.uint32))


def _reciprocal(divisor: Literal) -> Literal:
    """The special-function unit would find it anew each time, and less exactly."""
    with np.errstate(all="ignore"):
        reciprocal = np.float32(1) / np.uint32(divisor.bits).view(np.float32)
    return Literal.of(FLOAT, int(reciprocal.view(np.uint32)))


def _calls(operands: str, result: str, **functions: str) -> dict[str, Row]:
    arguments = ", ".join(["{}"] * len(operands))
    return {name: Row(operands, result, f"{x}({arguments})") for name, x in functions.items()}


ROWS = {
    "SNegate": Row("u", "u", "-{}", operator.neg),
    "IAdd": Row("uu", "u", "{} + {}", operator.add),
    "ISub": Row("uu", "u", "{} - {}", operator.sub),
    "IMul": Row("uu", "u", "{} * {}", operator.mul),
    "UDiv": Row("uu", "u", "{} / {}", lambda a, b: a // b if b else -1),
    "UMod": Row("uu", "u", "{} % {}", lambda a, b: a % b if b else -1),
    "SDiv": Row("uu", "u", "int({}) / int({})", _on_signed(_truncated)),
    "SRem": Row("uu", "u", "int({}) % int({})", _on_signed(lambda a, b: a - b * _truncated(a, b))),
    "SMod": Row("uu", "u", "signed_modulo({}, {})", _on_signed(lambda a, b: a % b if b else -1)),
    "ShiftLeftLogical": Row("uu", "u", "{} << {} % 32", lambda a, b: a << b % 32),
    "ShiftRightLogical": Row("uu", "u", "{} >> {} % 32", lambda a, b: a >> b % 32),
    "ShiftRightArithmetic": Row("uu", "u", "int({}) >> {} % 32", lambda a, b: _signed(a) >> b % 32),
    "BitwiseOr": Row("uu", "u", "{} | {}", operator.or_),
    "BitwiseXor": Row("uu", "u", "{} ^ {}", operator.xor),
    "BitwiseAnd": Row("uu", "u", "{} & {}", operator.and_),
    "Not": Row("u", "u", "~{}", operator.invert),
    **_calls("uuuu", "u", BitFieldInsert="with_field"),
    **_calls("uuu", "u", BitFieldSExtract="field_of<int>", BitFieldUExtract="field_of<unsigned>"),
    **_calls("u", "u", BitReverse="__brev", BitCount="__popc"),
    "LogicalEqual": Row("bb", "b", "{} == {}", operator.eq),
    "LogicalNotEqual": Row("bb", "b", "{} != {}", operator.ne),
    "LogicalOr": Row("bb", "b", "{} | {}", operator.or_),
    "LogicalAnd": Row("bb", "b", "{} & {}", operator.and_),
    "LogicalNot": Row("b", "b", "!{}", operator.not_),
    "IEqual": Row("uu", "b", "{} == {}", operator.eq),
    "INotEqual": Row("uu", "b", "{} != {}", operator.ne),
    "FOrdEqual": Row("ff", "b", "{} == {}"),
    "FUnordNotEqual": Row("ff", "b", "{} != {}"),
    "FOrdNotEqual": Row("ff", "b", "__builtin_islessgreater({}, {})"),
    "FUnordEqual": Row("ff", "b", "!__builtin_islessgreater({}, {})"),
    **_calls("f", "b", IsNan="__builtin_isnan", IsInf="__builtin_isinf"),
    **_calls("f", "u", ConvertFToU="unsigned", ConvertFToS="int"),
    "ConvertSToF": Row("u", "f", "int({})"),
    "ConvertUToF": Row("u", "f", "{}"),
    "QuantizeToF16": Row("f", "f", "as_if_half({})", _as_half),
    "FNegate": Row("f", "f", "-{}"),
    "FAdd": Row("ff", "f", "{} + {}"),
    "FDiv": Row("ff", "f", "{} / {}"),
    "FSub": Row("ff", "f", "{} - {}"),
    **dict.fromkeys(("FMul", "VectorTimesScalar", "MatrixTimesScalar"), Row("ff", "f", "{} * {}")),
    **_calls("ff", "f", FMod="floored_remainder", FRem="truncated_remainder"),
}
for _name, _sign, _opposite, _test in (
    ("LessThan", "<", ">=", operator.lt),
    ("LessThanEqual", "<=", ">", operator.le),
    ("GreaterThan", ">", "<=", operator.gt),
    ("GreaterThanEqual", ">=", "<", operator.ge),
):
    ROWS[f"U{_name}"] = Row("uu", "b", f"{{}} {_sign} {{}}", _test)
    ROWS[f"S{_name}"] = Row("uu", "b", f"int({{}}) {_sign} int({{}})", _on_signed(_test))
    ROWS[f"FOrd{_name}"] = Row("ff", "b", f"{{}} {_sign} {{}}")
    ROWS[f"FUnord{_name}"] = Row("ff", "b", f"!({{}} {_opposite} {{}})")

_LIBRARY = (
    "Trunc Floor Ceil Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp2 Log2 Sqrt"
)
_GLSL = {
    **_calls("f", "f", **{name: f"{name.lower()}f" for name in _LIBRARY.split()}),
    **_calls("f", "f", Round="rintf", RoundEven="rintf", FAbs="fabsf", FSign="sign_of"),
    **_calls("f", "f", Exp="__expf", Log="__logf", InverseSqrt="rsqrtf"),
    "Fract": Row("f", "f", "{0} - floorf({0})"),
    "Radians": Row("f", "f", "{} * 0.017453292f"),
    "Degrees": Row("f", "f", "{} * 57.29578f"),
    **_calls("ff", "f", Atan2="atan2f", Pow="power_of"),
    **_calls("ff", "f", FMin="fminf", NMin="fminf", FMax="fmaxf", NMax="fmaxf"),
    "Step": Row("ff", "f", "!({1} < {0})"),
    **_calls("fff", "f", FClamp="eddy::clamped", NClamp="eddy::clamped", SmoothStep="smooth_step"),
    **_calls("fff", "f", Fma="fmaf"),
    "FMix": Row("fff", "f", "fmaf({1}, {2}, fmaf(-{0}, {2}, {0}))"),  # Exact at both ends.
    **_calls("fu", "f", Ldexp="ldexpf"),
    "SAbs": Row("u", "u", "max(int({0}), int(-{0}))"),
    "SSign": Row("u", "u", "min(max(int({}), -1), 1)"),
    **_calls("uu", "u", UMin="min", UMax="max"),
    "SMin": Row("uu", "u", "min(int({}), int({}))"),
    "SMax": Row("uu", "u", "max(int({}), int({}))"),
    "UClamp": Row("uuu", "u", "min(max({}, {}), {})"),
    "SClamp": Row("uuu", "u", "min(max(int({}), int({})), int({}))"),
    "FindILsb": Row("u", "u", "__ffs({}) - 1"),
    "FindUMsb": Row("u", "u", "31 - __clz({})"),
    "FindSMsb": Row("u", "u", "31 - __clz({0} ^ int({0}) >> 31)"),
}
ROWS |= {f"GLSL.{name}": row for name, row in _GLSL.items()}
FOLDED = {name for name, row in ROWS.items() if row.fold}

_UNFUSED = {
    "{} + {}": "__fadd_rn({}, {})",
    "{} - {}": "__fsub_rn({}, {})",
    "{} * {}": "__fmul_rn({}, {})",
}


def may_fuse(step: Step) -> bool:
    return "NoContraction" not in step.shader.module.decorations(step.id)


def _spread(parts: Sequence[str], count: int) -> Sequence[str]:
    """A scalar stands for a vector of itself."""
    require(len(parts) in (1, count), "its operands and its result differ in size")
    return parts if len(parts) == count else [*parts] * count


@expression(*ROWS)
def _componentwise(step: Step) -> Sequence[str]:
    row, count = ROWS[step.name], step.type.size
    step.gives(row.result * len(step.type.kinds))
    operands = [_spread(step.parts(n, kind), count) for n, kind in enumerate(row.operands)]
    text = row.text if row.result != FLOAT or may_fuse(step) else _UNFUSED.get(row.text, row.text)

    def component(*parts: str) -> str:
        bits = [each.bits for each in parts if isinstance(each, Literal)]
        if row.fold and len(bits) == len(parts):
            return Literal.of(row.result, int(row.fold(*bits)))
        if step.name == "FDiv" and isinstance(parts[1], Literal):
            return step.let(FLOAT, f"{parts[0]} * {_reciprocal(parts[1])}")
        return step.let(row.result, text.format(*parts))

    return list(map(component, *operands))


@expression("Select")
def _select(step: Step) -> Sequence[str]:
    step.gives_no_handle()
    conditions = _spread(step.parts(0, BOOL), len(step.type.kinds))
    first, second = (step.value(n, step.type).parts for n in (1, 2))
    return [
        (a if test.bits else b)
        if isinstance(test, Literal)
        else step.let(kind, f"{test} ? {a} : {b}")
        for kind, test, a, b in zip(step.type.kinds, conditions, first, second, strict=True)
    ]


@expression("Bitcast")
def _bitcast(step: Step) -> Sequence[str]:
    type_, parts = step.value(0)
    require(all(x.has in ({INTEGER}, {FLOAT}) for x in (type_, step.type)), "it takes numbers")
    if type_.has == step.type.has:
        return parts
    kind, function = (FLOAT, "as_float") if FLOAT in step.type.has else (INTEGER, "as_bits")
    return [
        Literal.of(kind, x.bits) if isinstance(x, Literal) else step.let(kind, f"{function}({x})")
        for x in parts
    ]


@expression("Any", "All")
def _any_or_all(step: Step) -> Sequence[str]:
    step.gives(BOOL)
    return [step.let(BOOL, (" | " if step.name == "Any" else " & ").join(step.parts(0, BOOL)))]


_LOW_AND_HIGH = {
    "IAddCarry": ("{0} + {1}", "{0} + {1} < {0}"),
    "ISubBorrow": ("{0} - {1}", "{0} < {1}"),
    "UMulExtended": ("{0} * {1}", "__umulhi({0}, {1})"),
    "SMulExtended": ("{0} * {1}", "__mulhi({0}, {1})"),
}


@expression(*_LOW_AND_HIGH)
def _two_words(step: Step) -> Sequence[str]:
    first = step.parts(0, INTEGER)
    pairs = list(zip(first, step.parts(1, INTEGER, len(first)), strict=True))
    step.gives(INTEGER * 2 * len(pairs))
    return [step.let(INTEGER, text.format(*x)) for text in _LOW_AND_HIGH[step.name] for x in pairs]


_DERIVATIVES = {
    "DPdx": "eddy::graphics::derivative_x({0})",
    "DPdy": "eddy::graphics::derivative_y({0})",
    "Fwidth": "fabsf(eddy::graphics::derivative_x({0})) + fabsf(eddy::graphics::derivative_y({0}))",
}


@expression(*(name + detail for name in _DERIVATIVES for detail in ("", "Fine", "Coarse")))
def _derivative(step: Step) -> Sequence[str]:
    """A coarse one may be a fine one."""
    step.needs(Stage.FRAGMENT)
    parts = step.parts(0, FLOAT)
    step.gives(FLOAT * len(parts))
    step.shader.quads.meet()
    name = step.name.removesuffix("Fine").removesuffix("Coarse")
    return [step.let(FLOAT, _DERIVATIVES[name].format(each)) for each in parts]
