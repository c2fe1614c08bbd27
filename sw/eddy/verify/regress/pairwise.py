"""A few configurations in which the extremes of every two fields meet.

Cores, lanes and the array set the cost of a build, so their largest values meet in as few rows as
they can. test_regress.py names the pairs that a new field, or a new extreme, leaves to be added.
"""

from typing import Any

from eddy_arch import Config

_FIELDS = (
    *("cores", "warps", "lanes", "fpu", "scheduler", "matrix_dim", "accumulator_kib"),
    *("shared_kib", "icache_kib", "dcache_kib", "dcache_ways", "dcache_misses", "warp_loads"),
    *("stack_kib", "memory_mib", "bus_bytes", "matrix_formats"),
)
# fmt: off
T, F, M = True, False, 2048
P, Q, N, X = "plru", "fifo", "none", "next"
_ROWS: tuple[tuple[Any, ...], ...] = (
    (1,  1,  1, False, "rr",   0,   1,  1,  1,   1, 1,   1,  1,   1,    1,   4, "all"),
    (1, 64,  1, True,  "gto",  0,   1,  1,  1, 128, 8, 256, 16, 256, 1024, 128, "all"),
    (1, 64,  1, False, "rr",   4, 128, 64,  1,   1, 8, 256,  1,   1, 1024,   4, "int8"),
    (1,  1,  1, True,  "gto",  4, 128, 64, 64, 128, 1,   1,  1, 256,    1, 128, "int8"),
    (1,  1,  1, False, "gto",  4, 128,  1,  1, 128, 1,   1, 16, 256,    1,   4, "all"),
    (1, 64,  1, True,  "gto", 16,   1, 64, 64,   1, 1,   1,  1, 256, 1024,   4, "all"),
    (1, 64, 32, True,  "gto",  4, 128,  1,  1,   1, 8,   1,  1, 256, 1024, 128, "all"),
    (1,  1, 32, False, "rr",  16,   1,  1, 64, 128, 8, 256, 16,   1,    1, 128, "int8"),
    (8, 64,  1, True,  "rr",   4,   1, 64,  1,   1, 1, 256,  1,   1,    1,   4, "all"),
    (8,  1,  1, False, "gto", 16, 128,  1,  1, 128, 8,   1, 16,   1,    1, 128, "int8"),
    (8,  1, 32, False, "rr",   0,   1, 64, 64,   1, 1,   1, 16, 256, 1024,   4, "all"),
    # Values between the extremes, which no preset has.
    (3,  8,  2, True,  "gto",  0,   1,  2,  2,   2, 2,   2,  2,   2,    2,   8, "all"),
    (1,  2, 16, False, "rr",   8,   2,  4, 32,   1, 4,   4,  4,  16,    4,  64, "fp16,mxfp4"),
    # Small GPUs, for the pairs that those leave out.
    (1,  1,  1, False, "rr",   4,   1, 64, 64, 128, 1, 256, 16,   1, 1024, 128, "all"),
    (1,  1,  1, False, "rr",   0,   1, 64, 64,   1, 1, 256, 16,   1,    1, 128, "int8"),
    (1, 64,  1, False, "rr",   4, 128,  1,  1,   1, 8, 256,  1,   1,    1,   4, "int8"),
    (1, 64,  1, True,  "rr",   4, 128, 64, 64, 128, 8, 256, 16, 256, 1024, 128, "all"),
    (1, 64,  1, True,  "gto",  4,   1, 64, 64, 128, 8, 256, 16, 256, 1024,   4, "all"),
)
_MECHANISMS: dict[str, tuple[Any, ...]] = {  # A column for each of those rows.
    "simd_width":         (32, 32,  1,  1, 32,  1,  1, 32, 32, 32,  1,  1,  4,  1, 32, 32, 32,  1),
    "register_banks":     ( 4,  1,  1,  4,  4,  1,  4,  4,  1,  4,  1,  2,  2,  1,  1,  4,  1,  1),
    "skip_beats":         ( T,  F,  T,  F,  F,  F,  T,  T,  F,  T,  F,  F,  T,  F,  F,  T,  T,  T),
    "uniform_values":     ( T,  F,  T,  F,  F,  F,  T,  T,  T,  F,  F,  T,  F,  F,  F,  T,  T,  T),
    "bursts":             ( T,  F,  F,  T,  F,  F,  T,  F,  T,  T,  F,  F,  T,  F,  T,  T,  T,  F),
    "select_width":       ( 1,  1,  1,  1,  1,  1, 32, 32, 32, 32,  1, 32,  8,  1, 32, 32, 32,  1),
    "divide_width":       ( 1,  1,  1,  1,  1, 32, 32,  1, 32, 32,  1, 32,  2, 32, 32,  1, 32,  1),
    "sfu":                ( T,  F,  F,  F,  T,  F,  T,  T,  T,  F,  F,  T,  F,  F,  F,  T,  T,  T),
    "parallel_atomics":   ( T,  F,  T,  F,  F,  T,  F,  F,  F,  T,  T,  T,  F,  T,  F,  T,  F,  T),
    "fp64":               ( T,  F,  T,  F,  T,  T,  T,  F,  F,  T,  F,  T,  F,  F,  T,  T,  T,  F),
    "l2_kib":             ( 0,  1,  1,  1,  M,  M,  0,  1,  1,  0,  M,  4, 32,  0,  M,  M,  1,  1),
    "l2_banks":           ( 8,  8,  8,  1,  8,  1,  8,  8,  8,  1,  1,  2,  4,  8,  1,  1,  8,  8),
    "l2_ways":            ( 1,  8,  1,  1,  8,  8,  1,  1,  1,  8,  8,  2,  4,  8,  1,  8,  1,  8),
    "queues":             ( 8,  8,  8,  0,  0,  0,  0,  0,  0,  8,  8,  1,  3,  8,  0,  0,  8,  8),
    "replacement":        ( Q,  P,  Q,  Q,  Q,  Q,  P,  P,  Q,  P,  Q,  Q,  P,  Q,  P,  P,  Q,  Q),
    "prefetcher":         ( N,  N,  X,  N,  X,  N,  N,  X,  X,  N,  X,  N,  X,  X,  X,  N,  X,  X),
    "mixed_products":     ( F,  F,  T,  F,  T,  T,  T,  F,  T,  F,  F,  F,  T,  F,  F,  F,  T,  T),
    "weight_columns":     ( 1,  1,  1,  1,  1,  8,  8,  1,  8,  1,  1,  1,  2,  8,  1,  8,  1,  8),
    "int8_pairs":         ( F,  F,  F,  F,  T,  F,  F,  T,  T,  F,  F,  F,  F,  T,  F,  T,  T,  T),
    "sparsity":           ( F,  F,  F,  T,  F,  F,  F,  T,  T,  F,  F,  F,  F,  T,  F,  T,  T,  T),
    "skip_zeros":         ( F,  F,  F,  T,  T,  F,  F,  T,  T,  F,  F,  F,  F,  T,  F,  F,  T,  T),
    "texture_width":      ( 4,  4,  4,  4,  4,  0,  4,  4,  4,  4,  0,  2,  0,  0,  4,  0,  0,  4),
    "texture_kib":        (32, 32, 32, 32, 32,  1,  1, 32, 32,  1,  1,  2,  4,  1,  1,  1, 32,  1),
    "raster_width":       ( 8,  8,  8,  8,  8,  8,  8,  0,  8,  0,  8,  2,  4,  8,  0,  0,  8,  0),
}
# fmt: on

MATRIX = {
    f"pairwise-{number:02}": Config(
        **dict(zip(_FIELDS, row, strict=True)),
        **{name: values[number] for name, values in _MECHANISMS.items()},
    )
    for number, row in enumerate(_ROWS)
}
