"""The process that runs the program. `terminal` has started it."""

import atexit
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from eddy.compiler.debugging.request import for_debugger
from eddy.runtime.run import LaunchJob
from eddy_arch import Config

from .gdb import PROGRAM, SOCKET
from .session import Session
from .symbols import program_file
from .terminal import CHANNEL_VARIABLE, READY, UNATTENDED
from .wire import Wire


def serve(run: Callable[[Session], int], level: str, sanitize: bool, max_cycles: int | None) -> int:
    """`run` gives the program's exit status. It must enter the session after its own watchers."""
    descriptor, _, name = os.environ.pop(CHANNEL_VARIABLE).partition(":")
    channel, folder = socket.socket(fileno=int(descriptor)), Path(name)
    channel.set_inheritable(False)
    threading.Thread(target=_end_with_terminal, args=(channel, folder), daemon=True).start()
    let_go = partial(channel.send, UNATTENDED)
    session = Session(folder, partial(_connect, channel, folder), let_go, sanitize, max_cycles)
    status = 1

    @atexit.register  # After the program's own threads and handlers, and after its last message.
    def tell_gdb() -> None:
        let_go()
        session.exited(status)

    LaunchJob.debugger = session
    os.register_at_fork(after_in_child=lambda: setattr(LaunchJob, "debugger", None))
    with for_debugger(level):
        status = run(session)
    return status


def _connect(channel: socket.socket, folder: Path, config: Config) -> Wire:
    (folder / PROGRAM).write_bytes(program_file(config))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / SOCKET))
        listener.listen(1)
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)  # Any line of progress.
        channel.send(READY)
        return Wire(listener.accept()[0])


def _end_with_terminal(channel: socket.socket, folder: Path) -> None:
    """Even if that is killed, and can end nothing itself."""
    with suppress(OSError):
        channel.recv(1)
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
