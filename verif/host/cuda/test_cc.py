"""`eddy cc` takes the command lines that projects give nvcc."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from eddy import CompileError
from eddy.host.cuda.cc.command_line import parse
from eddy.host.cuda.cc.toolkit import toolkit
from verif.host import programs

HELLO = """#include "greeting.h"
__global__ void hello() { printf(GREETING " %d\\n", N * EDDY_MATRIX_DIM); }
int main() { hello<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""


def write(**files):
    for name, text in files.items():
        (path := Path(name.replace("__", "/").replace("_", "."))).parent.mkdir(exist_ok=True)
        path.write_text(text)


@pytest.fixture
def cc(command):
    def cc(line):
        status, out, err = command("cc", *shlex.split(line))
        assert status == 0, err
        return out

    return cc


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(a_cu="", b_o="", flags="-DFROM_FILE 'b.o'", loop="@loop")
    return lambda line: parse(shlex.split(line))


def test_flags_have_all_of_nvccs_spellings(read):
    short = read(
        "-c a.cu -o x.o -Iinc -DA,B=2 -DPAIR=1,2 -O3 -std=c++14 -rdc=true -Xcompiler -fPIC"
    )
    long = read(
        "--compile a.cu --output-file=x.o --include-path inc -D A --define-macro=B=2 -D PAIR=1,2 "
        "--optimize 3 --std c++14 --relocatable-device-code true --compiler-options=-fPIC"
    )
    assert short == long and short.relocatable and short.output == Path("x.o")
    assert short.options == [f"-I{Path('inc').absolute()}", "-DA", "-DB=2", "-DPAIR=1,2"]


def test_flags_that_tune_nvidias_gpus_change_nothing(read):
    tuning = (
        "-arch sm_20 -gencode arch=compute_70,code=sm_70 -Xptxas -v -lineinfo -G --cudart shared "
    )
    tuning += (
        "--maxrregcount=32 -Wno-deprecated-gpu-targets --expt-relaxed-constexpr -lcudart -lcuda"
    )
    assert read("-lcublas_static -lcurand_static -lnvToolsExt a.cu") == read("a.cu")
    assert read(f"{tuning} a.cu") == read("a.cu")


def test_the_environment_adds_flags_before_and_after_the_command_line(read, monkeypatch):
    spelled_out = read("-DFIRST='a b' -O1 -O2 -DOWN a.cu -DLAST -lm")
    monkeypatch.setenv("NVCC_PREPEND_FLAGS", "-DFIRST='a b' -O1")
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-DLAST -lm")
    assert read("-O2 -DOWN a.cu") == spelled_out


def test_a_program_that_is_run_at_once_gets_its_arguments(tmp_path):
    (tmp_path / "a.c").write_text("int main(int n, char** a) { return 10 * n + a[2][0] - '0'; }")
    words = "-m", "eddy", "cc", "a.c", "-run", "--run-args", "x,7"
    assert subprocess.run([sys.executable, *words], cwd=tmp_path, check=False).returncode == 37


def test_libraries_keep_their_place_among_the_files(read):
    link = read("a.cu -L. -lm,z @flags -Xlinker -rpath,/x").link
    assert link == [Path("a.cu"), "-L.", "-lm", "-lz", Path("b.o"), "-Wl,-rpath", "-Wl,/x"]


def test_an_installed_toolkits_headers_give_way(read):
    Path("cuda/crt").mkdir(parents=True)
    Path("cuda/crt/host_config.h").touch()
    assert read("-Icuda a.cu") == read("a.cu")


def test_so_do_the_copies_in_eddys_own_toolkit(read):
    assert read(f"-I{toolkit()}/include a.cu") == read("a.cu")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-m32 a.cu", "-m32"),
        ("-ptx a.cu", "-ptx"),
        ("-deviceemu a.cu", "-deviceemu"),
        ("-std=c++23 a.cu", "-std=c++23"),
        ("--no-such-flag a.cu", "--no-such-flag"),
        ("a.cu -o", "-o needs a value"),
        ("a.ptx", "PTX"),
        ("b.cu", "no file b.cu"),
        ("flags", "cannot tell what flags is"),
        ("@loop", "more than 100 files"),
    ],
)
def test_a_command_line_that_cannot_be_obeyed_is_refused_by_name(read, line, cause):
    with pytest.raises(CompileError, match=re.escape(cause)):
        read(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no input files"),
        ("a.cu -o a.cu", "would replace an input"),
        ("-c a.cu -o a.h", "would replace a header"),
        ("a.cu -Xcompiler -funsigned-char", "-funsigned-char"),
        ("-c a.cu -DBODY=nothing", "a.cu:3:"),
        ("-c a.cu '-DBODY=elsewhere()'", "elsewhere() is used, but has no definition"),
        ("a.cu -DBODY", "undefined reference to `cudaIpcCloseMemHandle'"),
    ],
)
def test_a_build_that_fails_says_why_and_writes_nothing(command, line, cause):
    kernel = "__device__ void elsewhere();\n__global__ void k() { BODY; }"
    source = f'#include "a.h"\n{kernel}\nint main() {{ cudaIpcCloseMemHandle(0); }}'
    write(a_cu=source, a_h=(header := "#ifndef BODY\n#define BODY\n#endif\n"))
    status, _, err = command("cc", *shlex.split(line))
    assert status == 1 and cause in err
    assert {x.name: x.read_text() for x in Path().iterdir()} == {"a.cu": source, "a.h": header}


def test_a_program_is_compiled_again_for_another_gpu_when_its_sources_are_gone(cc, execute):
    write(src__hello_cu=HELLO, inc__greeting_h='#include "../first.h"', first_h="#pragma once")
    write(forced_h='#define GREETING "hello"')
    cc("-Iinc -DN=10 -include forced.h -MD -c src/hello.cu")
    assert re.fullmatch(r"hello.o : src/hello.cu( \S+\.h){3}\n", Path("hello.d").read_text())
    cc("hello.o -o hello")
    for each in [*Path().rglob("*.h"), *Path().rglob("*.cu")]:
        each.unlink()
    assert execute("./hello").out == "hello 40\n"
    assert execute("./hello", options=["--config", "default"]).out == "hello 80\n"


def project():
    """Each `.cu` file has a kernel `k` and a variable `own` that are its alone."""
    own = "static __device__ int own = {};\nstatic __global__ void k() {{ {} }}\n"
    write(
        one_cu="extern __device__ int common; __device__ int twice(int);\n"
        + own.format(1, "common += twice(own);")
        + 'extern "C" void one() { k<<<1, 1>>>(); }',
        two_cu="__device__ int common = 100; __managed__ int seen = 5;\n"
        "__device__ int twice(int x) { __shared__ int s; s = x; __syncthreads(); return 2 * s; }\n"
        + own.format(30, "seen += common + own;")
        + "int two() { k<<<1, 1>>>(); cudaDeviceSynchronize(); return seen; }",
        plain_c="#include <cuda_runtime.h>\n#include <vector_types.h>\nvoid one(void);\n"
        "int plain(void) { int new; one(); cudaGetDeviceCount(&new); return make_int2(0, new).y; }",
        main_cpp='#include <cuda_runtime_api.h>\n#include <iostream>\nextern "C" int plain();\n'
        'int two();\nint main() { std::cout << plain() << " "; std::cout << two(); }',
    )


@pytest.mark.slow
def test_files_of_cuda_c_and_cpp_are_compiled_apart_and_linked(cc, command, execute):
    project()
    cc("-dc one.cu two.cu plain.c")
    cc("-dlink one.o two.o -o link.o")
    cc("-lib two.o plain.o -o libparts.a")
    cc("main.cpp one.o link.o -L. -lparts -o whole")
    assert execute("./whole").out == "1 137"

    write(empty_c="int main() {}")
    status, _, err = command("cc", "one.o", "empty.c")
    assert status == 1 and "twice(int) is used, but has no definition" in err
    assert not Path("a.out").exists()


@pytest.mark.slow
def test_a_makefile_may_link_with_the_toolkits_library_itself(cc, execute):
    project()
    write(
        Makefile="whole: one.o two.o plain.o main.o\n\tg++ $^ -L$(CUDA)/lib64 -lcudart -o $@\n"
        "CPPFLAGS = -I$(CUDA)/include\n%.o: %.cu\n\t$(CUDA)/bin/nvcc -O2 -rdc=true -c $<\n"
    )
    done = programs.run("make", f"CUDA={cc('--toolkit').strip()}")
    assert done.returncode == 0, done.stderr
    assert execute("./whole").out == "1 137"


@pytest.mark.slow
def test_kernels_may_lie_in_a_shared_library(cc, execute):
    write(hello_cu=HELLO.replace("int main", "int run"), greeting_h='#define GREETING "shared"')
    write(main_cpp="int run();\nint main() { return run(); }")
    cc("-shared -Xcompiler -fPIC -DN=1 hello.cu -o libhello.so")
    cc("main.cpp -L. -lhello -Xlinker -rpath=.")
    assert execute("./a.out") == (0, "shared 4\n", "")


@pytest.mark.slow
def test_a_source_is_preprocessed_or_turned_into_cpp(cc, execute):
    write(hello_cu=HELLO, greeting_h='#define GREETING "turned"')
    assert '"turned"' in cc("-E -DN=2 hello.cu")
    cc("-cuda -DN=2 hello.cu")
    cc("hello.cu.cpp.ii")
    assert execute("./a.out").out == "turned 8\n"


@pytest.mark.slow
def test_an_object_cannot_be_linked_with_another_cuda_library(cc):
    write(hello_cu=HELLO, greeting_h='#define GREETING ""')
    cc("-c -DN=2 hello.cu")
    assert "link_with_the_libcudart_of_eddy_cc" in programs.run("g++", "hello.o").stderr


@pytest.mark.slow
def test_a_cmake_project_with_separate_compilation_builds(cc, execute):
    project()
    write(
        CMakeLists_txt="""cmake_minimum_required(VERSION 3.18)
            project(whole LANGUAGES C CXX CUDA)
            find_package(CUDAToolkit REQUIRED)
            add_library(kernels one.cu two.cu)
            set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
            add_executable(whole main.cpp plain.c)
            target_link_libraries(whole kernels CUDA::cudart)"""
    )
    done = programs.run("cmake", "-B", "b", "--toolchain", f"{cc('--toolkit').strip()}/eddy.cmake")
    assert done.returncode == 0 and "failed" not in done.stdout, done.stdout + done.stderr
    assert (done := programs.run("cmake", "--build", "b")).returncode == 0, done.stderr
    assert execute("b/whole").out == "1 137"


def test_a_sum_that_overflows_in_host_code_wraps_as_it_does_with_gcc(cc):
    write(a_cu="int main(int n, char**) { int large = n * 2147483647; return large + n > large; }")
    cc("-O2 a.cu")
    assert programs.run("./a.out").returncode == 0
