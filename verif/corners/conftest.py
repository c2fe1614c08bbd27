"""Directed programs for what random ones seldom reach: each bit of every wide field.

They are assembly, run with no compiler or runtime, on `tiny` in lockstep.
"""

from contextlib import ExitStack, closing

import pytest

from eddy.model import Lockstep
from eddy.sim.native import NativeTransport
from eddy.verify.functional.sampler import Recorder
from eddy_arch import Config


@pytest.fixture
def config():
    return Config.preset("tiny")


@pytest.fixture
def open_gpu(config):
    """Takes the options of a `NativeTransport`. Gives the device, and its trace in `chunks`."""
    with ExitStack() as stack:

        def open_one(**options):
            rtl = Recorder(NativeTransport(config, trace=True, **options))
            return stack.enter_context(closing(Lockstep(rtl, config))), rtl.chunks

        yield open_one


@pytest.fixture
def gpu(open_gpu):
    return open_gpu(mem_latency=2)[0]
