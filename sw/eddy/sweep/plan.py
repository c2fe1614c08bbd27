"""The points of a sweep. A bad one is refused here, before anything is built."""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eddy.base.errors import ConfigError
from eddy.host.workload import check_workload
from eddy.runtime.configuration import parse_setting
from eddy.runtime.extensions import Extensions
from eddy.runtime.script import Overrides
from eddy_arch import Config
from eddy_arch.config import SCHEDULERS

MAX_POINTS = 1000

Settings = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """`axes` has the values of each setting. The rest is the same at every point."""

    script: Path
    arguments: list[str]
    axes: dict[str, list[Any]]
    config: Config | None = None
    backend: str | None = None
    kernel: str | None = None
    extensions: Extensions = field(default_factory=Extensions)

    def __post_init__(self) -> None:
        check_workload(self.script)
        if not self.axes:
            raise ConfigError("a sweep needs something to vary, as in --set warps=4,8,16")
        if (count := math.prod(map(len, self.axes.values()))) > MAX_POINTS:
            raise ConfigError(f"a sweep has at most {MAX_POINTS:,} points, not {count:,}: split it")
        for settings in self.points:
            Overrides(settings, self.config, self.backend, self.extensions)
        for reference in self.own_schedulers:
            _check_scheduler(reference)

    @property
    def points(self) -> list[Settings]:
        """Every combination. The last axis varies fastest."""
        combinations = itertools.product(*self.axes.values())
        return [dict(zip(self.axes, values, strict=True)) for values in combinations]

    @property
    def own_schedulers(self) -> list[str]:
        """Each `"file.py:Class"` among the points."""
        used = self.axes.get("scheduler", [self.config.scheduler] if self.config else [])
        return [each for each in used if each not in SCHEDULERS]


def parse_axes(settings: Iterable[str]) -> dict[str, list[Any]]:
    """From texts such as `warps=4,8,16`. Commas part the values, so formats are joined with `+`."""
    axes: dict[str, list[Any]] = {}
    for text in settings:
        name, _, listed = text.partition("=")
        name, words = name.strip().replace("-", "_"), listed.split(",")
        if not name or not all(word.strip() for word in words):
            raise ConfigError(f"a setting must be key=values, such as warps=4,8,16, not {text!r}")
        if name in axes:
            raise ConfigError(f"{name} is set twice: give all its values at once, as {name}=A,B")
        if re.search(r"\d,0\d", listed):
            raise ConfigError(
                f"{text!r} is ambiguous: commas part the values, so write a thousand as 1000"
            )
        if name == "matrix_formats":
            words = [word.replace("+", ",") for word in words]
        values = axes[name] = [parse_setting(f"{name}={word}")[1] for word in words]
        if repeated := [each for at, each in enumerate(values) if each in values[:at]]:
            raise ConfigError(f"{name} has the value {repeated[0]!r} twice")
    return axes


def label(settings: Settings) -> str:
    """As `--set` would take them."""
    return " ".join(f"{name}={spell(value)}" for name, value in settings.items())


def spell(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _check_scheduler(reference: str) -> None:
    from eddy_rtl import Components
    from eddy_rtl.core import schedulers

    schedulers.build(Config(scheduler=reference), Components())
