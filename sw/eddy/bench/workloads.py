"""The kernels of the demo and the benchmarks, each with its inputs and NumPy's answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy import Config, Device, Mismatch

from .measurement import Measurement, measure

KERNELS = Path(__file__).parent / "kernels"
SEED = 1
BLOCK = 64
"""Threads in a block, on a device that holds that many."""


@dataclass(frozen=True)
class Workload:
    """`kernel` names a file of `kernels/` and its function. `expected` is keyed by argument."""

    title: str
    kernel: str
    grid: int | tuple[int, int]
    block: int | tuple[int, int]
    arguments: tuple[Any, ...] = ()
    expected: Mapping[int, NDArray[Any]] = field(default_factory=dict)
    shared_mem: int = 0
    options: tuple[str, ...] = ()

    def run(self, device: Device) -> Measurement:
        """Runs the kernel, and raises `Mismatch` unless it agrees with NumPy."""
        module = device.compile(KERNELS / f"{self.kernel}.cu", options=self.options)
        arguments = [device.asarray(a) if isinstance(a, np.ndarray) else a for a in self.arguments]
        kernel = module.get_function(self.kernel)
        measured = measure(
            device, lambda: kernel(self.grid, self.block, arguments, self.shared_mem)
        )
        for index, expected in self.expected.items():
            self._check(arguments[index].get(), expected)
        return measured

    def _check(self, found: NDArray[Any], expected: NDArray[Any]) -> None:
        # NumPy works in float64 here; the margin is for FP32's rounding on the device.
        margin = 1e-3 if found.dtype.kind == "f" else 0
        wrong = np.flatnonzero(~np.isclose(found, expected, rtol=0, atol=margin))
        if wrong.size:
            raise Mismatch(
                f"{self.title}: {wrong.size} of {found.size} results differ from NumPy's; "
                f"element {wrong[0]} is {found.flat[wrong[0]]}, not {expected.flat[wrong[0]]}"
            )


def empty(config: Config) -> Workload:
    """One thread for every lane of the device."""
    return Workload("empty", "empty", *_line(config, config.harts))


def vector_add(config: Config, n: int) -> Workload:
    a, b = _floats(2, n)
    arguments = (a, b, np.zeros_like(a), n)
    return Workload(f"vector add, {n:,}", "vector_add", *_line(config, n), arguments, {2: a + b})


def saxpy(config: Config, n: int) -> Workload:
    x, y = _floats(2, n)
    return Workload(f"saxpy, {n:,}", "saxpy", *_line(config, n), (2.0, x, y, n), {2: 2 * x + y})


def collatz(config: Config, n: int) -> Workload:
    starts = np.arange(1, n + 1, dtype=np.uint32)
    x, steps = starts.astype(np.int64), np.zeros(n, np.int32)
    while (going := x != 1).any():
        x = np.where(going, np.where(x % 2, 3 * x + 1, x // 2), x)
        steps += going
    arguments = (starts, np.zeros_like(steps), n)
    return Workload(f"Collatz, {n:,}", "collatz", *_line(config, n), arguments, {1: steps})


def reduce(config: Config, n: int) -> Workload:
    x = np.random.default_rng(SEED).integers(-1000, 1000, n, np.int32)
    grid, block = _line(config, n)
    arguments = (x, np.zeros(1, np.int32), n)
    expected = {1: x.sum(keepdims=True)}
    return Workload(f"reduction, {n:,}", "reduce", grid, block, arguments, expected, 4 * block)


def matmul(config: Config, n: int, *, tiled: bool) -> Workload:
    a, b = _floats(2, n, n)
    grid, block = _square(config, n)
    kind = "tiled" if tiled else "naive"
    arguments = (a, b, np.zeros_like(a), n)
    expected = {2: a.astype(np.float64) @ b}
    title, options = f"{kind} matmul, {n}^3", (f"-DTILE={block[0]}",)
    return Workload(title, f"matmul_{kind}", grid, block, arguments, expected, options=options)


def convolve(config: Config, n: int) -> Workload:
    padded, weights = np.pad(_floats(n, n), 1), _floats(3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(padded.astype(np.float64), (3, 3))
    arguments = (padded, weights, np.zeros((n, n), np.float32), n)
    expected = {2: (windows * weights).sum(axis=(2, 3))}
    title = f"3 x 3 convolution, {n} x {n}"
    return Workload(title, "convolve", *_square(config, n), arguments, expected)


def stencil(config: Config, n: int, *, double_literals: bool) -> Workload:
    padded = np.pad(_floats(n, n), 1)
    windows = np.lib.stride_tricks.sliding_window_view(padded.astype(np.float64), (3, 3))
    arguments = (padded, np.zeros((n, n), np.float32), n)
    expected = {1: (windows * [[0, 0.13, 0], [0.1, 0.4, 0.2], [0, 0.17, 0]]).sum(axis=(2, 3))}
    title, options = f"stencil, {n} x {n}", ("-DDOUBLE_LITERALS",) * double_literals
    return Workload(title, "stencil", *_square(config, n), arguments, expected, options=options)


def rotate(config: Config, points: int, steps: int) -> Workload:
    """`points` is a multiple of the block. Past 4,000 steps, FP32 drifts from NumPy's answer."""
    x, y = _floats(2, points)
    cosine, sine = np.float32(math.cos(0.1)), np.float32(math.sin(0.1))
    turned = (x + 1j * y.astype(np.float64)) * complex(cosine, sine) ** steps
    arguments = (x, y, cosine, sine, steps)
    expected = {0: turned.real, 1: turned.imag}
    return Workload("rotation", "rotate", *_line(config, points), arguments, expected)


def rare_branch(config: Config, draws: int, *, expect: bool) -> Workload:
    seeds = np.random.default_rng(SEED).integers(1, 2**32, config.harts, np.uint32)
    x, hits = seeds.copy(), np.zeros_like(seeds)
    for _ in range(draws):
        x ^= x << 13
        x ^= x >> 17
        x ^= x << 5
        hits += x >> 24 == 0
    grid, block = _line(config, config.harts)
    arguments = (seeds, np.zeros_like(hits), draws)
    options = ("-DEXPECT",) if expect else ()
    return Workload("rare branch", "rare_branch", grid, block, arguments, {1: hits}, 0, options)


def _floats(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(SEED).uniform(-1, 1, shape).astype(np.float32)


def _line(config: Config, n: int) -> tuple[int, int]:
    block = min(BLOCK, config.threads)
    return math.ceil(n / block), block


def _square(config: Config, n: int) -> tuple[tuple[int, int], tuple[int, int]]:
    side = next(side for side in (8, 4, 2, 1) if side * side <= config.threads)
    return (math.ceil(n / side),) * 2, (side, side)
