"""The inputs of a product: their formats, and whether the array or the lanes multiply them."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from eddy.base.errors import LaunchError
from eddy.runtime import DeviceArray
from eddy.runtime.arrays import Owner
from eddy_arch.formats import Format

from .checks import device_of
from .functions import c_name
from .mx import MxArray

FORMATS: dict[np.dtype[Any], Format] = {
    np.dtype(np.int8): Format.INT8,
    np.dtype(np.uint8): Format.UINT8,
    np.dtype(np.float16): Format.FP16,
    np.dtype(np.float32): Format.TF32,
    np.dtype(ml_dtypes.bfloat16): Format.BF16,
    np.dtype(ml_dtypes.float8_e4m3fn): Format.E4M3,
    np.dtype(ml_dtypes.float8_e5m2): Format.E5M2,
    np.dtype(ml_dtypes.float4_e2m1fn): Format.FP4,
}
_C_TYPES = {
    Format.INT8: "int8_t",
    Format.UINT8: "uint8_t",
    Format.FP16: "__half",
    Format.BF16: "__nv_bfloat16",
}


@dataclass(frozen=True)
class Operand:
    """`axis` is that of `scales`, if it has any."""

    name: str
    type_name: str
    shape: tuple[int, ...]
    elements: DeviceArray
    scales: DeviceArray | None = None
    axis: int | None = None

    @property
    def format(self) -> Format:
        """What the array would take it for."""
        return (
            FORMATS[self.elements.dtype] if self.scales is None else Format[self.type_name.upper()]
        )

    @property
    def c_type(self) -> str:
        return _C_TYPES.get(self.format, f"eddy::{self.format.name.lower()}")

    def __str__(self) -> str:
        return f"{self.name} ({self.type_name}, shape {self.shape})"


def read_operands(operation: str, /, **arrays: Any) -> tuple[Owner, list[Operand]]:
    """Checks that all are on one device, and in a type that can be multiplied."""
    parts = {}
    for name, array in arrays.items():
        if not isinstance(array, MxArray):
            parts[name] = array
        elif isinstance(array.elements, DeviceArray):
            parts |= {name: array.elements, f"{name}.scales": array.scales}
        else:
            raise LaunchError(f"{operation}: {name} is on the host; pass {name}.to(dev)")
    device = device_of(operation, **parts)

    plain = {name: array for name, array in arrays.items() if not isinstance(array, MxArray)}
    if any(array.dtype not in FORMATS for array in plain.values()):
        found = " and ".join(f"{name} is {array.dtype}" for name, array in plain.items())
        raise LaunchError(
            f"{operation}: {found}, but the types that can be multiplied are "
            f"{', '.join(map(str, FORMATS))}; convert with astype"
        )
    return device, [operand_of(name, array) for name, array in arrays.items()]


def operand_of(name: str, array: Any) -> Operand:
    if isinstance(array, DeviceArray):
        return Operand(name, str(array.dtype), array.shape, array)
    return Operand(name, array.format, array.shape, array.elements, array.scales, array.axis)


def lane_types(a: Operand, b: Operand) -> dict[str, int | str]:
    """The macros for a product on the lanes."""
    return {"A_TYPE": c_name(a.elements.dtype), "B_TYPE": c_name(b.elements.dtype)}


def require_same_type(operation: str, first: Operand, second: Operand, advice: str = "") -> None:
    if first.format != second.format:
        raise LaunchError(
            f"{operation}: {first} and {second} differ in type; convert one with astype{advice}"
        )


def require_pair(operation: str, a: Operand, b: Operand, mixed: bool) -> None:
    """Types must be the same, unless they are to be `mixed` and the device can do that."""
    alike = a.format.is_integer == b.format.is_integer
    if not (alike or a.elements.device.config.mixed_products):
        require_same_type(operation, a, b, ", since this device has mixed_products=False")
    elif not mixed:
        require_same_type(operation, a, b, ", or pass mixed=True")


def decides_sums(a: Operand, b: Operand) -> Operand:
    """The sums are floats if either operand is."""
    return b if a.format.is_integer else a


def refuse_scaled(operation: str, *operands: Operand) -> None:
    for each in operands:
        if each.format.is_scaled:
            raise LaunchError(f"{operation}: {each} is in an MX format, which only matmul takes")


def runs_on_array(operation: str, device: Owner, *operands: Operand, tf32: bool) -> bool:
    """False for FP32 that is to keep its precision. Refuses what the device's array lacks."""
    if singles := [each for each in operands if each.format is Format.TF32 and not tf32]:
        if len(singles) == len(operands):
            return False
        raise LaunchError(
            f"{operation}: {' and '.join(map(str, operands))} mix only on the matrix unit, which "
            "drops the low 13 bits of float32; pass tf32=True to allow that"
        )
    for each in operands:
        require_format(operation, device, each.format, str(each))
    return True


def require_format(operation: str, device: Owner, format: Format, user: str) -> None:
    config, name = device.config, format.name.lower()
    if not config.matrix_dim:
        raise LaunchError(
            f"{operation}: {user} needs the matrix unit's {name}, but this device has no matrix "
            "unit (matrix_dim=0); set matrix_dim to 4, 8 or 16, or use float32 on the lanes"
        )
    if format not in config.formats:
        raise LaunchError(
            f"{operation}: {user} needs the format {name}, but this device's matrix unit has only "
            f'matrix_formats="{config.matrix_formats}"; add {name} to them, or convert the input'
        )
