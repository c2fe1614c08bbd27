"""`eddy lab grade`."""

import csv
import io
from pathlib import Path

from eddy import ToolError
from eddy.labs.catalogue import find
from verif.labs.student import SOLUTIONS, edit, solved, started


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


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

    monkeypatch.setitem(find("gemm").prepare, "The default GPU", broken)
    [row] = rows(eddy("lab", "grade", started("gemm", Path("ann"))).out)
    assert row["result"] == "error" and row["message"].endswith("install the extra")


def test_an_output_that_cannot_be_written_is_refused_before_any_check(eddy):
    status, _, err = eddy("lab", "grade", "ann", "-o", "nowhere/all.csv")
    assert status == 1 and "a folder that exists" in err
