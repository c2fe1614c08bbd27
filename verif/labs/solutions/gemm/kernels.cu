#include "tiles.h"

__global__ void naive(const float* a, const float* b, float* c, int m, int n, int k) {
    int row = blockIdx.y * 8 + threadIdx.x, column = blockIdx.x * 8 + threadIdx.y;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}

__global__ void coalesced(const float* a, const float* b, float* c, int m, int n, int k) {
    int row = blockIdx.y * 8 + threadIdx.y, column = blockIdx.x * 8 + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}

__global__ void shared(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float a_tile[8][32], b_tile[32][8];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * 8 + y, column = blockIdx.x * 8 + x;
    float sum = 0;
    for (int start = 0; start < k; start += 32) {
        for (int i = 0; i < 32; i += 8) {
            a_tile[y][i + x] = a[row * k + start + i + x];
            b_tile[i + y][x] = b[(start + i + y) * n + column];
        }
        __syncthreads();
        for (int i = 0; i < 32; i++) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void registers(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float a_tile[32][32], b_tile[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    float sums[4][4] = {};
    for (int start = 0; start < k; start += 32) {
        for (int r = 0; r < 32; r += 8)
            for (int s = 0; s < 32; s += 8) {
                a_tile[y + r][x + s] = a[(top + y + r) * k + start + x + s];
                b_tile[y + r][x + s] = b[(start + y + r) * n + left + x + s];
            }
        __syncthreads();
        for (int i = 0; i < 32; i++)
            for (int r = 0; r < 4; r++)
                for (int s = 0; s < 4; s++)
                    sums[r][s] += a_tile[y + 8 * r][i] * b_tile[i][x + 8 * s];
        __syncthreads();
    }
    for (int r = 0; r < 4; r++)
        for (int s = 0; s < 4; s++) c[(top + y + 8 * r) * n + left + x + 8 * s] = sums[r][s];
}

__global__ void array(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ eddy::tf32 a_tile[32][32], b_tile[32][32];
    __accumulator__ float storage[32][32];
    auto sums = eddy::accumulators(storage);
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    if (threadIdx.y == 0) {
        for (int start = 0; start < k; start += 32) {
            eddy::copy_async(eddy::tile(a_tile), part(a, k, top, start));
            eddy::copy_async(eddy::tile(b_tile), part(b, n, start, left));
            eddy::wait_copies();
            if (start == 0)
                eddy::multiply(sums, eddy::tile(a_tile), eddy::tile(b_tile));
            else
                eddy::multiply_add(sums, eddy::tile(a_tile), eddy::tile(b_tile));
            eddy::wait_multiplies();
        }
    }
    __syncthreads();
    store(sums, c, n, top, left);
}

__global__ void buffered(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ eddy::tf32 a_tiles[2][32][32], b_tiles[2][32][32];
    __accumulator__ float storage[32][32];
    auto sums = eddy::accumulators(storage);
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    if (threadIdx.y == 0) {
        for (int step = 0; step < k / 32; step++) {
            auto a_tile = eddy::tile(a_tiles[step % 2]), b_tile = eddy::tile(b_tiles[step % 2]);
            eddy::wait_multiplies(1);  // The multiply before last read these buffers.
            eddy::copy_async(a_tile, part(a, k, top, 32 * step));
            eddy::copy_async(b_tile, part(b, n, 32 * step, left));
            eddy::wait_copies();
            if (step == 0)
                eddy::multiply(sums, a_tile, b_tile);
            else
                eddy::multiply_add(sums, a_tile, b_tile);
        }
        eddy::wait_multiplies();
    }
    __syncthreads();
    store(sums, c, n, top, left);
}
