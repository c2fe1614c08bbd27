"""Lab 5: threads that share memory must wait for each other, and keep out of each other's banks."""

from pathlib import Path

import numpy as np

from eddy.runtime import Device, Run

from .. import Attempt, Lab, Step
from ..kernels import EIGHT_LANES, Array, Kernels, Launch, at_most, cycles, garbage, gpu

BLOCK = 128
NUMBERS = 16_384
FOLD_CYCLES = 120_000
FAST_SHARE = 8192
FAST_CYCLES = 14_500
FAST_PASSES = 100
STRIDES = (0, 2, 8, 9)

_PROBE = """
__global__ void probe(int stride) {
    __shared__ volatile int words[128];
    int word = words[threadIdx.x * stride];
}"""


def _launch(attempt: Attempt, kernel: str, blocks: int, each: int = BLOCK) -> Launch:
    x = attempt.rng.integers(-1000, 1000, (blocks, each), np.int32)
    arguments: dict[str, Array | float] = {"in": x, "sums": garbage(attempt.rng, blocks, np.int32)}
    if kernel == "fast":
        arguments["each"] = each
    return Launch(kernel, blocks, BLOCK, arguments, {"sums": x.sum(axis=1)}, patience=400_000)


def _run(attempt: Attempt, kernel: str, small_share: int = BLOCK, share: int = BLOCK) -> Run:
    kernels = Kernels(attempt, "kernels.cu", EIGHT_LANES)
    kernels.sanitize(_launch(attempt, kernel, 2, small_share))
    return kernels.run(_launch(attempt, kernel, NUMBERS // share, share))


def predict(attempt: Attempt) -> str:
    said = [attempt.count(f"stride_{stride}") for stride in STRIDES]
    with Device("rtl", EIGHT_LANES) as device:
        probe, lanes = device.compile(_PROBE).get_function("probe"), device.config.lanes
        measured = [probe(1, lanes, (stride,)).counters["shared_accesses"] for stride in STRIDES]
    rows = zip(STRIDES, said, measured, strict=True)
    return "\n".join(f"stride {s}: you said {a:g}, and the RTL took {b}" for s, a, b in rows)


def tree(attempt: Attempt) -> str:
    run = _run(attempt, "tree")
    conflicts = run.counters["bank_conflicts"]
    return f"no race; {cycles(run):,} cycles, with {conflicts:,} bank conflicts"


def fold(attempt: Attempt) -> str:
    run = _run(attempt, "fold")
    advice = "Have threads t and t + 1 touch neighbouring words, in every round."
    at_most(run.counters["bank_conflicts"], 0, "bank conflicts", advice)
    advice = "Keep the threads that still work side by side, so that the other warps can skip."
    return f"no bank conflict; {at_most(cycles(run), FOLD_CYCLES, 'cycles', advice)}"


def fast(attempt: Attempt) -> str:
    run = _run(attempt, "fast", BLOCK * int(attempt.rng.choice([3, 5, 7])), FAST_SHARE)
    advice = "In the first loop, the 8 lanes of a warp should read 8 neighbouring numbers."
    time = at_most(cycles(run), FAST_CYCLES, "cycles", advice)
    advice = "Add across each warp with __shfl_down_sync, and store only one sum for each warp."
    passes = run.counters["shared_accesses"]
    return f"{time}\n{at_most(passes, FAST_PASSES, 'passes over shared memory', advice)}"


LAB = Lab(
    Path(__file__).parent,
    "Bank conflicts and barriers: a reduction",
    [Step("predict", predict), Step("tree", tree), Step("fold", fold), Step("fast", fast)],
    prepare=gpu(EIGHT_LANES, "8-lane"),
)
