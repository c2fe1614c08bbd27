"""`eddy lab start`, and the folders that `check` is given."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from eddy.labs import folder
from eddy.labs.catalogue import find


def contents(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize("name", ["coalescing", "4", "04", "lab4", "Coalescing"])
def test_a_lab_is_started_by_its_name_or_its_number(eddy, name):
    status, out, _ = eddy("lab", "start", name, "my labs/four")
    assert status == 0 and "eddy lab check 'my labs/four'" in out
    assert json.loads(Path("my labs/four/lab.json").read_text())["lab"] == "coalescing"


def test_an_unknown_lab_is_refused_with_those_that_exist(eddy):
    status, _, err = eddy("lab", "start", "../cli", "work")
    assert status == 1 and "first-kernel (1)" in err and not Path("work").exists()


def test_a_second_start_keeps_the_work_and_restores_what_was_deleted(eddy):
    eddy("lab", "start", "1", "work")
    Path("work/kernels.cu").write_text("mine")
    Path("work/answers.txt").write_text("")
    before = contents("work")
    Path("work/run.py").unlink()
    status, out, _ = eddy("lab", "start", "1", "work")
    assert status == 0 and "Wrote run.py\n" in out
    assert contents("work") == before


def test_start_keeps_the_files_of_a_folder_that_is_no_lab_yet(eddy):
    Path("README.md").write_text("mine")
    Path("run.py").symlink_to("elsewhere")
    assert "Kept your README.md, run.py" in eddy("lab", "start", "1", ".").out
    assert Path("README.md").read_text() == "mine" and not Path("elsewhere").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("2", "work"), "holds the lab first-kernel"),
        (("1", "work", "--seed", "8"), "started with seed 7"),
        (("1", "work/kernels.cu"), "is a file"),
    ],
)
def test_start_does_not_mix_one_lab_with_another(eddy, words, message):
    eddy("lab", "start", "1", "work", "--seed", "7")
    before = contents("work")
    status, _, err = eddy("lab", "start", *words)
    assert status == 1 and message in err and contents("work") == before


def test_a_generated_file_comes_back_from_the_seed_that_the_folder_keeps(tmp_path, monkeypatch):
    lab = replace(find("1"), generate=lambda seed: {"seed.txt": str(seed)})
    monkeypatch.setattr(folder, "find", lambda name: lab)
    folder.start(lab, tmp_path)
    first = (tmp_path / "seed.txt").read_text()
    (tmp_path / "seed.txt").unlink()
    folder.start(lab, tmp_path)
    assert (tmp_path / "seed.txt").read_text() == first == str(folder.read_marker(tmp_path).variant)


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("", "is damaged"),
        ("[1]", "is damaged"),
        ("[" * 4000, "is damaged"),
        ('{"format": 1, "lab": 1, "seed": 1}', "is damaged"),
        ('{"format": 1, "lab": "gemm", "seed": -1}', "is damaged"),
        ('{"format": 1, "lab": "os", "seed": 1}', "there is no lab 'os'"),
        ('{"format": 2}', "has format 2, but this Eddy reads 1"),
    ],
    ids=lambda text: text[:40],
)
def test_a_spoilt_marker_is_one_message(eddy, marker, message):
    Path("lab.json").write_text(marker)
    status, _, err = eddy("lab", "check", ".")
    assert status == 1 and message in err


def test_checking_the_wrong_folder_points_to_the_right_one(eddy):
    eddy("lab", "start", "1", "work")
    assert "did you mean work?" in eddy("lab", "check").err
    assert "there is no folder wrok" in eddy("lab", "check", "wrok").err
