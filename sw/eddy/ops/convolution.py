"""Two-dimensional convolution: its options, and the choice of a kernel."""

from dataclasses import replace
from numbers import Real
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from eddy.base.errors import LaunchError
from eddy.runtime import DeviceArray
from eddy.runtime.checks import shown

from .checks import require_flags, require_integer
from .convolution_lanes import best_strip, on_lanes
from .convolution_plans import Patches, best_tiling, tilings
from .convolution_tiles import Tiling
from .elementwise import contiguous
from .epilogue import Epilogue
from .functions import FLOAT32
from .launches import Launch, run, tuned
from .operands import (
    Operand,
    decides_sums,
    operand_of,
    read_operands,
    refuse_scaled,
    require_pair,
    runs_on_array,
)
from .pipeline import Pipeline
from .product_options import ProductOptions
from .products import plan_matmul
from .windows import Axis, Convolution

MAX_STEP = 65_535
"""The largest stride, padding and dilation."""

Pair = int | tuple[int, int]


def conv2d(
    x: DeviceArray,
    w: DeviceArray,
    stride: Pair = 1,
    padding: int | tuple[Pair, Pair] = 0,
    *,
    dilation: Pair = 1,
    groups: int = 1,
    padding_value: float = 0,
    bias: DeviceArray | None = None,
    relu: bool = False,
    scale: float | DeviceArray | None = None,
    zero_point: int = 0,
    dtype: DTypeLike | None = None,
    tf32: bool = False,
    mixed: bool = False,
) -> DeviceArray:
    """A neural network's convolution, whose filters are not flipped.

    `x` is (images, height, width, channels), with or without the first. `w` is (height, width,
    channels of a group, filters). The result is like `x`, with a channel for each filter. `stride`,
    `padding` and `dilation` are one number or (down, across), and each of the two paddings may be
    (before, after). Types and the other options are as in `matmul`.
    """
    device, (images, weights) = read_operands("conv2d", x=x, w=w)
    require_flags("conv2d", tf32=tf32, mixed=mixed)
    refuse_scaled("conv2d", images, weights)
    require_pair("conv2d", images, weights, mixed)
    _check_shapes(images, weights, groups)
    down, across = _axes(images, weights, stride, padding, dilation)
    filler = _padding_value(images, padding_value)
    needs_no_array = groups > 1 and w.shape[2] == 1 and not device.config.matrix_dim
    on_array = not needs_no_array and runs_on_array("conv2d", device, images, weights, tf32=tf32)
    options = ProductOptions(
        "conv2d", decides_sums(images, weights), bias, relu, scale, zero_point, dtype
    )
    out = options.allocate((*x.shape[:-3], down.outputs, across.outputs, w.shape[3]))
    if out.size:
        epilogue = options.epilogue(out, down.outputs * across.outputs)
        run(plan_conv2d(images, weights, down, across, epilogue, on_array, int(groups), filler))
    return out


def plan_conv2d(
    images: Operand,
    weights: Operand,
    down: Axis,
    across: Axis,
    epilogue: Epilogue,
    on_array: bool,
    groups: int = 1,
    padding_value: Any = 0,
) -> list[Launch]:
    """For operands that have been checked. The result is (image, pixel, filter), and not empty.

    With `on_array`, the matrix unit takes it unless it is depthwise and the lanes are faster.
    """
    (x, copy_x), (w, copy_w) = contiguous(images.elements), contiguous(weights.elements)
    (count, pixels, filters), config = epilogue.out.shape, x.device.config
    shape = Convolution(down, across, count, groups, w.shape[2], filters // groups)
    padding = np.asarray(padding_value).astype(x.dtype)
    if down.is_pointwise and across.is_pointwise:
        if groups == 1 and not on_array:
            a, b = x.reshape(count, pixels, shape.channels), w.reshape(w.shape[2:])
            b = b.viewed(b.layout.broadcast((count, *b.shape)))
            product = plan_matmul(operand_of("x", a), operand_of("w", b), epilogue, on_array)
            return [*copy_x, *copy_w, *product]
        shape = _as_one_line(shape, epilogue.joins_batches)

    is_depthwise = groups > 1 and config.fpu and best_strip(config, shape, FLOAT32)
    if on_array and w.size and not is_depthwise:
        launch = _on_array(shape, images, weights, (x, w), padding, epilogue)
    else:
        # With no weights there is nothing to read or to multiply, in any type: only the epilogue.
        inputs = (x if x.size else None, w) if w.size else (None, None)
        launch = on_lanes(shape, images, weights, inputs, padding, epilogue)
    return [*copy_x, *copy_w, launch]


def _as_one_line(shape: Convolution, joins_images: bool) -> Convolution:
    """If each output sees only its own pixel, the pixels of all lines are just one long line."""
    joined = shape.images if joins_images else 1
    pixels = joined * shape.down.size * shape.across.size
    down, across = Axis(1, 1, 1, 0, 1), Axis(pixels, 1, 1, 0, pixels)
    return replace(shape, down=down, across=across, images=shape.images // joined)


def _on_array(
    shape: Convolution,
    images: Operand,
    weights: Operand,
    arrays: tuple[DeviceArray, DeviceArray],
    padding: NDArray[Any],
    epilogue: Epilogue,
) -> Launch:
    x, w = arrays
    config = x.device.config
    problem = config, shape, x.itemsize, w.itemsize, epilogue.joins_batches

    def plan(tiling: Tiling) -> Launch:
        macros: dict[str, int | str] = {
            **Pipeline(config).macros,
            "A_TYPE": images.c_type,
            "B_TYPE": weights.c_type,
            "PATCHES": isinstance(tiling, Patches),
            "FILLED": any(padding.tobytes()),
        }
        numbers = shape.argument(padding), tiling.argument
        return epilogue.launch(
            "conv2d",
            macros | shape.known(*numbers, epilogue.strides),
            (min(tiling.tiles, config.cores), (1 + tiling.drain_warps) * config.lanes),
            (x, w, *numbers),
            shape.multiply_adds,
        )

    formats = " by ".join(each.format.name.lower() for each in (images, weights))
    name = f"conv2d {shape}, {formats}{'' if epilogue.joins_batches else ', images apart'}"
    return tuned(x.device, name, best_tiling(*problem), lambda: tilings(*problem), plan)


def _check_shapes(x: Operand, w: Operand, groups: Any) -> None:
    groups = require_integer("conv2d", "groups", groups, 1, np.iinfo(np.int32).max)
    if len(x.shape) not in (3, 4) or len(w.shape) != 4 or x.shape[-1] != groups * w.shape[2]:
        channels = "the same channels" if groups == 1 else f"the channels of one of {groups} groups"
        raise LaunchError(
            f"conv2d: {x} and {w} do not match: x must be (images, height, width, channels), with "
            f"or without the first, and w (height, width, channels, filters), with {channels}"
        )
    if w.shape[3] % groups:
        raise LaunchError(f"conv2d: the filters of {w} do not divide into {groups} equal groups")


def _axes(x: Operand, w: Operand, stride: Any, padding: Any, dilation: Any) -> list[Axis]:
    paddings = [_numbers("padding", each, 0) for each in _both(padding)]
    strides, dilations = _numbers("stride", stride, 1), _numbers("dilation", dilation, 1)
    axes = list(map(Axis.padded, x.shape[-3:-1], w.shape[:2], strides, paddings, dilations))
    if any(axis.outputs < 1 for axis in axes):
        dilated = "" if dilations == (1, 1) else f", with dilation={dilation!r},"
        raise LaunchError(
            f"conv2d: the window of {w}{dilated} is larger than an image of {x} with "
            f"padding={padding!r}; pad it more"
        )
    return axes


def _both(value: Any) -> Any:
    return value if isinstance(value, tuple | list) and len(value) == 2 else (value, value)


def _numbers(name: str, value: Any, least: int) -> tuple[int, int]:
    a, b = (require_integer("conv2d", name, each, least, MAX_STEP) for each in _both(value))
    return a, b


def _padding_value(x: Operand, value: Any) -> Any:
    """Rounded to the type of the images."""
    dtype = x.elements.dtype
    if x.format.is_integer:
        limits = np.iinfo(dtype)
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        return require_integer("conv2d", "padding_value", whole, limits.min, limits.max)
    number = float(value) if isinstance(value, dtype.type) else value
    if isinstance(number, Real) and not isinstance(number, bool):
        magnitude: Any = abs(number)  # An integer may be too large for any float.
        finfo: Any = ml_dtypes.finfo
        if magnitude <= float(finfo(dtype).max):
            return float(number)
    raise LaunchError(
        f"conv2d: padding_value must be a finite number that {dtype} can hold, not {shown(value)}"
    )
