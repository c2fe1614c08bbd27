"""CUDA code that counts on warps of 32 threads and blocks of 1,024 is right on `default`."""

import numpy as np
import pytest

import eddy

SOURCE = """
// No barrier inside the loop: the 32 threads are one warp, and so in step.
__global__ void fold_in_one_warp(int* out) {
    __shared__ volatile int c[64];
    int t = threadIdx.x;
    c[t] = t;
    __syncthreads();
    if (t < 32)
        for (int gap = 32; gap; gap /= 2) c[t] += c[t + gap];
    if (t == 0) *out = c[0];
}

__device__ int warp_sum(int value) {
    for (int gap = warpSize / 2; gap; gap /= 2) value += __shfl_down_sync(~0u, value, gap);
    return value;
}

// Two levels are enough only if a block has no more warps than a warp has threads.
__global__ void two_levels(int* out) {
    __shared__ int sums[32];
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    int sum = warp_sum(1);
    if (lane == 0) sums[warp] = sum;
    __syncthreads();
    if (warp == 0) sum = warp_sum(lane < blockDim.x / warpSize ? sums[lane] : 0);
    if (threadIdx.x == 0) *out = sum;
}

// Of the threads that store to a word at once, one wins. The others see its stamp, and try again.
__global__ void count_with_stamps(int* out) {
    __shared__ volatile unsigned word;
    word = 0;
    __syncthreads();
    unsigned mine;
    do {
        mine = threadIdx.x << 27 | (word & 0x7ffffff) + 1;
        word = mine;
    } while (word != mine);
    __syncthreads();
    *out = word & 0x7ffffff;
}"""


@pytest.fixture(scope="module", params=["model", pytest.param("rtl", marks=pytest.mark.slow)])
def default(request):
    with eddy.Device(request.param, check=True) as device:
        yield device


@pytest.mark.parametrize(
    ("kernel", "block", "expected"),
    [
        ("fold_in_one_warp", 64, sum(range(64))),
        ("two_levels", 256, 256),
        ("two_levels", 1024, 1024),
        ("count_with_stamps", 32, 32),
    ],
)
def test_a_textbook_kernel_gives_its_answer(default, kernel, block, expected):
    out = default.zeros(1, np.int32)
    default.compile(SOURCE).get_function(kernel)(1, block, (out,))
    assert out.get()[0] == expected
