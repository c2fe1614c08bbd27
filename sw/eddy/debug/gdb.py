"""Finds a GDB that knows RISC-V, and writes the commands with which it connects."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from eddy.base.errors import ToolError

VARIABLE = "EDDY_GDB"
SOCKET, PROGRAM = "socket", "program.elf"
"""Their names in a session's folder."""

_NAMES = (
    *("gdb-multiarch", "gdb", "riscv64-elf-gdb", "riscv32-elf-gdb", "riscv-none-elf-gdb"),
    *("riscv64-unknown-elf-gdb", "riscv32-unknown-elf-gdb"),
)
_SETUP, _CUDA = (Path(__file__).with_name(each) for each in ("setup.gdb", "cuda.gdb"))
_OLDEST = 12
_PATIENCE_SECONDS = 30
_ADVICE = (
    f"install GDB {_OLDEST} or later with RISC-V: `apt install gdb-multiarch` on Debian and "
    f"Ubuntu, or `brew install riscv64-elf-gdb` on macOS; or name one in {VARIABLE}"
)


def find_gdb() -> str:
    named = os.environ.get(VARIABLE)
    flaws = []
    for path in filter(None, map(shutil.which, [named] if named else _NAMES)):
        if not (flaw := _flaw(path)):
            return path
        flaws.append(f"{path} {flaw}")
    absent = (
        f"{VARIABLE} names {named}, which is no program" if named else "there is no GDB on PATH"
    )
    raise ToolError(f"{'; '.join(flaws) or absent}; {_ADVICE}")


def _flaw(path: str) -> str | None:
    commands = "-ex", "show version", "-ex", "set architecture riscv:rv32"
    try:
        done = subprocess.run(
            [path, "-nx", "-batch", *commands],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"does not run: {error}"
    if done.returncode or "riscv:rv32" not in done.stdout:
        return "does not know RISC-V"
    version = re.search(r"\) (\d+)\.\d", done.stdout)
    return f"is version {version[1]}" if version and int(version[1]) < _OLDEST else None


def connecting_commands(folder: Path) -> str:
    """A script for GDB. `folder` has the session's files."""
    setup, cuda = (each.read_text(encoding="utf-8") for each in (_SETUP, _CUDA))
    program = re.sub(r'(["\\])', r"\\\1", str(folder / PROGRAM))
    connect = f'file "{program}"\ntarget remote {folder / SOCKET}\nset scheduler-locking step\n'
    return "\n".join([setup, connect, cuda])


def is_connecting_script(path: Path) -> bool:
    with path.open("rb") as file, _SETUP.open("rb") as setup:
        return file.readline(200) == setup.readline()
