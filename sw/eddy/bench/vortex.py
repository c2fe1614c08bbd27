"""Eddy's cycles beside those of Vortex 3.0, at the same shape and memory latency."""

import statistics
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from eddy import Config

from . import matrix, workloads
from .figures import Figure, Rig
from .measurement import Work

VORTEX = tomllib.loads(Path(__file__).with_name("vortex.toml").read_text(encoding="utf-8"))

ROWS: dict[str, tuple[Callable[[Config], Work], dict[str, Any]]] = {
    "empty": (workloads.empty, {}),
    "vector_add_16384": (partial(workloads.vector_add, n=16384), {}),
    "naive_matmul_32": (partial(workloads.matmul, n=32, tiled=False), {}),
    "naive_matmul_64": (partial(workloads.matmul, n=64, tiled=False), {}),
    "convolution_64": (partial(workloads.convolve, n=64), {}),
    "int8_matmul_64": (
        partial(matrix.matmul, format="int8", m=64, n=64, k=64),
        {"matrix_dim": 8, "matrix_formats": "int8"},
    ),
}
"""For each of Vortex's rows, Eddy's workload and the `Config` fields that it needs."""

TARGETS = {32: (0.25, 0.35), 8: (1, 1)}
"""By the threads in a warp: the most of Vortex's cycles as the mean, and in any one row."""


def like_vortex(rig: Rig, lanes: int, latency: int) -> Rig:
    """The rig with Vortex's warps, units and caches, and a bus as wide as the units."""
    shape = VORTEX["shape"]
    return rig.varied(
        latency, **shape, lanes=lanes, bus_bytes=4 * shape["simd_width"], matrix_dim=0
    )


def compare(rig: Rig) -> Iterator[Figure]:
    """Cycles beside those of Vortex 3.0, at its shapes and memory latencies."""
    for lanes in TARGETS:
        yield from _at_one_shape(rig, lanes)


def _at_one_shape(rig: Rig, lanes: int) -> Iterator[Figure]:
    version, shape = VORTEX["version"], f"{VORTEX['shape']['warps']}x{lanes}"
    mean_target, row_target = TARGETS[lanes]
    ratios = []
    for latency, column in VORTEX["cycles"][str(lanes)].items():
        for row, theirs in column.items():
            make, fields = ROWS[row]
            shaped = like_vortex(rig, lanes, int(latency)).varied(**fields)
            ours = shaped.run(make)
            cycles = ours.cycles or 0
            if row != "empty":
                ratios.append(cycles / theirs)
            yield Figure(
                f"vortex.{shape}.latency{latency}.{row}",
                f"{make(shaped.config).title} ({shape}, latency {latency})",
                cycles,
                at_most=int(row_target * theirs),
                note=f"{cycles / theirs:.2f} of Vortex; {ours.limited_by}",
            )
    # The name has the version, since `--compare` must not divide by a mean against another one.
    yield Figure(
        f"vortex.{shape}.mean_against_{version}",
        f"cycles over those of Vortex {version}, geometric mean ({shape})",
        statistics.geometric_mean(ratios),
        "{:.3f}",
        at_most=mean_target,
        note=f"of the {len(ratios)} rows that do work",
    )
