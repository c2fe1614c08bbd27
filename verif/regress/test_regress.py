"""The regression's command, its jobs and its reports. verif/sim/test_jobs.py has the cluster."""

from dataclasses import asdict, fields
from itertools import combinations, product
from xml.etree import ElementTree

import pytest

from eddy.base.jobs import Result
from eddy.cli import app
from eddy.verify.checks.runner import Failure
from eddy.verify.regress import batches, job, session
from eddy.verify.regress.pairwise import MATRIX
from eddy.verify.regress.report import Report
from eddy_arch import Config
from eddy_arch.config import SCHEDULERS

TINY = {"tiny": Config.preset("tiny")}
BROKEN_ALU = """
from eddy_arch.operations import AluOp
from eddy_rtl.execute.alu import Alu

class Broken(Alu):
    def operations(self, m):
        return super().operations(m) | {AluOp.XOR: self.a | self.b}
"""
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
    found = {"scheduler": SCHEDULERS, "matrix_formats": ("int8", "all")}
    for each in fields(Config):
        if allowed := each.metadata["allowed"]:
            found[each.name] = min(allowed), max(allowed)
    assert len(found) == len(fields(Config))
    # The smallest array is not none.
    return found | {"matrix_dim": (*found["matrix_dim"], 4)}


def test_the_extremes_of_every_two_fields_meet_in_the_matrix():
    values, missing = extremes(), []
    for names in combinations(values, 2):
        # Without an array, these build nothing.
        needs_array = {"matrix_formats", "accumulator_kib"}.intersection(names)
        built = [c for c in MATRIX.values() if c.matrix_dim or not needs_array]
        met = [{name: getattr(config, name) for name in names} for config in built]
        for chosen in product(*map(values.get, names)):
            pair = dict(zip(names, chosen, strict=True))
            if pair not in met and not (needs_array and pair.get("matrix_dim") == 0):
                missing.append(pair)
    assert missing == []


def test_tiny_takes_any_usual_shape_with_the_smallest_caches():
    for cores, lanes, warps in product(range(1, 5), (1, 2, 4, 8, 16, 32), range(7)):
        shape = {"cores": cores, "lanes": lanes, "warps": 1 << warps}
        config = Config.preset("tiny", icache_kib=1, dcache_kib=1, **shape)
        assert config.harts == cores * lanes << warps


def test_each_seed_is_in_one_native_job_and_a_longer_run_keeps_the_jobs_of_a_shorter():
    long, short = (batches.divide(TINY, {}, range(30, end), ["native"]) for end in (170, 100))
    assert [seed for batch in long for seed in batch.seeds] == list(range(30, 170))
    assert [batch.job for batch in short] == [batch.job for batch in long[:2]]


def test_a_run_passes_writes_its_reports_and_resumes(tmp_path, capsys):
    arguments = ["--seeds", "1-3", "--out", str(tmp_path)]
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
    assert main(["-k", "native", "--out", str(tmp_path)]) == 130
    summary = (tmp_path / "summary.txt").read_text()
    assert "1 passed, 0 failed, 3 not run" in summary and "INCOMPLETE" in summary
    assert "the same command resumes" in capsys.readouterr().err


def test_a_users_class_and_files_reach_the_worker(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(UNBUILDABLE)
    (tmp_path / "note.txt").write_text("it travelled")
    arguments = ["--set", f"scheduler={tmp_path}/mine.py:Mine", "--send", f"{tmp_path}/note.txt"]
    assert main([*arguments, "--seeds", "1-1", "--out", str(tmp_path)]) == 1
    assert "FAILED" in capsys.readouterr().out
    [error] = ElementTree.parse(tmp_path / "junit.xml").iter("error")
    assert "scheduler Mine(4) failed: it travelled" in error.get("message")


def test_a_job_goes_on_after_a_failure_and_shrinks_only_the_first(monkeypatch):
    real = job.run
    monkeypatch.setattr(job, "run", lambda c, h: real(c, h) if c.seed == 2 else Failure("wrong"))
    monkeypatch.setattr(job, "smallest", lambda case, error, hardware: ("shrunk", error))
    value = job.run_programs(asdict(TINY["tiny"]), {}, "native", [1, 2, 3])
    assert value["failures"] == [[1, "wrong\nshrunk"], [3, "wrong"]]
    assert value["tally"]["instructions"] > 0


def test_the_reports_tell_failures_from_errors_and_from_jobs_that_did_not_run():
    work = batches.divide(TINY, {"alu": "my dir/alu.py:Mine"}, range(200), ["native"])
    report = Report(work)
    assert not report.passed
    report.add(Result(work[0].name, {"tally": {"instructions": 7}, "failures": []}))
    assert report.passed and report.summary(interrupted=True).endswith("INCOMPLETE")
    report.add(Result(work[1].name, {"tally": {}, "failures": [[51, "<a> & \x1b b"]]}))
    report.add(Result(work[2].name, error="the job's process died"))
    [suite] = ElementTree.fromstring(report.junit())
    assert [suite.get(each) for each in ("tests", "failures", "errors", "skipped")] == list("4111")
    replay = "--component 'alu=my dir/alu.py:Mine' --seed 51 --waves failure.fst"
    assert suite.find("testcase/failure").text.endswith(replay)
    assert not report.passed and "99 passed, 1 failed" in report.summary(interrupted=False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--seeds 9-3", "give a count or a range"),
        ("--seeds 2000000", "at most 1,000,000"),
        ("--budget soon", "such as 90s"),
        ("--config tinny", "did you mean 'tiny'"),
        ("--config pairwise-99", "choose pairwise, or pairwise-00 to"),
        ("-k nothing", "they are like native/tiny/0-49"),
        ("--component fpu=a.py:A", "PART is scheduler or alu"),
        ("--component alu=absent.py:A", "there is no Python file absent.py"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(arguments, words, tmp_path, capsys):
    assert main([*arguments.split(), "--out", str(tmp_path)]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.large
def test_a_bug_in_a_users_alu_is_found_and_shrunk(tmp_path, capsys):
    (tmp_path / "alu.py").write_text(BROKEN_ALU)
    arguments = ["--component", f"alu={tmp_path}/alu.py:Broken", "--seeds", "30", "-k", "native"]
    for setting in ("warps=2", "lanes=2", "fpu=false", "matrix_dim=0"):
        arguments += ["--set", setting]
    assert main([*arguments, "--out", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    assert ": xor" in printed and " -m eddy regress replay --set" in printed


@pytest.mark.parametrize("name", ["summary.txt", "state.jsonl"])
def test_a_users_file_in_the_folder_of_the_results_is_kept(tmp_path, capsys, name):
    (tmp_path / name).write_text("my notes")
    assert main(["--fresh", "--out", str(tmp_path)]) == 2
    assert "Eddy did not write" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "my notes"
