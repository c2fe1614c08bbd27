"""Host code beside kernels compiles, as does an unused include of a library that Eddy lacks."""

import numpy as np
import pytest

import eddy

KERNEL = "__global__ void k(int* p) { *p = 7; }\n"


def result_of(run, source):
    run(source, out := np.zeros(1, np.int32))
    return out


def test_the_common_runtime_api_is_declared(run):
    host = """
        #include <error.h>
        #include <omp.h>
        int main() {
            struct Local { int x; } *local;
            enum { BYTES = 64 };
            int* p;
            cudaEvent_t event;
            cudaStream_t stream;
            cudaGraph_t graph;
            cudaPointerAttributes attributes;
            cudaMemcpy3DParms copy = {0};
            cudaError_t (*deleter)(void*) = &cudaFree;
            cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
            cudaHostAlloc(&local, BYTES, cudaHostAllocMapped | cudaHostAllocPortable);
            cudaMallocManaged<int>(&p, BYTES, cudaMemAttachGlobal);
            cudaMemPrefetchAsync(p, BYTES, cudaCpuDeviceId);
            cudaPointerGetAttributes(&attributes, p);
            cudaFuncSetCacheConfig(k, cudaFuncCachePreferL1);
            cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
            cudaMemcpy3DAsync(&copy, stream);
            if (cudaStreamEndCapture(stream, &graph)) error(1, 0, "at %f", omp_get_wtime());
        }"""
    assert result_of(run, KERNEL + host) == 7


def test_a_host_function_needs_no_include_for_what_nvcc_brings_in(run):
    host = 'void show(float x) { printf("%f", std::sqrt(x) + rsqrtf(x)); exit(toupper(1)); }'
    assert result_of(run, KERNEL + host) == 7


def test_kernels_alone_may_use_the_names_of_the_c_library(run):
    source = "__device__ int time = 3, index = 4;\n__global__ void k(int* p) { *p = time + index; }"
    assert result_of(run, source) == 7
    with pytest.raises(eddy.CompileError, match=r"(?s)^<source>:3.*1 error generated"):
        result_of(run, source + "\nint x = ;")


@pytest.mark.slow
def test_host_code_for_gcc_and_an_older_standard_compiles(run):
    host = """
        #include <bits/stdc++.h>
        #include <cinttypes>
        #include <cuda.h>
        #include <sys/cdefs.h>
        #include <sys/time.h>
        using namespace std;
        void shuffle(vector<int>& v) throw(int) { random_shuffle(v.begin(), v.end()); }
        int main() { printf("%"PRIu64, uint64_t(cuInit(0) == CUDA_SUCCESS)); }"""
    assert result_of(run, KERNEL + host) == 7


def test_a_launch_may_have_spaces_in_its_brackets(run, tmp_path):
    (tmp_path / "launch.h").write_text("#define ON(grid, block) << < grid, block >> >\n")
    (path := tmp_path / "k.cu").write_text(r"""
        #include "launch.h"
        template <class T> struct Box;
        template <class T> int operator<<(Box<T>, int);
        template <class T> struct Box { friend int operator<< <T>(Box, int); };
        template <int n> constexpr int size = n;
        __global__ void k(int* p) { *p = 1'000 + "<< <"[2] + R"(">> >)"[3]; }  // It's << < here.
        void host(Box<Box<Box<int>> > box) {
            k << <1, 1 >> > (0);
            k <<<1, size<2> >>
            >(0);
            k ON(1, 1)(0);
        }""")
    assert result_of(run, path) == 1000 + 2 * ord(" ")


def test_host_code_may_ask_for_types_at_run_time(run):
    source = """
        #include <typeinfo>
        struct Shape { __host__ __device__ virtual int sides() { return 0; } };
        struct Square : Shape { __host__ __device__ int sides() override { return 4; } };
        bool square(Shape* s) { return dynamic_cast<Square*>(s) || typeid(*s) == typeid(Square); }
        __global__ void k(int* p) { Square s; Shape* volatile shape = &s; *p = shape->sides(); }"""
    assert result_of(run, source) == 4


@pytest.mark.parametrize(
    "question", ["!!dynamic_cast<B*>(a)", "*typeid(*a).name()", "*typeid(B).name()"]
)
def test_a_kernel_may_not_ask_for_types_at_run_time(model, question):
    source = f"""#include <typeinfo>
        struct A {{ __device__ virtual void f() {{}} }};
        struct B : A {{}};
        __global__ void k(A* a, int* p) {{ *p = {question}; }}"""
    with pytest.raises(eddy.CompileError, match=r"dynamic_cast|typeid|type_info"):
        model.compile(source)


def test_the_host_is_linux(run):
    source = """
        #if defined(__linux__) && defined(__unix__) && defined(__NVCC__) && !defined(_WIN32)
        __global__ void k(int* linux) { *linux = 7; }
        #endif"""
    assert result_of(run, source) == 7


def test_a_library_that_eddy_lacks_may_be_included(run):
    headers = "cublas_v2.h curand_kernel.h cufft.h cusparse.h mma.h cuda_fp8.h cuda/barrier "
    headers += "cub/block/block_scan.cuh thrust/sort.h nvtx3/nvToolsExt.h immintrin.h GL/glew.h"
    source = "".join(f"#include <{name}>\n" for name in headers.split())
    source += "using namespace nvcuda; using namespace thrust; half from_cublas;\n"
    assert result_of(run, source + KERNEL) == 7


def test_a_program_that_asks_for_such_a_library_learns_that_it_is_missing(run):
    source = "#if __has_include(<mpi.h>)\n#include <mpi.h>\nMPI_Comm world;\n#endif\n"
    assert result_of(run, source + KERNEL) == 7


@pytest.mark.parametrize(
    ("header", "statement", "library"),
    [
        ("cuda_fp4.h", "__nv_fp4_e2m1 x;", "CUDA's FP4"),
        ("cub/cub.cuh", "cub::BlockReduce<int, 32> sum;", "CUB"),
        ("thrust/sort.h", "thrust::sort(p, p + 1);", "Thrust"),
        ("cuda/atomic", "cuda::atomic<int> count;", "libcu"),
    ],
)
def test_the_use_of_such_a_library_names_it(model, header, statement, library):
    source = f"#include <{header}>\n#include <cufft.h>\n__global__ void k(int* p) {{ {statement} }}"
    with pytest.raises(eddy.CompileError, match=f"(?s)<source>:3.*not support {library}") as caught:
        model.compile(source)
    assert "cuFFT" not in str(caught.value)
