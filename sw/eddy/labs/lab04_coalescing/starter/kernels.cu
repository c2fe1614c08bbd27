// Lab 4. `in` and `out` are N x N floats, stored row by row.
// A block is 32 threads, and moves the 32 x 32 tile of `in` whose corner is (top, left).
constexpr int N = 128, TILE = 32;

// Not a transpose: it moves as many bytes, in the easiest way, and so shows what is possible.
__global__ void copy(const float* in, float* out) {
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, t = threadIdx.x;
    for (int i = 0; i < TILE; i++)
        out[(top + i) * N + left + t] = in[(top + i) * N + left + t];
}

// out[c][r] = in[r][c]. The threads read along a row of `in`, and write down a column of `out`.
__global__ void by_rows(const float* in, float* out) {
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, t = threadIdx.x;
    for (int i = 0; i < TILE; i++)
        out[(left + t) * N + top + i] = in[(top + i) * N + left + t];
}

__global__ void by_columns(const float* in, float* out) {
    // TODO: the same transpose, but the threads write along a row of `out`.
}

__global__ void tiled(const float* in, float* out) {
    // TODO: read along rows and write along rows. Turn the tile in shared memory.
}
