"""Runs one job in a process of its own, so that a crash or a hang costs only that job."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import notes
from .bundle import FILES, PACKAGES, Bundle
from .job import Job, Result

OUTPUT_BYTES = 16 << 10
_POLL_SECONDS = 0.2


def execute(
    job: Job,
    bundle: Bundle,
    limit: float,
    is_unwanted: Callable[[], bool],
    on_note: Callable[[str], object],
) -> Result:
    """The job starts in a scratch copy of the bundle's files. Its notes come as JSON.

    It is killed after `limit` seconds, or as soon as it `is_unwanted`.
    """
    root, start = bundle.unpacked(), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="eddy-job-") as scratch:
        request, answer, log, home = (Path(scratch, n) for n in ("request", "answer", "log", FILES))
        shutil.copytree(root / FILES, home)
        request.write_text(job.request, encoding="utf-8")
        with Path(scratch, "notes").open("w+b") as told:

            def may_go_on() -> bool:
                for note in notes.new_notes(told):
                    on_note(note)
                return time.monotonic() < start + limit and not is_unwanted()

            settings = {
                "PYTHONPATH": f"{root / PACKAGES}{os.pathsep}{home}",
                notes.VARIABLE: told.name,
            }
            status = _run([request, answer], home, settings, log, may_go_on)
            may_go_on()  # For its last notes.
        if status is None:
            outcome = {"error": f"the job was stopped: it may take at most {limit:g} s"}
        elif status < 0:
            outcome = {"error": f"the job's process died: {signal.strsignal(-status)}"}
        elif status or not answer.exists():
            outcome = {"error": f"the job's process exited with status {status} and no result"}
        else:
            outcome = json.loads(answer.read_bytes())
        with log.open("rb") as printed:
            printed.seek(max(0, log.stat().st_size - OUTPUT_BYTES))
            output = printed.read().decode(errors="replace")
    return Result(
        job.name,
        outcome.get("value"),
        outcome.get("error"),
        output,
        seconds=time.monotonic() - start,
        worker=f"{socket.gethostname()}:{os.getpid()}",
    )


def _run(
    arguments: list[Path],
    home: Path,
    settings: dict[str, str],
    log: Path,
    may_go_on: Callable[[], bool],
) -> int | None:
    """The exit status, or None if the process had to be killed."""
    theirs, ours = os.pipe()
    with os.fdopen(theirs), os.fdopen(ours, "w"), log.open("wb") as output:
        child = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("child.py"), *arguments, str(theirs)],
            cwd=home,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[theirs],
            process_group=0,  # So that its compilers and simulators can go with it.
        )
        try:
            while may_go_on():
                with suppress(subprocess.TimeoutExpired):
                    return child.wait(_POLL_SECONDS)
            return None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
