"""Directed programs for what random ones seldom reach: each bit of every wide field.

They are assembly, run with no compiler or runtime, in lockstep: on `tiny`, and in the slow tier
with warps of four beats too.
"""

from contextlib import ExitStack, closing

import pytest

from eddy.model import Lockstep
from eddy.sim.native import NativeTransport
from eddy.verify.functional.sampler import Recorder
from eddy_arch import Config
from verif.tiers import FOUR_BEATS


@pytest.fixture(
    params=[{}, pytest.param(FOUR_BEATS, marks=pytest.mark.slow)], ids=["1 beat", "4 beats"]
)
def config(request):
    return Config.preset("tiny", **request.param)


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
