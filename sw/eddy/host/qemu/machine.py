"""Runs QEMU with the card in it."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from eddy.base.errors import Error, ToolError

from . import command_line, packages
from .card import Card
from .proxy import serve

_GRACE_SECONDS = 10
"""For a QEMU that is asked to end, to write out its disks, before it is killed."""
_SET_PARENT_DEATH_SIGNAL = 1


class OutOfTime(Error):
    """QEMU was stopped, since its time was up."""


def check_command(command: Sequence[str]) -> None:
    """Says now what `run_machine` would, before a simulator is built for it."""
    if sys.platform != "linux":
        raise ToolError("QEMU has x-pci-proxy-dev only on Linux")
    if command[0].startswith("-"):
        raise Error(f"the command starts with {command[0]}: put {packages.QEMU} before that")
    packages.program(command[0])
    command_line.shared_ram(command)


def run_machine(
    command: Sequence[str],
    card: Card,
    *,
    slot: int | None = None,
    seconds: float | None = None,
    stdin: int | None = None,
    stdout: IO[bytes] | None = None,
) -> int:
    """QEMU's exit status, or the negative number of the signal that ended it."""
    check_command(command)
    prctl = ctypes.CDLL(None).prctl
    ours, theirs = socket.socketpair()
    with ours, theirs:
        added = command_line.shared_ram(command) + command_line.proxy_device(theirs.fileno(), slot)
        # It gets the files that the shell gave us too, since its options may name them.
        theirs.set_inheritable(True)
        qemu = subprocess.Popen(
            [*command, *added],
            stdin=stdin,
            stdout=stdout,
            close_fds=False,
            preexec_fn=lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGTERM),
        )
        try:
            theirs.close()
            deadline = None if seconds is None else time.monotonic() + seconds
            serve(ours, card, deadline)
            # QEMU goes on without the card if that was unplugged.
            return qemu.wait(None if deadline is None else deadline - time.monotonic())
        except (TimeoutError, subprocess.TimeoutExpired):
            raise OutOfTime(f"QEMU was stopped after {seconds:g} seconds") from None
        finally:
            _end(qemu, ours)


def _end(qemu: "subprocess.Popen[bytes]", link: socket.socket) -> None:
    try:
        qemu.terminate()
        link.close()  # It may be waiting for an answer.
        with suppress(subprocess.TimeoutExpired):
            qemu.wait(_GRACE_SECONDS)
    finally:
        qemu.kill()
        qemu.wait()
