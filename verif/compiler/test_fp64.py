"""Kernels on a GPU that has `double` in hardware, and 64-bit accesses in one piece."""

import re
import warnings
from fractions import Fraction

import numpy as np
import pytest

import eddy
from eddy.compiler import compile_source
from verif.tiers import WITH_DOUBLES


@pytest.fixture(
    scope="module", params=["model", "fast", pytest.param("rtl", marks=pytest.mark.slow)]
)
def gpu(request):
    with eddy.Device(request.param, WITH_DOUBLES, check=request.param == "rtl") as device:
        yield device


def mnemonics(source, config=WITH_DOUBLES):
    return re.findall(r"(?m)^\t([a-z][\w.]*)", compile_source(source, config).assembly)


def test_arithmetic_is_correctly_rounded_and_a_multiply_fuses_with_an_add(run, seed):
    source = """__global__ void k(const double* x, double* out) {
        double a = x[threadIdx.x], b = x[threadIdx.x + 32], c = x[threadIdx.x + 64];
        double results[] = {a + c, a / b, sqrt(a), a * b - c, float(a), double(int(1e9 * a))};
        for (int i = 0; i < 6; i++) out[32 * i + threadIdx.x] = results[i];
    }"""
    (a, b, c), out = (x := np.random.default_rng(seed).random((3, 32))), np.zeros((6, 32))
    run(source, x, out, block=32)
    fused = [float(Fraction(p) * Fraction(q) - Fraction(r)) for p, q, r in x.T]
    expected = [a + c, a / b, np.sqrt(a), fused, np.float32(a), np.trunc(1e9 * a)]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.slow
def test_doubles_survive_calls_stacks_shared_memory_and_shuffles(run):
    source = """
        __device__ __noinline__ double sum(const double* x, int n, float scale) {
            return n ? x[0] * scale + sum(x + 1, n - 1, scale) : 0;
        }
        __global__ void k(double* x, int n) {
            __shared__ double all[8];
            double own[8];
            all[threadIdx.x] = x[threadIdx.x];
            __syncthreads();
            for (int i = 0; i < n; i++) own[i] = all[i];
            x[threadIdx.x] = __shfl_xor_sync(~0u, sum(own, threadIdx.x + 1, 2), 1);
        }"""
    x = np.arange(8) * (1 + 2.0**-40)
    expected = 2 * np.cumsum(x)[np.arange(8) ^ 1]
    run(source, x, 8, block=8)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("space", ["x", "shared"])
def test_each_atomic_on_64_bits_counts_every_thread(run, space, seed):
    source = """__global__ void k(long long* x, const long long* given) {
        __shared__ long long shared[10];
        using U = unsigned long long;
        long long *at = SPACE, value = given[threadIdx.x];
        if (threadIdx.x < 10) shared[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        atomicAdd((U*)at, value), atomicSub((U*)at + 1, value), atomicXor((U*)at + 2, value);
        atomicMin(at + 3, value), atomicMax(at + 4, value);
        atomicMin((U*)at + 5, value), atomicMax((U*)at + 6, value);
        atomicAdd((double*)at + 7, double(value >> 20));
        for (U seen = at[8], old = ~seen; old != seen;)
            old = seen, seen = atomicCAS((U*)at + 8, old, old + value);
        atomicAdd((U*)at + 9, -atomicExch((U*)x + 10, value) + value);
        __syncthreads();
        if (threadIdx.x < 10) x[threadIdx.x] = at[threadIdx.x];
    }"""
    given = np.random.default_rng(seed).integers(-(2**63), 2**63, 32)
    x, unsigned = np.int64([0, 0, 0, 0, 0, -1, 0, 0, 0, 0, 0]), given.view(np.uint64)
    run(source, x, given, block=32, options=[f"-DSPACE={space}"])
    total = given.sum()
    assert x[:5].tolist() == [total, -total, np.bitwise_xor.reduce(given), min(given), max(given)]
    assert x[5:7].view(np.uint64).tolist() == [min(unsigned), max(unsigned)]
    assert (x[7:8].view(np.float64)[0], x[8]) == ((given >> 20).sum(), total)
    assert x[9] == x[10] and x[10] in given


def test_an_atomic_works_on_a_threads_own_variable(run):
    source = """__global__ void k(double* x) {
        double own[2] = {1, 2};
        x[threadIdx.x] = atomicAdd(own + threadIdx.x, 0.25) + own[threadIdx.x];
    }"""
    run(source, x := np.zeros(2), block=2)
    assert x.tolist() == [2.25, 4.25]


@pytest.mark.parametrize("qualifier", ["volatile", ""])
def test_a_reader_on_another_core_never_sees_half_of_a_store(run, qualifier):
    source = """__global__ void k(QUALIFIER unsigned long long* word, unsigned long long* seen) {
        int thread = blockIdx.x * blockDim.x + threadIdx.x;
        for (int i = 0; i < 100; i++) {
            if (thread == 0) *word = i * 0x100000001ull;
            else if (thread % 8 == 0) seen[thread / 8 * 100 + i] = *word;
            __threadfence();
        }
    }"""
    seen = np.zeros((4, 100), np.uint64)
    run(
        source, np.zeros(1, np.uint64), seen, grid=2, block=16, options=[f"-DQUALIFIER={qualifier}"]
    )
    assert len(np.unique(seen)) > 5, "the readers should overlap the writer"
    np.testing.assert_array_equal(seen >> 32, seen & 0xFFFFFFFF)


def test_a_double_at_an_odd_word_is_a_fault(run):
    with pytest.raises(eddy.KernelFault, match="misaligned"):
        run("__global__ void k(char* x) { *(double*)(x + 4) += 1; }", np.zeros(16, np.uint8))


@pytest.mark.parametrize(
    ("statement", "whole"),
    [
        ("x[0] = x[1] + 1", ["fld", "fsd"]),
        ("x[0] = 5", ["fsd"]),
        ("*(double*)x = 0.1", ["fsd"]),
        ("atomicAdd((double*)x, 1.0)", ["amofadd.d"]),
    ],
)
def test_64_bits_are_never_stored_as_two_words(statement, whole):
    found = mnemonics(f"__global__ void k(long long* x) {{ {statement}; }}")
    assert set(whole) <= set(found) and "sw" not in found


def test_an_index_whose_high_word_is_dead_is_loaded_as_one_word():
    source = "__global__ void k(const size_t* at, int* x, size_t n) { x[at[0] * 3 + n] = 1; }"
    assert "fld" not in mnemonics(source)


@pytest.mark.parametrize("narrow", [{"bus_bytes": 4}, {"simd_width": 1}])
def test_a_gpu_too_narrow_for_two_words_takes_locks_for_its_atomics(narrow):
    config = eddy.Config.preset("tiny", fp64=True, **narrow)
    found = mnemonics("__global__ void k(double* x) { atomicAdd(x, 1.0); }", config)
    assert {"fadd.d", "amoor.w.aq"} <= set(found)


def test_a_double_literal_is_neither_a_call_nor_a_warning():
    with warnings.catch_warnings(action="error"):
        found = mnemonics("__global__ void k(float* x) { *x = 0.3 * *x; }")
    assert {"fcvt.d.s", "fmul.d", "fcvt.s.d"} <= set(found) and "call" not in found
