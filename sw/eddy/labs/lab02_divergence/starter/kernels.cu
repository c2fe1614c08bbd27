// Lab 2. A warp has 4 lanes here. README.md has the tasks.
#include "work.h"

// out[i] is scramble(in[i]) for even i, and stir(in[i]) for odd i.
// There is a thread for each element, in blocks of 16.
__global__ void regroup(const unsigned* in, unsigned* out) {
    // TODO: this is right, but every warp runs both functions.
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i % 2 == 0)
        out[i] = scramble(in[i]);
    else
        out[i] = stir(in[i]);
}

// Each thread has a row of n numbers. Its total is the sum of scramble(x), for each x but 0.
// About one number in eight is not 0.
__global__ void sparse(const unsigned* rows, unsigned* totals, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned* row = rows + thread * n;
    unsigned total = 0;
    // TODO: this is right, but a lane nearly always runs scramble on its own.
    for (int i = 0; i < n; i++)
        if (row[i] != 0) total += scramble(row[i]);
    totals[thread] = total;
}

// Copies the positive numbers of in[0..n) to the front of out, in their order, and leaves the rest
// of out alone. *count is how many there are. The launch is one warp, and n is a multiple of 4.
__global__ void compact(const int* in, int* out, int* count, int n) {
    // TODO: take 4 numbers at a time, and let the lanes vote.
}
