"""What each format's bits mean, according to ml_dtypes and gfloat."""

import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np

from eddy_arch.formats import SCALE_BLOCK, Format

DTYPES = {
    Format.UINT8: np.uint8,
    Format.INT8: np.int8,
    Format.FP16: np.float16,
    Format.BF16: ml_dtypes.bfloat16,
    Format.TF32: np.float32,
    Format.E4M3: ml_dtypes.float8_e4m3fn,
    Format.E5M2: ml_dtypes.float8_e5m2,
    Format.FP4: ml_dtypes.float4_e2m1fn,
    Format.MXFP8: ml_dtypes.float8_e4m3fn,
    Format.MXFP8_E5M2: ml_dtypes.float8_e5m2,
    Format.MXFP4: ml_dtypes.float4_e2m1fn,
}
MX_FORMATS = {
    Format.MXFP8: gfloat.formats.format_info_mxfp8_e4m3,
    Format.MXFP8_E5M2: gfloat.formats.format_info_mxfp8_e5m2,
    Format.MXFP4: gfloat.formats.format_info_mxfp4_e2m1,
}

FAST_ARRAY = {"weight_columns": 8, "int8_pairs": True, "sparsity": True, "skip_zeros": True}
"""What `tiny` leaves out of its array, as `default` has it."""

ODD_SHAPES = (
    {"matrix_dim": 16, "lanes": 2, "bus_bytes": 4, "fpu": False},
    {"matrix_formats": "int8,fp16", "lanes": 1, "bus_bytes": 64, "dcache_misses": 1},
)
"""Changes to `tiny` that the large tests build: arrays and buses unlike the width of a warp."""


def code_dtype(format):
    return np.dtype(f"u{np.dtype(DTYPES[format]).itemsize}")


def values(format, codes, scales=None):
    """The doubles that the array must see. TF32 drops 13 bits, unless that would lose a NaN."""
    codes = np.asarray(codes).astype(code_dtype(format))
    if format.is_scaled:
        block = MX_FORMATS[format]
        with np.errstate(invalid="ignore"):
            scale = gfloat.decode_ndarray(block.stype, np.asarray(scales, np.int64))
            return gfloat.decode_ndarray(block.etype, codes.astype(np.int64)) * scale
    if format is Format.TF32:
        codes = np.where(np.isnan(codes.view(np.float32)), codes, codes >> 13 << 13)
    with np.errstate(invalid="ignore"):
        return codes.view(DTYPES[format]).astype(np.float64)


def every_code(format, rng):
    """Codes and scales: every pair, but for TF32's dropped bits, which are random or zero."""
    if format is Format.TF32:
        kept = np.arange(1 << 19) << 13
        all_ones = kept[kept >> 23 & 0xFF == 0xFF]
        codes = np.concatenate([kept | rng.integers(1 << 13, size=kept.size), all_ones])
    else:
        codes = np.arange(16 if DTYPES[format] is ml_dtypes.float4_e2m1fn else 1 << format.bits)
    if not format.is_scaled:
        return codes, None
    return np.repeat(codes, 256), np.tile(np.arange(256), codes.size)


def random_codes(format, shape, rng, wild=False):
    """Numbers of about one, or if `wild`, of any size and with a few that are not finite."""
    if format.is_integer:
        return rng.integers(256, size=shape).astype(np.uint8)
    numbers = np.where(rng.random(shape) < 0.1, 0, rng.normal(size=shape))
    codes = numbers.astype(DTYPES[format]).view(code_dtype(format))
    if wild:
        limit = 16 if DTYPES[format] is ml_dtypes.float4_e2m1fn else 1 << format.bits
        noise = rng.integers(limit, size=shape).astype(codes.dtype)
        codes = np.where(rng.random(shape) < rng.choice([0.02, 1]), noise, codes)
    return codes


def pruned(format, codes, dim, rng):
    """With zeros: none, whole tiles, two of every four along a row, or a tile's own choice."""
    kind, (length, depth) = rng.integers(4), codes.shape
    ranks = rng.random((length, -(-depth // 4), 4)).argsort(axis=2).reshape(length, -1)[:, :depth]
    choices = [[4], [0, 4], [2], [0, 0, 1, 2, 2, 2, 2, 3]][kind]
    kept = rng.choice(choices, (length, depth)).repeat(dim, 0).repeat(dim, 1)[:length, :depth]
    zeros = rng.choice([0, 0 if format.is_integer else minus_zero(format)], codes.shape)
    return np.where(ranks < kept, codes, zeros).astype(codes.dtype)


def minus_zero(format):
    return np.array(-0.0, DTYPES[format]).view(code_dtype(format))


def random_scales(shape, rng, wild=False):
    """For an operand of this shape whose rows run along K."""
    low, high = (0, 256) if wild else (120, 135)
    return rng.integers(low, high, (shape[0], -(-shape[1] // SCALE_BLOCK))).astype(np.uint8)


def spread(scales, depth):
    """A scale for each element."""
    return None if scales is None else np.repeat(scales, SCALE_BLOCK, axis=1)[:, :depth]


def stored_rows(format, codes):
    """The bytes of each row in memory."""
    if format.bits == 4:
        codes = np.pad(codes, [(0, 0), (0, codes.shape[1] % 2)], constant_values=0xF)
        return (codes[:, 0::2] | codes[:, 1::2] << 4).astype(np.uint8)
    return np.ascontiguousarray(codes).view(np.uint8)
