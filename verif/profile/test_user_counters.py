# amaranth: UnusedElaboratable=no
"""A counter that a user declares once, in a scheduler's file, and every place that it reaches."""

from pathlib import Path

import pytest
from amaranth import Module, Signal, signed

import eddy
from eddy_arch import ConfigError
from eddy_rtl import count
from eddy_rtl.user_counters import UserCounters, collecting

SMALLEST = {"cores": 2, "warps": 2, "lanes": 1, "bus_bytes": 4, "dcache_misses": 1, "warp_loads": 1}
CONFIG = eddy.Config.preset(
    "nano", **SMALLEST, scheduler=f"{Path(__file__).with_name('counting.py')}:Counting"
)
KERNEL = "__global__ void fill(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 1; }"


@pytest.fixture(scope="module")
def runs():
    with eddy.Device("rtl", CONFIG, check=True) as dev:
        fill = dev.compile(KERNEL).get_function("fill")
        runs = [fill(blocks, 2, (dev.zeros(64, "int32"),)) for blocks in (7, 3)]
        assert dev.counters["starts"] == 20
        yield runs


def test_a_counter_adds_up_its_places_in_every_core_over_exactly_one_launch(runs):
    assert [run.counters["starts"] for run in runs] == [14, 6]
    assert [run.counters["ticks"] for run in runs] == [2 * r.cycles * (2**32 - 1) for r in runs]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("Warp switches", "text"), 'a name such as "warp_switches"'),
        (("instructions", "text"), "needs another name"),
        (("stall_mine", "text"), "needs another name"),
        (("mine", Signal()), r"count\(m, name, meaning, amount\)"),
        (("mine", "two\nlines"), "one line of text"),
        (("mine", "text", Signal(signed(4))), "must be unsigned"),
        (("mine", "text", Signal(33)), "at most 32 bits"),
        (("first", "another meaning"), "two meanings"),
    ],
)
def test_a_bad_declaration_says_what_is_wrong(arguments, complaint):
    m = Module()
    with collecting():
        count(m, "first", "one meaning")
        with pytest.raises(ConfigError, match=complaint):
            count(m, *arguments)


@pytest.mark.parametrize(("counters", "meaning"), [(33, "short"), (2, "long " * 300)])
def test_counters_that_do_not_fit_the_registers_are_refused(counters, meaning):
    with collecting() as declared:
        for index in range(counters):
            count(Module(), f"mine_{index}", meaning)
    with pytest.raises(ConfigError, match="room for 32 counters of its own, and for 2048 bytes"):
        UserCounters(declared)
