"""The machinery, on a small block under Amaranth's own simulator. `nox -s mutation` is the run."""

import inspect
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from markdown_it import MarkdownIt

import eddy_rtl
from eddy.base.errors import ConfigError
from eddy_rtl.lib.internals import copied
from verif.mutation import campaign, report
from verif.mutation.command import DEFAULT_GPU, main
from verif.mutation.faults import Fault, Planted
from verif.mutation.search import ASPECTS, BrokenCheck, Observation, Search
from verif.mutation.verdicts import Kind, judge, read_reasons, scores

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

LINES = 6


class Meter(wiring.Component):
    step: In(data.StructLayout({"down": 1, "size": 2}))
    enable: In(1)
    total: Out(4)

    def elaborate(self, platform):
        m = Module()
        step = Signal.like(self.step)
        unused = Signal(2)
        m.d.comb += step.eq(self.step)
        m.d.comb += unused.eq(~step.size)
        lower = self.total - step.size
        with m.If(step.size == 0):
            pass
        with m.Elif(self.enable):
            m.d.sync += self.total.eq(Mux(step.down, lower, self.total + step.size))
        return m


STIMULUS = [(n // 7 % 2, n * n // 3 % 4, int(n % 5 != 0)) for n in range(60)]


def expected():
    totals = [0]
    for down, size, enable in STIMULUS:
        totals.append((totals[-1] + enable * (-size if down else size)) % 16)
    return totals[1:]


def simulate(planted, *numbers):
    """The totals, and the faults that were ever excited."""
    meter, totals, excited = planted.component, [], set()

    async def bench(context):
        context.set(planted.on, sum(1 << number for number in numbers))
        for down, size, enable in STIMULUS:
            context.set(meter.step, {"down": down, "size": size})
            context.set(meter.enable, enable)
            excited.update(n for n, bit in enumerate(planted.excited) if context.get(bit))
            await context.tick()
            totals.append(context.get(meter.total))

    simulator = Simulator(copied(planted.fragment))
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return totals, excited


@pytest.mark.parametrize("draw", range(4))
def test_a_fault_changes_the_block_only_while_it_is_on_and_only_if_it_is_connected(draw):
    planted = Planted(Meter(), draw, LINES)
    assert simulate(planted)[0] == expected()
    for fault in planted.faults:
        assert fault.connected == ("unused" not in fault.code), fault
        # The first condition only saves adding zero, so some of its faults are harmless.
        if "== 0" not in fault.code:
            assert (simulate(planted, fault.number)[0] != expected()) == fault.connected, fault


def test_each_line_gets_one_fault_that_names_it():
    lines, first = inspect.getsourcelines(Meter)
    faults = Planted(Meter(), 1, LINES).faults
    assert len({fault.line for fault in faults}) == LINES
    assert [lines[fault.line - first].strip() for fault in faults] == [f.code for f in faults]
    [copy] = [fault for fault in faults if "step.eq" in fault.code]
    assert copy.change.startswith(
        tuple(f"the value assigned to step.{n}" for n in ("down", "size"))
    )


def test_a_seed_decides_the_draw_and_a_larger_count_adds_to_it():
    def draw(seed, count):
        return Planted(Meter(), seed, count).faults

    assert draw(1, 3) == draw(1, LINES)[:3] != draw(2, 3)


def test_more_faults_than_lines_are_refused():
    with pytest.raises(ConfigError, match=f"7 faults.* has {LINES} lines"):
        Planted(Meter(), 1, LINES + 1)


def check(runs, fails=(), changes=(), excited=range(64)):
    """A check that fails with any of `fails` on. `changes` pairs a fault with an aspect."""

    def run(on, limit):
        runs.append(tuple(on))
        ports = {aspect: [n for n in on if (n, aspect) in changes] for aspect in ASPECTS}
        failure = "wrong" if set(fails) & set(on) else None
        return Observation(failure, 100, frozenset(excited), ports)

    return run


def test_the_search_finds_each_culprit_alone_in_fewer_runs_than_there_are_faults():
    search, runs = Search(set(range(64))), []
    search.apply("first", check(runs, fails=[5, 40], changes=[(9, "counters")]))
    assert search.failures == [[5, "first", "wrong"], [40, "first", "wrong"]]
    assert search.differences == [[9, "first", "counters"]]
    assert {(5,), (9,), (40,)} <= set(runs)
    assert len(runs) < 32


def test_a_fault_that_changed_the_timing_can_still_be_caught_and_a_caught_one_rests():
    search, runs = Search({1, 2, 3}), []
    search.apply("first", check([], fails=[1], changes=[(2, "timing")]))
    search.apply("second", check(runs, fails=[1, 2]))
    assert [failure[:2] for failure in search.failures] == [[1, "first"], [2, "second"]]
    assert runs == [(2,), (), (3,), (2,)]


def test_a_check_that_finds_nothing_new_takes_two_runs():
    search, runs = Search({1, 2, 3}, noticed={2}), []
    search.apply("only", check(runs, changes=[(2, "timing")]))
    assert (runs, search.left, search.differences) == ([(2,), (1, 2, 3)], {1, 2, 3}, [])
    search.apply("other", check(runs, changes=[(2, "timing"), (3, "values")]))
    assert search.differences == [[3, "other", "values"]]


def test_faults_that_fail_only_together_are_not_caught():
    def run(on, limit):
        return Observation("wrong" * (len(on) > 1), 9, {1, 2}, dict.fromkeys(ASPECTS))

    search = Search({1, 2})
    search.apply("only", run)
    assert search.left == {1, 2}


def test_a_fault_that_never_changes_its_bit_is_not_run():
    search, runs = Search({1, 2}), []
    search.apply("only", check(runs, excited=[2]))
    assert (runs, search.excited) == ([(), (2,)], {2})


def test_a_check_that_fails_with_no_fault_on_stops_the_run():
    with pytest.raises(BrokenCheck, match=r"seed 3 fails with no fault on.*\nwrong"):
        Search({1}).apply("seed 3", lambda on, limit: Observation("wrong", 9, frozenset(), {}))


def test_the_wider_programs_follow_the_regression_and_repeat_none_of_it():
    seeds = {campaign.PROGRAMS: [], campaign.WIDER: []}
    for step in campaign.steps(DEFAULT_GPU, 12, 70):
        seeds.get(step.stage, []).extend(step.arguments.get("programs", []))
    assert list(map(sorted, seeds.values())) == [list(range(12)), list(range(12, 82))]
    assert all((Path(__file__).parents[1] / name).exists() for name in campaign.DIRECTED)


@pytest.fixture
def judged():
    faults = [
        Fault(n, "core/a.py", n, "x = a | <b>", f"change {n}", "top", n != 8) for n in range(10)
    ]
    findings = campaign.Findings()
    outcome = {"excited": [], "checks": 1, "cycles": 9}
    changes = [[0, "a", "timing"], [2, "a", "values"], [3, "a", "timing"], [4, "a", "counters"]]
    findings.add(campaign.TESTS, outcome | {"failures": [[0, "b", "no"]], "differences": changes})
    findings.add(campaign.WIDER, outcome | {"failures": [[1, "c", "no"]], "differences": []})
    reasons = {
        ("core/a.py", "x = a | <b>", f"change {n}"): (n == 7, "because") for n in (1, 2, 6, 7)
    }
    return [judge(fault, findings, reasons) for fault in faults], findings


def test_no_argument_excuses_a_fault_that_was_seen_to_change_behaviour(judged):
    verdicts, _ = judged
    kinds = "CAUGHT MISSED MISSED TIMING COUNTERS SILENT HARMLESS MISSED UNCONNECTED SILENT"
    assert [verdict.kind.name for verdict in verdicts] == kinds.split()
    assert list(map(str, scores(verdicts))) == [
        "1 of 4 (25.0%)",
        "1 of 6 (16.7%)",
        "1 of 8 (12.5%)",
    ]
    assert "target of 99% is not met" in report.summary(verdicts)


def test_the_report_has_a_row_for_every_fault_and_keeps_its_code_as_text(judged):
    page = MarkdownIt().enable("table").render(report.markdown(*judged, "nox -s mutation"))
    assert page.count("<td>x = a | &lt;b&gt;</td>") == 10
    assert Counter(f"<h2>{kind.name.capitalize()}</h2>" in page for kind in Kind) == {True: 7}


def test_each_reason_is_for_code_that_the_design_still_has():
    design = Path(eddy_rtl.__file__).parent
    stale = [code for file, code, _ in read_reasons() if code not in (design / file).read_text()]
    assert stale == []


def test_the_recorded_reasons_can_be_read_and_a_bad_file_is_named(tmp_path):
    assert all(reason.endswith(".") for _, reason in read_reasons().values())
    (bad := tmp_path / "reasons.toml").write_text('version = 1\n[[fault]]\nfile = "a.py"\n')
    with pytest.raises(ConfigError, match=r"reasons\.toml must be version 1, with file, code"):
        read_reasons(bad)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--faults 0", "from 1 to 2000, not '0'"),
        ("--seed x", "give a number"),
        ("--faults 9 --only 9", "no fault 9: they are 0 to 8"),
        ("--config tyni", "tiny"),
        ("--component alu=nowhere", "PART=FILE.py:CLASS"),
    ],
)
def test_a_wrong_command_is_refused_before_any_build(arguments, complaint, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert complaint in capsys.readouterr().err


def test_a_report_is_known_again(judged, tmp_path):
    (page := tmp_path / "report.md").write_text(report.markdown(*judged, "nox -s mutation"))
    assert report.is_report(page)


def test_a_users_report_in_the_folder_of_the_results_is_kept(tmp_path, capsys):
    (tmp_path / "report.md").write_text("# Mutation\n\nMy own notes.\n")
    with pytest.raises(SystemExit, match="2"):
        main(["--out", str(tmp_path), "--config", "tyni"])
    assert "report.md, which Eddy did not write" in capsys.readouterr().err


@pytest.mark.large
def test_a_run_on_a_small_gpu_catches_faults_and_resumes(tmp_path):
    command = [sys.executable, "-m", "verif.mutation", "--faults", "20", "--seeds", "8"]
    command += ["--wider", "2", "--out", tmp_path / "my run", "--config", "nano"]

    def run():
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return [(tmp_path / "my run" / name).read_text() for name in ("report.md", "state.jsonl")]

    first = run()
    assert "the RTL and the model disagree" in first[0]
    assert run() == first
