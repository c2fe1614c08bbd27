import numpy as np
import pytest

import eddy


@pytest.fixture(scope="module")
def device():
    with eddy.Device("fast") as device:
        yield device


@pytest.fixture
def rng():
    return np.random.default_rng(5)
