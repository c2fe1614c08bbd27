"""For the tests of the hardware labs."""

import subprocess
import sys

from verif.labs.student import check, edit, solved


def complaint(lab, folder, seed, step, file, *changes):
    """What `step` says once each (old, new) of `changes` is made in the solution's `file`."""
    solved(lab, folder)
    for old, new in changes:
        edit(folder / file, old, new)
    verdict = check(folder, seed, only=step)[step]
    assert verdict.state == "failed", verdict
    return verdict.message


def script(folder, *words):
    """Runs a script as the handout says to. Gives its status and all that it printed."""
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, capture_output=True, encoding="utf-8"
    )
    return done.returncode, done.stdout + done.stderr
