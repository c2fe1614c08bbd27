"""Kernels with a planted bottleneck get that diagnosis, and the figures agree with the counters."""

from pathlib import Path

import pytest

from verif.profile.conftest import marker


@pytest.mark.parametrize(
    ("kernel", "launch", "cause"),
    [
        ("issue", {}, "instruction issue"),
        ("issue", {"grid": 4, "block": 1}, "partly filled warps"),
        ("divergence", {}, "serial work"),
        ("two_ways", {"grid": 3}, "divergence"),
        ("uncoalesced", {}, "uncoalesced access"),
        ("conflicts", {}, "bank conflicts"),
        ("atomics", {}, "atomics"),
        ("latency", {}, "memory latency"),
        # At the usual latency, tiny has too few reads in flight to fill its bus.
        ("bandwidth", {"block": 4, "mem_latency": 4}, "memory bandwidth"),
        ("dependent", {}, "dependent arithmetic"),
        ("division", {}, "division"),
        ("wide_division", {"grid": 4}, "division"),
        ("barriers", {}, "barriers"),
        ("branches", {"block": 12}, "branches"),
        ("array", {"block": 4}, "the systolic array"),
        ("copies", {"block": 4}, "waits for the matrix unit"),
        ("crowded", {"grid": 4, "block": 4, "shared_mem": 12000}, "low occupancy"),
    ],
)
def test_a_planted_bottleneck_is_named_with_its_line(planted, kernel, launch, cause):
    profile = planted(kernel, **launch)
    assert profile.bottleneck.cause == cause, profile.findings
    assert profile.bottleneck.line.text.endswith(marker(kernel, cause))
    line = profile.bottleneck.line
    assert str(profile).endswith(f" at {Path(line.file).name}:{line.number}.")


@pytest.mark.parametrize("kernel", ["divergence", "conflicts", "uncoalesced", "latency", "array"])
def test_the_trace_adds_up_to_the_counters(planted, kernel):
    profile = planted(kernel)
    counts, recording = profile.counters, profile.recording

    def total(field):
        return sum(getattr(site, field) for site in recording.sites)

    assert total("issues") == counts["instructions"] == sum(p.issues for p in recording.periods)
    assert total("lanes") == counts["thread_instructions"]
    assert total("splits") == counts["divergences"]
    assert total("passes") == counts["shared_accesses"]
    assert total("conflicts") == counts["bank_conflicts"]
    assert total("parts") == sum(counts[f"dcache_{each}"] for each in ("hits", "misses", "writes"))
    assert total("cycles") == recording.events[-1].cycle + 1 <= profile.cycles
    assert total("beats") == sum(counts[f"{each}_beats"] for each in ("alu", "fpu", "load_store"))
    assert total("misses") == counts["dcache_misses"]
    assert sum(period.matrix_rows for period in recording.periods) == counts["matrix_rows"]


def test_figures_are_those_worked_out_by_hand(planted):
    assert planted("conflicts").metrics.bank_conflicts == 3 / 4
    assert planted("uncoalesced").metrics.coalescing == pytest.approx(1 / 4, abs=0.005)
    assert planted("dependent").metrics.roofline.operations == 16 * 256 * 2
    assert planted("special").metrics.roofline.operations == 16 * 3
    assert planted("array", block=4).metrics.roofline.operations == 2 * 32**3
    assert planted("bandwidth", block=4).metrics.roofline.bytes == pytest.approx(64 * 256, abs=32)


def test_occupancy_names_its_limit(planted):
    crowded = planted("crowded", grid=4, block=4, shared_mem=12000).metrics
    assert (crowded.resident_warps, crowded.occupancy_limit[:13]) == (1, "shared memory")
    assert 0.2 < crowded.occupancy <= 0.25
    assert planted("crowded", block=8).metrics.occupancy_limit == "a grid of 1 block"
