"""The grid's barrier, asynchronous copies, and the barriers and pipelines that go with them."""

import numpy as np
import pytest

import eddy

GRID = """
#include <cooperative_groups.h>
// In each round, every thread adds the value of the thread at the far end of the grid to its own.
__global__ void k(int* x, int rounds, int fails) {
    extern __shared__ int unused[];
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    if (fails && blockIdx.y) __trap();
    for (int round = 0; round < rounds; round++) {
        int far = x[grid.size() - 1 - i];
        grid.sync();
        x[i] = 2 * x[i] + far;
        grid.sync();
    }
}
__global__ void other() {}"""


def test_blocks_on_two_cores_meet_at_the_grids_barrier_even_after_a_fault(run, two_cores):
    module, x = two_cores.compile(GRID), np.arange(28, dtype=np.int32)
    with pytest.raises(eddy.KernelFault):
        run(module, x.copy(), 1, 1, grid=(2, 2), block=7, device=two_cores)
    expected = x.copy()
    for _ in range(3):
        expected = 2 * expected + expected[::-1]
    run(module, x, 3, 0, grid=(2, 2), block=7, device=two_cores)
    assert (x == expected).all()


def test_a_grid_that_is_not_resident_is_refused_if_it_has_a_barrier(gpu, run):
    module, x = gpu.compile(GRID), np.zeros(512, np.int32)
    run(module, x, 1, 0, grid=4, block=33)
    run(module, grid=100, name="other")
    with pytest.raises(eddy.LaunchError, match=r"5 blocks must be resident.*warps for 4"):
        run(module, x, 1, 0, grid=5, block=33)
    with pytest.raises(eddy.LaunchError, match="shared memory for 2"):
        run(module, x, 1, 0, grid=3, shared_mem=12000)


COPIES = """
#include <cooperative_groups/memcpy_async.h>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;

// Each reverses every batch of N numbers, through a buffer or two in shared memory.
#define KERNEL(name) __global__ void name(const int* x, int* y)
#define START __shared__ __align__(16) int tile[2][N]; auto block = cg::this_thread_block()
#define REVERSE(rank, threads) \\
    for (int i = rank; i < N; i += threads) y[b * N + i] = tile[b % 2][N - 1 - i]
constexpr int batches = 5;

KERNEL(engine) {
    START;
    cg::memcpy_async(block, tile[0], x, sizeof tile[0]);
    for (int b = 0; b < batches; b++) {
        if (b + 1 < batches) cg::memcpy_async(block, tile[~b & 1], N, x + (b + 1) * N, N + 9);
        b + 1 < batches ? cg::wait_prior<1>(block) : cg::wait(block);
        REVERSE(threadIdx.x, blockDim.x);
        block.sync();
    }
}
KERNEL(tiles) {
    START;
    auto four = cg::tiled_partition<4>(block);
    for (int b = 0; b < batches && four.meta_group_rank() == 1; b++) {
        cg::memcpy_async(four, tile[b % 2], x + b * N, 6);
        cg::memcpy_async(four, (char*)tile[b % 2] + 6, (char*)(x + b * N) + 6, 4 * N - 6);
        cg::wait(four);
        REVERSE(four.thread_rank(), 4);
    }
}
KERNEL(primitives) {
    START;
    for (int b = 0; b < batches; b++) {
        for (int i = 2 * threadIdx.x; i < N; i += 2 * blockDim.x)
            __pipeline_memcpy_async(tile[b % 2] + i, x + b * N + i, 8);
        __pipeline_commit(), __pipeline_wait_prior(0), block.sync();
        REVERSE(threadIdx.x, blockDim.x);
    }
}
KERNEL(barrier) {
    START;
    __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
    if (threadIdx.x == 0) init(&arrived, block.size());
    block.sync();
    for (int b = 0; b < batches; b++) {
        cuda::memcpy_async(block, tile[b % 2], x + b * N, cuda::aligned_size_t<4>(4 * N), arrived);
        auto token = arrived.arrive();
        arrived.wait(cuda::std::move(token));
        REVERSE(threadIdx.x, blockDim.x);
    }
}
KERNEL(pipeline) {
    START;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipe = cuda::make_pipeline(block, &state);
    for (int b = 0, fetched = 0; b < batches; b++) {
        for (; fetched < batches && fetched < b + 2; fetched++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, tile[fetched % 2], x + fetched * N, 4 * N, pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        REVERSE(threadIdx.x, blockDim.x);
        pipe.consumer_release();
    }
}
KERNEL(roles) {
    START;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipe = cuda::make_pipeline(block, &state, size_t(1));
    for (int b = 0; b < batches; b++) {
        if (threadIdx.x == 0) {
            pipe.producer_acquire();
            cuda::memcpy_async(tile[b % 2], x + b * N, 4 * N, pipe);
            pipe.producer_commit();
        } else {
            pipe.consumer_wait();
            REVERSE(threadIdx.x - 1, blockDim.x - 1);
            pipe.consumer_release();
        }
    }
}"""


def reverse_with_each(run, device, size, threads):
    module, x = device.compile(COPIES, options=[f"-DN={size}"]), np.arange(5 * size, dtype=np.int32)
    for name in module.kernel_names:
        done = run(module, x, y := np.zeros_like(x), block=threads, name=name, device=device)
        assert (y.reshape(5, size) == x.reshape(5, size)[:, ::-1]).all(), name
        if done.cycles:
            assert bool(done.counters["copy_writes"]) == (name == "engine")


def test_each_kind_of_copy_has_arrived_after_its_wait(run, gpu, rtl):
    reverse_with_each(run, gpu, 2500, 96)
    reverse_with_each(run, rtl, 20, 8)


@pytest.mark.slow
@pytest.mark.parametrize("matrix_dim", [0, 4])
def test_the_sanitizer_finds_no_race_in_them(run, matrix_dim):
    config = eddy.Config.preset("tiny", matrix_dim=matrix_dim)
    with eddy.Device("model", config, sanitize=True) as model:
        reverse_with_each(run, model, 20, 8)
