"""The table of docs/configuration.md. `python -m verif.docs.presets` brings it up to date."""

import re
from dataclasses import fields
from pathlib import Path

from eddy_arch.config import PRESETS, Config

PAGE = Path(__file__).parents[2] / "docs" / "configuration.md"
_TABLE = re.compile(r"(?<=<!-- fields -->\n).*(?=<!-- end -->)", re.DOTALL)


def values(allowed):
    if allowed is None:
        return ""
    if not isinstance(allowed, range) and len(allowed) > 4:
        return f"{allowed[0]}, {allowed[1]}, ... {allowed[-1]}"
    if isinstance(allowed, range):
        return f"{allowed[0]} to {allowed[-1]}"
    return ", ".join(str(each).lower() for each in allowed)


def table():
    presets = [Config.preset(name) for name in PRESETS]
    rows = [
        ["Field", "Meaning", "Values", *(f"`{name}`" for name in PRESETS)],
        ["---"] * 3 + ["--:"] * len(presets),
    ]
    for each in fields(Config):
        chosen = (str(getattr(config, each.name)).lower().replace(",", ", ") for config in presets)
        about = each.metadata
        rows.append([f"`{each.name}`", about["meaning"], values(about["allowed"]), *chosen])
    return "\n".join(["", *(f"| {' | '.join(row)} |" for row in rows), "", ""])


def updated(page):
    text, found = _TABLE.subn(lambda _: table(), page)
    assert found == 1, f"{PAGE.name} has lost the comments around its table"
    return text


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text()))
