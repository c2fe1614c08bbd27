"""What a job says before it ends: lines of JSON in a file, which its parent reads as it grows."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

VARIABLE = "EDDY_JOB_NOTES"


def tell(note: Any) -> None:
    """Inside a job: gives `note` to the `on_note` of `run_jobs`, within a second."""
    if path := os.environ.get(VARIABLE):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(json.dumps(note) + "\n")


def new_notes(file: BinaryIO) -> Iterator[str]:
    """The whole lines that have come since the last call."""
    while (line := file.readline()).endswith(b"\n"):
        yield line.decode()
    file.seek(-len(line), os.SEEK_CUR)
