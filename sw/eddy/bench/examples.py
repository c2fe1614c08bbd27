"""The suite that runs the programs of `examples/`."""

import runpy
import statistics
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from eddy import Error, Mismatch

from .figures import Figure, Rig
from .measurement import Measurement, measure

RELEASE = tomllib.loads(Path(__file__).with_name("release.toml").read_text(encoding="utf-8"))
NAMES = (
    *("bfs", "kmeans", "stencil", "nbody", "scan"),
    *("radix_sort", "histogram", "spmv", "mandelbrot", "image_filter"),
)


def directory() -> Path:
    """A wheel has the examples inside the package, and a checkout at its top."""
    package = Path(__file__).parents[1]
    places = (package / "examples", package.parents[1] / "examples")
    for place in places:
        if (place / f"{NAMES[0]}.py").is_file():
            return place
    raise Error(f"the examples are in neither {places[0]} nor {places[1]}; install Eddy again")


def load(name: str) -> Callable[..., object]:
    """An example's `run(device)`, which checks its own results."""
    run: Callable[..., object] = runpy.run_path(str(directory() / f"{name}.py"))["run"]
    return run


def compare(rig: Rig) -> Iterator[Figure]:
    """The examples' cycles and words of the register file, and their issue rates at one beat."""
    version, narrow = RELEASE["version"], rig.with_one_beat()
    cycles, words, rates = [], [], []
    for name in NAMES:
        ours = _measure(rig, name)
        cycles.append((ours.cycles or 0) / RELEASE["cycles"][name])
        title, note = f"{name}.py, cycles over {version}'s", f"{ours.cycles:,}; {ours.limited_by}"
        yield Figure(
            f"examples.cycles.{name}", title, cycles[-1], "{:.3f}", at_most=1.05, note=note
        )

        # Warps of one beat have no scalar registers and no latches, and count as the release did.
        plain = ours if narrow == rig else _measure(narrow, name)
        rates.append(plain.issue_rate or 0)
        title = f"{name}.py, warp instructions per cycle, one beat"
        note = f"{plain.cycles:,} cycles; {plain.limited_by}"
        yield Figure(f"examples.{name}", title, rates[-1], "{:.3f}", note=note)

        words.append(_words(ours) / _words(plain))
        title = f"{name}.py, register words over those of one beat"
        note = f"{_words(ours):,} / {_words(plain):,}"
        yield Figure(f"examples.words.{name}", title, words[-1], "{:.3f}", note=note)

    def mean(name: str, title: str, values: list[float], **target: Any) -> Figure:
        value = statistics.geometric_mean(values)
        return Figure(
            f"examples.{name}", f"examples, {title}, geometric mean", value, "{:.3f}", **target
        )

    yield mean("cycles.mean", f"cycles over {version}'s", cycles, at_most=0.65)
    yield mean("mean", "warp instructions per cycle, one beat", rates, at_least=0.8)
    yield mean("words.mean", "register words over those of one beat", words, at_most=0.5)


def _measure(rig: Rig, name: str) -> Measurement:
    with rig.device() as device:
        try:
            return measure(device, partial(load(name), device))
        except AssertionError as error:
            raise Mismatch(f"examples/{name}.py disagrees with NumPy:{error}") from None


def _words(measured: Measurement) -> int:
    return measured.counters["register_reads"] + measured.counters["register_writes"]
