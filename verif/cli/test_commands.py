import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from eddy import Device, Mismatch
from eddy.bench import workloads
from eddy.bench.figures import Figure
from eddy.bench.suites import SUITES

TINY = ("--config", "tiny")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "eddy", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "amaranth", "networkx", "elftools"}
    assert all(name in done.stdout for name in ("demo", "run", "compile", "verilog", "bench"))


def test_the_demo_runs_on_the_rtl_in_lockstep(eddy):
    result = json.loads(eddy("demo", *TINY, "--json").out)
    assert result["lockstep"]
    assert len(result["kernels"]) >= 4
    for kernel in result["kernels"]:
        assert kernel["issue_rate"] == kernel["counters"]["instructions"] / kernel["cycles"]
        assert 0 < kernel["active_lanes"] <= 1


def test_a_workload_whose_result_is_wrong_is_a_mismatch():
    with Device("model", "tiny") as device:
        work = workloads.vector_add(device.config, 8)
        wrong = work.expected[2].copy()
        wrong[5] += 0.01
        with pytest.raises(Mismatch, match=r"1 of 8 results.*element 5"):
            replace(work, expected={2: wrong}).run(device)


def test_compile_gives_the_layout_of_the_arguments_and_a_listing(eddy):
    Path("k.cu").write_text("__global__ void k(char c, double d, int* p) {\n*p = c;\n}")
    [kernel] = json.loads(eddy("compile", "k.cu", "-o", "k.elf", "--json").out)["kernels"]
    layout = [(each["name"], each["offset"], each["bytes"]) for each in kernel["parameters"]]
    assert layout == [("c", 0, 1), ("d", 4, 8), ("p", 12, 4)]
    assert Path("k.elf").read_bytes().startswith(b"\x7fELF")
    listing = eddy("compile", "k.cu", "-S").out
    assert "k.cu:2  *p = c;" in listing
    assert " sw " in listing
    assert "overwrite" in eddy("compile", "k.cu", "-o", "k.cu").err


@pytest.mark.slow
def test_verilog_has_the_axi_ports_and_no_trace(eddy):
    least = ("--set", "lanes=1", "--set", "warps=1", "--set", "fpu=false", "--set", "matrix_dim=0")
    assert eddy("verilog", *TINY, *least, "-o", "gpu.v").status == 0
    text = Path("gpu.v").read_text()
    assert "m_axi_awvalid" in text
    assert "trace_valid" not in text
    assert "folder that exists" in eddy("verilog", "-o", "absent/gpu.v").err


def test_doctor_reports_each_check(eddy):
    done = eddy("doctor", "--json")
    checks = json.loads(done.out)["checks"]
    assert any("verilator" in check["name"].lower() for check in checks)
    assert done.status == (0 if all(check["ok"] for check in checks) else 1)


def test_bench_records_what_it_measured_with(eddy):
    record = json.loads(eddy("bench", "core", *TINY, "--json").out)
    assert (record["format"], record["config"]["warps"]) == (1, 4)
    assert record["source_hash"]
    assert "verilator" in record["tools"]
    assert all(0 < figure["value"] <= 1 and figure["at_least"] for figure in record["figures"])


def test_bench_gives_targets_and_ratios_to_an_earlier_record(eddy, monkeypatch):
    figures = [Figure("a", "first", 100, at_most=120)]
    monkeypatch.setitem(SUITES, "stand-in", lambda rig: figures)
    # As PowerShell's `>` saves it.
    Path("old.json").write_text(eddy("bench", "stand-in", "--json").out, encoding="utf-16")
    figures[:] = Figure("a", "first", 150, at_most=120), Figure("b", "second", 7, at_least=5)
    *_, first, second = eddy("bench", "stand-in", "--compare", "old.json").out.splitlines()
    assert first.split() == ["first", "150", "<=", "120", "NO", "1.500"]
    assert second.split() == ["second", "7", ">=", "5", "yes", "-"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("[1]", "is not what"), ("{", "is not what"), ('{"format": 9}', "format 9")],
)
def test_bench_refuses_a_bad_record_before_it_measures(eddy, text, message):
    Path("old.json").write_text(text)
    assert message in eddy("bench", "--compare", "old.json").err
    assert "no suite 'quick'" in eddy("bench", "quick").err
