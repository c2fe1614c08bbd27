"""A mismatch in the middle of a program is saved, replayed alone, and shown in waves."""

import json
import re
import shlex
import subprocess
import sys
import zipfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from pywellen import Waveform

from eddy import Device, Mismatch
from eddy.model.parts import Part, suspect
from eddy.runtime.replay import run_on
from eddy.runtime.saved_launch import SavedLaunch
from eddy.sim.design import gpu_design
from eddy.sim.dram import resolve_memory
from eddy.sim.native import NativeTransport
from eddy.sim.signal_lists import write_signal_lists
from eddy_arch.trace import WRITE, channels
from verif.model.doctored import TINY, Doctored

SAMPLE = Path(__file__).parents[1] / "formats" / "runtime" / "mismatch-1.zip"
SOURCE = "__global__ void triple(int* x) {\n    x[threadIdx.x] *= 3;\n}"


def with_81_as_80(rows):
    values = rows[:, 6:10]
    writes = np.isin(rows[:, 2], [n for n, c in enumerate(channels(TINY)) if c is WRITE])
    values[writes[:, None] & (values == 81)] = 80
    return rows


class WrongAt81(Doctored):
    """Any result of 81 is reported as 80."""

    def take_trace(self):
        return with_81_as_80(super().take_trace())


def fail_in_the_fourth_launch(transport=None):
    with Device(transport or WrongAt81(), TINY, check=True) as dev:
        triple, x = dev.compile(SOURCE).get_function("triple"), dev.asarray(np.int32([2, 1]))
        with pytest.raises(Mismatch) as caught:
            for _ in range(9):
                triple(1, 2, (x,))
    return caught.value


@pytest.fixture(scope="module")
def error():
    return fail_in_the_fourth_launch()


def test_the_error_gives_the_command_whose_launch_fails_alone_in_the_same_way(error):
    assert str(error).splitlines()[-1].split() == ["eddy", "replay", str(error.saved)]
    with Device(WrongAt81(), TINY, check=True) as dev, pytest.raises(Mismatch) as again:
        run_on(dev, SavedLaunch.read(error.saved))
    assert (error.launch, again.value.launch) == (4, 1)
    assert str(again.value).splitlines()[:5] == str(error).splitlines()[:5]
    assert error.location.endswith(":2")


@pytest.mark.parametrize("sample", [False, True])
def test_on_mended_hardware_a_saved_launch_passes(eddy, error, sample):
    result = eddy("replay", changed() if sample else error.saved, "--no-waves")
    assert (result.status, result.out[:24]) == (0, "triple matched the model")
    assert "wave_cycles=(" in result.err


def test_a_saved_launch_keeps_its_dram_and_is_replayed_on_it(eddy):
    class Wrong(NativeTransport):
        def take_trace(self):
            return with_81_as_80(super().take_trace())

    slow = replace(resolve_memory("ddr4"), name="slow", controller_latency=900)
    error = fail_in_the_fourth_launch(Wrong(TINY, trace=True, dram=slow))
    assert SavedLaunch.read(error.saved).dram == slow
    cycles = re.search(r"its ([\d,]+) cycles", eddy("replay", error.saved, "--no-waves").out)[1]
    assert int(cycles.replace(",", "")) > 3 * 900  # A fetch, a load and a store.


def test_a_stored_launch_of_version_2_is_replayed(eddy):
    sample = SAMPLE.with_name("mismatch-2.zip")
    assert SavedLaunch.read(sample).dram.t_rcd == 22
    assert eddy("replay", changed(sample), "--no-waves").out.startswith("triple matched the model")


def changed(sample=SAMPLE, **facts):
    """With today's `tiny`, since that of a stored file would be another GPU to build."""
    facts = {"config": asdict(TINY)} | facts
    with zipfile.ZipFile(sample) as old, zipfile.ZipFile("changed.zip", "w") as new:
        parts = {name: old.read(name) for name in old.namelist()}
        stored = json.loads(parts["launch.json"])
        for name, value in facts.items():
            if name == "program":
                parts["program.elf"] = value
            else:
                stored[name] = stored[name] | value if isinstance(value, dict) else value
        for name, data in (parts | {"launch.json": json.dumps(stored)}).items():
            new.writestr(name, data)
    return "changed.zip"


@pytest.mark.parametrize(
    ("facts", "complaint"),
    [
        ({"format": 3}, "has format 3, but this Eddy reads 1 and 2"),
        ({"dram": "ddr4"}, "is damaged"),
        ({"pages": [0]}, "are not 1 pages"),
        ({"pages": [1 << 40]}, "no whole number below"),
        ({"cycle": "late"}, "'late' is no whole number"),
        ({"mem_latency": 0}, "mem_latency must be"),
        ({"descriptor": {"grid": [1, -1, 1]}}, "-1 is no whole number"),
        ({"config": {"scheduler": "mine.py:Mine"}}, "its scheduler is"),
        ({"program": b"text"}, "is damaged"),
        ({"instructions": ["gap"]}, "had the instruction gap: name its table with --isa"),
    ],
)
def test_a_file_that_cannot_be_replayed_is_refused(eddy, facts, complaint):
    result = eddy("replay", changed(**facts), "--no-waves")
    assert result.status == 1
    assert complaint in result.err


def test_replay_keeps_the_users_files_and_tells_of_a_missing_component(eddy):
    Path("replay.fst").write_text("mine")
    assert "would overwrite replay.fst" in eddy("replay", SAMPLE).err
    assert "is no saved mismatch" in eddy("replay", "replay.fst").err
    result = eddy("replay", changed(components=["alu=Mine"]), "--no-waves")
    assert "the launch had your alu=Mine" in result.err


def test_each_part_has_its_modules_and_a_users_list_is_not_replaced(tmp_path):
    waves, design, error = tmp_path / "a.fst", gpu_design(TINY), Mismatch()
    parts = set(Part) - {Part.DOUBLE, Part.WIDENER, Part.TEXTURE, Part.RASTERISER}  # Not in `tiny`.
    error.scopes = tuple({x for part in parts for x in suspect(part, None, None, 0, 1).scopes})
    assert "gtkwave" in write_signal_lists(waves, design, error, harness=False)
    assert (tmp_path / "a.sucl").read_text().count("divider_add eddy_gpu") == len(error.scopes)
    (tmp_path / "a.gtkw").write_text("[*] GTKWave Analyzer")
    assert "no list of signals" in write_signal_lists(waves, design, error)
    assert (tmp_path / "a.gtkw").read_text() == "[*] GTKWave Analyzer"


SCRIPT = """
from enum import IntEnum
import numpy as np
from amaranth import Module
import eddy, eddy.model, eddy_rtl
from eddy_arch.isa import Instruction, encoding
from eddy_arch.table import CUSTOM_3, ISA
from eddy_rtl.execute.unit import ExecutionUnit

Mine = IntEnum("Mine", {"TWICE": 62})
isa = ISA.extended(Instruction("twice", "xd, xs1", encoding(CUSTOM_3), Mine.TWICE, "Mine"))
eddy.model.defines(Mine.TWICE)(lambda a: 2 * a)

class NarrowUnit(ExecutionUnit):
    operations = (Mine,)

    def elaborate(self, platform):
        m, request, result = Module(), self.request, self.result
        m.d.comb += request.ready.eq(~result.valid)
        with m.If(~result.valid):
            m.d.sync += [result.valid.eq(request.valid), result.p.last.eq(1)]
            m.d.sync += [result.p.ticket.eq(request.p.ticket), result.p.mask.eq(request.p.mask)]
            m.d.sync += [x.eq(a[:7] << 1) for x, a in zip(result.p.value, request.p.a)]
        with m.Elif(result.ready):
            m.d.sync += result.valid.eq(0)
        return m

config = eddy.Config.preset("tiny", warps=1, lanes=2, fpu=False, matrix_dim=0)
own = dict(isa=isa, components=eddy_rtl.Components(units=[NarrowUnit]))
with eddy.Device("rtl", config, True, waves="all.fst", **own) as dev:
    x = dev.asarray(np.uint32([0, 1]))
    k = dev.compile('__global__ void k(int* x) { asm("twice %0, %0" : "+r"(x[threadIdx.x])); }')
    for _ in range(20):
        k.get_function("k")(1, 2, (x,))
"""


@pytest.mark.slow
def test_a_scripts_own_unit_is_blamed_and_its_command_gives_waves_with_lists(eddy):
    Path("my script.py").write_text(SCRIPT)
    first = subprocess.run([sys.executable, "my script.py"], capture_output=True, text=True).stderr
    assert f"unit: {Path.cwd()}/my script.py" in first
    assert "0x00000080: last written" in first
    result = eddy(*shlex.split(first.splitlines()[-1])[1:])
    assert result.status == 1
    [cycle] = {re.search(r"disagree at cycle (\d+)", text)[1] for text in (first, result.err)}

    waves = {each.full_name.replace(".[", "["): each for each in Waveform("replay.fst").all_vars()}
    lines = Path("replay.sucl").read_text().splitlines()
    for_surfer = [line.split()[1] for line in lines if line.startswith("variable_add")]
    for_gtkwave = re.findall(r"(?m)^(harness\S+?)(?:\[\d+:0\])?$", Path("replay.gtkw").read_text())
    assert set(for_surfer + for_gtkwave) - set(waves) == set()
    [wrong] = (name for name in for_gtkwave if re.search(r"narrow_unit.*request.*\.a.*1", name))
    assert 0x80 in dict(waves[wrong].signal).values()
    assert lines[-2] == f"scope_add {wrong.partition('.request')[0]}"
    assert lines[-1] == f"cursor_set {cycle}0"
    assert dict(waves["harness.cycle"].signal)[10 * int(cycle)] == int(cycle)
