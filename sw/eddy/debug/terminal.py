"""The process that has the terminal. It starts the program's process, and then GDB.

The program gets a session of its own, so that Ctrl-C reaches only GDB, which then asks it to stop.
The two processes share a socket, on which the program's says when it is ready or detached. They
meet GDB in a folder that only this user can enter, and nothing listens on the network.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from eddy.base.errors import Error

from .gdb import SOCKET, connecting_commands, find_gdb

CHANNEL_VARIABLE = "EDDY_DEBUG_CHANNEL"
"""In the program's process: the shared socket's descriptor, a colon, and the folder."""
READY, UNATTENDED = b"r", b"u"
"""It is at its first launch; and it will end without GDB."""
WAITING = "eddy: waiting for GDB"

_LONGEST_SOCKET_PATH = 100
_GRACE_SECONDS = 5


def debug(words: Sequence[str], gdb_options: Sequence[str], script: Path | None) -> int:
    """Runs `eddy debug WORDS` as the program's process, and gives the exit status of the whole.

    With `script`, it starts no GDB, and writes there the commands with which one connects.
    """
    gdb = None if script else find_gdb()
    with _private_folder() as folder, _program(words, folder) as (program, channel):
        if channel.recv(1) != READY:
            if status := _status(program.wait()):
                return status
            raise Error("the program launched no kernel of its own, so there is nothing to debug")
        commands = script or folder / "connect.gdb"
        commands.write_text(connecting_commands(folder), encoding="utf-8", errors="surrogateescape")
        if gdb is None:
            return _wait_for_any_gdb(program, commands)
        gdb_status = _run([gdb, "-quiet", "-x", str(commands), *gdb_options])
        channel.setblocking(False)
        with suppress(BlockingIOError):
            channel.recv(1)  # If it has spoken or gone, GDB did not leave it in the middle.
            return _status(program.wait()) or gdb_status
        return gdb_status


def _wait_for_any_gdb(program: "subprocess.Popen[bytes]", commands: Path) -> int:
    print(f"{WAITING}: tell it to `source {commands}`", file=sys.stderr, flush=True)
    try:
        return _status(program.wait())
    finally:
        commands.unlink(missing_ok=True)


def _status(code: int) -> int:
    return 128 - code if code < 0 else code


@contextmanager
def _private_folder() -> Iterator[Path]:
    """GDB takes a socket's path only if it is short and plain."""
    example = os.fsencode(Path(tempfile.gettempdir(), "eddy-debug-12345678", SOCKET))
    is_usable = len(example) <= _LONGEST_SOCKET_PATH and not set(example) & set(b": \t\n")
    with tempfile.TemporaryDirectory(
        prefix="eddy-debug-", dir=None if is_usable else "/tmp"
    ) as name:
        yield Path(name).absolute()


@contextmanager
def _program(
    words: Sequence[str], folder: Path
) -> Iterator[tuple["subprocess.Popen[bytes]", socket.socket]]:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            program = subprocess.Popen(
                [sys.executable, "-P", "-m", "eddy", "debug", *words],
                env=os.environ | {CHANNEL_VARIABLE: f"{theirs.fileno()}:{folder}"},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            yield program, ours
        finally:
            _end(program)


def _end(program: "subprocess.Popen[bytes]") -> None:
    """With whatever it has started."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(program.pid, number)
        with suppress(subprocess.TimeoutExpired):
            program.wait(_GRACE_SECONDS)


def _run(command: list[str]) -> int:
    """Ctrl-C is for GDB. A request to end, which the command line makes look the same, is not."""

    def on_signal(number: int, frame: object) -> None:
        if number != signal.SIGINT:
            gdb.terminate()

    with subprocess.Popen(command) as gdb:
        numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        before = {number: signal.signal(number, on_signal) for number in numbers}
        try:
            return _status(gdb.wait())
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
