"""How busy `eddy.ops` keeps the array, and the lanes in FP32, from memory to memory."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy import Config, Device, DeviceArray, Mismatch, ops

from .figures import Figure, Rig
from .measurement import Measurement, measure
from .workloads import SEED

_TYPES = {"fp16": np.float16, "int8": np.int8, "fp32": np.float32}
_RAGGED = ((153, 153, 153), (200, 161, 177))


@dataclass(frozen=True)
class Operation:
    """A call of `eddy.ops`, with NumPy's answer. Multiply-adds by padding count as useful."""

    title: str
    call: Callable[..., DeviceArray]
    inputs: tuple[NDArray[Any], ...]
    expected: NDArray[Any]
    multiply_adds: int

    def run(self, device: Device) -> Measurement:
        """Makes the call, and raises `Mismatch` unless it agrees with NumPy."""
        arrays, results = [device.asarray(each) for each in self.inputs], []
        measured = measure(device, lambda: results.append(self.call(*arrays)))
        found = results[0].get()
        if not np.allclose(found, self.expected, rtol=0, atol=1e-3):
            error = np.abs(found - self.expected).max()
            raise Mismatch(f"{self.title}: a result differs from NumPy's by {error}")
        return measured


def matmul(config: Config, format: str, m: int, n: int, k: int) -> Operation:
    a, b = random_arrays(format, (m, k), (k, n))
    shape = f"{m}^3" if m == n == k else f"{m} x {n} x {k}"
    title = f"{format.upper()} matmul on the {'lanes' if format == 'fp32' else 'array'}, {shape}"
    return Operation(title, ops.matmul, (a, b), a.astype(np.float64) @ b, m * n * k)


def conv2d(
    config: Config,
    format: str,
    side: int,
    channels: int,
    filters: int | None = None,
    taps: int = 3,
    stride: int = 1,
    groups: int = 1,
) -> Operation:
    """Padded by half a window. By default there are as many filters as channels."""
    filters, pad = filters or channels, taps // 2
    x, w = random_arrays(format, (side, side, channels), (taps, taps, channels // groups, filters))
    padded = np.pad(x.astype(np.float64), ((pad, pad), (pad, pad), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (taps, taps), axis=(0, 1))
    windows = windows[::stride, ::stride]
    sides = windows.shape[:2]
    expected = np.einsum(
        "yxgcij,ijcgf->yxgf",
        windows.reshape(*sides, groups, -1, taps, taps),
        w.astype(np.float64).reshape(*w.shape[:3], groups, -1),
    )
    words = [
        f"{format.upper()} conv2d {taps} x {taps}",
        *[f"stride {stride}"] * (stride > 1),
        f"{side} x {side} pixels",
        f"{channels} channels" if filters == channels else f"{channels} to {filters} channels",
        *[f"{groups} groups"] * (groups > 1),
    ]
    return Operation(
        ", ".join(words),
        lambda x, w: ops.conv2d(x, w, stride, pad, groups=groups),
        (x, w),
        expected.reshape(*sides, filters),
        math.prod(sides) * w.size,
    )


def attention(config: Config, length: int, size: int) -> Operation:
    q, k, v = random_arrays("fp16", *[(length, size)] * 3)
    weights = np.exp(q.astype(np.float64) @ k.T / size**0.5)
    expected = weights @ v / weights.sum(axis=1, keepdims=True)
    title = f"FP16 attention, sequence {length}, head size {size}"
    return Operation(title, ops.attention, (q, k, v), expected, 2 * length * length * size)


def built_formats(config: Config) -> list[str]:
    """Of FP16 and INT8, those that the array has."""
    built = {each.name.lower() for each in config.formats}
    return [name for name in ("fp16", "int8") if name in built]


def utilisation(rig: Rig) -> Iterator[Figure]:
    """The share of the array's cells, or in FP32 of the lanes, that `eddy.ops` keeps busy."""
    config, formats = rig.config, built_formats(rig.config)
    for format in formats:
        for latency in (20, 100):
            name, work = f"matmul.{format}.256", matmul(config, format, 256, 256, 256)
            work = replace(work, title=f"{work.title}, latency {latency}")
            yield share_of_peak(rig.varied(latency), f"{name}.latency{latency}", work, 0.9)
        for shape in ((128, 128, 128), *_RAGGED):
            name = f"matmul.{format}.{'x'.join(map(str, shape))}"
            yield share_of_peak(rig, name, matmul(config, format, *shape), 0.8)
        yield share_of_peak(rig, f"conv2d.{format}", conv2d(config, format, 32, 32), 0.8)
    if config.fpu and "fp16" in formats:
        yield share_of_peak(
            rig,
            "attention.fp16",
            attention(config, 256, 64),
            0.85 if config.has_sfu and config.beats > 1 else 0.5,
        )
    if config.fpu:
        work = matmul(config, "fp32", 128, 128, 128)
        target = 0.85 if config.beats > 1 else 0.6  # With one beat, loads take the FPU's cycles.
        yield share_of_peak(rig, "matmul.fp32.128", work, target, cells=config.beat_lanes)


def wide_array(rig: Rig) -> Iterator[Figure]:
    """The same on the 16 x 16 array of `warp32`, which is slow to build. Runs only if named."""
    wide = replace(rig, config=Config.preset("warp32"))
    for format in built_formats(wide.config):
        work = matmul(wide.config, format, 256, 256, 256)
        work = replace(work, title=f"{work.title}, warp32")
        yield share_of_peak(wide, f"warp32.matmul.{format}.256", work, 0.85)


def share_of_peak(rig: Rig, name: str, work: Operation, target: float, cells: int = 0) -> Figure:
    with rig.device() as device:
        measured = work.run(device)
    pairs = rig.config.has_int8_pairs and work.inputs[0].dtype.kind == "i"
    peak = (
        (cells or rig.config.matrix_dim**2 * (1 + pairs))
        * rig.config.cores
        * (measured.cycles or 1)
    )
    note = f"{measured.cycles:,} cycles; {measured.limited_by}"
    return Figure(name, work.title, work.multiply_adds / peak, "{:.1%}", target, note=note)


def random_arrays(format: str, *shapes: tuple[int, ...]) -> list[NDArray[Any]]:
    random, limit = np.random.default_rng(SEED), 128 if format == "int8" else 1
    return [random.uniform(-limit, limit, shape).astype(_TYPES[format]) for shape in shapes]
