"""`eddy bench vortex`. The quick tests stand in for the RTL, with cycles that it once took."""

import json
from pathlib import Path

import pytest

from eddy.bench.figures import Rig
from eddy.bench.measurement import Measurement
from eddy_arch.counters import COUNTERS

RECORD_1 = Path(__file__).parents[1] / "formats" / "bench" / "record-1.json"
WIDE_CYCLES = (13_235, 8_998, 64_749, 26_663)
CYCLES = (*WIDE_CYCLES, 82, 35_717, 22_157, 158_926, 26_995, 6_987, 60_473, 253_981, 29_516)
RATIOS = (0.17, 0.46, 0.54, 0.52, 0.42, 0.35, 0.62, 0.65, 0.47)


@pytest.fixture
def rigs(monkeypatch):
    """Those that the rows were measured on."""
    seen = []

    def run(rig, make):
        cycles = CYCLES[len(seen)]
        seen.append(rig)
        counters = {"instructions": cycles} | {each.name: 0 for each in COUNTERS[1:]}
        return Measurement(rig.config, cycles, counters, 1)

    monkeypatch.setattr(Rig, "run", run)
    return seen


def test_the_mean_is_against_version_3_over_the_eight_rows_that_do_work(eddy, rigs):
    *rows, mean = json.loads(eddy("bench", "vortex", "--json").out)["figures"][5:]
    assert tuple(round(row["value"] / row["at_most"], 2) for row in rows) == RATIOS
    assert round(mean["value"], 2) == 0.50
    assert "Vortex 3.0" in mean["title"] and "8 rows" in mean["note"]


def test_warps_of_32_have_a_mean_and_targets_of_their_own(eddy, rigs):
    *rows, mean = json.loads(eddy("bench", "vortex", "--json").out)["figures"][:5]
    assert [row["met"] for row in rows] == [True, True, True, False]  # 0.2, three times, and 0.4.
    assert mean["value"] == pytest.approx((0.2**3 * 0.4) ** 0.25, abs=1e-4)
    assert (mean["at_most"], mean["met"]) == (0.25, True)


def test_eddy_takes_vortexs_shape_whatever_its_own(eddy, rigs):
    eddy("bench", "vortex", "--config", "warp32", "--mem-latency", 1)
    assert [rig.mem_latency for rig in rigs] == [20] * 10 + [100] * 3
    assert [rig.config.lanes for rig in rigs] == [32] * 4 + [8] * 9
    for config in (rig.config for rig in rigs):
        assert (config.cores, config.warps, config.beat_lanes, config.bus_bytes) == (1, 8, 8, 32)
        assert (config.icache_kib, config.dcache_kib, config.shared_kib) == (16, 16, 16)


def test_a_record_of_format_1_gives_ratios_but_not_to_its_mean_against_version_2(eddy, rigs):
    ratios = json.loads(eddy("bench", "vortex", "--compare", RECORD_1, "--json").out)["ratios"]
    assert ratios == {"vortex.8x8.latency20.naive_matmul_32": 1}


def test_finished_rows_outlast_an_interruption(eddy, rigs, monkeypatch):
    def run(rig, make, measure=Rig.run):
        if len(rigs) == 2:
            raise KeyboardInterrupt
        return measure(rig, make)

    monkeypatch.setattr(Rig, "run", run)
    done = eddy("bench", "vortex", "core", "--json")
    assert [row["value"] for row in json.loads(done.out)["figures"]] == list(CYCLES[:2])
    assert done.status == 130 and "did not finish: vortex, core" in done.err


@pytest.mark.large
def test_every_row_runs_on_the_rtl_with_the_right_results(eddy):
    done = eddy("bench", "vortex", "--json")
    assert done.status == 0, done.err
    rows = [row for row in json.loads(done.out)["figures"] if "mean" not in row["name"]]
    assert len(rows) == 13 and all(row["counters"]["instructions"] for row in rows)
