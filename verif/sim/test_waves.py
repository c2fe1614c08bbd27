"""FST waves, read back with another project's parser."""

import re
from contextlib import closing

import numpy as np
import pytest
from pywellen import Waveform

import eddy
from eddy import ops
from eddy.sim.clock_gates import with_clock_gates
from eddy.sim.design import component_design, gpu_design
from eddy.sim.native import NativeTransport
from eddy.sim.streams import PERIOD_NS
from verif.sim import copier
from verif.sim.copier import CONFIG, Copier


@pytest.fixture
def record(tmp_path):
    design, file = component_design(Copier(), "copier"), tmp_path / "my waves.fst"

    def record(launches, **options):
        """The cycles of each launch, and the waves."""
        with closing(NativeTransport(CONFIG, design=design, waves=file, **options)) as transport:
            cycles = [copier.copy(transport, 0, 0x1000, 4) for _ in range(launches)]
        return cycles, Waveform(str(file))

    return record


def changes(waves, path):
    [variable] = (each for each in waves.all_vars() if each.full_name == path)
    return list(variable.signal)


@pytest.mark.slow
def test_waves_have_the_inner_signals_at_the_cycles_of_the_first_launch(record):
    [cycles], waves = record(1)
    _, (rise, _), (fall, _) = changes(waves, "harness.copier.busy")
    assert fall - rise == cycles * PERIOD_NS
    assert all(time == cycle * PERIOD_NS for time, cycle in changes(waves, "harness.cycle"))


@pytest.mark.slow
def test_a_window_counts_the_cycles_of_all_launches(record):
    [first], _ = record(1)
    _, waves = record(3, wave_cycles=(first + 20, first + 30))
    assert [cycle for _, cycle in changes(waves, "harness.cycle")] == list(range(20, 30))


@pytest.mark.slow
@pytest.mark.parametrize("launches", [0, 1])
def test_waves_of_no_cycle_are_still_a_valid_file(record, launches):
    _, waves = record(launches, wave_cycles=(10**6, 10**30))
    assert len(changes(waves, "harness.copier.clk")) == 1


@pytest.mark.large
def test_stopping_idle_clocks_changes_no_cycle_and_no_count(tmp_path):
    """A simulator that writes waves stops none."""

    def work(**options):
        with eddy.Device("rtl", "tiny", **options) as device:
            x = device.asarray(np.random.default_rng(0).normal(size=(3, 21, 21)).astype("e"))
            results = ops.matmul(x, x), ops.attention(x, x, x)
            return device.cycles, dict(device.counters), [x.get().tobytes() for x in results]

    assert work() == work(waves=tmp_path / "gpu.fst", wave_cycles=(0, 1))


def test_each_block_that_may_sleep_gets_a_clock_gate():
    verilog = gpu_design(eddy.Config.preset("tiny")).verilog.read_text()
    gated = re.findall(r"\.clk\(clk & (\w+)__ticks\)", with_clock_gates(verilog))
    assert sorted(gated) == ["accumulators", "multiplier"]


@pytest.mark.large
def test_the_gpu_has_its_hierarchy_and_struct_fields_in_waves_and_takes_the_same_cycles(tmp_path):
    def cycles(**options):
        with eddy.Device("rtl", "tiny", **options) as device:
            return device.compile("__global__ void k() {}").get_function("k")(3, 5, ()).cycles

    taken = cycles(waves=tmp_path / "gpu.fst")
    assert taken == cycles()
    waves = Waveform(str(tmp_path / "gpu.fst"))
    [_, (end, _)] = changes(waves, "harness.eddy_gpu.irq")
    assert 0 <= end // PERIOD_NS - taken <= 4  # The control port's own latency.
    names = [each.full_name for each in waves.all_vars()]
    assert any(
        name.startswith("harness.eddy_gpu.core_0.fpu.multiply_add_0.lane0.") for name in names
    )
    assert any(name.endswith("payload.ticket.warp") for name in names)
