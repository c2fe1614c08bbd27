"""A program may define what CUDA lacks, or what its GPU lacked, and its definition is called."""

import numpy as np
import pytest

BIG = 2**40


def test_a_program_defines_the_64_bit_atomics_that_cuda_lacks(run):
    source = """
        typedef unsigned long long u64;
        __device__ long long atomicAdd(long long* p, long long v) { return atomicAdd((u64*)p, v); }
        static inline __device__ long long atomicExch(long long* p, long long v) {
            return atomicExch((u64*)p, (u64)v);
        }
        __device__ u64 atomicSub(u64* p, u64 v) { return atomicAdd(p, -v); }
        __global__ void k(long long* p) {
            atomicAdd(p, -(1ll << 40));
            atomicExch(p + 1, -7);
            atomicSub((u64*)p + 2, 1);
        }"""
    run(source, out := np.int64([0, 0, BIG]), block=8)
    assert out.tolist() == [-8 * BIG, -7, BIG - 8]


def test_the_programs_own_atomic_is_the_one_that_is_called(run):
    definitions = {
        "double": "atomicAdd",  # Older than compute capability 6, and not guarded.
        "long long": "atomicAdd",
        "long": "atomicMax",
        "unsigned long long": "atomicSub",
        "float": "atomicMin",
        "__nv_bfloat16": "atomicAdd",
        "unsigned long": "atomicExch_block",
    }
    source = "#include <cuda_bf16.h>\n"
    source += "".join(
        f"__device__ int {name}({kind}*, {kind}) {{ return 42; }}\n"
        for kind, name in definitions.items()
    )
    source += "template <class T, class U> __device__ int atomicExch(T*, U) { return 42; }\n"
    calls = [*definitions.items(), ("long long", "atomicExch")]
    body = "".join(f"*out++ = {name}(({kind}*)p, 1.f);" for kind, name in calls)
    source += f"__global__ void k(void* p, int* out) {{ {body} }}"
    run(source, np.zeros(1, np.int64), out := np.zeros(len(calls), np.int32))
    assert out.tolist() == [42] * len(calls)


def test_a_generic_atomic_of_the_programs_does_not_hide_cudas(run):
    source = """
        template <class T> __device__ T atomicAdd(T*, T) { return 42; }
        __global__ void k(int* p) { p[1] = atomicAdd(p, 1); p[2] = atomicAdd((short*)p, short(1)); }
        """
    run(source, out := np.int32([5, 0, 0]))
    assert out.tolist() == [6, 5, 42]


@pytest.mark.parametrize("guard", ["__CUDA_ARCH__ < 600", "1"])
def test_the_classic_addition_of_doubles_compiles_with_or_without_its_guard(run, guard):
    source = f"""
        #if {guard}
        __device__ double atomicAdd(double* p, double v) {{
            unsigned long long *word = (unsigned long long*)p, seen = *word, expected;
            do {{
                expected = seen;
                double sum = v + __longlong_as_double(expected);
                seen = atomicCAS(word, expected, __double_as_longlong(sum));
            }} while (seen != expected);
            return __longlong_as_double(seen);
        }}
        #endif
        __global__ void k(double* p) {{ atomicAdd(p, 0.25); }}"""
    run(source, out := np.zeros(1), block=8)
    assert out == 2


def test_atomics_that_cuda_lacks_are_there_for_a_program_without_its_own(run):
    source = """__global__ void k(long long* p, long* q) {
        atomicAdd(p, -1); atomicSub(p + 1, 1ll << 40); atomicSub((unsigned long long*)p + 2, 2u);
        atomicExch_system(p + 3, -3); atomicMin(q, -int(threadIdx.x)); atomicAdd(q + 1, 2);
    }"""
    run(source, wide := np.zeros(4, np.int64), longs := np.zeros(2, np.int64), block=4)
    assert (wide.tolist(), longs.tolist()) == ([-4, -4 * BIG, -8, -3], [-3, 8])


def test_a_64_bit_lock_is_released_by_a_plain_store(run):
    source = """__global__ void k(unsigned long long* lock, volatile int* count) {
        if (threadIdx.x % warpSize) return;
        for (int i = 0; i < 6; i++) {
            while (atomicCAS(lock, 0, 1)) {}
            *count += 1;
            for (int wait = 0; wait < i; wait++) count[1];
            *lock = 0;
            __threadfence();
        }
    }"""
    run(source, np.zeros(1, np.uint64), count := np.zeros(2, np.int32), block=32, max_cycles=50_000)
    assert count[0] == 4 * 6


def test_texture_and_surface_are_free_as_names(run):
    source = """
        struct texture { int value; };
        __device__ texture surface = {7};
        __global__ void k(int* p) { *p = surface.value; }"""
    run(source, out := np.zeros(1, np.int32))
    assert out == 7


def test_eddy_is_free_as_a_name(model):
    module = model.compile("__device__ float eddy; __global__ void k() { eddy = 3; }")
    module.get_function("k")(1, 1, ())
    assert module.get_global("eddy", np.float32).item() == 3
