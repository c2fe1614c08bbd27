// Lab 12. Both kernels look right, and both are wrong.
constexpr int BLOCK = 16;  // Threads, so 4 warps of 4 lanes.
constexpr int BINS = 8;

// Running totals: out[t] = in[0] + ... + in[t]. Each round adds what lies `step` places before.
__global__ void scan(const int* in, int* out) {
    __shared__ int sums[BLOCK];
    int t = threadIdx.x;
    sums[t] = in[t];
    for (int step = 1; step < BLOCK; step *= 2) {
        __syncthreads();
        int before = t >= step ? sums[t - step] : 0;
        sums[t] += before;
    }
    out[t] = sums[t];
}

struct Report {
    int counts[BINS];
    int invalid;  // Marks below 0 or above 100.
};
__device__ Report report;

// Bins are 12.5 marks wide. Full marks belong in the last one.
__device__ int bin_of(int mark) {
    int bin = mark * BINS / 100;
    return bin;
}

// Counts the marks of n students.
__global__ void tally(const int* marks, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > n) return;
    int mark = marks[i];
    if (mark < 0 || mark > 100)
        atomicAdd(&report.invalid, 1);
    else
        atomicAdd(&report.counts[bin_of(mark)], 1);
}
