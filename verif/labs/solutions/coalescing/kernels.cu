constexpr int N = 128, TILE = 32;

__global__ void by_columns(const float* in, float* out) {
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, t = threadIdx.x;
    for (int i = 0; i < TILE; i++)
        out[(left + i) * N + top + t] = in[(top + t) * N + left + i];
}

__global__ void tiled(const float* in, float* out) {
    __shared__ float tile[TILE][TILE + 1];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, t = threadIdx.x;
    for (int i = 0; i < TILE; i++) tile[i][t] = in[(top + i) * N + left + t];
    __syncthreads();
    for (int i = 0; i < TILE; i++) out[(left + i) * N + top + t] = tile[t][i];
}
