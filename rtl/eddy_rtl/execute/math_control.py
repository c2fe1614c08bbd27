"""How each multiply and FPU operation sets up a lane's one datapath, `factors + addend`."""

from enum import Enum, IntEnum
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data

from eddy_arch.operations import FpuOp, MultiplyOp, Unit


class Factors(Enum):
    """What the multiplier is given."""

    FLOATS = 0
    FLOAT = 1
    """The float `a`, and a power of two."""
    HALF = 2
    """The half `a`, and a power of two."""
    INTEGERS = 4
    INTEGER = 5
    """The integer `a`, and 1 or -1: the product is its magnitude."""


class Addend(Enum):
    NONE = 0
    B = 1
    C = 2


class Outcome(Enum):
    """Where the answer comes from."""

    SIMPLE = 0
    """The operation needs no arithmetic."""
    PRODUCT_LOW = 2
    PRODUCT_HIGH = 3
    SIGNED = 4
    UNSIGNED = 5
    SINGLE = 6
    HALF = 7


TO_INTEGER = (Outcome.SIGNED, Outcome.UNSIGNED)

CONTROL = data.StructLayout(
    {
        "factors": Factors,
        "signed_a": 1,
        "signed_b": 1,
        "negate_product": 1,
        "addend": Addend,
        "negate_addend": 1,
        "outcome": Outcome,
    }
)


def _row(factors: Factors, outcome: Outcome, **others: Any) -> data.Const:
    return CONTROL.const({"factors": factors, "outcome": outcome, **others})


def _fused(**signs: int) -> data.Const:
    return _row(Factors.FLOATS, Outcome.SINGLE, addend=Addend.C, **signs)


_MULTIPLY: dict[IntEnum, data.Const] = {
    MultiplyOp.MUL: _row(Factors.INTEGERS, Outcome.PRODUCT_LOW),
    MultiplyOp.MULH: _row(Factors.INTEGERS, Outcome.PRODUCT_HIGH, signed_a=1, signed_b=1),
    MultiplyOp.MULHSU: _row(Factors.INTEGERS, Outcome.PRODUCT_HIGH, signed_a=1),
    MultiplyOp.MULHU: _row(Factors.INTEGERS, Outcome.PRODUCT_HIGH),
}

_FPU: dict[IntEnum, data.Const] = {
    FpuOp.ADD: _row(Factors.FLOAT, Outcome.SINGLE, addend=Addend.B),
    FpuOp.SUB: _row(Factors.FLOAT, Outcome.SINGLE, addend=Addend.B, negate_addend=1),
    FpuOp.MUL: _row(Factors.FLOATS, Outcome.SINGLE),
    FpuOp.MADD: _fused(),
    FpuOp.MSUB: _fused(negate_addend=1),
    FpuOp.NMSUB: _fused(negate_product=1),
    FpuOp.NMADD: _fused(negate_product=1, negate_addend=1),
    FpuOp.TO_INT: _row(Factors.FLOAT, Outcome.SIGNED),
    FpuOp.TO_UINT: _row(Factors.FLOAT, Outcome.UNSIGNED),
    FpuOp.FROM_INT: _row(Factors.INTEGER, Outcome.SINGLE, signed_a=1),
    FpuOp.FROM_UINT: _row(Factors.INTEGER, Outcome.SINGLE),
    FpuOp.TO_HALF: _row(Factors.FLOAT, Outcome.HALF),
    FpuOp.FROM_HALF: _row(Factors.HALF, Outcome.SINGLE),
}


def decode(m: Module, unit: Value, op: Value) -> data.View:
    """The CONTROL of an operation. One with no row is SIMPLE."""
    control = Signal(CONTROL)
    # Decoding delays the multiplier, so it ignores the bits that no operation of the unit sets.
    with m.If(unit == Unit.MULTIPLY):
        _look_up(m, _MULTIPLY, op[: max(MultiplyOp).bit_length()], control)
    with m.Else():
        _look_up(m, _FPU, op[: max(FpuOp).bit_length()], control)
    return control


def _look_up(m: Module, table: dict[IntEnum, data.Const], op: Value, control: data.View) -> None:
    with m.Switch(op):
        for operation, row in table.items():
            with m.Case(operation):
                m.d.comb += control.eq(row)
