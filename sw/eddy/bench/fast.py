"""The speed of the `fast` backend beside the model's. These figures depend on the host."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from eddy import Config, Device, ops
from eddy_arch.formats import Format

from . import workloads
from .figures import Figure, Rig
from .measurement import measure

_WORK: dict[str, tuple[Callable[[Config, int], workloads.Workload], int, int]] = {
    "rotate": (partial(workloads.rotate, steps=500), 1 << 10, 1 << 17),
    "saxpy": (workloads.saxpy, 1 << 15, 1 << 21),
    "collatz": (workloads.collatz, 1 << 11, 1 << 16),
    "reduce": (workloads.reduce, 1 << 14, 1 << 21),
    "convolve": (workloads.convolve, 96, 1024),
    "matmul_naive": (partial(workloads.matmul, tiled=False), 48, 320),
    "matmul_tiled": (partial(workloads.matmul, tiled=True), 48, 320),
}
"""Each with a size for the model and one for `fast`, so that both run for long enough."""


def speed(rig: Rig) -> Iterator[Figure]:
    """The fast backend's thread instructions per CPU second, over the model's."""
    for name, (make, small, large) in _WORK.items():
        model = _rate("model", rig.config, make(rig.config, small))
        fast = _rate("fast", rig.config, make(rig.config, large))
        note = f"{fast / 1e6:,.0f} / {model / 1e6:,.1f} million thread instructions a second"
        title = f"fast over the model, {name}"
        yield Figure(f"fast.{name}", title, fast / model, at_least=100, note=note)
    if Format.FP16 in rig.config.formats:
        model, fast = (_array_rate(backend, rig.config) for backend in ("model", "fast"))
        note = f"{fast / 1e6:,.0f} / {model / 1e6:,.0f} million multiply-adds a second"
        title = "fast over the model, FP16 on the array"
        yield Figure("fast.array", title, fast / model, at_least=100, note=note)


def _array_rate(backend: str, config: Config, side: int = 512) -> float:
    """Both run the same instructions, so these rates are in the ratio of those of instructions."""
    with Device(backend, config) as device:
        small, large = (device.asarray(np.ones((n, n), np.float16)) for n in (8, side))
        ops.matmul(small, small)  # Compiles its kernel.
        return side**3 / measure(device, lambda: ops.matmul(large, large)).seconds


def _rate(backend: str, config: Config, work: workloads.Workload) -> float:
    with Device(backend, config) as device:
        measured = work.run(device)
    return measured.counters["thread_instructions"] / measured.seconds
