"""Builds host programs, and runs them as a user would."""

import os
import subprocess
import sys
from pathlib import Path

from eddy.base.toolchain import toolchain

EDDY = (sys.executable, "-m", "eddy")
_PATHS = str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")
ENVIRONMENT = {"PYTHONPATH": os.pathsep.join(filter(None, _PATHS))}
"""So that a server finds the toy API."""


def build(source, folder, *libraries):
    program = folder / Path(source).stem
    subprocess.run(
        [*toolchain().compiler, source, *libraries, "-lpthread", "-o", program], check=True
    )
    return program


def start(*command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | ENVIRONMENT | options.pop("env", {})
    return subprocess.Popen(list(map(str, command)), env=environment, **pipes | options)


def run(*command, **options):
    with start(*command, **options) as process:
        out, err = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, out, err)
