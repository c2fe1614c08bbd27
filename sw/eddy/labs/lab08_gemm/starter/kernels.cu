// Lab 8. c = a b, where a is m x k, b is k x n and c is m x n. All are stored row by row, and
// m, n and k are multiples of 32. A block is 8 x 8 threads: a warp is the 8 with one threadIdx.y.
#include "tiles.h"

// In steps 1 to 3 a block computes 8 x 8 of c, from (blockIdx.y * 8, blockIdx.x * 8).

__global__ void naive(const float* a, const float* b, float* c, int m, int n, int k) {
    int row = blockIdx.y * 8 + threadIdx.x, column = blockIdx.x * 8 + threadIdx.y;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}

__global__ void coalesced(const float* a, const float* b, float* c, int m, int n, int k) {
    // TODO: step 2.
}

__global__ void shared(const float* a, const float* b, float* c, int m, int n, int k) {
    // TODO: step 3.
}

// In steps 4 to 6 a block computes 32 x 32 of c, from (blockIdx.y * 32, blockIdx.x * 32).

__global__ void registers(const float* a, const float* b, float* c, int m, int n, int k) {
    // TODO: step 4.
}

__global__ void array(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ eddy::tf32 a_tile[32][32], b_tile[32][32];
    __accumulator__ float storage[32][32];
    auto sums = eddy::accumulators(storage);
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    if (threadIdx.y == 0) {
        // TODO: step 5. This one warp gives the commands.
    }
    __syncthreads();
    store(sums, c, n, top, left);
}

__global__ void buffered(const float* a, const float* b, float* c, int m, int n, int k) {
    // TODO: step 6.
}
