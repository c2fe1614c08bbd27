"""Checks a launch's arguments against the kernel's signature, and packs them."""

import math
import operator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from eddy.base.errors import BadValue, LaunchError
from eddy.base.sizes import round_up
from eddy.compiler import Kind, Parameter, Signature
from eddy_arch.memory_map import SHARED_ALIGNMENT, SHARED_BASE

from .arrays import DeviceArray, Owner
from .checks import shown
from .driver import max_argument_bytes
from .elements import fits, is_mixed
from .opencl_handles import opencl_argument
from .shapes import device_dtype, host_array
from .texture_handles import Handle, wipe_dropped

_OF_IMAGES = Kind.IMAGE, Kind.SAMPLER


@dataclass(frozen=True)
class LocalMemory:
    """The argument for an OpenCL `__local` pointer: this many bytes for each block."""

    nbytes: int

    def __post_init__(self) -> None:
        if not isinstance(self.nbytes, Integral) or self.nbytes < 0:
            raise LaunchError(f"LocalMemory takes a number of bytes, not {shown(self.nbytes)}")


@dataclass(frozen=True)
class Encoded:
    """An argument as the kernel reads it. A whole program's arguments have no types to check."""

    data: bytes


@dataclass(frozen=True)
class Packed:
    data: bytes
    shared_bytes: int
    """Of a block, with that of the `LocalMemory` arguments."""


class _Refused(Exception):
    """Says what an argument must be."""


def pack(device: Owner, signature: Signature, args: object, shared_bytes: int) -> Packed:
    """`LocalMemory` is placed from `shared_bytes` on."""
    if not isinstance(args, tuple | list):
        raise LaunchError(f"args must be a tuple, such as (x,), not {_describe(args)}")
    if len(args) != (wanted := len(signature.parameters)):
        plural = "" if wanted == 1 else "s"
        raise LaunchError(f"{signature} takes {wanted} argument{plural}, but got {len(args)}")
    if signature.argument_bytes > (most := max_argument_bytes(device.config)):
        raise LaunchError(
            f"the arguments of {signature.name} take {signature.argument_bytes:,} bytes, but at "
            f"most {most:,} fit; pass large structs by pointer"
        )
    wipe_dropped(device.driver)
    data = bytearray(signature.argument_bytes)
    for number, (parameter, value) in enumerate(zip(signature.parameters, args, strict=True), 1):
        try:
            if isinstance(value, Encoded):
                encoded = value.data
            elif isinstance(value, Handle) or parameter.kind in _OF_IMAGES:
                encoded = _handle(device, parameter, value)
            elif parameter.kind is Kind.LOCAL:
                encoded = _address(SHARED_BASE + shared_bytes)
                shared_bytes += round_up(_local_bytes(value), SHARED_ALIGNMENT)
            elif parameter.kind is Kind.POINTER:
                encoded = _address(_pointer(device, parameter, value))
            elif parameter.width > 1 and _is_row(value):
                encoded = _vector(parameter, value)
            else:
                encoded = _BY_VALUE[parameter.kind](parameter.dtype, value)
        except _Refused as refusal:
            raise LaunchError(
                f"argument {number} of {signature.name} ({parameter}) is {_describe(value)}, "
                f"but {refusal}"
            ) from None
        data[parameter.offset : parameter.offset + len(encoded)] = encoded
    return Packed(bytes(data), shared_bytes)


def _describe(value: object) -> str:
    if isinstance(value, DeviceArray):
        return f"a device array of {value.dtype}"
    if isinstance(value, np.ndarray):
        return f"a NumPy array of {value.dtype}"
    if isinstance(value, np.void):
        return f"a record of {value.dtype}"
    return shown(value)


def _address(address: int) -> bytes:
    # Local memory past the end of the address space is refused later, for its size.
    return (address % 2**32).to_bytes(4, "little")


def _handle(device: Owner, parameter: Parameter, value: object) -> bytes:
    if not isinstance(value, Handle):
        raise _Refused("must be an eddy.texture.TextureObject, or for an image a SurfaceObject")
    if value.driver is not device.driver:
        raise _Refused("belongs to another device; make one there")
    if parameter.kind in _OF_IMAGES:
        try:
            return _address(opencl_argument(parameter, value))
        except BadValue as error:
            raise _Refused(error) from None
    if parameter.kind is not Kind.INTEGER or parameter.dtype.itemsize != 8:
        raise _Refused("only a cudaTextureObject_t or a cudaSurfaceObject_t takes one")
    return _address(value.address)


def _local_bytes(value: object) -> int:
    if not isinstance(value, LocalMemory):
        raise _Refused("must be an eddy.LocalMemory(nbytes)")
    return int(value.nbytes)


def _pointer(device: Owner, parameter: Parameter, value: object) -> int:
    if value is None:
        return 0
    if not isinstance(value, DeviceArray):
        raise _Refused("must be a device array from asarray, zeros or empty, or None for null")
    if value.device is not device:
        raise _Refused("belongs to another device; copy it with asarray(array.get())")
    if not value.layout.is_contiguous:
        raise _Refused("is a view with gaps or in another order; pass its copy()")
    if parameter.width > 1:
        _check_vectors(parameter, value)
    elif parameter.element is not None:
        _check_elements(parameter.element, value)
    return value.memory.address


def _check_vectors(parameter: Parameter, array: DeviceArray) -> None:
    """OpenCL's, as components or whole. Only a plain `uchar*` stands for any bytes."""
    component = np.dtype(np.uint8) if parameter.element is None else parameter.element
    is_scalar = array.itemsize == component.itemsize
    if parameter.width == 3 and array.ndim > 1 and array.shape[-1] == 3 and is_scalar:
        raise _Refused(
            "a vector of 3 takes the room of 4; pad the rows, or keep the bytes with .ravel()"
        )
    stored = parameter.width + (parameter.width == 3)
    if not fits(array.dtype, np.dtype((component, stored))):
        _check_elements(component, array)


def _check_elements(element: np.dtype[Any], array: DeviceArray) -> None:
    if fits(array.dtype, element):
        return
    if array.dtype == np.uint8 and is_mixed(element) and array.nbytes % element.itemsize == 0:
        return  # Records that were packed by hand.
    if element.names is None:
        wanted, advice = f"elements of {element}", "convert the values with .astype(dtype)"
    else:
        wanted = f"records of {element.itemsize} bytes, {element}"
        advice = "give the array that type, or that of the members if they have only one"
    raise _Refused(f"the kernel reads {wanted}; {advice}, or keep the bytes with .view(dtype)")


def _scalar(value: Any) -> Any:
    """A Python number for a NumPy or ml_dtypes one, and None for a scalar that is no real one."""
    if isinstance(value, np.generic | np.ndarray) and value.shape == ():
        return value.item() if value.dtype.kind in "biufV" else None
    return value


def _integer(dtype: np.dtype[Any], value: Any) -> bytes:
    if not isinstance(number := _scalar(value), Integral):
        raise _Refused("must be an integer")
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= (whole := operator.index(number)) <= high:
        raise _Refused(f"must be from {low} to {high}")
    return whole.to_bytes(dtype.itemsize, "little", signed=low < 0)


def _boolean(dtype: np.dtype[Any], value: Any) -> bytes:
    return _integer(np.dtype(bool), value)


def _float(dtype: np.dtype[Any], value: Any) -> bytes:
    if isinstance(value, np.generic) and value.dtype == dtype:
        return value.tobytes()  # With a NaN's payload.
    if not isinstance(number := _scalar(value), Real):
        raise _Refused("must be a real number")
    try:
        with np.errstate(over="ignore"):
            rounded = np.array(float(number)).astype(dtype)
        if math.isfinite(number) and not np.isfinite(rounded):
            raise OverflowError
    except OverflowError:
        raise _Refused(f"is too large for {dtype}") from None
    return rounded.tobytes()


def _is_row(value: object) -> bool:
    is_numbers = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.names is None
    return is_numbers or isinstance(value, tuple | list)


def _vector(parameter: Parameter, components: Any) -> bytes:
    if len(components) not in (parameter.width, *parameter.dtype.shape):
        raise _Refused(f"must have {parameter.width} components")
    scalar = parameter.dtype.base
    encode = _float if scalar.kind == "f" else _integer
    return b"".join(encode(scalar, each) for each in components)


def _struct(dtype: np.dtype[Any], value: Any) -> bytes:
    if not isinstance(value, np.generic | np.ndarray) or value.dtype.hasobject:
        raise _Refused(f"must be a NumPy record of {dtype}")
    if value.nbytes != dtype.itemsize:
        raise _Refused(
            f"must have {dtype.itemsize} bytes, not {value.nbytes}; "
            f"make its dtype with align=True, as {dtype}"
        )
    if dtype.itemsize and value.dtype != np.uint8:
        given = device_dtype(value.dtype)
        if not fits(np.dtype([("", given, value.size)]) if given.names else given, dtype):
            raise _Refused(
                f"its fields must have the types of {dtype}; convert them, or keep the bytes "
                "with .view(dtype)"
            )
    return host_array(value).tobytes()


_BY_VALUE = {Kind.BOOL: _boolean, Kind.INTEGER: _integer, Kind.FLOAT: _float, Kind.STRUCT: _struct}
