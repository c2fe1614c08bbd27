"""A launch that is ready to go. Planning makes them, and they can run any number of times."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from eddy.base.errors import KernelFault, OutOfRange
from eddy.runtime import DeviceArray, Run
from eddy.runtime.arrays import Owner
from eddy.runtime.layouts import Layout

from .loading import KERNELS

Tiling = TypeVar("Tiling")


@dataclass(frozen=True, eq=False)
class Launch:
    """`source` is CUDA text, which may include the files of `kernels/`.

    `multiply_adds` are the useful ones that it gives the matrix unit, of `integer`s or floats.
    """

    device: Owner
    source: str
    name: str
    macros: Mapping[str, int | str]
    grid: int | tuple[int, ...]
    block: int
    arguments: tuple[Any, ...]
    multiply_adds: int = 0
    integer: bool = False

    def load(self) -> Callable[..., Run]:
        """Its kernel, which is compiled now unless the device has it."""
        return self.device.library_kernel(self.source, self.name, self.macros, KERNELS)

    def __call__(self) -> Run:
        try:
            return self.load()(self.grid, self.block, self.arguments)
        except KernelFault as fault:
            if "np::checked_index" not in self.source or fault.address:
                raise
            raise OutOfRange("an index lies outside the axis that it selects from") from None

    @property
    def listing(self) -> str:
        """Its source, with its macros written out."""
        values = {name: x if isinstance(x, str) else int(x) for name, x in self.macros.items()}
        return "".join(f"#define {name} {value}\n" for name, value in values.items()) + self.source


def tuned(
    device: Owner,
    problem: str,
    untuned: Tiling,
    others: Callable[[], Iterable[Tiling]],
    plan: Callable[[Tiling], Launch],
) -> Launch:
    """The `plan` for the tiling that the device's tuning has for `problem`, or else for `untuned`.

    `others` gives the most promising first. Files keep `problem` and the `str` of a tiling.
    """
    if device.tuning is None:
        return plan(untuned)
    tilings = {str(each): partial(plan, each) for each in (untuned, *others())}
    launch: Launch = device.tuning.choose(problem, tilings)
    return launch


def run(launches: Iterable[Launch]) -> None:
    for launch in launches:
        launch()


def first_element(array: DeviceArray) -> DeviceArray:
    """The pointer for a kernel that is told the strides of `array`."""
    return array.viewed(Layout((), ()))
