"""The GPU under test, and what drives it."""

import shlex
import shutil
import sys
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eddy.base.errors import ConfigError
from eddy.sim.design import Design, gpu_design
from eddy.sim.native import NativeTransport
from eddy.transport import TracedTransport
from eddy_arch import Config

from .stimulus.case import Case

if TYPE_CHECKING:
    from eddy_rtl.components import Components

DRIVERS = ("native", "cocotb")


@dataclass(frozen=True)
class Hardware:
    """`components` has a `"file.py:Class"` for some fields of `Components`."""

    config: Config
    components: dict[str, str] = field(default_factory=dict)
    driver: str = "native"

    @cached_property
    def design(self) -> Design:
        return gpu_design(self.config, components=load_components(self.components))

    def open(self, case: Case, waves: Path | None = None) -> TracedTransport:
        options: dict[str, Any] = {"stall": case.stall, "seed": case.seed, "design": self.design}
        options["waves"] = waves and Path(waves).absolute()
        if self.driver == "native":
            return NativeTransport(self.config, mem_latency=case.mem_latency, trace=True, **options)
        from eddy.sim.cocotb_transport import CocotbTransport

        return CocotbTransport(self.config, **options)

    def replay_command(self, seed: int) -> str:
        words, tiny = [_python(), "-m", "eddy", "regress", "replay"], asdict(Config.preset("tiny"))
        for name, value in asdict(self.config).items():
            words += ["--set", f"{name}={value}"] if value != tiny[name] else []
        for part, reference in self.components.items():
            words += ["--component", f"{part}={reference}"]
        words += ["--cocotb"] if self.driver == "cocotb" else []
        return shlex.join([*words, "--seed", str(seed), "--waves", "failure.fst"])


def _python() -> str:
    """This interpreter, in few words. `make` and nox run it without activating its environment."""
    python, found = Path(sys.executable), shutil.which("python")
    if found and Path(found).parent == python.parent:
        return "python"
    return str(python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python)


def load_components(references: dict[str, str]) -> "Components | None":
    if not references:
        return None
    from eddy_rtl.components import Components, load_class

    parts = [each.name for each in fields(Components) if each.name != "units"]
    for part, reference in references.items():
        if part not in parts or ".py:" not in reference:
            raise ConfigError(
                f"a component must be PART=file.py:Class, where PART is {' or '.join(parts)}, "
                f"not {part}={reference}"
            )
    classes: dict[str, Any] = {part: load_class(each) for part, each in references.items()}
    return Components(**classes)
