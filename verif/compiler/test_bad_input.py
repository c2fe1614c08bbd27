"""Mistakes are named where the user made them, and files compile however they were saved."""

import re

import numpy as np
import pytest

import eddy
from eddy.compiler import compile_source

TINY = eddy.Config.preset("tiny")


def error_of(source, **keywords):
    with pytest.raises(eddy.CompileError) as caught:
        compile_source(source, TINY, **keywords)
    return str(caught.value)


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "my kernels é").mkdir()
    return path


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("*p = missing;", "undeclared identifier 'missing'"),
        ("*p = declared_only(1);", "declared_only(int) is used, but has no definition"),
        ('asm volatile("frobnicate a0");', "unrecognized instruction"),
        ('asm volatile("tmc fa0");', "must be an integer register"),
        ('asm("mov.u32 %0, %%gridid;" : "=r"(*p));', "does not support PTX"),
        ('asm("addc.s64 %0, 1, 1;" : "=l"(*(long long*)p));', "does not support PTX"),
        ("k<<<1, 1>>>(p);", "does not support launches from the device"),
    ],
)
def test_an_error_has_the_file_the_line_and_the_cause(folder, statement, cause):
    (path := folder / "bad one.cu").write_text(
        "#include <cooperative_groups.h>\n__device__ int declared_only(int);\n"
        f"__global__ void k(int* p) {{\n{statement}\n}}"
    )
    message = error_of(path)
    assert f"{path}:4" in message
    assert cause in message


def test_text_is_called_source_and_a_header_by_its_name(folder):
    assert error_of("\n\nint x = ;").startswith("<source>:3:")
    (folder / "broken.h").write_text("\nint x = ;")
    assert f"{folder / 'broken.h'}:2" in error_of('#include "broken.h"', options=["-I", folder])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_file_compiles_and_faults_at_its_line_however_it_was_saved(gpu, run, folder, encoding):
    text = '// größe\n#include "my values.h"\n__global__ void k(int* p) {\n  p[*p] = \\\n VALUE;\n}'
    (folder / "my values.h").write_bytes("\ufeff#define VALUE 7 // ü\r\n".encode())
    (path := folder / "my kernel.cu").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    module = gpu.compile(path)
    run(module, out := np.zeros(1, np.int32))
    assert out == 7
    with pytest.raises(eddy.KernelFault, match=re.escape(f"{path}:4")):
        run(module, np.int32([2**28]))


def test_a_fault_inside_a_built_in_function_has_the_line_of_its_caller(run):
    source = (
        "__device__ void add(int* p) {\n atomicAdd(p, 1);\n}\n__global__ void k() { add((int*)8); }"
    )
    with pytest.raises(eddy.KernelFault, match="<source>:2"):
        run(source)


def test_macros_from_options_do_not_reach_the_built_in_headers(run):
    source = "__global__ void k(int* p) { *p = __shfl_sync(1, SCALE(value), 0) + FLAG; }"
    options = ["-Dvalue=3", "-D", "SCALE(n)=n * 10", "-DFLAG", "-O2"]
    run(source, out := np.zeros(1, np.int32), options=options)
    assert out == 31


@pytest.mark.parametrize("option", ["-fplugin=x.so", "-o", "@file", "-D", "-D1x", "-O9", "-I", ""])
def test_only_defines_directories_and_levels_are_options(option):
    assert f"cannot use the option {option!r}" in error_of("", options=[option])


def test_what_is_not_a_source_is_refused(folder):
    assert "No such file" in error_of(folder / "absent.cu")
    assert "cannot tell the language" in error_of(folder / "notes.txt")
    assert "lang must be one of" in error_of("", lang="fortran")
    assert "lang must be one of" in error_of("", lang="")
    assert "takes no options" in error_of(folder / "program.elf", options=["-DN=1"])
    assert "text or a Path, not bytes" in error_of(b"")
    assert "pass Path('saxpy.cu')" in error_of("saxpy.cu")
    assert "not text" in error_of("\0")
    for source, option in (("// \ud800", "-w"), ("", "-I\ud800"), ("", "-DX=\ud800")):
        assert "'\\ud800', half a character" in error_of(source, options=[option])
    assert "must be a list" in error_of("", options="-O2")


def test_an_unknown_kernel_lists_those_there_are(gpu):
    module = gpu.compile("__global__ void one() {}\ntemplate <int N> __global__ void many() {}")
    with pytest.raises(eddy.CompileError, match="no kernel 'two'; this module has: one"):
        module.get_function("two")
    with pytest.raises(eddy.CompileError, match="many"):
        module.get_function("many<float>")
    with pytest.raises(eddy.CompileError, match="not the name of a template"):
        module.get_function("many<1>; int x = <2>")


def test_an_unknown_variable_lists_the_users_own(gpu):
    module = gpu.compile("""#include <type_traits>
        __device__ bool own = std::is_same_v<int, int>; __global__ void k() {}""")
    with pytest.raises(eddy.CompileError, match=r"'other'; this module has: own$"):
        module.get_global("other")


def test_the_optimiser_keeps_a_null_store_and_an_endless_loop(run):
    with pytest.raises(eddy.KernelFault, match="<source>:2"):
        run("__global__ void k() {\n *(int*)0 = 1; }")
    with pytest.raises(eddy.KernelTimeout):
        run("__global__ void k(int* p) { while (!*p) {} }", np.zeros(1, "i4"), max_cycles=100)


def test_more_shared_memory_than_there_is_is_refused(run):
    source = (
        "__global__ void k(int* p) { __shared__ int a[50000], b[9]; a[*p] = b[p[1]]; *p = a[3]; }"
    )
    with pytest.raises(eddy.LaunchError, match="shared"):
        run(source, np.zeros(2, np.int32))


def test_a_block_may_not_exceed_the_launch_bounds(gpu):
    source = "template <int n> __global__ void __launch_bounds__(2 * n, 4) k() {}"
    kernel = gpu.compile(source).get_function("k<8>")
    assert kernel.max_threads_per_block == 16
    kernel(1, (4, 4))
    with pytest.raises(eddy.LaunchError, match=r"18 threads .* __launch_bounds__ allow 16"):
        kernel(1, (6, 3))
