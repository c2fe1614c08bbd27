"""Lab 12, with its answers found as the handout says."""

import re

import pytest

from verif.debug.driving import debug
from verif.labs.student import check, edit, solved, started, unpassed

pytestmark = pytest.mark.slow


def test_the_starter_fails_with_the_sanitizers_findings(tmp_path, seed):
    messages = unpassed(check(started("debugging", tmp_path), seed))
    assert "shared-memory race" in messages["scan"] and "outside every array" in messages["tally"]
    assert all("Replace the ?" in messages[each] for each in ("predict", "provoke", "culprit"))


def test_the_solution_passes_but_not_with_another_students_data(tmp_path, seed):
    assert unpassed(check(solved("debugging", tmp_path / "own"), seed)) == {}
    other = solved("debugging", tmp_path / "other", variant=2)
    assert set(unpassed(check(other, seed))) == {"provoke", "culprit"}


def test_mending_only_what_the_sanitizer_sees_is_not_enough(tmp_path, seed):
    edit(solved("debugging", tmp_path) / "kernels.cu", "min(bin, BINS - 1)", "bin")
    assert "full marks" in check(tmp_path, seed, "tally")["tally"].message


def test_the_handouts_commands_lead_to_the_answers(tmp_path, seed):
    script = started("debugging", tmp_path, variant=seed + 2) / "run.py"
    race = debug(
        ["--backend", "model", script, "scan"],
        *("break 12 if threadIdx.x == 3", "continue", "delete", "next", "next"),
        *("cuda thread 4", "next", ("next", r"^13\t"), "print before"),
    )
    overrun = debug(
        [script, "tally"],
        *("watch report.invalid", "continue", "print blockIdx.x", "print threadIdx.x", "delete"),
        *(("reverse-step", "bin_of"), "print bin"),
    )
    found = re.findall(r"(?m)^\$\d = (\d+)$", race.text + overrun.text)
    answers = zip(("before", "block", "thread", "bin"), found, strict=True)
    (tmp_path / "answers.txt").write_text("".join(f"{name} = {x}\n" for name, x in answers))
    assert not {"provoke", "culprit"} & set(unpassed(check(tmp_path, seed)))
