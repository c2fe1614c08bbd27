"""The options that several commands share."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from eddy_arch import Config, ConfigError
from eddy_arch.config import PRESETS

if TYPE_CHECKING:
    from eddy.runtime.extensions import Extensions

ConfigName = Annotated[
    str,
    Option(
        "--config", metavar="NAME|FILE", help=f"A preset ({', '.join(PRESETS)}) or a TOML file."
    ),
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Change a field of the configuration. May be repeated."
    ),
]
Isa = Annotated[
    str | None,
    Option("--isa", metavar="FILE.py[:NAME]", help="A table with instructions of your own."),
]
Components = Annotated[
    list[str] | None,
    Option(
        "--component",
        metavar="[PART=]FILE.py[:NAME]",
        help="Your own alu, array, prefetcher, replacement, scheduler or unit. May be repeated.",
    ),
]
Backend = Annotated[
    str, Option(metavar="NAME", help="rtl, fast, model, or serial:PORT for a board.")
]
Memory = Annotated[
    str, Option(metavar="NAME|FILE", help="fixed, sdram, ddr4, hbm2, or a TOML file of timings.")
]
MemLatency = Annotated[int, Option(metavar="CYCLES", help="Of the fixed memory.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]

Script = Annotated[
    Path, Argument(metavar="SCRIPT.py|PROGRAM", help="It uses eddy.Device, CUDA, OpenCL or Vulkan.")
]
ScriptArguments = Annotated[
    list[str] | None, Argument(metavar="[-- ARGUMENT...]", help="For the script.")
]
ScriptConfig = Annotated[
    str | None,
    Option(
        "--config", metavar="NAME|FILE", help="A preset or a TOML file, in place of the script's."
    ),
]
ScriptMemory = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="fixed, sdram, ddr4, hbm2, or a TOML file of timings, in place of the script's.",
    ),
]

ModelInputs = Annotated[
    list[str] | None,
    Option(
        "--input",
        metavar="[NAME=]FILE",
        help="An .npy or .pb file. May be repeated. Other inputs are random.",
    ),
]
ModelSides = Annotated[
    list[str] | None,
    Option("--dim", metavar="NAME=N", help="A side that the model leaves open. May be repeated."),
]
Precision = Annotated[
    str | None,
    Option(metavar="NAME", help="tf32, float16 or bfloat16, for the operands of products."),
]
Tuning = Annotated[
    Path | None, Option(metavar="FILE.json", help="The tilings that `eddy tune` found.")
]

Source = Annotated[Path, Argument(metavar="FILE", help="A .cu, .cl, .S or .elf file.")]
Defines = Annotated[
    list[str] | None,
    Option("-D", metavar="NAME[=VALUE]", help="Define a macro."),
]
Includes = Annotated[
    list[str] | None,
    Option("-I", metavar="DIR", help="Look for headers here too."),
]
Optimisation = Annotated[str | None, Option("-O", metavar="LEVEL", help="As clang's.")]


def whole_number(given: str | int) -> int:
    """Reads an option that may be large: `4096`, `0x1000`, `1,000,000`, `1_000_000` or `1e6`."""
    text = str(given).strip().lower().removeprefix("+").replace("_", "")
    if re.fullmatch(r"0x[\da-f]{1,32}", text):
        return int(text, 16)
    if found := re.fullmatch(r"(\d{1,40}|[1-9]\d{0,2}(?:,\d{3}){1,9})(?:e\+?(\d\d?))?", text):
        return int(found[1].replace(",", "") + "0" * int(found[2] or 0))
    raise BadParameter(f"{given!r} is no whole number such as 4096, 0x1000, 1,000,000 or 1e6")


def chosen_config(name: str | Config, settings: list[str] | None, backend: str = "rtl") -> Config:
    """On a board, the default is what it was built with."""
    from eddy.runtime.configuration import resolve

    if name == "default" and backend.startswith("serial:"):
        from eddy.runtime.backends import board_config, serial_address

        if (address := serial_address(backend)) is not None:
            return resolve(board_config(address), settings or ())
    return resolve(name, settings or ())


def extensions(
    isa: str | None,
    components: list[str] | None,
    backend: str | None = "rtl",
    config: Config | None = None,
) -> "Extensions":
    """Loads `--isa` and `--component`, and says what `backend` and `config` cannot do with them.

    `backend` is None if a script chooses it, or if nothing runs.
    """
    from eddy.runtime.extensions import Extensions, require_hardware

    chosen = Extensions(isa, tuple(components or ()))
    table, parts = chosen.isa, chosen.components
    if backend == "rtl":
        require_hardware(table, parts)
    if parts and backend in ("model", "fast"):
        components_unused(f"the backend {backend} has no RTL")
    elif parts and backend and backend.startswith("serial:"):
        raise ConfigError("a board is built already: give --component to `eddy fpga build`")
    elif parts and parts.array and config and not config.matrix_dim:
        raise ConfigError("this GPU has no matrix unit for your array: add --set matrix_dim=4")
    return chosen


def script_extensions(
    script: Path, isa: str | None, components: list[str] | None, backend: str | None
) -> "Extensions":
    """A script may bring the hardware for `--isa` itself, but a whole program cannot."""
    from eddy.host.workload import is_program

    if is_program(script):
        return extensions(isa, components, backend or "rtl")
    return extensions(isa, components, None if backend == "rtl" else backend)


def components_unused(reason: str) -> None:
    print(f"eddy: warning: --component has no effect here, since {reason}", file=sys.stderr)


def config_files(name: str | None, *own_parts: str) -> list[Path]:
    """The files that `--config name` and each `"file.py:Class"` stand for."""
    names = [name] if name and name not in PRESETS else []
    names += [each.rpartition(":")[0] for each in own_parts]
    return [Path(os.path.expanduser(each)) for each in names]  # noqa: PTH111 (Path's may raise)


def memory_files(memory: object) -> list[Path]:
    """The file that `--memory` stands for, if it is the user's."""
    from eddy.sim.dram import BUILT_IN, FIXED

    is_file = isinstance(memory, str) and memory not in (FIXED, *BUILT_IN)
    return [Path(os.path.expanduser(str(memory)))] if is_file else []  # noqa: PTH111


def script_files(script: Path, arguments: list[str] | None) -> list[Path]:
    """The script, and whatever files its arguments may name, as `data.csv` or `--in=data.csv`."""
    words = arguments or []
    return [script, *map(Path, words), *(Path(word.partition("=")[2]) for word in words)]


def compiler_options(
    defines: list[str] | None, includes: list[str] | None, level: str | None
) -> list[str]:
    given = {"-D": defines or [], "-I": includes or [], "-O": [level] if level else []}
    return [flag + value for flag, values in given.items() for value in values]
