"""Runs a test's body in a process that `eddy exec` has started, or one that has PoCL.

The test's own process must not load the driver, whose client ends a process with its server.
"""

import json
import sys
import traceback
from importlib import import_module
from subprocess import PIPE

import pytest

from verif.host import programs


class Worker:
    """`python -m verif.host.inside`, after a `prefix` such as `eddy exec --`."""

    def __init__(self, *prefix, **environment):
        command = (*prefix, sys.executable, "-m", __name__)
        environment |= {"PYOPENCL_NO_CACHE": "1", "PYTHONWARNINGS": "ignore"}
        self._process = programs.start(*command, env=environment, stdin=PIPE, stderr=None)

    def __enter__(self):
        return self

    def __exit__(self, *details):
        with self._process:
            self._process.terminate()  # It may be stuck in a test that timed out.

    def run(self, module, name):
        print(module, name, file=self._process.stdin, flush=True)
        if failure := json.loads(self._process.stdout.readline() or '"the process has ended"'):
            pytest.fail(failure, pytrace=False)


def inside(body):
    """Makes a test that has the fixture `worker` run `body`."""

    def test(worker):
        worker.run(body.__module__, body.__name__)

    test.body = body
    return test


if __name__ == "__main__":
    for line in sys.stdin:
        module, name = line.split()
        try:
            getattr(import_module(module), name).body()
            print("null", flush=True)
        except BaseException:
            print(json.dumps(traceback.format_exc()), flush=True)
