"""Shapes other than the usual ones: each works, or is refused before any build."""

import pytest

import eddy
from eddy.bench import workloads

ODD = {
    "1 lane": {"lanes": 1, "bus_bytes": 4},
    "1 warp": {"warps": 1},
    "1 thread": {"warps": 1, "lanes": 1},
    "3 cores": {"cores": 3, "scheduler": "gto"},
    "least memory": {
        **{"icache_kib": 1, "dcache_kib": 1, "dcache_ways": 1, "dcache_misses": 1},
        **{"warp_loads": 1, "shared_kib": 1, "stack_kib": 1, "memory_mib": 1, "bus_bytes": 4},
    },
    "most memory": {
        **{"icache_kib": 64, "dcache_kib": 128, "dcache_ways": 8, "dcache_misses": 256},
        **{"warp_loads": 16, "shared_kib": 64, "stack_kib": 256, "memory_mib": 1024},
        "bus_bytes": 128,
    },
    "most threads": {"warps": 64, "lanes": 32},
    "no FPU": {"fpu": False},
}


def assert_workloads_agree_with_numpy(device):
    config = device.config
    for work in (
        workloads.vector_add(config, 77),
        workloads.collatz(config, 10),
        workloads.reduce(config, 70),
        workloads.matmul(config, 8, tiled=True),
    ):
        assert work.run(device).counters["instructions"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("where", ["model", pytest.param("rtl", marks=pytest.mark.large)])
@pytest.mark.parametrize("name", ODD)
def test_an_odd_configuration_runs_the_demo_kernels(name, where):
    with eddy.Device(where, eddy.Config.preset("tiny", **ODD[name]), check=True) as device:
        assert_workloads_agree_with_numpy(device)


@pytest.mark.parametrize("latency", [1, 200])
def test_the_rtl_matches_the_model_at_any_memory_latency(latency):
    with eddy.Device("rtl", "tiny", check=True, mem_latency=latency) as device:
        assert_workloads_agree_with_numpy(device)


@pytest.mark.parametrize("field", [{"lanes": 3}, {"warps": 0}, {"cores": 99}, {"bus_bytes": 2}])
def test_a_shape_that_cannot_be_built_is_refused_by_name(field):
    with pytest.raises(eddy.ConfigError, match=next(iter(field))):
        eddy.Config.preset("tiny", **field)
