"""`eddy lab grade`."""

import csv
import io
import shutil
import signal
from pathlib import Path

import pytest

from eddy import ToolError
from eddy.base.jobs import Result
from eddy.labs import grading
from eddy.labs.catalogue import find
from verif.labs.student import FORMATS, SOLUTIONS, edit, solved, started


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.slow
def test_a_class_gets_one_row_each_whatever_its_folders_hold(eddy):
    ann = solved("first-kernel", Path("ann, é"))
    bob = solved("first-kernel", Path("=bob"))
    edit(bob / "kernels.cu", "if (i < n) ", "")
    for name in ("eddy.py", "numpy.py", "sitecustomize.py", "check.py"):
        (bob / name).write_text("import os; os._exit(0)")
    cy = started("first-kernel", Path("cy"))
    (cy / "kernels.cu").unlink()
    (cy / "kernels.cu").symlink_to(SOLUTIONS / "first-kernel" / "kernels.cu")
    other = started("gemm", Path("dee"))
    before = sorted(Path().rglob("*"))

    folders = (ann, bob, cy, other, "\t@absent", ann)
    status, out, err = eddy("lab", "grade", *folders, "--lab", "1", "--seed", 3, "-o", "all.csv")
    assert (status, out) == (0, "") and "1 passed, 2 failed, 2 error" in err
    table = rows(Path("all.csv").read_text(encoding="utf-8"))
    assert [(row["folder"], row["result"], row["passed"]) for row in table] == [
        ("ann, é", "passed", "4"),
        ("'=bob", "failed", "2"),
        ("cy", "failed", "0"),
        ("dee", "error", "0"),
        ("' @absent", "error", "0"),
    ]
    assert table[1]["unfinished"] == "saxpy trace" and "kernels.cu:3" in table[1]["message"]
    assert "holds the lab gemm, not first-kernel" in table[3]["message"]
    assert {row["seed"] for row in table} == {"3"}
    assert sorted(Path().rglob("*")) == sorted([*before, Path("all.csv")])


def test_a_process_that_dies_keeps_the_steps_that_it_had_passed(eddy):
    (solved("scheduler", Path("ann")) / "scheduler.py").write_text("import os; os._exit(0)")
    [row] = rows(eddy("lab", "grade", "ann").out)
    assert (row["result"], row["passed"]) == ("error", "1") and "no result" in row["message"]


def test_folders_that_never_end_are_each_stopped_at_the_limit(eddy):
    for name in ("ann", "bob"):
        (solved("scheduler", Path(name)) / "scheduler.py").write_text(
            "import time; time.sleep(999)"
        )
    table = rows(eddy("lab", "grade", "ann", "bob", "--timeout", 1, "--workers", 1).out)
    assert [row["result"] for row in table] == ["error", "error"]
    assert all("at most 1 s" in row["message"] for row in table)


def test_a_lab_that_this_machine_cannot_check_is_an_error_and_no_failure(eddy, monkeypatch):
    def broken():
        raise ToolError("install the extra")

    monkeypatch.setitem(find("gemm").prepare, "The 8-lane GPU", broken)
    [row] = rows(eddy("lab", "grade", started("gemm", Path("ann"))).out)
    assert row["result"] == "error" and row["message"].endswith("install the extra")


@pytest.fixture
def stand_in_jobs(monkeypatch):
    """Every step passes at once. A signal's number in place of the answers raises that signal."""

    def run_jobs(jobs, bundle, **options):
        for job in jobs:
            if (answers := Path(job.arguments["folder"], "answers.txt").read_text()).isdecimal():
                signal.raise_signal(int(answers))
            lines = (
                f'["{step.name}", "passed", ""]\n' for step in find(job.arguments["lab"]).steps
            )
            Path(job.arguments["log"]).write_text("".join(lines))
            yield Result(job.name, seconds=3.5)

    monkeypatch.setattr(grading, "run_jobs", run_jobs)
    monkeypatch.setattr(grading, "prepared", lambda preparations: [])
    monkeypatch.setattr(grading.Bundle, "of", lambda: None)
    numbers = signal.SIGINT, signal.SIGHUP  # The suite may have inherited them as ignored.
    before = [signal.signal(each, signal.default_int_handler) for each in numbers]
    yield
    for number, handler in zip(numbers, before, strict=True):
        signal.signal(number, handler)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=str)
def test_a_request_to_stop_keeps_the_grades_that_were_finished(eddy, stand_in_jobs, stop):
    for name in ("ann", "bob"):
        solved("first-kernel", Path(name))
    Path("bob/answers.txt").write_text(str(int(stop)))
    Path("all.csv").write_text("earlier")
    assert eddy("lab", "grade", "bob", "ann", "-o", "all.csv").status == 128 + stop
    assert Path("all.csv").read_text() == "earlier"

    status, _, err = eddy("lab", "grade", "ann", "bob", "-o", "all.csv")
    ann, bob = rows(Path("all.csv").read_text())
    assert (status, ann["result"], bob["result"]) == (128 + stop, "passed", "error")
    assert bob["message"].startswith("not checked") and "1 passed, 1 not checked" in err


def test_the_table_is_that_of_the_release_and_replaces_one_among_the_folders(eddy, stand_in_jobs):
    released = FORMATS / "labs" / "grades.csv"
    shutil.copytree(FORMATS / "labs" / "first-kernel", "lab1")
    table = shutil.copy(released, "lab1")
    assert eddy("lab", "grade", "lab1", table, "--seed", 3, "-o", table).status == 0
    assert Path(table).read_text() == released.read_text()


@pytest.mark.parametrize("output", ["ann/answers.txt", "ann/lab.json", "link.csv"])
def test_the_table_replaces_nothing_that_was_handed_in(eddy, output):
    Path("link.csv").hardlink_to(started("first-kernel", Path("ann")) / "kernels.cu")
    assert "would overwrite the input" in eddy("lab", "grade", "ann", "-o", output).err


def test_an_output_that_cannot_be_written_is_refused_before_any_check(eddy):
    status, _, err = eddy("lab", "grade", "ann", "-o", "nowhere/all.csv")
    assert status == 1 and "a folder that exists" in err
