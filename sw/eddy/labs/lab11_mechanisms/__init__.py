"""Lab 11: what each mechanism of a wide warp is worth, found by switching it off."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eddy.compiler import compile_source
from eddy.runtime import Device, Module, Run
from eddy_arch import Config

from .. import Attempt, Failed, Lab, Step
from ..kernels import Launch, cycles, gpu, run_on

HOME = Path(__file__).parent
GIVEN = HOME / "starter" / "given.cu"
CONFIG = Config.preset("tiny", warps=8, lanes=8, simd_width=2, fpu=False, matrix_dim=0)
WORDS = 1024
TOLERANCE = 0.02
"""Of a figure that the student has measured."""


@dataclass(frozen=True)
class Mechanism:
    """`name` is its step, its kernel and its answer. `field=off` builds the GPU without it."""

    name: str
    field: str
    off: int | bool
    target: float
    advice: str
    saves_words: bool = False
    """Whether its worth is in words of the register file, and not in cycles."""

    @property
    def without(self) -> Config:
        return replace(CONFIG, **{self.field: self.off})  # type: ignore[arg-type]

    def costs(self, attempt: Attempt, file: Path, kernel: str) -> tuple[int, int]:
        """Without the mechanism, and with it."""
        off, on = (_run(attempt, file, kernel, config) for config in (self.without, CONFIG))
        cost = _words if self.saves_words else cycles
        return cost(off), cost(on)

    def worth(self, attempt: Attempt, file: Path, kernel: str) -> float:
        off, on = self.costs(attempt, file, kernel)
        return off / max(on, 1)

    def __call__(self, attempt: Attempt) -> str:
        """The step in which the student's kernel shows this mechanism at its best."""
        off, on = self.costs(attempt, attempt.file("kernels.cu"), self.name)
        worth, unit = off / max(on, 1), "words" if self.saves_words else "cycles"
        line = f"{off:,} / {on:,} {unit} = {worth:.2f} (target: at least {self.target})"
        if worth < self.target:
            raise Failed(f"{self.field} is worth only {line}.\n{self.advice}")
        return line


MECHANISMS = (
    Mechanism(
        "banks",
        "register_banks",
        1,
        2.2,
        "Two busy pipes give at most 2. Give the ALU, the multiplier and the load-store unit "
        "about as much to do each, on values that differ between the lanes.",
    ),
    Mechanism(
        "skip",
        "skip_beats",
        False,
        3.0,
        "Only a beat with no active lane is skipped. Which lanes does a beat have?",
    ),
    Mechanism(
        "uniform",
        "uniform_values",
        False,
        3.0,
        "Values are never compared: whatever comes from threadIdx counts as different in each "
        "lane. Start from blockIdx, or from a load whose address does not depend on the thread.",
    ),
    Mechanism(
        "bursts",
        "bursts",
        False,
        2.5,
        "A word is saved where an instruction reads the result just before it, and another where "
        "it also overwrites that register. `eddy compile kernels.cu -S` shows what yours do.",
        saves_words=True,
    ),
)


def _words(run: Run) -> int:
    return run.counters["register_reads"] + run.counters["register_writes"]


def _run(attempt: Attempt, file: Path, kernel: str, config: Config) -> Run:
    """Every GPU gets the same code and input, so a kernel cannot ask which one it is on."""
    kept = attempt.kept
    if file not in kept:
        kept[file] = compile_source(file, CONFIG)
    if (key := (file, kernel, config)) not in kept:
        x = np.random.default_rng(attempt.seed).integers(0, 2**32, WORDS, np.uint32)
        with Device("rtl", config) as device:
            launch = Launch(kernel, 1, CONFIG.threads, {"x": x}, expected={})
            kept[key] = run_on(device, Module(device, kept[file]), launch)
    run: Run = kept[key]
    return run


def predict(attempt: Attempt) -> str:
    said = {each: attempt.quantity(f"guess_{each.name}") for each in MECHANISMS[:3]}
    rows = ((each.field, said[each], each.worth(attempt, GIVEN, "hash")) for each in said)
    return "\n".join(f"{name}: you said {a:g}, and it is worth {b:.2f}" for name, a, b in rows)


def measure(attempt: Attempt) -> str:
    said = {each: attempt.quantity(each.name) for each in MECHANISMS}
    for each, worth in said.items():
        if abs(worth / each.worth(attempt, GIVEN, "stir") - 1) > TOLERANCE:
            unit = "words read and written" if each.saves_words else "cycles"
            raise Failed(
                f"`{each.name}` is not {worth:g}. Divide the {unit} of `stir` with only "
                f"{each.field}={each.off} by those with everything on."
            )
    return ", ".join(f"{each.field} {worth:g}" for each, worth in said.items())


def _gpus() -> dict[str, Config]:
    return {"four-beat": CONFIG} | {f"{each.field}={each.off}": each.without for each in MECHANISMS}


LAB = Lab(
    HOME,
    "Wide warps on narrow pipes: what each mechanism is worth",
    [
        Step("predict", predict),
        Step("measure", measure),
        *(Step(each.name, each) for each in MECHANISMS),
    ],
    prepare={
        title: build for name, each in _gpus().items() for title, build in gpu(each, name).items()
    },
)
