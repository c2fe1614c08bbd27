"""What the page shows in the cells of the systolic array, and when."""

import ml_dtypes
import numpy as np
import pytest
from pywellen import Waveform

import eddy
from eddy.profile import Profile
from eddy.profile.session import Session
from eddy.runtime.profiler import capture, systolic
from verif.sim.test_waves import PERIOD_NS, changes

M, K, N = 5, 7, 6
STORED = """
#include <eddy/matrix.h>
__global__ void stored(const int8_t* x, const int8_t* y) {
    __shared__ int8_t a[4][4], b[4][4];
    __accumulator__ int sums[4][4];
    a[threadIdx.x / 4][threadIdx.x % 4] = x[threadIdx.x];
    b[threadIdx.x / 4][threadIdx.x % 4] = y[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) {
        eddy::multiply(eddy::accumulators(sums), eddy::tile(a), eddy::tile(b).t());
        eddy::wait_multiplies();
    }
}"""
SQUARE = np.arange(1, 17, dtype=np.int8).reshape(4, 4)


def stored(**options):
    """The profile of `SQUARE @ -SQUARE.T`, from operands that lanes store."""
    with eddy.Device("rtl", "tiny", **options) as device:
        kernel = device.compile(STORED).get_function("stored")
        run = kernel(1, 16, (device.asarray(SQUARE), device.asarray(-SQUARE)))
    return run.profile()


def matmul(a, b):
    with Session() as session, eddy.Device("rtl", "tiny") as device:
        eddy.ops.matmul(device.asarray(a), device.asarray(b))
    return session.profiles[0]


def test_operands_that_lanes_stored_are_found_after_the_device_has_closed():
    trace = stored().recording.array
    [sweep] = trace.sweeps
    assert trace.agrees and sweep.a_corner is None
    assert np.array(sweep.weights, int).tolist() == (-SQUARE.T).tolist()
    assert np.array([row.inputs for row in trace.rows], int).tolist() == SQUARE.tolist()
    sums = np.array([row.sums for row in trace.rows], np.uint32).view(np.int32)
    assert sums.tolist() == (SQUARE.astype(int) @ -SQUARE.T).tolist()


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.bfloat16])
def test_operands_that_were_copied_are_found_tile_by_tile(dtype, seed, tmp_path):
    random = np.random.default_rng(seed)
    a, b = (random.integers(-99, 99, shape).astype(dtype) for shape in ((M, K), (K, N)))
    profile = matmul(a, b)
    trace, product = profile.recording.array, np.zeros((16, 16))
    for row in trace.rows:
        sweep = trace.sweeps[row.sweep]
        sums = np.array(row.inputs, float) @ np.array(sweep.weights, float)
        product[row.m, sweep.n : sweep.n + len(sums)] += sums
    assert trace.agrees and len(trace.rows) == profile.counters["matrix_rows"]
    assert product[:M, :N].tolist() == (a.astype(float) @ b.astype(float)).tolist()
    profile.save(tmp_path / "p.json")
    assert Profile.load(tmp_path / "p.json") == profile


@pytest.mark.slow
@pytest.mark.parametrize("is_stored_transposed", [False, True])
def test_each_tile_is_placed_in_the_users_matrices(seed, is_stored_transposed):
    random = np.random.default_rng(seed)
    a, b = (random.integers(-99, 99, shape, np.int8) for shape in ((100, 4), (4, 6)))
    with Session() as session, eddy.Device("rtl", "tiny") as device:
        stored_b = device.asarray(b.T.copy() if is_stored_transposed else b)
        eddy.ops.matmul(device.asarray(a), stored_b, transpose_b=is_stored_transposed)
    trace, rows = session.profiles[0].recording.array, set()
    for row in trace.rows:
        sweep = trace.sweeps[row.sweep]
        (top, left), (down, across) = sweep.a_corner, sweep.b_corner
        assert [*map(int, row.inputs)] == a[top + row.m, left + sweep.k :][:4].tolist()
        tile = b[down + sweep.k :, across + sweep.n :][:4, :4]
        assert np.array(sweep.weights, int).tolist() == tile.tolist()
        rows.add(top + row.m)
    assert rows == set(range(100)) and any(each.a_corner[0] for each in trace.sweeps)


def test_operands_that_do_not_give_the_traced_sums_are_not_shown(monkeypatch):
    monkeypatch.setattr(capture, "_MAX_PAGES", 0)
    profile = matmul(SQUARE, SQUARE)
    assert not profile.recording.array.agrees
    assert "name their operands without values" in profile.html()


def test_only_the_first_rows_are_kept(planted, monkeypatch):
    assert len(planted("array", block=4).recording.array.rows) == systolic.MAX_ROWS
    monkeypatch.setattr(systolic, "MAX_SWEEPS", 2)
    assert len(planted("array", block=4).recording.array.rows) == 2 * 32


@pytest.mark.large
def test_each_cell_has_each_input_in_the_cycle_in_which_the_waves_show_it(tmp_path):
    trace = stored(waves=tmp_path / "gpu.fst").recording.array
    waves = Waveform(str(tmp_path / "gpu.fst"))
    names = [each.full_name for each in waves.all_vars()]
    for k, n in np.ndindex(4, 4):
        [name] = (each for each in names if each.endswith(f"cell_{k}_{n}.left.significand"))
        arrivals = {value: time // PERIOD_NS for time, value in reversed(changes(waves, name))}
        for row in trace.rows[1:]:  # The idle array already has the first at its inputs.
            assert arrivals[int(row.inputs[k])] == row.cycle - trace.latency + k + n
