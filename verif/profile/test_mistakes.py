"""On `default`, the first sentence names a textbook mistake and its line, and the mend pays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import eddy

pytestmark = pytest.mark.slow


class Mistake(NamedTuple):
    """A launch has a thread for each of `n`, unless it is given a grid."""

    kernel: str
    causes: str
    n: int = 2000
    k: int = 0
    block: int | tuple[int, int] = 256
    grid: int | tuple[int, int] | None = None
    mended: tuple[int, int] | None = None
    """The grid and the block, if the mend changes them."""


MISTAKES = [
    Mistake("strided_load", "uncoalesced access"),
    Mistake("strided_store", "uncoalesced access"),
    Mistake("array_of_structs", "uncoalesced access"),
    Mistake("row_for_each_thread", "uncoalesced access", n=1000, k=16),
    Mistake("swapped_axes", "uncoalesced access", k=48, block=(16, 16), grid=(3, 3)),
    Mistake("unpadded_tile", "bank conflicts", k=64, block=(32, 8), grid=(2, 2)),
    Mistake("strided_shared", "bank conflicts", n=1000),
    Mistake("odd_and_even", "divergence", n=1000, k=16),
    Mistake("uneven_loop", "divergence, serial work", n=1000, k=32),
    Mistake("interleaved_tree", "divergence, division", n=1000),
    Mistake("one_thread_sums", "serial work", n=1000),
    Mistake("atomic_sum", "atomics", mended=(1, 256)),
    Mistake("atomic_count", "atomics", mended=(1, 256)),
    Mistake("sum_in_memory", "repeated accesses", n=1000, k=16),
    Mistake("private_array", "local memory", n=500, k=16),
    Mistake("integer_division", "division", k=8),
    Mistake("float_division", "division"),
    Mistake("double_literals", "double precision"),
    Mistake("power_for_a_square", "library functions", n=1000, k=2),
    Mistake("sine_in_a_loop", "library functions", n=1000, k=4),
    Mistake("needless_barriers", "barriers", n=1000, k=16, block=1024),
    Mistake("greedy_shared_memory", "low occupancy", block=64),
    Mistake("rolled_loop", "branches", n=100, block=128),
    Mistake("scale", "partly filled warps", n=1000, block=4, mended=(4, 256)),
    Mistake("scale", "partly filled warps", n=300, block=1, mended=(2, 256)),
    Mistake("scale", "low occupancy", block=32, grid=1, mended=(8, 256)),
]


@pytest.fixture(scope="module")
def launch():
    with eddy.Device("rtl", "default") as device:
        module = device.compile(Path(__file__).with_name("mistakes.cu"))
        numbers = np.random.default_rng(0).random(1 << 15, np.float32)

        def launch(name, grid, block, n, k):
            arguments = device.zeros(1 << 15, np.float32), device.asarray(numbers), n, k
            return module.get_function(name)(grid or -(-n // block), block, arguments)  # launch

        yield launch


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda each: f"{each.kernel}-{each.block}")
def test_mending_what_the_first_sentence_names_saves_cycles(launch, mistake):
    kernel, causes, n, k, block, grid, mended = mistake
    profile = launch(f"wrong::{kernel}", grid, block, n, k).profile()
    saved = 1 - launch(f"right::{kernel}", *(mended or (grid, block)), n, k).cycles / profile.cycles
    worst = profile.bottleneck
    assert worst.cause in causes.split(", "), profile.findings
    assert worst.line.text.endswith("# launch" if kernel == "scale" else f"// {kernel}")
    assert str(profile).endswith(f"{Path(worst.line.file).name}:{worst.line.number}.")
    assert saved > 0.1
