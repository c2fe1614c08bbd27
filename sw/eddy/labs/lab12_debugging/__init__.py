"""Lab 12: what the sanitizer finds, and what takes a debugger."""

from pathlib import Path

import numpy as np

from eddy.runtime import Device

from .. import Attempt, Failed, Lab, Step
from ..kernels import Array, Kernels, Launch, garbage, gpu, run_on

PRESET, BLOCK, BINS = "tiny", 16, 8
STUDENTS, FULL_MARKS = 90, 100
_STARTER = Path(__file__).with_name("starter") / "kernels.cu"


def own_data(variant: int) -> tuple[Array, Array]:
    """The numbers for `scan`, and marks of which one is full."""
    rng = np.random.default_rng(variant)
    numbers = rng.integers(10, 100, BLOCK, np.int32)
    marks = rng.integers(0, FULL_MARKS, STUDENTS, np.int32)
    marks[rng.integers(BLOCK, STUDENTS)] = FULL_MARKS
    return numbers, marks


def _files(variant: int) -> dict[str, str]:
    texts = ("".join(f"{each}\n" for each in data) for data in own_data(variant))
    return dict(zip(("numbers.txt", "marks.txt"), texts, strict=True))


def predict(attempt: Attempt) -> str:
    said, (numbers, _) = attempt.count("wrong", "totals"), own_data(attempt.variant)
    with Device("rtl", PRESET) as device:
        totals = device.zeros(BLOCK, np.int32)
        device.compile(_STARTER).get_function("scan")(1, BLOCK, (device.asarray(numbers), totals))
        wrong = np.count_nonzero(totals.get() != numbers.cumsum())
    return (
        f"you said {said:g}, and the RTL got {wrong} wrong; other timing would give another count"
    )


def provoke(attempt: Attempt) -> str:
    said, (numbers, _) = attempt.count("before"), own_data(attempt.variant)
    if said == numbers[3]:
        raise Failed("That is in[3], so thread 4 read in time. Let warp 0 finish line 13 first.")
    if said != numbers[2] + numbers[3]:
        raise Failed(f"`before` is not {said:g}. Print it in thread 4, in the first round.")
    return f"thread 4 read in[2] + in[3] = {said:g}, where it should have read in[3]"


def scan(attempt: Attempt) -> str:
    x = attempt.rng.integers(-1000, 1000, BLOCK, np.int32)
    arguments = {"in": x, "out": garbage(attempt.rng, BLOCK, np.int32)}
    launch = Launch("scan", 1, BLOCK, arguments, {"out": x.cumsum()})
    kernels = Kernels(attempt, "kernels.cu", PRESET)
    kernels.sanitize(launch)
    kernels.run(launch)
    return "right, and with no race"


def culprit(attempt: Attempt) -> str:
    said = attempt.count("block"), attempt.count("thread")
    student = int(own_data(attempt.variant)[1].argmax())
    if said != divmod(student, BLOCK):
        raise Failed(
            "Thread {1:g} of block {0:g} does not change report.invalid. When the watchpoint "
            "stops, print blockIdx.x and threadIdx.x.".format(*said)
        )
    if (wanted := attempt.count("bin")) != BINS:
        raise Failed(f"That is the thread, but its bin is not {wanted:g}. Go back into bin_of.")
    return f"marks[{student}] is {FULL_MARKS}, and counts[{BINS}] is where `invalid` lies"


def tally(attempt: Attempt) -> str:
    n = BLOCK * int(attempt.rng.integers(8, 12)) + int(attempt.rng.integers(1, BLOCK))
    marks = attempt.rng.permutation(np.arange(n, dtype=np.int32) % (FULL_MARKS + 5) - 2)
    counts = np.histogram(marks, BINS, (0, FULL_MARKS))[0].tolist()
    expected = [*counts, n - sum(counts)]
    launch = Launch("tally", n // BLOCK + 1, BLOCK, {"marks": marks, "n": n}, {})
    for backend in ("model", "rtl"):
        with Device(backend, PRESET, sanitize=backend == "model") as device:
            module = device.compile(attempt.file("kernels.cu"))
            run_on(device, module, launch)
            if (report := module.get_global("report", np.int32).get().tolist()) != expected:
                raise Failed(
                    f"{launch}:\nthe counts and then `invalid` are {report}, but should be "
                    f"{expected}. Which bin do full marks belong in?"
                )
    return f"right for {n} marks, with no access past the end"


LAB = Lab(
    Path(__file__).parent,
    "Debugging: a race and an overrun",
    [Step(each.__name__, each) for each in (predict, provoke, scan, culprit, tally)],
    prepare=gpu(PRESET),
    generate=_files,
)
