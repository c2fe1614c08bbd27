"""`malloc`, `free`, `new` and `delete` on the device."""

import numpy as np
import pytest

import eddy

CHURN = """
// Each thread keeps four pieces of random sizes, and checks that nobody else wrote to them.
__global__ void churn(int rounds, int* mistakes) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x, random = id, *kept[4] = {}, words[4] = {};
    for (int round = 0; round < rounds + 4; round++) {
        random = random * 1664525 + 1013904223;
        int n = round < rounds ? random >> 30 : round - rounds;
        for (int i = 0; i < words[n]; i++) atomicAdd(mistakes, kept[n][i] != id);
        free(kept[n]);
        if (round >= rounds) continue;
        kept[n] = (unsigned*)malloc(4 * (words[n] = random >> 8 & 31));
        atomicAdd(mistakes, !kept[n] || size_t(kept[n]) % 16);
        for (int i = 0; i < words[n]; i++) kept[n][i] = id;
    }
}
__global__ void fits(size_t bytes, int* answer) { void* p = malloc(bytes); *answer = !!p; free(p); }
__global__ void leak(int fails) { if (!malloc(40000) || fails) __trap(); }
__global__ void twice() { void* p = malloc(8), *q = malloc(8); free(p);
    free(p); }
__global__ void foreign(int* p) { free(p); }
"""


def fits(run, module, size, **options):
    run(module, size, answer := np.int32([-1]), name="fits", **options)
    return answer[0]


def test_threads_share_the_heap_and_freed_pieces_merge_again(gpu, run):
    gpu.heap_size, module = 1 << 18, gpu.compile(CHURN)
    run(module, 20, mistakes := np.int32([0]), grid=3, block=128, name="churn")
    assert mistakes == 0
    sizes = 0, (1 << 18) - 80, (1 << 18) - 79, 1 << 32, 2**64 - 1
    assert [fits(run, module, size) for size in sizes] == [1, 1, 0, 0, 0]


def test_the_heap_works_on_two_cores_of_the_rtl(two_cores, run):
    run(CHURN, 1, mistakes := np.int32([0]), grid=2, block=6, name="churn", device=two_cores)
    assert mistakes == 0


def test_an_object_outlives_its_launch_and_another_module_deletes_it(gpu, run):
    classes = """#include <cstdlib>
        #include <new>
        struct Shape { __device__ virtual ~Shape() {} __device__ virtual int area() = 0; };
        struct Square : Shape { int* side = new int[1]{7};
            __device__ ~Square() { delete[] side; }
            __device__ int area() { return *side * *side; } };"""
    maker = gpu.compile(
        classes
        + """__global__ void k(size_t* p) {
            char* none = new char[1 << 30];
            p[0] = size_t(new (malloc(sizeof(Square))) Square);
            p[1] = none ? size_t(none) : 1;
            p[2] = !std::malloc(1 << 30); }"""
    )
    run(maker, p := np.zeros(3, np.uint64))
    run(
        classes + "__global__ void k(size_t* p) { auto s = (Shape*)*p; *p = s->area(); delete s; }",
        p,
    )
    assert p.tolist() == [49, 1, 1]


def test_a_bad_free_is_a_fault_at_its_line_and_a_failed_launch_empties_the_heap(gpu, run):
    gpu.heap_size, module = 65536, gpu.compile(CHURN)
    for name, arguments, line in (("twice", (), 19), ("foreign", (np.int32([0]),), 20)):
        with pytest.raises(eddy.KernelFault, match=f"(?s)assertion failed.*<source>:{line}"):
            run(module, *arguments, name=name)
    with pytest.raises(eddy.KernelFault):
        run(module, 1, name="leak")
    run(module, 0, name="leak")
    assert fits(run, module, 40000) == 0


def test_the_heap_takes_memory_only_once_it_is_used_and_then_keeps_its_size(gpu, run):
    module, free = gpu.compile(CHURN + "__global__ void k() {}"), gpu.mem_info[0]
    run(module)
    assert (gpu.mem_info[0], gpu.heap_size) == (free, 8 << 20)
    with pytest.raises(eddy.LaunchError, match="number of bytes"):
        gpu.heap_size = -1
    gpu.heap_size = 1 << 40
    with pytest.raises(eddy.OutOfMemoryError, match="the heap of malloc"):
        fits(run, module, 1)
    gpu.heap_size = 0
    assert fits(run, module, 1 << 10) == 0
    with pytest.raises(eddy.LaunchError, match="only before"):
        gpu.heap_size = 4096
