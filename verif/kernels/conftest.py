"""Each test here runs on the model, and on the RTL in lockstep with it."""

import pytest

import eddy


@pytest.fixture(scope="module", params=["model", "rtl"])
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def dev(backend):
    with eddy.Device(backend, "tiny", check=True) as device:
        yield device


@pytest.fixture(scope="module", params=["model", pytest.param("rtl", marks=pytest.mark.slow)])
def two_cores(request):
    with eddy.Device(request.param, eddy.Config.preset("tiny", cores=2), check=True) as device:
        yield device
