"""What each warp did in each cycle, and where each instruction was."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest

import eddy
from eddy.runtime.profiler import page, recorder, tables, timeline
from eddy.runtime.profiler.boxes import BOXES
from eddy.runtime.profiler.states import State
from eddy.runtime.profiler.timeline import CAUSE, CYCLE, MASK, PC, STATE, TRACK
from eddy_arch.counters import STALLS
from verif.tiers import GPUS

STEPS = """.globl _start
_start: li a0, -1
    tmc a0
    csrr a1, mhartid
    mul a2, a1, a1
    add a3, a2, a2
    la a4, _start
    lw a5, 0(a4)
    add a6, a5, a1
    tmc zero
"""


def rows_of(profile):
    return tables.unpack(profile.recording.timeline.states, len(timeline.COLUMNS)).astype(int)


def spans(rows):
    """Each row but a warp's last, with its cycles."""
    is_followed = rows[1:, TRACK] == rows[:-1, TRACK]
    return rows[:-1][is_followed], np.diff(rows[:, CYCLE])[is_followed]


def shares(rows):
    rows, cycles = spans(rows)
    return np.bincount(rows[:, STATE], cycles, len(State)) / cycles.sum()


@pytest.fixture(scope="module", params=GPUS, ids=["one beat", "four beats"])
def config(request):
    return eddy.Config.preset("tiny", **request.param)


def test_a_wait_has_the_cause_and_the_length_that_the_manual_gives(config):
    with eddy.Device("rtl", config, mem_latency=50) as device:
        profile = device.compile(STEPS, lang="asm").run().profile()
    names = {site.pc: site.assembly[:6] for site in profile.recording.sites}
    waits = {
        (names[row[PC]], State(row[STATE]), names.get(row[CAUSE])): cycles
        for row, cycles in zip(*spans(rows_of(profile)), strict=True)
    }
    # From a multiply's issue to that of its user: the issue, this wait, and the scheduler's cycle.
    assert 1 + waits["add a3", State.ARITHMETIC, "mul a2"] + 1 == {1: 10, 4: 13}[config.beats]
    assert 50 < waits["add a6", State.MEMORY, "lw a5,"] < 70
    assert ("csrrs ", State.BRANCH, "tmc a0") in waits


@pytest.mark.parametrize("kernel", ["two_ways", "conflicts", "barriers"])
def test_the_stages_agree_with_the_counters_and_the_trace(planted, config, kernel):
    profile = planted(kernel, config=config)
    rows, counts = rows_of(profile), profile.counters
    executed = sorted((e.cycle, e.warp, e.pc, e.mask) for e in profile.recording.events)
    issues = rows[rows[:, STATE] == State.ISSUE][:, [CYCLE, TRACK, PC, MASK]]
    assert sorted((cycle + 2, *rest) for cycle, *rest in issues.tolist()) == executed

    visits = tables.unpack(profile.recording.timeline.visits, timeline.VISIT_COLUMNS).tolist()
    boxes = Counter(BOXES[box] for _, box, *_ in visits)
    stalls = Counter(STALLS[note].name for _, box, _, note, *_ in visits if BOXES[box] == "stall")
    assert stalls == {each.name: counts[each.name] for each in STALLS if counts[each.name]}
    assert boxes["decode"] == boxes["issue"] == counts["instructions"]
    assert boxes["shared memory"] == counts["shared_accesses"]
    pipes = {site.pc: site.pipe.lower()[:3] for site in profile.recording.sites}
    for pipe in "alu", "fpu", "load_store":
        assert boxes[f"{pipe}_pipe"] == counts[f"{pipe}_beats"]
        inside = (pc for _, box, _, _, pc, _ in visits if BOXES[box].startswith(pipe))
        assert {pipes[pc] for pc in inside} <= {pipe[:3]}

    costs = profile.costs
    assert sum(each.total for each in costs.each) == pytest.approx(profile.cycles, rel=0.05)
    assert (State.BARRIER in rows[:, STATE]) == (kernel == "barriers")


@pytest.fixture
def short_memory(monkeypatch):
    monkeypatch.setattr(recorder, "MAX_EVENTS", 500)
    for name, value in {"MAX_ROWS": 4000, "FIRST_WINDOWS": 1, "MAX_WINDOWS": 2}.items():
        monkeypatch.setattr(timeline, name, value)
    monkeypatch.setattr(timeline, "WINDOW_CYCLES", 64)


def test_a_long_launch_is_sampled_to_its_end_and_keeps_a_brief_split(planted, request):
    exact = rows_of(planted("late_split"))
    request.getfixturevalue("short_memory")
    kept = (profile := planted("late_split")).recording.timeline
    rows = rows_of(profile)
    assert kept.step > 1 and len(rows) < 4000 < len(exact)
    assert rows[-1].tolist() == exact[-1].tolist()
    assert 1 in rows[:, MASK]
    assert shares(rows) == pytest.approx(shares(exact), abs=0.05)
    assert kept.windows[-1] > profile.cycles / 2
    for first in kept.windows:
        inside = (
            each[(each[:, CYCLE] > first) & (each[:, CYCLE] < first + 64)] for each in (rows, exact)
        )
        assert np.array_equal(*inside)
    visits = tables.unpack(kept.visits, timeline.VISIT_COLUMNS)
    explained = visits[np.isin(visits[:, 1], [BOXES.index("issue"), BOXES.index("stall")]), CYCLE]
    later = [
        first + n for first in kept.windows[1:] for n in range(64) if first + n < profile.cycles
    ]
    assert set(later) <= set(explained.tolist())
    assert f"sampled once in {kept.step} cycles" in profile.html()


@pytest.mark.slow
def test_a_page_thins_its_timelines_before_it_leaves_a_launch_out(planted, monkeypatch):
    profile = planted("long_run", 300)
    monkeypatch.setattr(page, "_LEAST_TIMELINE_BYTES", 0)
    monkeypatch.setattr(page, "_TIMELINES_SHARE", 5000 / page.MAX_PAGE_BYTES)
    assert profile.compare(profile).html().count("is sampled once in") == 2


@pytest.mark.slow
def test_memory_does_not_grow_with_the_length_of_a_launch(planted, short_memory):
    planted("long_run", 1)
    peaks = []
    for iterations in (200, 800):
        tracemalloc.start()
        profile = planted("long_run", iterations)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(profile.recording.events) == 500
    assert len(profile.recording.periods) <= recorder.MAX_PERIODS
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.large
def test_a_million_cycles_give_a_page_of_under_ten_megabytes(planted):
    profile = planted("long_run", 24_000)
    assert profile.cycles > 1_000_000
    assert len(profile.html().encode()) < 10_000_000
