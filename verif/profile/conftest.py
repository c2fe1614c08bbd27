from functools import cache
from pathlib import Path

import numpy as np
import pytest

import eddy


def marker(kernel, cause):
    """What the line to change ends with."""
    return "# launch" if cause in ("partly filled warps", "low occupancy") else f"// {kernel}"


@pytest.fixture(scope="module")
def planted():
    """Runs a kernel of planted.cu on zeros, and gives its profile."""

    @cache
    def load(mem_latency, config):
        device = eddy.Device("rtl", config, mem_latency=mem_latency, profile=True)
        return device, device.compile(Path(__file__).with_name("planted.cu"))

    def run(name, *arguments, grid=1, block=16, mem_latency=20, config="tiny", **options):
        device, module = load(mem_latency, config)
        kernel = module.get_function(name)
        element = kernel.signature.parameters[0].element
        x = device.zeros(1 << 15, np.int32 if element is None else element)
        return kernel(grid, block, (x, *arguments), **options).profile()  # launch

    return run
