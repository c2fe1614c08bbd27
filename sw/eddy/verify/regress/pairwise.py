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
T, F = True, False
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
)
_MECHANISMS: dict[str, tuple[Any, ...]] = {  # A column for each of those rows.
    "simd_width":         (32, 32,  1,  1, 32,  1,  1, 32, 32, 32,  1,  1,  4),
    "register_banks":     ( 4,  1,  1,  4,  4,  1,  4,  4,  1,  4,  1,  2,  2),
    "skip_beats":         ( T,  F,  T,  F,  F,  F,  T,  T,  F,  T,  F,  F,  T),
    "uniform_values":     ( T,  F,  T,  F,  F,  F,  T,  T,  T,  F,  F,  T,  F),
    "bursts":             ( T,  F,  F,  T,  F,  F,  T,  F,  T,  T,  F,  F,  T),
    "select_width":       ( 1,  1,  1,  1,  1,  1, 32, 32, 32, 32,  1, 32,  8),
    "divide_width":       ( 1,  1,  1,  1,  1, 32, 32,  1, 32, 32,  1, 32,  2),
    "sfu":                ( T,  F,  F,  F,  T,  F,  T,  T,  T,  F,  F,  T,  F),
    "parallel_atomics":   ( T,  F,  T,  F,  F,  T,  F,  F,  F,  T,  T,  T,  F),
    "fp64":               ( T,  F,  T,  F,  T,  T,  T,  F,  F,  T,  F,  T,  F),
}
# fmt: on

MATRIX = {
    f"pairwise-{number:02}": Config(
        **dict(zip(_FIELDS, row, strict=True)),
        **{name: values[number] for name, values in _MECHANISMS.items()},
    )
    for number, row in enumerate(_ROWS)
}
