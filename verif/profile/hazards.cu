// Each kernel of the first group has one mistake, on the line that ends with the kernel's name.
#include <eddy/matrix.h>

#define T threadIdx.x

__global__ void read_after_write(int* x) {
    __shared__ int tile[16];
    tile[T] = 0;
    __syncthreads();
    tile[T] = x[T];
    x[T] = tile[15 - T];  // read_after_write
}

__global__ void into_the_next_shared(int* x) {
    __shared__ volatile int first[12], second[16];
    second[T] = 0;
    __syncthreads();
    first[T] = 1;  // into_the_next_shared
}

__global__ void before_shared(int* x) {
    __shared__ volatile int tile[16];
    tile[T] = 0;
    __syncthreads();
    x[T] = tile[(int)T - 1];  // before_shared
}

__global__ void into_shared_padding(int* x) {
    __shared__ volatile int tile[15];
    tile[T] = 1;  // into_shared_padding
}

__global__ void write_after_read(int* x) {
    __shared__ int tile[16];
    tile[T] = T;
    __syncthreads();
    x[T] = tile[T ^ 1];
    tile[T] = 99;  // write_after_read
    __syncthreads();
    x[T] += tile[0];
}

__global__ void warp_sync_across_warps(int* x) {
    __shared__ int tile[16];
    tile[T] = x[T];
    __syncwarp();
    if (T >= 4) x[T] = tile[T % 4];  // warp_sync_across_warps
}

__global__ void two_writers(int* x) {
    __shared__ volatile int winner;
    winner = T;  // two_writers
}

__global__ void unwritten_shared(int* x) {
    __shared__ int tile[16];
    if (blockIdx.x == 0) tile[T] = 1;
    __syncthreads();
    x[T] = tile[T];  // unwritten_shared
}

__global__ void write_past_end(int* x) {
    x[T + 49] = 1;  // write_past_end
}

__global__ void read_before_start(int* x) {
    x[T] = x[(int)T - 1];  // read_before_start
}

__global__ void copy_past_end(int* x) {
    __shared__ float tile[5][16];
    eddy::copy_async(eddy::tile(tile), eddy::tile((float*)x, 5, 16));  // copy_past_end
}

__global__ void skipped_barrier(int* x) {
    if (T < 6) __syncthreads();  // skipped_barrier
}

__global__ void two_barriers(int* x) {
    if (T % 4 == 0) {
        x[T] = 1;
        __syncthreads();
        x[T + 16] = 3;
    } else {
        atomicAdd(x + 40, 2);
        __syncthreads();  // two_barriers
        atomicAdd(x + 41, 4);
    }
}

// These are correct.

__global__ void exchanges(int* x) {
    __shared__ int tile[16];
    tile[T] = x[T];
    __syncwarp();
    int neighbour = tile[T ^ 1];
    __syncwarp();
    tile[T] = neighbour;
    __syncthreads();
    x[T + 48] = tile[15 - T];
}

__global__ void flags_and_counts(int* x) {
    __shared__ int flag, count;
    if (T == 0) flag = count = 0;
    __syncthreads();
    if (T % 2) flag = 1;
    atomicAdd(&count, 1);
    __syncthreads();
    x[T] = flag + count;
}

__global__ void lock(int* x) {
    __shared__ int held;
    __shared__ volatile int sum;
    if (T == 0) held = 0, sum = 0;
    __syncthreads();
    while (atomicCAS(&held, 0, 1)) {}
    sum = sum + 1;
    atomicExch(&held, 0);
}

__global__ void specialised_warps(int* x) {
    __shared__ int message;
    if (T < warpSize) {
        message = 7;
        __syncthreads();
        atomicAdd(x, 1);
    } else {
        __syncthreads();
        x[T] = message;
    }
}

__global__ void increment(int* x) { x[T]++; }

__global__ void fill(int* x) { x[T] = T; }
