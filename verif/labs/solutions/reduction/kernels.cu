constexpr int BLOCK = 128;

__global__ void tree(const int* in, int* sums) {
    __shared__ int partial[BLOCK];
    int t = threadIdx.x;
    partial[t] = in[blockIdx.x * BLOCK + t];
    for (int stride = 1; stride < BLOCK; stride *= 2) {
        __syncthreads();
        int i = 2 * stride * t;
        if (i < BLOCK) partial[i] += partial[i + stride];
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}

__global__ void fold(const int* in, int* sums) {
    __shared__ int partial[BLOCK];
    int t = threadIdx.x;
    partial[t] = in[blockIdx.x * BLOCK + t];
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}

__device__ int warp_sum(int x) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        x += __shfl_down_sync(0xff, x, offset);
    return x;
}

__global__ void fast(const int* in, int* sums, int each) {
    __shared__ int of_warp[BLOCK / warpSize];
    int t = threadIdx.x, sum = 0;
    const int* mine = in + blockIdx.x * each + t;
#pragma unroll 8
    for (int i = 0; i < each / BLOCK; i++) sum += mine[i * BLOCK];
    sum = warp_sum(sum);
    if (t % warpSize == 0) of_warp[t / warpSize] = sum;
    __syncthreads();
    if (t < warpSize) {
        sum = warp_sum(of_warp[t] + of_warp[t + warpSize]);
        if (t == 0) sums[blockIdx.x] = sum;
    }
}
