"""The adder at the foot of a column, on far more sums than whole commands can bring to it."""

import random

import cocotb
import numpy as np
import pytest

from eddy.model.matrix.arithmetic import Numbers as Sums
from eddy.model.matrix.arithmetic import accumulate
from eddy_arch import Config
from eddy_arch.matrix import PRODUCT_GUARD_BITS
from eddy_rtl.matrix.adder import ColumnAdder
from eddy_rtl.matrix.numbers import Numbers
from verif import bench

CASES = 12_000


def sparse(rng, bits):
    """Runs of ones and of zeros, which is where carries and ties are."""
    ends = 1 << rng.integers(bits + 1, size=(4, CASES))
    runs = np.bitwise_xor.reduce(ends - 1)
    return np.where(rng.random(CASES) < 0.3, rng.integers(1 << bits, size=CASES), runs)


def cases(numbers, rng):
    """Sums whose size is near that of their accumulator, or cancels it, at every exponent."""
    bits, lowest = numbers.sum.width - 1, 2 * numbers.exponents.start - PRODUCT_GUARD_BITS
    sums = sparse(rng, bits) * rng.choice([-1, 1], CASES)
    edges = rng.choice([-149 - bits, -126 - bits, 128 - bits], CASES) + rng.integers(-3, 26, CASES)
    exponents = np.where(rng.random(CASES) < 0.5, edges - lowest, rng.integers(600, size=CASES))
    exponents %= 2 * len(numbers.exponents) - 1
    field = np.clip(exponents + lowest + bits + 127 + rng.integers(-40, 30, CASES), 0, 255)
    old = rng.integers(2, size=CASES) << 31 | field << 23 | sparse(rng, 23)
    with np.errstate(over="ignore"):
        opposite = np.ldexp(-sums, exponents + lowest).astype(np.float32).view(np.uint32)
    old = np.where(rng.random(CASES) < 0.2, opposite ^ rng.integers(3, size=CASES), old)
    special = rng.choice([0, np.inf, -np.inf, np.nan], CASES, p=[0.97, 0.01, 0.01, 0.01])
    return Sums(sums, exponents + lowest, special), exponents, old.astype(np.uint32)


@cocotb.test()
async def sums_round_as_in_the_model(dut):
    await bench.start(dut)
    numbers = Numbers.of(bench.parameters()["config"])
    sums, exponents, old = cases(numbers, np.random.default_rng(random.getrandbits(32)))
    new = []
    for index in [*range(CASES), *[0] * ColumnAdder.latency]:
        special = sums.special[index]
        flags = {"plus_infinity": not special <= 0, "minus_infinity": not special >= 0}
        bench.poke(dut, "scale", {"exponent": exponents[index], **flags})
        bench.poke(dut, "sum", sums.significand[index])
        bench.poke(dut, "old", old[index])
        await dut.clk.rising_edge
        new.append(bench.peek(dut, "new"))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(new[ColumnAdder.latency :], accumulate(old, sums))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dim", "formats"),
    [
        (8, "all"),
        pytest.param(4, "fp16", marks=pytest.mark.large),
        pytest.param(16, "all", marks=pytest.mark.large),
    ],
)
def test_the_adder(dim, formats):
    config = Config(matrix_dim=dim, matrix_formats=formats)
    bench.run(ColumnAdder(Numbers.of(config)), __file__, config=config)
