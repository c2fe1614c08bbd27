"""For labs in CUDA: launches, their comparison with NumPy, and targets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy.base.errors import KernelFault, KernelTimeout, LaunchError
from eddy.compiler import compile_source
from eddy.runtime import Device, Module, Run
from eddy_arch import Config
from eddy_arch.config import NO_GRAPHICS

from .attempt import Attempt, Failed

Array = NDArray[Any]
MODEL_PATIENCE = 60_000
"""Instructions, which take the sanitizer a few seconds."""
EIGHT_LANES = Config.preset("default", lanes=8, **NO_GRAPHICS)
"""A warp is one beat here, fills one line, and has a bank of shared memory for each lane."""


def gpu(config: Config | str, name: str = "") -> dict[str, Callable[[], object]]:
    """For `Lab.prepare`: Verilator, this GPU's simulator, and the compiler's headers.

    What is not a preset needs a `name`.
    """
    return {f"The {name or config} GPU": partial(_build, config)}


def _build(config: Config | str) -> None:
    with Device("rtl", config) as device:
        device.compile("__global__ void nothing() {}")


@dataclass(frozen=True)
class Launch:
    """A call of a kernel. Arrays among the `arguments` are copied to the device.

    Afterwards those named in `expected` must hold that, within `tolerance`. A launch that is not
    over after `patience` cycles is taken to be endless.
    """

    kernel: str
    grid: int | tuple[int, ...]
    block: int | tuple[int, ...]
    arguments: Mapping[str, Array | float]
    expected: Mapping[str, Array]
    tolerance: float = 0
    patience: int = 200_000

    def __str__(self) -> str:
        scalars = (f"{k} = {v:g}" for k, v in self.arguments.items() if isinstance(v, int))
        return ", ".join([f"{self.kernel} with grid {self.grid}", f"block {self.block}", *scalars])


class Kernels:
    """The kernels of one file, on one GPU."""

    def __init__(
        self,
        attempt: Attempt,
        file: str | Path,
        config: Config | str,
        latency: int = 20,
        memory: str | Path = "fixed",
    ) -> None:
        """A name is one of the student's files, and a `Path` one of the lab's."""
        self._path = attempt.file(file) if isinstance(file, str) else file
        self._attempt, self._config, self._latency = attempt, config, latency
        self._memory = memory

    def sanitize(self, launch: Launch, blocks: tuple[int, ...] | None = None) -> None:
        """On the model, which finds the races and overruns that happen to do no harm on the RTL.

        It is slow. Given a smaller grid of `blocks`, it runs those and compares no results.
        """
        launch = replace(launch, patience=min(launch.patience, MODEL_PATIENCE))
        if blocks:
            launch = replace(launch, grid=blocks, expected={})
        with Device("model", self._config, sanitize=True) as device:
            self._run(device, launch)

    def run(self, launch: Launch, profile: bool = False) -> Run:
        """On the RTL. The device is new, so no launch can leave results for the next."""
        with Device(
            "rtl", self._config, mem_latency=self._latency, memory=self._memory, profile=profile
        ) as device:
            return self._run(device, launch)

    def _run(self, device: Device, launch: Launch) -> Run:
        kept, key = self._attempt.kept, (self._path, self._config)
        if key not in kept:
            kept[key] = compile_source(self._path, device.config)
        return run_on(device, Module(device, kept[key]), launch)


def run_on(device: Device, module: Module, launch: Launch) -> Run:
    """Launches, and compares the results."""
    kernel = module.get_function(launch.kernel)
    given: dict[str, Any] = {
        name: device.asarray(value) if isinstance(value, np.ndarray) else value
        for name, value in launch.arguments.items()
    }
    try:
        run = kernel(launch.grid, launch.block, (*given.values(),), max_cycles=launch.patience)
    except KernelTimeout as error:
        where = "\n".join(str(error).splitlines()[1:4])
        raise Failed(f"{launch}: it does not end, or is far too slow.\n{where}") from None
    except KernelFault as error:
        raise Failed(f"{launch}:\n{error}") from None
    except LaunchError as error:
        raise Failed(f"The checker cannot launch {launch}:\n{error}") from None
    for name, expected in launch.expected.items():
        _compare(launch, name, given[name].get(), expected)
    return run


def _compare(launch: Launch, name: str, got: Array, expected: Array) -> None:
    wrong = ~np.isclose(got, expected, rtol=0, atol=launch.tolerance)
    if not wrong.any():
        return
    at = tuple(np.argwhere(wrong)[0])
    element = name + "".join(f"[{index}]" for index in at)
    before = np.asarray(launch.arguments[name])
    if np.array_equal(got, before):
        problem = f"nothing was written to {name}. {element} should be {expected[at]:.8g}."
    else:
        held = "was left as it was" if got[at] == before[at] else f"is {got[at]:.10g}"
        problem = f"{element} {held}, but should be {expected[at]:.10g}."
        problem += f" Wrong: {wrong.sum():,} of {wrong.size:,}."
    raise Failed(f"{launch}:\n{problem}")


def garbage(rng: np.random.Generator, shape: int | tuple[int, ...], dtype: type) -> Array:
    """What an output holds beforehand: nothing that a kernel could count on."""
    return rng.integers(1_000_000, 9_000_000, shape).astype(dtype)


def cycles(run: Run) -> int:
    assert run.cycles is not None
    return run.cycles


def active_lanes(run: Run) -> float:
    """In an average instruction."""
    return run.counters["thread_instructions"] / run.counters["instructions"]


def lines_touched(run: Run) -> int:
    """By loads and stores in device memory, whether or not the cache had them."""
    return sum(run.counters[f"dcache_{kind}"] for kind in ("hits", "misses", "writes"))


def at_most(measured: int, target: int, unit: str, advice: str) -> str:
    """A line for the report, if the target is met."""
    line = f"{measured:,} {unit} (target: at most {target:,})"
    if measured > target:
        raise Failed(f"The results are right, but not yet the cost: {line}.\n{advice}")
    return line
