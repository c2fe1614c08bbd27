"""Profiles of warps that pass through narrower pipes: 8 lanes, in four beats of 2."""

from functools import partial

import pytest

import eddy
from verif.profile.conftest import marker
from verif.tiers import FOUR_BEATS

CONFIG = eddy.Config.preset("tiny", **FOUR_BEATS)


@pytest.fixture(scope="module")
def in_beats(planted):
    return partial(planted, config=CONFIG, block=32)


@pytest.mark.parametrize(
    ("kernel", "launch", "cause"),
    [
        ("issue", {}, "the ALU"),
        ("multiplies", {}, "the FPU"),
        ("stores", {}, "the load-store unit"),
        ("whole_beats", {}, "the ALU"),
        ("issue", {"grid": 4, "block": 1}, "partly filled warps"),
        ("two_ways", {"grid": 3}, "divergence"),
        ("uncoalesced", {}, "uncoalesced access"),
        ("conflicts", {"grid": 2, "block": 16}, "bank conflicts"),
        ("latency", {"mem_latency": 100}, "memory latency"),
        ("division", {}, "division"),
    ],
)
def test_a_planted_bottleneck_is_named_with_its_line(in_beats, kernel, launch, cause):
    profile = in_beats(kernel, **launch)
    assert profile.bottleneck.cause == cause, profile.findings
    assert profile.bottleneck.line.text.endswith(marker(kernel, cause))


@pytest.mark.parametrize("kernel", ["issue", "multiplies", "stores", "whole_beats"])
def test_busy_pipes_and_skipped_beats_are_no_loss(in_beats, kernel):
    profile = in_beats(kernel)
    assert len(profile.findings) == 1, profile.findings
    assert sum(site.waits for site in profile.recording.sites) < 0.1 * profile.cycles
    last_issue = profile.recording.events[-1].cycle
    assert sum(site.cycles for site in profile.recording.sites) == last_issue + 1


def test_figures_are_those_worked_out_by_hand(in_beats):
    profile = in_beats("multiplies")
    beats = 4 * 4 * (4 * 128 + 6)  # Of 4 warps, with 6 additions around the loop.
    assert profile.metrics.pipes["FPU"] == pytest.approx(beats / profile.cycles, rel=0.005)
    assert profile.metrics.roofline.peak == 2 * 2
    assert "How busy the pipes were" in profile.html()

    half = in_beats("whole_beats").metrics
    assert half.skipped_beats == pytest.approx(0.5, abs=0.02)
    assert (round(half.active_lanes, 1), half.filled_beats) == (0.5, 1)
    assert 0 < half.saved_beats < 0.02


def test_lanes_need_coalesce_only_within_their_beat(in_beats):
    assert in_beats("bytes").metrics.coalescing == 1
