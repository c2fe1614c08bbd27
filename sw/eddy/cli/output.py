"""Tables and JSON on standard output, and files. What a user wrote is never read as markup."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from eddy_arch import Config, Error

FORMAT = 1
"""The version of what `--json` prints."""


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps({"format": FORMAT} | document, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A heading that starts with `>` is aligned right. Rows are not wrapped in a file or pipe."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in columns:
        if heading.startswith(">"):
            table.add_column(heading[1:], justify="right", no_wrap=True)
        else:
            table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 1000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as capture:
        console.print(table)
    print(*(line.rstrip() for line in capture.get().splitlines()), sep="\n")


def check_writable(paths: Iterable[Path], script: Path) -> None:
    """Finds out now, and not after a long run of the script, whether the files can be written."""
    taken = {script.resolve()}
    for path in paths:
        if path.resolve() in taken:
            raise Error(f"{path} is the script or another output; name another file")
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise Error(f"cannot write {path}: name a file in a folder that exists")
        if not os.access(path if path.exists() else path.absolute().parent, os.W_OK):
            raise Error(f"cannot write {path}: permission denied")
        taken.add(path.resolve())


def describe(config: Config) -> str:
    counts = {"core": config.cores, "warp": config.warps, "lane": config.lanes}
    return " x ".join(f"{n} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())


def number(value: float | None, style: str = "{:,}") -> str:
    return "-" if value is None else style.format(value)
