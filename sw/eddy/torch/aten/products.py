"""Matrix products, attention, and convolutions with their gradients."""

import math
from collections.abc import Sequence

import numpy as np

from eddy import nn
from eddy.base.errors import LaunchError
from eddy.nn import Tensor
from eddy.ops.functions import carried

from .elementwise import scaled
from .table import Result, lowers


@lowers("mm.default", "bmm.default", "_int_mm")
def matmul(out: Result, a: Tensor, b: Tensor) -> Tensor:
    return nn.matmul(a, b, out.dtype)


@lowers("_weight_int8pack_mm")
def matmul_by_codes(out: Result, x: Tensor, codes: Tensor, scales: Tensor) -> Tensor:
    return nn.matmul(x, codes.transpose().astype(x.dtype), carried(out.dtype)) * out.operand(scales)


@lowers("addmm.default")
def add_matmul(
    out: Result, bias: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    """With a `beta` of 0, not even a NaN in `bias` counts."""
    product = scaled(out, nn.matmul(a, b, carried(out.dtype)), alpha)
    return product + scaled(out, bias, beta) if beta else product


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    out: list[Result],
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout: float = 0,
    is_causal: bool = False,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> list[Tensor | None]:
    """The second result is only for PyTorch's own gradient, which `decompositions` replaces."""
    if dropout:
        raise LaunchError("PyTorch's fused attention for the CPU takes no dropout")
    scale = 1 / math.sqrt(q.shape[-1]) if scale is None else scale
    return [nn.attention(q, k, v, scale, attn_mask, causal=is_causal), None]


@lowers("convolution")
def convolution(
    out: Result,
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Tensor:
    window = _Window(w, strides, padding, dilations, groups)
    y = window.spread(x, w, out.shape) if transposed else window.gather(x, w)
    if bias is None:
        return y
    return out.operand(y) + out.operand(bias)[(..., *[None] * (x.ndim - 2))]


@lowers("convolution_backward")
def convolution_backward(
    out: list[Result | None],
    gradient: Tensor,
    x: Tensor,
    w: Tensor,
    bias_sizes: Sequence[int] | None,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    wanted: Sequence[bool],
) -> list[Tensor]:
    """By the images, the weights and the bias. A plan leaves out those that nothing uses."""
    window = _Window(w, strides, padding, dilations, groups)
    by_bias = nn.reduce("add", gradient, [0, *range(2, x.ndim)])
    if transposed:
        return [window.gather(gradient, w), window.by_weights(gradient, x), by_bias]
    return [window.spread(gradient, w, x.shape), window.by_weights(x, gradient), by_bias]


def for_each_axis(numbers: int | Sequence[int], rank: int) -> list[int]:
    """One number may stand for all."""
    return [int(each) for each in np.broadcast_to(numbers, rank)]


class _Window:
    """How a convolution's filters slide over its images."""

    def __init__(
        self,
        w: Tensor,
        strides: Sequence[int],
        padding: Sequence[int],
        dilations: Sequence[int],
        groups: int,
    ) -> None:
        self._shape, self._groups, rank = w.shape, groups, w.ndim - 2
        self._strides, self._dilations = (for_each_axis(x, rank) for x in (strides, dilations))
        self._padding = [(each, each) for each in for_each_axis(padding, rank)]

    def gather(self, images: Tensor, w: Tensor) -> Tensor:
        """The convolution, with its sums not yet rounded."""
        sliding = self._strides, self._padding, self._dilations, self._groups
        return nn.conv(images, w, *sliding, dtype=carried(images.dtype))

    def spread(self, features: Tensor, w: Tensor, shape: Sequence[int]) -> Tensor:
        """Its transpose, to images of this shape. No window may have reached their last pixels."""
        cuts = []
        for n, (before, _) in enumerate(self._padding):
            steps, taps = features.shape[2 + n] - 1, w.shape[2 + n] - 1
            reached = steps * self._strides[n] + taps * self._dilations[n] + 1
            cuts.append((before, reached - before - shape[2 + n]))
        return nn.conv_transpose(features, w, self._strides, cuts, self._dilations, self._groups)

    def by_weights(self, images: Tensor, features: Tensor) -> Tensor:
        """For each group, (filter, pixel) times (pixel, channel and tap), over all images."""
        (filters, channels, *taps), groups = self._shape, self._groups
        count, _, *sides = features.shape
        patches = nn.windows(nn.pad(images, self._padding), taps, self._strides, self._dilations)
        patches = patches[(slice(None), slice(None), *map(slice, sides))]
        patches = patches.reshape((count, groups, channels, *sides, *taps))
        pixels = count * math.prod(sides)
        right = patches.moveaxis(2, 2 + len(sides)).moveaxis(1, 0)
        right = right.reshape((groups, pixels, channels * math.prod(taps)))
        left = features.moveaxis(1, 0).reshape((groups, filters // groups, pixels))
        return nn.matmul(left, right).reshape(self._shape)
