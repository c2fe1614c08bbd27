"""Kernels run on the fast backend here, with CUDA's 32 lanes, unless a test names a device."""

from dataclasses import replace

import numpy as np
import pytest

import eddy

CONFIG = replace(eddy.Config.preset("tiny"), lanes=32, warps=8, shared_kib=32)


@pytest.fixture
def gpu():
    with eddy.Device("fast", CONFIG) as device:
        yield device


@pytest.fixture(scope="module")
def wide_rtl():
    """For `slow` tests: 32 lanes in lockstep."""
    with eddy.Device("rtl", replace(eddy.Config.preset("tiny"), lanes=32, warps=2), True) as device:
        yield device


@pytest.fixture
def run(gpu):
    """Runs a kernel with copies of the NumPy arrays among `args`, and stores what they become."""

    def run(source, *args, grid=1, block=1, name="k", device=gpu, **launch):
        module = device.compile(source) if isinstance(source, str) else source
        copies = [device.asarray(a) if isinstance(a, np.ndarray) else a for a in args]
        result = module.get_function(name)(grid, block, tuple(copies), **launch)
        for array, copy in zip(args, copies, strict=True):
            if isinstance(array, np.ndarray):
                array[...] = copy.get()
        return result

    return run
