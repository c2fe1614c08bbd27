"""The tilings that `eddy tune` found fastest on one GPU, and the file that keeps them."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from eddy.base.errors import ConfigError
from eddy.base.text import read_text
from eddy_arch import Config
from eddy_arch.config import NO_GRAPHICS

from .checks import shown

FORMAT = 1
MAX_FILE_BYTES = 16 << 20


@dataclass(frozen=True)
class Found:
    """For one problem, when at most `tries` tilings were timed."""

    tiling: str
    cycles: int
    untuned_cycles: int
    tries: int


@dataclass
class Tuning:
    """`problems` has those that were searched, by their names. `memory` is what timed them."""

    config: Config
    memory: str
    problems: dict[str, Found] = field(default_factory=dict)

    def choose(self, problem: str, tilings: Mapping[str, Callable[[], Any]]) -> Any:
        """Plans a launch with one of the `tilings`. The first of them is the untuned choice."""
        name = self.problems[problem].tiling if problem in self.problems else next(iter(tilings))
        if name not in tilings:
            raise ConfigError(
                f"the tuning has {shown(name)} for {problem}, which is not one of its tilings; "
                "delete that entry, and run `eddy tune` again"
            )
        return tilings[name]()

    def require(self, config: Config) -> None:
        """Refuses another GPU. A few fields have no effect on a tiling."""
        ours, theirs = asdict(self.config), asdict(config)
        ignored = "memory_mib", "mixed_products", "skip_zeros", "texture_kib", *NO_GRAPHICS
        names = [name for name in ours if ours[name] != theirs[name] and name not in ignored]
        if names:
            tuned, used = (", ".join(f"{x}={each[x]}" for x in names) for each in (ours, theirs))
            raise ConfigError(
                f"the tuning is for a GPU with {tuned}, but this one has {used}; "
                "run `eddy tune` for this GPU, into a file of its own"
            )

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self), indent=1) + "\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        from pydantic import TypeAdapter, ValidationError

        text = read_text(path, ConfigError, MAX_FILE_BYTES)
        try:
            saved = json.loads(text)
            if not isinstance(saved, dict) or not {"format", "config", "problems"} <= set(saved):
                raise ValueError('it needs "format", "config" and "problems"')
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {shown(saved['format'])}, and not {FORMAT}")
            problems = TypeAdapter(dict[str, Found]).validate_python(saved["problems"])
            config = Config.stored(TypeAdapter(dict[str, Any]).validate_python(saved["config"]))
            return cls(config, str(saved.get("memory")), problems)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        except (ValueError, ConfigError, RecursionError) as error:
            cause = str(error)
        raise ConfigError(f"{path} is not a file of `eddy tune` that this Eddy reads: {cause}")


TuningLike = str | os.PathLike[str] | None


def resolve_tuning(tuning: TuningLike) -> Tuning | None:
    if tuning is None:
        return None
    if not isinstance(tuning, str | os.PathLike):
        raise ConfigError(f"tuning must be the path of a file of `eddy tune`, not {shown(tuning)}")
    return Tuning.load(Path(tuning))
