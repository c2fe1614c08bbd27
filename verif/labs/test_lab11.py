"""Lab 11. All of it builds five small GPUs."""

import runpy
import sys

import pytest

from verif.labs.student import check, edit, solved, started, unpassed

pytestmark = pytest.mark.slow

OTHER_GPUS = """
    "skip": replace(CONFIG, skip_beats=False),
    "uniform": replace(CONFIG, uniform_values=False),
    "bursts": replace(CONFIG, bursts=False),"""


def test_the_starter_fails_and_says_what_to_do(tmp_path, seed):
    messages = unpassed(check(started("mechanisms", tmp_path), seed))
    assert "Replace the ?" in messages.pop("predict") and "Replace the ?" in messages.pop("measure")
    assert [*messages] == ["banks", "skip", "uniform", "bursts"]
    assert all("is worth only" in each for each in messages.values())


def test_the_solution_passes_with_what_its_script_measures(tmp_path, seed, monkeypatch, capsys):
    folder = solved("mechanisms", tmp_path)
    edit(folder / "run.py", "# Add one for each of the other three mechanisms.", OTHER_GPUS)
    monkeypatch.setattr(sys, "argv", ["run.py", "stir"])
    runpy.run_path(str(folder / "run.py"))
    rows = (line[16:].replace(",", "").split() for line in capsys.readouterr().out.splitlines()[1:])
    (cycles, words), *others = ((int(row[0]), int(row[1])) for row in rows)
    worths = [*(each[0] / cycles for each in others[:3]), others[3][1] / words]
    with (folder / "answers.txt").open("a") as answers:
        for name, worth in zip(("banks", "skip", "uniform", "bursts"), worths, strict=True):
            print(f"{name} = {worth:.2f}", file=answers)
    assert min(worths) > 1.05, "each mechanism should show in `stir`"
    assert unpassed(check(folder, seed)) == {}


@pytest.mark.parametrize(
    ("step", "file", "old", "new"),
    [
        ("measure", "answers.txt", "= ?", "= 1"),
        ("banks", "kernels.cu", "kept[threadIdx.x] = sum;", ""),
        ("skip", "kernels.cu", "threadIdx.x % warpSize < 2", "threadIdx.x % 4 == 0"),
        ("uniform", "kernels.cu", "x[64];", "x[64 + threadIdx.x / warpSize];"),
        ("bursts", "kernels.cu", "(value + 77) ^ 1234", "value + (value >> 3)"),
        # A kernel that is slow on purpose where the mechanism is off.
        ("skip", "kernels.cu", "threadIdx.x % warpSize < 2", "!EDDY_SKIP_BEATS"),
    ],
)
def test_a_wrong_answer_fails(tmp_path, seed, step, file, old, new):
    edit(solved("mechanisms", tmp_path) / file, old, new)
    verdict = check(tmp_path, seed, step)[step]
    assert verdict.state == "failed"
    assert "is worth only" in verdict.message or "`banks` is not 1" in verdict.message
