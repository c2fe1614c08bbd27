"""For labs that change the systolic array: a plain INT8 array in the place of Eddy's."""

from collections.abc import Callable

import numpy as np
from amaranth import Module, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eddy import ops
from eddy_rtl import Components
from eddy_rtl.matrix.array import SystolicArray
from eddy_rtl.matrix.numbers import Numbers

from .attempt import Attempt, Failed
from .hardware import Ports, open_gpu, small_gpu

DIM = 4
CONFIG = small_gpu(matrix_dim=DIM, matrix_formats="int8")
VALUE, SUM = signed(8), signed(20)


def plain_ports(dim: int) -> Ports:
    """Those of `SystolicArray`, for one format and so with no exponents."""
    return {
        "row": In(VALUE).array(dim),
        "weights": In(VALUE).array(dim),
        "load": In(1),
        "swap": In(1),
        "sums": Out(SUM).array(dim),
    }


def random_values(rng: np.random.Generator, *shape: int) -> np.typing.NDArray[np.int64]:
    """A good share are extremes, which show a sum that is a bit too narrow."""
    extremes = rng.choice([-128, -128, 127], shape)
    return np.where(rng.random(shape) < 0.3, extremes, rng.integers(-128, 128, shape))


def _fitted(make: Callable[[int], wiring.Component]) -> type:
    class Fitted(SystolicArray):
        def __init__(self, numbers: Numbers) -> None:
            super().__init__(numbers)
            self._plain = make(numbers.dim)
            self.latency = self._plain.latency

        def elaborate(self, platform: Platform | None) -> Module:
            m = Module()
            m.submodules.plain = plain = self._plain
            m.d.comb += [plain.load.eq(self.load), plain.swap.eq(self.swap)]
            for index, total in enumerate(self.sums):
                m.d.comb += [
                    plain.row[index].eq(self.row[index].significand),
                    plain.weights[index].eq(self.weights[index].significand),
                    total.eq(plain.sums[index]),
                ]
            return m

    return Fitted


def multiply(
    attempt: Attempt, make: Callable[[int], wiring.Component], m: int, k: int, n: int
) -> tuple[int, int]:
    """Runs `matmul` on a GPU with the array `make(dim)`. Gives its cycles, and the array's."""
    device = open_gpu(attempt, CONFIG, components=Components(array=_fitted(make)))
    a, b = random_values(attempt.rng, m, k), random_values(attempt.rng, k, n)
    cycles, rows = device.cycles or 0, device.counters.get("matrix_rows", 0)
    got = ops.matmul(device.asarray(a, np.int8), device.asarray(b, np.int8)).get()
    if not np.array_equal(got, a @ b):
        raise Failed(f"In the GPU, a product of {m} x {k} and {k} x {n} differs from NumPy's.")
    return (device.cycles or 0) - cycles, device.counters["matrix_rows"] - rows
