"""The rules that keep `make test` quick and CI whole. `python -m verif.tiers` builds `GPUS`.

A quick test, which is one with none of the `MARKERS`, fails if it uses the simulator of any other
GPU. The cache's log shows that, also of a subprocess, and also when nothing had to be built.
"""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from eddy_arch import Config

MARKERS = ("slow", "formal", "large")
FOUR_BEATS = {"lanes": 8, "simd_width": 2, "select_width": 4, "divide_width": 1}
WITH_DOUBLES = Config.preset("tiny", fp64=True, lanes=8, simd_width=4, cores=2, matrix_dim=0)
"""The one small GPU that the slow tests of `fp64` share."""
WITH_GRAPHICS = Config.preset(
    "tiny", lanes=8, simd_width=4, texture_width=2, texture_kib=1, raster_width=2
)
"""Likewise, for those of the texture unit and the rasteriser."""
GPUS = ({}, FOUR_BEATS)
"""What each changes in `tiny`. One more costs every cold `make test` over a minute of CPU."""


@cache
def simulator(index):
    """The cache entry of one of `GPUS`, built now if it has to be."""
    # Imported late, so that tests of one block do not depend on the whole stack.
    from eddy.sim import design, library

    gpu = design.gpu_design(Config.preset("tiny", **GPUS[index]))
    return library.build(gpu, waves=False).parent


def simulators_of_gpus(entries):
    """Of the cache entries that were used, in order, the simulators of a whole GPU or board."""
    design = None
    for entry in entries:
        kind = entry.parent.name
        if kind == "designs":
            design = entry
        elif kind == "boards" or (kind in ("simulators", "benches") and _is_gpu(design)):
            yield entry


def _is_gpu(entry):
    from eddy.sim.design import Design
    from eddy_rtl.verilog import GPU_TOP

    try:
        return entry is not None and Design(entry).top == GPU_TOP
    except OSError:  # The test had a cache of its own, and has removed it.
        return False


class OnlyListedGpus:
    """The plugin that fails a quick test for using another GPU."""

    def __init__(self):
        self._log = tempfile.NamedTemporaryFile("r", prefix="eddy-cache-log-")  # noqa: SIM115
        os.environ["EDDY_CACHE_LOG"] = self._log.name

    def pytest_unconfigure(self):
        del os.environ["EDDY_CACHE_LOG"]
        self._log.close()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item):
        try:
            yield
        finally:
            used = [Path(line) for line in self._log.read().splitlines()]
        if any(map(item.get_closest_marker, MARKERS)):
            return
        try:
            for entry in simulators_of_gpus(used):
                if not any(entry == simulator(index) for index in range(len(GPUS))):
                    pytest.fail(
                        f"a quick test used a GPU that verif/tiers.py does not list ({entry}): "
                        "use the fixture `rtl` or `four_beats`, or mark the test `slow`",
                        pytrace=False,
                    )
        finally:
            self._log.read()  # What `simulator` used is not the next test's.


class NoSkips:
    """The plugin that fails a run in which a test was skipped."""

    def pytest_sessionfinish(self, session):
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        for report in terminal.stats.get("skipped", ()):
            terminal.write_line(f"\nCI may skip nothing, but skipped {report.nodeid}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


if __name__ == "__main__":
    with ThreadPoolExecutor(len(GPUS)) as pool:
        list(pool.map(simulator, range(len(GPUS))))
