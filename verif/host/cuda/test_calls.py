"""CUDA's APIs, as programs call them. runtime.cu and driver.cpp say what each must give."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eddy.compiler.front_end import INCLUDE
from eddy.host.cuda import declarations
from eddy.host.cuda.api import API
from verif.host import programs

HERE = Path(__file__).parent
SCENARIOS = [
    (file, name)
    for file in ("runtime.cu", "driver.cpp")
    for name in re.findall(r"SCENARIO\((\w+)\)", (HERE / file).read_text())
]


@pytest.mark.parametrize(("file", "name"), SCENARIOS, ids=[name for _, name in SCENARIOS])
def test_scenario(built, execute, file, name):
    shutil.copy(HERE.parents[1] / "formats" / "runtime" / "module-1.cubin", "seven.cubin")
    status, out, err = execute(built(file), name, options=["--gpus", 2])
    assert status == 0 and out.endswith("done\n"), out + err


def test_the_user_hears_of_a_fault_with_its_source_line(built, execute):
    err = execute(built("runtime.cu"), "a_fault_sticks_until_a_reset").err
    assert re.search(r"add: out-of-range access.*\n.*\n  at .*runtime\.cu:12 .*\n.*\+= amount", err)


def test_the_user_hears_of_a_launch_that_was_refused(built, execute):
    err = execute(built("runtime.cu"), "bad_arguments_are_error_codes").err
    assert "add was not launched: block of 2048 threads does not fit" in err
    assert "add was not launched: a side of its grid (0, 1, 1) or its block" in err
    assert "--set memory_mib" in err


def test_a_gpu_of_other_warps_is_an_error_that_names_the_setting(built, command):
    status, _, err = command("exec", "--backend=model", "--config=tiny", "--", built("runtime.cu"))
    assert status == 1 and "--set lanes=32" in err


def test_a_launch_past_its_limit_is_a_timeout(built, execute):
    name = "variables_are_reached_by_their_symbols"
    assert " is 702, not 0" in execute(built("runtime.cu"), name, options=["--max-cycles", 1]).out


def test_the_sanitizer_finds_nothing_wrong_with_managed_memory(built, execute):
    name = "managed_and_pinned_memory_is_seen_by_both_sides"
    assert execute(built("runtime.cu"), name, options=["--sanitize"]) == (0, "done\n", "")


@pytest.mark.slow
def test_events_time_the_cycles_of_the_rtl(built, execute):
    name = "streams_events_and_callbacks_keep_their_order"
    options = ["--backend", "rtl", "--config", "default", "--check", "--report", "report.json"]
    status, out, _ = execute(built("runtime.cu"), name, options=options)
    cycles = sum(each["cycles"] for each in json.loads(Path("report.json").read_text())["launches"])
    assert (status, out) == (0, f"{cycles} ns\ndone\n")


def test_the_server_lays_structs_out_as_a_c_compiler_does(tmp_path):
    structs = re.findall(r"\} (cuda\w+);", (INCLUDE / "driver_types.h").read_text())
    headers = "cuda_runtime", "cuda", "nvrtc", "cuComplex", "cublas", "nvtx3/nvToolsExt"
    lines = [f"#include <{each}.h>" for each in headers]
    for name in structs:
        layout = declarations.layout(name)
        lines.append(f'_Static_assert(sizeof({name}) == {layout.itemsize}, "{name}");')
        for member, (_, offset) in (layout.fields or {}).items():
            lines.append(f'_Static_assert(offsetof({name}, {member}) == {offset}, "{member}");')
    (source := tmp_path / "layouts.c").write_text("\n".join(lines))
    compiler = programs.toolchain().compiler
    flags = "-x", "c", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", f"-I{INCLUDE}"
    subprocess.run([*compiler, *flags, source], check=True)
    assert len(structs) > 20


def test_the_headers_say_which_of_their_calls_are_missing():
    missing = (INCLUDE / "cuda_runtime_api.h").read_text().partition("Not in the library")[2]
    served = {each.name for each in API.calls}
    assert declarations.PROTOTYPES.keys() - served == set(re.findall(r"(cuda\w+)\(", missing))


def test_the_server_starts_without_the_imports_that_only_cublas_and_curand_need():
    script = "import sys, eddy.host.cuda.api; print(*{'eddy.ops', 'ml_dtypes'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"\n"
