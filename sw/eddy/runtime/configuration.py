"""Turns a preset's name, a TOML file or `key=value` settings into a `Config`."""

import codecs
import os
import tomllib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eddy_arch import Config, ConfigError
from eddy_arch.config import PRESETS

FORMAT = 1
"""The version of configuration files. A file that states none has version 1."""

MAX_FILE_BYTES = 1 << 20

ConfigLike = Config | str | os.PathLike[str]


def resolve(config: ConfigLike, settings: Iterable[str] = ()) -> Config:
    """The configuration that `config` names, with each `key=value` of `settings` applied."""
    overrides = dict(map(parse_setting, settings))
    if isinstance(config, Config):
        return Config(**asdict(config) | overrides) if overrides else config
    if not isinstance(config, str | os.PathLike):
        raise ConfigError(
            f"config must be a preset ({', '.join(PRESETS)}), a Config or the path of a TOML "
            f"file, not {config!r}; to change fields, use Config.preset(name, field=value)"
        )
    if isinstance(config, str) and (config in PRESETS or not _names_a_file(config)):
        return Config.preset(config, **overrides)
    path = Path(os.path.expanduser(config))  # noqa: PTH111 (Path's raises on an unknown user)
    try:
        from_file = _load(path)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    return Config(**asdict(from_file) | overrides)


def _names_a_file(text: str) -> bool:
    return "." in text or os.sep in text or os.path.isfile(text)  # noqa: PTH113 (never raises)


def parse_setting(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise ConfigError(f"a setting must be key=value, such as warps=8, not {text!r}")
    if value.lower() in ("true", "false"):
        return key, value.lower() == "true"
    try:
        return key, int(value)
    except ValueError:
        return key, value.strip("\"'")


def _load(path: Path) -> Config:
    try:
        fields = tomllib.loads(_read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f'not valid TOML: {error}; write one field a line, as in warps = 8 or scheduler = "gto"'
        ) from None
    if not fields:
        raise ConfigError('the file is empty; write at least a line such as preset = "default"')
    version = fields.pop("format", FORMAT)
    if type(version) is not int or version != FORMAT:
        raise ConfigError(f"format must be {FORMAT} for this version of Eddy, not {version!r}")
    for name, value in fields.items():
        if isinstance(value, dict):
            raise ConfigError(f"fields stand at the top level: remove the [{name}] header")
    scheduler = fields.get("scheduler")
    if isinstance(scheduler, str) and ".py:" in scheduler:
        file, _, name = scheduler.rpartition(":")
        fields["scheduler"] = f"{path.absolute().parent / file}:{name}"
    return Config.preset(fields.pop("preset", "default"), **fields)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise ConfigError(f"cannot read the configuration file: {reason}") from None
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(f"a configuration file holds at most {MAX_FILE_BYTES:,} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        # Notepad's "ANSI". Names and numbers are ASCII, so only a comment or a path can differ.
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
