"""Attention: as one node for the matrix unit, and written out for a GPU that cannot take that."""

import math

import numpy as np

from eddy.base.errors import LaunchError
from eddy.ops.attention_blocks import Work, fitting_blocks
from eddy.ops.attention_plans import MASK_TYPES, MAX_SCALE, MIN_SCALE, has_whole_rows
from eddy.ops.functions import FLOAT32
from eddy.ops.operands import FORMATS
from eddy.runtime.layouts import Shape
from eddy_arch import Config
from eddy_arch.formats import Format

from .nodes import Attention
from .products import matmul
from .reductions import reduce, widened
from .scopes import current_precision, operand_type
from .sources import arange
from .tensor import Tensor, apply, before_copy


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    scale: float,
    mask: Tensor | None = None,
    *,
    causal: bool = False,
    lengths: Tensor | None = None,
) -> Tensor:
    """`softmax(q @ k.T * scale + mask) @ v`, for (..., heads, sequence, size), as `ops.attention`.

    `k` and `v` may have fewer heads, each for a group of those of `q`. A `bool` mask is true for
    the keys that a query sees. A query that sees none gives zeros. `lengths` is broadcast to the
    sides before the heads, and says how many keys each sequence has. With `causal`, query `i` sees
    keys 0 to `i`; with `lengths` too, the queries are the last of their sequence.
    """
    if min(q.ndim, k.ndim, v.ndim) < 2:
        raise LaunchError(f"attention needs (..., sequence, size), not {q}, {k} and {v}")
    if lengths is not None:
        lengths = lengths.astype(np.int32)[(..., *[None] * min(q.ndim, 3))]
    k, v = _unrepeated(q, k, v)
    written = _written_out(q, k, v, scale, mask, causal, lengths)
    dtype, tf32 = operand_type(q.dtype), current_precision() == "tf32"
    has_format = dtype in FORMATS and not FORMATS[dtype].is_integer and (tf32 or dtype != FLOAT32)
    *batch, heads, queries, values = (1, 1, *written.shape)
    shared, keys, size = (1, *k.shape)[-3:]
    is_usual = (1, *v.shape)[-3] == shared and queries == q.shape[-2] and written.size and k.size
    is_alike = q.dtype == k.dtype == v.dtype and (mask is None or mask.dtype in MASK_TYPES)
    if not (has_format and is_usual and is_alike and MIN_SCALE <= scale <= MAX_SCALE):
        return written.astype(q.dtype)

    arrays = [
        _by_heads(q.astype(dtype), (*batch, heads, queries, size)),
        _by_heads(k.astype(dtype), (*batch, shared, keys, size)),
        _by_heads(v.astype(dtype), (*batch, shared, keys, values)),
        *([] if mask is None else [_by_heads(mask, (*batch, heads, queries, keys))]),
        *([] if lengths is None else [_by_heads(lengths, (*batch, heads, 1, 1))]),
    ]
    shape, views = (math.prod(batch) * heads, queries, values), tuple(x.view for x in arrays)
    options = scale, causal, mask is not None, lengths is not None
    node = Attention(shape, FLOAT32, tf32, *options, written.copy().node, arrays=views)
    return Tensor(*node.whole).reshape(written.shape).astype(q.dtype)


def suits_array(node: Attention, config: Config) -> bool:
    """Whether the GPU has what one kernel needs, with no scores computed twice."""
    q, _, v, *more = node.arrays
    formats = {FORMATS[q.node.dtype], Format.FP16}
    if not (config.matrix_dim and config.fpu and formats <= set(config.formats)):
        return False
    work = Work.of(*((each.layout, each.node.dtype) for each in (q, v, *more[: node.has_mask])))
    return any(block.values == work.values for block in fitting_blocks(config, work))


def _unrepeated(q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """Many models copy each head of keys and values for its group of queries. This undoes that."""
    heads = k.shape[-3] if min(q.ndim, k.ndim, v.ndim) > 2 else 0
    if heads and q.shape[-3] == heads == v.shape[-3]:
        for group in (each for each in range(heads, 1, -1) if heads % each == 0):
            keys, values = (_first_of_groups(each, group) for each in (k, v))
            if keys is not None and values is not None:
                return keys, values
    return k, v


def _first_of_groups(x: Tensor, group: int) -> Tensor | None:
    """One head of each group, if the others are copies of it."""
    *batch, heads, rows, columns = x.shape
    grouped = x.layout.reshape((*batch, heads // group, group, rows, columns))
    source = before_copy(x.viewed(grouped)) if grouped else None
    if source is None or source.layout.strides[-3] or source.dtype != x.dtype:
        return None
    return source.along(-3, 0)


def _by_heads(x: Tensor, shape: Shape) -> Tensor:
    """Broadcast, as (sequence, head, row, column), and laid out as the kernel can read it."""
    x = x.in_memory().broadcast_to((*x.shape[:-1], shape[-1]))
    x = x if has_whole_rows(x.layout) else x.copy()
    return x.broadcast_to(shape).reshape((math.prod(shape[:-3]), *shape[-3:]))


def _written_out(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    scale: float,
    mask: Tensor | None,
    causal: bool,
    lengths: Tensor | None,
) -> Tensor:
    """Widened. It keeps all the scores in memory."""
    scores = _grouped_matmul(q, k.moveaxis(-1, -2)) * scale
    keys, queries = arange(k.shape[-2]), arange(q.shape[-2])[:, None]
    masks = [] if mask is None else [mask]
    if lengths is not None:
        masks.append(apply("less", keys, lengths))
        queries = queries + (lengths - q.shape[-2])
    if causal:
        masks.append(apply("less_equal", keys, queries))
    for each in masks:
        is_choice = each.dtype.kind == "b"
        scores = apply("where", each, scores, -math.inf) if is_choice else scores + widened(each)
    if lengths is not None:  # What a cache holds past its length may be no number.
        v = apply("where", apply("less", keys[:, None], lengths), v, 0)

    most = reduce("fmax", scores, -1, keepdims=True)
    sees_none = apply("equal", most, -math.inf)
    powers = apply("exp", scores - apply("where", sees_none, 0, most)).astype(operand_type(v.dtype))
    # Dividing the result, not the weights, leaves that work to the epilogue of the product.
    share = apply("where", sees_none, 0, 1 / reduce("add", widened(powers), -1, keepdims=True))
    return _grouped_matmul(powers, v.astype(powers.dtype)) * share


def _grouped_matmul(a: Tensor, b: Tensor) -> Tensor:
    """Widened. The heads of `a` that share one of `b` become more rows, so `b` is read once."""
    sums = widened(a).dtype
    if min(a.ndim, b.ndim) < 3 or not 0 < b.shape[-3] < a.shape[-3]:
        return matmul(a, b, sums)
    *batch, heads, rows, depth = a.shape
    product = matmul(a.reshape((*batch, b.shape[-3], heads // b.shape[-3] * rows, depth)), b, sums)
    return product.reshape((*product.shape[:-3], heads, rows, b.shape[-1]))
