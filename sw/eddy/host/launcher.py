"""Starts a program with Eddy as its only GPU, and serves it until it ends."""

import ctypes
import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from eddy.base.errors import Error

from . import library
from .journal import Journal
from .opencl import icd as opencl
from .options import Options
from .server import Server
from .vulkan import icd as vulkan
from .wire import SOCKET_VARIABLE

_GRACE_SECONDS = 1
"""For a program that is asked to end, before it is killed."""
_SET_PARENT_DEATH_SIGNAL = 1


def run_program(
    command: Sequence[str], options: Options, journal: Journal, stdout: int | None = None
) -> int:
    """Its exit status, or the negative number of the signal that ended it."""
    library.check_platform()
    server = Server(options, journal, on_interrupt=_raise_interrupt)
    with _private_socket() as (listener, path):
        server.listen(listener)
        environment = vulkan.environment(opencl.environment(os.environ))
        program = _start(command, environment | {SOCKET_VARIABLE: path}, stdout)

        def follow() -> None:
            program.wait()
            server.stop()

        try:
            threading.Thread(target=follow, daemon=True).start()
            server.serve()
        finally:
            _end(program)
    return program.returncode


def describe_status(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


@contextmanager
def _private_socket() -> Iterator[tuple[socket.socket, str]]:
    """A socket that has no name in any folder, so not even `kill -9` leaves one behind.

    The way to it is through this process's open files, which Linux shows to no other user.
    """
    with socket.socket(socket.AF_UNIX) as listener:
        with tempfile.TemporaryDirectory(prefix="eddy-") as folder:
            # By descriptor, since the path of a socket may have only 107 bytes.
            inside = os.open(folder, os.O_PATH)
            listener.bind(f"/proc/self/fd/{inside}/socket")
            os.close(inside)
            Path(folder, "socket").chmod(0o600)
            handle = os.open(Path(folder, "socket"), os.O_PATH)
        try:
            listener.listen()
            yield listener, f"/proc/{os.getpid()}/fd/{handle}"
        finally:
            os.close(handle)


def _start(
    command: Sequence[str], environment: dict[str, str], stdout: int | None
) -> "subprocess.Popen[bytes]":
    prctl = ctypes.CDLL(None).prctl
    try:
        return subprocess.Popen(
            command,
            env=environment,
            stdout=stdout,
            close_fds=False,  # It gets what the shell gave us. Python's own files close anyway.
            # Once it has made a call, the client sees to this. But it may not get that far.
            preexec_fn=lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL),
        )
    except OSError as error:
        here = os.sep not in command[0] and Path(command[0]).is_file()
        advice = f"; for the file in this folder, write ./{command[0]}" if here else ""
        raise Error(f"cannot start {command[0]}: {error.strerror}{advice}") from None


def _end(program: "subprocess.Popen[bytes]") -> None:
    try:
        program.terminate()
        with suppress(subprocess.TimeoutExpired):
            program.wait(_GRACE_SECONDS)
    finally:
        program.kill()
        program.wait()


def _raise_interrupt() -> None:
    raise KeyboardInterrupt
