"""No command replaces an input, or a file that the user did not name and Eddy did not write.

verif/base/test_outputs.py has links and failed writes. Sweeps and labs have tests of their own.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

FORMATS = Path(__file__).parents[1] / "formats"
MODEL = ("--config", "tiny", "--backend", "model")
FILES = {
    "scale.cu": '#include "scale.h"\n__global__ void k(int* y, int n) { *y = n * FACTOR; }',
    "scale.cl": '#include "scale.h"\n__kernel void k(__global int* y) { *y = FACTOR; }',
    "scale.S": '#include "scale.h"\nli a0, FACTOR\n.include "data.inc"',
    "data.inc": '.incbin "deep/table.bin"',
    "deep/table.bin": "1234",
    "scale.h": '#include "deep/factor.h"',
    "deep/factor.h": "#define FACTOR 3",
    "my.toml": 'preset = "tiny"',
    "own.toml": 'preset = "tiny"\nscheduler = "own.py:Own"',
    "own.py": "from eddy_rtl.core.schedulers import RoundRobin as Own",
    "helper_of_job.py": "N = 2",
    "table.json": "[]",
    "job.py": """
import os, pathlib, eddy, helper_of_job
pathlib.Path("table.json").read_text()
dev = eddy.Device("rtl", "tiny")
dev.compile(pathlib.Path("scale.cu")).get_function("k")(1, 1, (dev.zeros(1, "int32"), 1))
os.chdir("deep")
""",
}


@pytest.fixture(autouse=True)
def files(eddy, monkeypatch):
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setattr("eddy_rtl.verilog.gpu_verilog", lambda config, **own: "module eddy_gpu;")
    yield
    sys.modules.pop("helper_of_job", None)


def contents(folder):
    files = (each for each in folder.rglob("*") if "__pycache__" not in each.parts)
    return {each: each.read_bytes() for each in files if each.is_file()}


def refused(eddy, *words):
    """The message, once it is sure that nothing has changed."""
    before = contents(folder := Path.cwd())
    done = eddy(*words)
    assert done.status == 1
    assert contents(folder) == before
    return done.err


@pytest.mark.parametrize(
    "command",
    [
        "compile scale.cu -o scale.h",
        "compile scale.cu -o deep/../deep/factor.h",
        "compile scale.cl -o deep/factor.h",
        "compile scale.S -o deep/factor.h",
        "compile scale.S -o data.inc",
        "compile scale.S -o deep/table.bin",
        "compile scale.cu --config my.toml -o my.toml",
        "compile scale.cu --config own.toml -o own.py",
        "verilog --config my.toml -o my.toml",
        "verilog --config my.toml --header my.toml --driver driver",
        "verilog --set scheduler=own.py:Own -o own.py",
        "profile job.py --config my.toml -o my.toml",
        "profile job.py --set scheduler=own.py:Own --konata own.py",
        "profile job.py --save table.json",
        "profile job.py --perfetto helper_of_job.py",
        "profile job.py -o deep/factor.h",
        "profile job.py -o my.toml -- --settings=my.toml",
    ],
)
def test_an_input_is_never_replaced(eddy, command):
    assert "would overwrite the input" in refused(eddy, *command.split())


def test_waves_do_not_replace_an_input_through_a_link(eddy):
    Path("waves.fst").symlink_to("scale.h")
    words = ("run", "scale.cu", "null", 1, "--config", "tiny", "--waves", "waves.fst")
    assert "would overwrite the input" in refused(eddy, *words)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("verilog -o gpu.v", "eddy_registers.h"),
        ("verilog --driver deep", "deep/eddy_driver.c"),
        ("profile job.py", "report.html"),
        ("run scale.cu zeros:1:int32 1 --backend model --out deep", "deep/y.npy"),
    ],
)
def test_a_users_file_with_a_name_of_eddys_choosing_is_kept(eddy, command, name):
    Path(name).write_text("<!doctype html><title>My thesis</title></html>")
    assert f"{name}, which Eddy did not write" in refused(eddy, *command.split())


@pytest.mark.parametrize("name", ["eddy_driver.c", "eddy_driver.h", "eddy_registers.h"])
def test_a_driver_is_written_again_until_it_has_been_edited(eddy, name):
    command = ("verilog", "-o", "deep/gpu.v", "--driver", "deep")
    assert eddy(*command).status == eddy(*command).status == 0
    with Path("deep", name).open("a") as file:
        file.write("/* For our board. */\n")
    assert name in refused(eddy, *command)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_released_driver_gives_way_to_the_new_one(eddy, line_end):
    for file in (FORMATS / "soc").glob("eddy_*"):
        Path("deep", file.name).write_text(file.read_text(), newline=line_end)
    assert eddy("verilog", "--driver", "deep").status == 0
    assert "EDDY_WAS_RESET" in Path("deep/eddy_driver.h").read_text()


def test_a_file_that_the_user_names_is_replaced(eddy):
    assert eddy("verilog", "-o", "my.toml", "--header", "scale.h").status == 0
    assert Path("my.toml").read_text() == "module eddy_gpu;"
    assert "EDDY_REG_STATUS" in Path("scale.h").read_text()


def test_two_outputs_with_one_name_are_refused(eddy):
    assert "both eddy_registers.h" in refused(eddy, "verilog", "-o", "eddy_registers.h")
    assert "both report.html" in refused(eddy, "profile", "job.py", "--konata", "report.html")


def test_a_report_replaces_that_of_the_release_and_then_its_own(eddy, monkeypatch):
    report = Path(shutil.copy(FORMATS / "report" / "report.html", Path.cwd()))
    for _ in range(2):
        monkeypatch.chdir(report.parent)
        assert eddy("profile", "job.py").status == 0
        assert "<title>Eddy profile: k<" in report.read_text()


def save_y(n):
    return "run", "scale.cu", "zeros:1:int32", n, *MODEL, "--out", "results/new"


def test_arrays_replace_those_of_an_earlier_run_but_not_one_that_was_saved_over_them(eddy):
    for n in (1, 2):
        assert eddy(*save_y(n)).status == 0
        assert np.load("results/new/y.npy") == 3 * n
    np.save("results/new/y.npy", np.int32([7]))
    assert "y.npy, which Eddy did not write" in refused(eddy, *save_y(2))


def test_an_array_of_unknown_origin_is_replaced_only_by_its_own_values(eddy):
    Path("results/new").mkdir(parents=True)
    np.save("results/new/y.npy", np.int32([6]))
    assert "y.npy, which Eddy did not write" in refused(eddy, *save_y(1))
    assert eddy(*save_y(2)).status == 0


def test_each_array_of_a_parameter_pack_has_a_file_of_its_own(eddy):
    Path("pack.cu").write_text(
        "template <class... T> __global__ void k(T*... p) { ((*p = 1), ...); }"
    )
    arrays = ("zeros:1:int32", "zeros:2:int32")
    assert (
        eddy("run", "pack.cu", *arrays, "--kernel", "k<int, int>", *MODEL, "--out", "o").status == 0
    )
    assert sorted(np.load(each).size for each in Path("o").glob("*.npy")) == [1, 2]
