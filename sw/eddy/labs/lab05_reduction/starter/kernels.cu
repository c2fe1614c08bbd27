// Lab 5. Each kernel leaves in sums[blockIdx.x] the sum of its block's share of `in`.
constexpr int BLOCK = 128;  // Threads, so 16 warps of 8 lanes.

// A block adds its BLOCK numbers as a tree: first neighbours, then neighbouring pairs, and so on.
__global__ void tree(const int* in, int* sums) {
    __shared__ int partial[BLOCK];
    int t = threadIdx.x;
    // TODO: every sum is in its place, but nothing waits for it.
    partial[t] = in[blockIdx.x * BLOCK + t];
    for (int stride = 1; stride < BLOCK; stride *= 2) {
        int i = 2 * stride * t;
        if (i < BLOCK) partial[i] += partial[i + stride];
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}

__global__ void fold(const int* in, int* sums) {
    // TODO: the same sums, by a tree that has no bank conflicts.
}

// A block's share is now `each` numbers, from in[blockIdx.x * each]. It is a multiple of BLOCK.
__global__ void fast(const int* in, int* sums, int each) {
    // TODO: add in registers, then across each warp, and only then across the block.
}
