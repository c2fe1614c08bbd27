"""`eddy profile` and `eddy sweep` with a whole program."""

import json
import shutil
from pathlib import Path

import pytest

from verif.host import programs

TINY = ("--config", "tiny")


def test_a_profile_has_each_kernel_of_a_program(command, toy):
    shutil.copy(toy, "toy")
    result = command("profile", *TINY, "--json", "./toy", "--", "twice", "next", "twice")
    kernels = {each["kernel"]: each for each in json.loads(result.out)["kernels"]}
    assert result.status == 0 and kernels.keys() == {"twice", "next"}
    assert "twice: 0, 6 10 14 18" in result.err
    assert "x[threadIdx.x] *= 2" in Path("report.html").read_text()


def test_a_profile_keeps_the_launches_before_a_fault_and_fails(command, toy):
    result = command("profile", *TINY, "--", "env", toy, "twice", "stray")
    assert result.status == 1 and "env failed: stray: out-of-range" in result.err
    assert Path("report.html").exists()


def test_a_program_that_cannot_run_is_refused(command, toy):
    shutil.copyfile(toy, "toy")
    assert "toy is not executable" in command("profile", "toy").err


@pytest.mark.parametrize("prefix", [(), pytest.param(("env",), marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_sweep_gives_a_program_the_cycles_that_exec_does(command, toy, monkeypatch, prefix):
    monkeypatch.setenv("PYTHONPATH", programs.ENVIRONMENT["PYTHONPATH"])
    words = *TINY, "--set", "mem_latency=5,80", "--workers", 1, "--json"
    result = command("sweep", *words, "--", *prefix, toy, "twice", "next")
    quick, slow = (each["cycles"] for each in json.loads(result.out)["points"])
    command("exec", *TINY, "--mem-latency", 80, "--report", "r.json", toy, "twice", "next")
    launches = json.loads(Path("r.json").read_bytes())["launches"]
    assert quick < slow == sum(each["cycles"] for each in launches)


def test_a_point_fails_with_its_program(command, toy, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", programs.ENVIRONMENT["PYTHONPATH"])
    result = command("sweep", *TINY, "--set", "warps=4", "--backend", "fast", toy, "twice", "fail")
    assert result.status == 1 and "the program exited with status 7" in result.err
