"""The GPU under test, and what drives it."""

import shlex
import shutil
import sys
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path

from eddy.base.errors import ConfigError
from eddy.sim.design import gpu_design
from eddy.sim.native import NativeTransport
from eddy_arch import Config

DRIVERS = ("native", "cocotb")
WITH_DOUBLES = Config.preset("tiny", fp64=True, lanes=8, simd_width=4, cores=2, matrix_dim=0)
"""The one small GPU that the tests of `fp64` share."""


@dataclass(frozen=True)
class Hardware:
    """`components` has a `"file.py:Class"` for some fields of `Components`."""

    config: Config
    components: dict[str, str] = field(default_factory=dict)
    driver: str = "native"

    @cached_property
    def design(self):
        return gpu_design(self.config, components=load_components(self.components))

    def open(self, case, waves=None):
        options = {"stall": case.stall, "seed": case.seed, "design": self.design}
        options["waves"] = waves and Path(waves).absolute()
        if self.driver == "native":
            return NativeTransport(self.config, mem_latency=case.mem_latency, trace=True, **options)
        from eddy.sim.cocotb_transport import CocotbTransport

        return CocotbTransport(self.config, **options)

    def replay_command(self, seed):
        words, tiny = [_python(), "-m", "verif.random"], asdict(Config.preset("tiny"))
        for name, value in asdict(self.config).items():
            words += ["--set", f"{name}={value}"] if value != tiny[name] else []
        for part, reference in self.components.items():
            words += ["--component", f"{part}={reference}"]
        words += ["--cocotb"] if self.driver == "cocotb" else []
        return shlex.join([*words, "--seed", str(seed), "--waves", "failure.fst"])


def _python():
    """This interpreter, in few words. `make` and nox run it without activating its environment."""
    python, found = Path(sys.executable), shutil.which("python")
    if found and Path(found).parent == python.parent:
        return "python"
    return str(python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python)


def load_components(references):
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
    return Components(**{part: load_class(each) for part, each in references.items()})


def add_options(parser):
    """Those that describe the hardware, but for `--config`."""
    repeated = {"action": "append", "default": []}
    parser.add_argument("--set", metavar="KEY=VALUE", help="change a field", **repeated)
    parser.add_argument(
        "--component",
        metavar="PART=FILE.py:CLASS",
        type=lambda text: text.partition("=")[::2],
        help="build this class in place of Eddy's",
        **repeated,
    )
