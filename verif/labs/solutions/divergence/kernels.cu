#include "work.h"

__global__ void regroup(const unsigned* in, unsigned* out) {
    // The first half of a block takes its even elements, and the second half its odd ones.
    int half = blockDim.x / 2;
    int i = blockIdx.x * blockDim.x + threadIdx.x % half * 2 + threadIdx.x / half;
    if (i % 2 == 0)
        out[i] = scramble(in[i]);
    else
        out[i] = stir(in[i]);
}

__global__ void sparse(const unsigned* rows, unsigned* totals, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned* row = rows + thread * n;
    unsigned total = 0;
    for (int i = 0; i < n; i++) {
        while (i < n && row[i] == 0) i++;
        if (i < n) total += scramble(row[i]);
    }
    totals[thread] = total;
}

__global__ void compact(const int* in, int* out, int* count, int n) {
    int lane = threadIdx.x, kept = 0;
    for (int i = lane; i < n; i += warpSize) {
        int x = in[i];
        unsigned votes = __ballot_sync(0xf, x > 0);
        if (x > 0) out[kept + __popc(votes & ((1 << lane) - 1))] = x;
        kept += __popc(votes);
    }
    if (lane == 0) *count = kept;
}
