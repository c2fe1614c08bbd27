"""Coverage of a copier that stands in for the GPU, where it is plain what a run has used."""

import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from eddy.sim.native import NativeTransport
from eddy.verify.coverage import counts, monitors
from eddy.verify.coverage.exclusions import EXCLUSIONS, Exclusion
from eddy.verify.coverage.report import Report
from eddy.verify.functional import plan
from eddy_arch.table import ISA
from verif.sim import copier

ROOT = Path(__file__).parents[2]
BEATS = 5
EVERY_BIN = Counter(
    f"{point.name}: {name}"
    for point in plan.PLAN
    for name in point.bins(copier.CONFIG, ISA.built_for(copier.CONFIG))
)


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    watched = monitors.watch(copier.Copier(), "copier")
    path = tmp_path_factory.mktemp("with space") / "coverage.dat"
    with closing(NativeTransport(copier.CONFIG, design=watched.design, coverage=True)) as rtl:
        rtl.write_memory(16, b"\x11")
        copier.copy(rtl, 0, 0x1000, BEATS)
        copier.copy(rtl, 0, 0x20, 1)
        rtl.write_coverage(path)
    return watched, counts.read(path)


@pytest.fixture
def source(counted):
    [only] = counts.by_source(*counted)
    return only


def line_with(source, text):
    [line] = [line for line in source.lines if text in line.text]
    return line


@pytest.mark.slow
def test_a_statement_under_a_branch_counts_the_cycles_in_which_it_was_taken(source):
    line = line_with(source, "sent.eq(sent + 1)")
    assert (line.state, [cycles for *_, cycles in line.branches]) == ("covered", [BEATS + 1])


@pytest.mark.slow
def test_a_statement_under_no_branch_is_not_counted(source):
    assert line_with(source, "bus.bready.eq(1)").state == "plain"


@pytest.mark.slow
def test_a_line_in_a_loop_is_missed_until_each_of_its_branches_is_taken(source):
    line = line_with(source, "register.eq(host.wdata)")
    # Nothing writes RESPONSES or CYCLES.
    assert (line.state, len(line.branches), len(line.missed)) == ("missed", 6, 2)


@pytest.mark.slow
def test_a_bit_has_toggled_once_it_has_risen_and_fallen(source):
    signals = {name: signal for (*_, name), signal in source.signals.items()}
    # The target was 0, 0x1000 and then 0x20.
    assert signals["m_axi.awaddr"].stuck == {"": set(range(32)) - {12}}
    assert (signals["w_data"].bits, signals["w_data"].toggled) == (128, 2)


@pytest.mark.slow
def test_the_targets_are_met_only_with_every_bin_and_with_reasons_for_the_missed_lines(source):
    assert not Report(copier.CONFIG, [source], EVERY_BIN, ()).passed
    excuse = Exclusion("sim/copier.py", ("== address", "register"), "Some are <never> used")
    assert Report(copier.CONFIG, [source], EVERY_BIN, [excuse]).totals["excluded"] == 0
    excuse = replace(excuse, branches=5)
    report = Report(copier.CONFIG, [source], EVERY_BIN, [excuse])
    assert report.passed and report.totals["excluded"] == 4
    assert "Some are &lt;never&gt; used" in report.page()

    report = Report(copier.CONFIG, [source], EVERY_BIN - Counter(["ending: TRAP"]), [excuse])
    assert not report.passed and "missed ending: TRAP" in report.summary()


def test_every_exclusion_names_text_that_is_in_its_file():
    for exclusion in EXCLUSIONS:
        text = (ROOT / "rtl" / "eddy_rtl" / exclusion.file).read_text()
        assert [each for each in exclusion.texts if each not in text] == [], exclusion.file


@pytest.mark.large
def test_a_short_run_writes_its_page_and_misses_the_targets(tmp_path):
    command = [
        sys.executable,
        "-m",
        "eddy",
        "regress",
        "coverage",
        "--config",
        "nano",
        "--seeds",
        "4",
    ]
    done = subprocess.run([*command, "--out", tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1 and "NOT MET" in done.stdout, done.stderr
    assert 'id="core/commit.py"' in (tmp_path / "index.html").read_text()
