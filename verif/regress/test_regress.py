"""The regression's command, its jobs and its reports. verif/sim/test_jobs.py has the cluster."""

from dataclasses import fields, replace
from itertools import combinations, product
from xml.etree import ElementTree

import pytest

from eddy.base.jobs import Result
from eddy.cli import app
from eddy.verify.checks.failure import Failure
from eddy.verify.hardware import Hardware
from eddy.verify.regress import batches, job, session
from eddy.verify.regress.pairwise import MATRIX
from eddy.verify.regress.report import Report
from eddy.verify.suite import Failed, Suite
from eddy_arch import Config
from eddy_arch.config import PARTS, PLAIN_ARRAY
from eddy_arch.table import ISA

TINY = {"tiny": Suite(Hardware(Config.preset("tiny")))}
NEEDS = dict.fromkeys(["matrix_formats", "accumulator_kib", "mixed_products"], "matrix_dim")
NEEDS |= dict.fromkeys(PLAIN_ARRAY, "matrix_dim")
NEEDS |= dict.fromkeys(["l2_banks", "l2_ways"], "l2_kib") | {"texture_kib": "texture_width"}
"""Fields that build nothing while another is 0."""
UNBUILDABLE = """
import pathlib

class Mine:
    def __init__(self, warps):
        raise ValueError(pathlib.Path("note.txt").read_text())
"""


def main(arguments):
    """The exit status of `eddy regress`."""
    with pytest.raises(SystemExit) as ended:
        app(["regress", *arguments])
    return ended.value.code


def extremes():
    found = {**PARTS, "matrix_formats": ("int8", "all")}
    for each in fields(Config):
        if allowed := each.metadata["allowed"]:
            found[each.name] = min(allowed), max(allowed)
    assert len(found) == len(fields(Config))
    # The smallest array is not none, and nor is the smallest L2.
    found["matrix_dim"] += (4,)
    found["l2_kib"] += (1,)
    # Random programs need all the counters, and more room than the least.
    found["few_counters"] = (False,)
    return found | {name: (1, found[name][1]) for name in ("memory_mib", "stack_kib")}


def test_the_extremes_of_every_two_fields_meet_in_the_matrix():
    values, missing = extremes(), []
    for names in combinations(values, 2):
        needed = {unit for name, unit in NEEDS.items() if name in names}
        built = [c for c in MATRIX.values() if all(getattr(c, unit) for unit in needed)]
        met = [{name: getattr(config, name) for name in names} for config in built]
        for chosen in product(*map(values.get, names)):
            pair = dict(zip(names, chosen, strict=True))
            if pair not in met and all(pair.get(unit) != 0 for unit in needed):
                missing.append(pair)
    assert missing == []


@pytest.mark.parametrize("setting", ["memory_mib=1/2", "stack_kib=0.5"])
def test_a_gpu_with_too_little_memory_for_random_programs_is_refused(setting, capsys):
    assert main(["replay", "--set", setting]) == 2
    assert f"need {setting.partition('=')[0]}=1 or more, not 0.5" in capsys.readouterr().err


def test_tiny_takes_any_usual_shape_with_the_smallest_caches():
    for cores, lanes, warps in product(range(1, 5), (1, 2, 4, 8, 16, 32), range(7)):
        shape = {"cores": cores, "lanes": lanes, "warps": 1 << warps}
        config = Config.preset("tiny", icache_kib=1, dcache_kib=1, **shape)
        assert config.harts == cores * lanes << warps


def test_each_seed_is_in_one_native_job_and_a_longer_run_keeps_the_jobs_of_a_shorter():
    long, short = (batches.divide(TINY, range(30, end), False, ["native"]) for end in (170, 100))
    assert [seed for batch in long for seed in batch.programs] == list(range(30, 170))
    assert [batch.job for batch in short] == [batch.job for batch in long[:2]]


def test_a_run_passes_writes_its_reports_and_resumes(tmp_path, capsys):
    arguments = ["--seeds", "1-3", "--no-sweep", "--out", str(tmp_path)]
    for resumed in (0, 1):
        assert main(arguments) == 0
        printed = capsys.readouterr().out
        assert f"jobs: 1 passed, 0 failed, 0 not run ({resumed} from an earlier run)" in printed
        assert "programs: 3 passed, 0 failed" in printed
    [case] = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert (case.get("classname"), case.get("name"), len(case)) == ("native/tiny", "1-3", 0)
    assert "| instruction |" in (tmp_path / "coverage.md").read_text()


def test_an_interrupted_run_reports_what_it_has_and_does_not_pass(tmp_path, capsys, monkeypatch):
    def one_result(jobs, bundle, **options):
        yield Result(jobs[0].name, {"tally": {}, "failures": []})
        raise KeyboardInterrupt

    monkeypatch.setattr(session, "run_jobs", one_result)
    assert main(["-k", "native", "--no-sweep", "--out", str(tmp_path)]) == 130
    summary = (tmp_path / "summary.txt").read_text()
    assert "1 passed, 0 failed, 3 not run" in summary and "INCOMPLETE" in summary
    assert "the same command resumes" in capsys.readouterr().err


def test_a_users_class_and_files_reach_the_worker(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(UNBUILDABLE)
    (tmp_path / "note.txt").write_text("it travelled")
    arguments = ["--set", f"scheduler={tmp_path}/mine.py:Mine", "--send", f"{tmp_path}/note.txt"]
    assert main([*arguments, "--seeds", "1-1", "--no-sweep", "--out", str(tmp_path)]) == 1
    assert "FAILED" in capsys.readouterr().out
    [error] = ElementTree.parse(tmp_path / "junit.xml").iter("error")
    assert "scheduler Mine(4) failed: it travelled" in error.get("message")


def test_every_row_of_the_table_is_in_one_sweep_and_those_under_focus_go_first():
    suite = replace(TINY["tiny"], focus=("divide",))
    work = batches.divide({"tiny": suite}, range(1), patterns=["sweep"])
    assert list(work[0].programs) == ["div", "divu", "rem", "remu", "fdiv.s", "fsqrt.s"]
    swept = sorted(name for batch in work for name in batch.programs)
    assert swept == sorted(each.name for each in ISA.built_for(suite.hardware.config))


def test_a_job_tells_each_failure_before_it_goes_on(monkeypatch):
    real, events = Suite.run, []

    def run(suite, program):
        events.append(program)
        return real(suite, program) if program == 2 else Failed(None, Failure(f"wrong {program}"))

    monkeypatch.setattr(Suite, "run", run)
    monkeypatch.setattr(job, "tell", events.append)
    [batch] = batches.divide(TINY, range(1, 4), sweeps=False)
    value = job.run_programs(**batch.job.arguments)
    first, second = ([n, "wrong ...", f"wrong {n}"] for n in (1, 3))
    assert (events, value["failures"]) == ([1, first, 2, 3, second], [first, second])
    assert value["tally"]["instructions"] > 0


def test_a_failure_is_printed_while_its_job_runs_and_outlasts_ctrl_c(tmp_path, capsys, monkeypatch):
    def two_notes(jobs, bundle, on_note, **options):
        on_note(jobs[0].name, [3, "a cause", "the first report"])
        assert "the first report" in capsys.readouterr().err
        on_note(jobs[0].name, [4, "a cause", "the second report"])
        raise KeyboardInterrupt
        yield

    monkeypatch.setattr(session, "run_jobs", two_notes)
    assert main(["--no-sweep", "--out", str(tmp_path)]) == 130
    assert "second report" not in capsys.readouterr().err
    summary = (tmp_path / "summary.txt").read_text()
    assert "cause 1: a cause (seed 3, seed 4)" in summary and summary.endswith("FAILED\n")
    assert "the second report" in (tmp_path / "junit.xml").read_text()


def test_the_reports_tell_failures_from_errors_and_from_jobs_that_did_not_run():
    work = batches.divide(TINY, range(200), sweeps=False, patterns=["native"])
    report = Report(work)
    assert not report.passed
    report.add(Result(work[0].name, {"tally": {"instructions": 7}, "failures": []}))
    assert report.passed and report.summary(interrupted=True).endswith("INCOMPLETE")
    report.add(Result(work[1].name, {"tally": {}, "failures": [[51, "a cause", "<a> & b"]]}))
    report.add(Result(work[2].name, error="the job's process died"))
    [suite] = ElementTree.fromstring(report.junit())
    assert [suite.get(each) for each in ("tests", "failures", "errors", "skipped")] == list("4111")
    assert suite.find("testcase/failure").text.endswith("--seed 51 --waves failure.fst")
    assert not report.passed and "99 passed, 1 failed" in report.summary(interrupted=False)


@pytest.mark.parametrize(
    "character", ["\0", "\x1b", "\ufffe", "\uffff", "\ud800", "\udc80"], ids=ascii
)
def test_any_character_leaves_the_reports_well_formed(character):
    work = batches.divide({f"my{character}.toml": TINY["tiny"]}, range(1, 52), sweeps=False)
    report = Report(work)
    failure = [1, f"cause {character}", f"\U0001f600 {character}"]
    report.add(Result(work[0].name, {"tally": {}, "failures": [failure]}))
    report.add(Result(work[1].name, error=character, output=character))
    [suite] = ElementTree.fromstring(report.junit().encode())
    escaped = character.encode("unicode_escape").decode()
    assert f"\U0001f600 {escaped}" in suite.find("testcase/failure").get("message")
    assert f"cause {escaped}".encode() in report.summary(interrupted=False).encode()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--seeds 9-3", "give a count or a range"),
        ("--seeds 2000000", "at most 1,000,000"),
        ("--budget soon", "such as 90s"),
        ("--config tinny", "did you mean 'tiny'"),
        ("--config pairwise-99", "choose pairwise, or pairwise-00 to"),
        ("-k nothing", "they are like native/tiny/sweep-1 and cocotb/tiny/150-199"),
        ("--component fpu=a.py:A", "PART is alu or array"),
        ("--focus mull", "did you mean 'mul'"),
        ("--config nano --focus fpu", "no instruction or unit 'fpu'"),
        ("--component alu=absent.py:A", "absent.py"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(arguments, words, tmp_path, capsys):
    assert main([*arguments.split(), "--out", str(tmp_path)]) == 2
    assert words in capsys.readouterr().err


def test_an_option_before_a_subcommand_is_not_ignored(capsys):
    assert main(["--config", "nano", "replay"]) == 2
    assert "must come after that word" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["summary.txt", "state.jsonl", "failure-1.gtkw"])
def test_a_users_file_in_the_folder_of_the_results_is_kept(tmp_path, capsys, name):
    (tmp_path / name).write_text("my notes")
    assert main(["--fresh", "--out", str(tmp_path)]) == 2
    assert "Eddy did not write" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "my notes"
