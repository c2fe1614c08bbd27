"""The options that several commands share."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from eddy_arch import Config
from eddy_arch.config import PRESETS, SCHEDULERS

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
Backend = Annotated[
    str, Option(metavar="NAME", help="rtl, fast, model, or serial:PORT for a board.")
]
MemLatency = Annotated[int, Option(metavar="CYCLES", help="Of the simulated memory.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]

Script = Annotated[
    Path, Argument(metavar="SCRIPT.py|PROGRAM", help="It uses eddy.Device, CUDA or OpenCL.")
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


def chosen_config(name: str, settings: list[str] | None, backend: str = "rtl") -> Config:
    """On a board, the default is what it was built with."""
    from eddy.runtime.configuration import resolve

    if name == "default" and backend.startswith("serial:"):
        from eddy.runtime.backends import board_config, serial_address

        if (address := serial_address(backend)) is not None:
            return resolve(board_config(address), settings or ())
    return resolve(name, settings or ())


def config_files(name: str | None, *schedulers: str) -> list[Path]:
    """The files that `--config name` and these schedulers stand for."""
    names = [name] if name and name not in PRESETS else []
    names += [each.rpartition(":")[0] for each in schedulers if each not in SCHEDULERS]
    return [Path(os.path.expanduser(each)) for each in names]  # noqa: PTH111 (Path's may raise)


def script_files(script: Path, arguments: list[str] | None) -> list[Path]:
    """The script, and whatever files its arguments may name, as `data.csv` or `--in=data.csv`."""
    words = arguments or []
    return [script, *map(Path, words), *(Path(word.partition("=")[2]) for word in words)]


def compiler_options(
    defines: list[str] | None, includes: list[str] | None, level: str | None
) -> list[str]:
    given = {"-D": defines or [], "-I": includes or [], "-O": [level] if level else []}
    return [flag + value for flag, values in given.items() for value in values]
