// Each kernel has one bottleneck, on the line that ends with the kernel's name.
#include <eddy/matrix.h>

__global__ void issue(int* x) {
    int a = x[threadIdx.x], b = a + 1, c = a + 2, d = a + 3;
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 16; j++) {
            a ^= b >> 1, b += c, c ^= d >> 3, d += a;  // issue
        }
    x[threadIdx.x] = a + b + c + d;
}

__global__ void divergence(int* x) {
    int a = x[threadIdx.x], b = 1;
    if (threadIdx.x % warpSize == 0) {  // divergence
        for (int i = 0; i < 100; i++)
            a ^= b >> 1, b += a;
    }
    x[threadIdx.x] = a + b;
}

__global__ void two_ways(int* x) {
    int a = x[threadIdx.x], b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 32
    for (int i = 0; i < 32; i++) a ^= b >> 1, b += c, c ^= d >> 3, d += a;
    if (threadIdx.x % 2) {  // two_ways
#pragma unroll 64
        for (int i = 0; i < 64; i++) a ^= b >> 1, b += c, c ^= d >> 3, d += a;
    } else {
#pragma unroll 64
        for (int i = 0; i < 64; i++) a += b >> 2, b ^= c, c += d >> 5, d ^= a;
    }
    x[threadIdx.x] = a + b + c + d;
}

__global__ void uncoalesced(volatile int* x) {
    volatile int* mine = x + threadIdx.x * 1024;
#pragma unroll 16
    for (int i = 0; i < 256; i++)
        mine[i * 4] = i;  // uncoalesced
}

__global__ void conflicts(int* x) {
    __shared__ volatile int tile[16 * 64];
    volatile int* mine = tile + threadIdx.x * 64;
#pragma unroll 16
    for (int i = 0; i < 256; i++)
        mine[i % 16] = 1;  // conflicts
}

__global__ void atomics(float* x) {
#pragma unroll 8
    for (int i = 0; i < 64; i++)
        atomicAdd(x, 1.0f);  // atomics
}

__global__ void latency(int* x) {
    int at = threadIdx.x;
    for (int i = 0; i < 64; i++) {
        int step = x[at];  // latency
        at += step + 16;
    }
    x[threadIdx.x] = at;
}

__global__ void dependent(float* x) {
    float a = x[threadIdx.x];
#pragma unroll 32
    for (int i = 0; i < 256; i++)
        a = fmaf(a, a, a);  // dependent
    x[threadIdx.x] = a;
}

__global__ void division(int* x) {
    int a = x[threadIdx.x] + 1000000, b = x[16] + 3;
    for (int i = 0; i < 32; i++)
        a += 0x7fffffff / (a | b);  // division
    x[threadIdx.x] = a;
}

__global__ void barriers(float* x) {
    float a = x[threadIdx.x];
    for (int round = 0; round < 4; round++) {
        if (threadIdx.x / warpSize == round)
#pragma unroll
            for (int i = 0; i < 64; i++) a = fmaf(a, a, a);
        __syncthreads();  // barriers
    }
    x[threadIdx.x] = a;
}

__global__ void branches(int* x) {
#pragma unroll 1
    for (int i = 0; i < 50; i++)
        asm volatile(".rept 8\n j 1f\n 1:\n .endr");  // branches
}

__global__ void array(void* x) {
    __shared__ int8_t a[32][32];
    __accumulator__ int sums[32][32];
    eddy::multiply(eddy::accumulators(sums), eddy::tile(a), eddy::tile(a));
    eddy::wait_multiplies();  // array
}

__global__ void bandwidth(void* x) {
    __shared__ int8_t a[64][256];
    eddy::copy_async(eddy::tile(a), eddy::tile((int8_t*)x, 64, 256));
    eddy::wait_copies();  // bandwidth
}

__global__ void copies(void* x) {
    __shared__ int8_t a[2][64];
#pragma unroll 1
    for (int i = 0; i < 20; i++) {
        eddy::copy_async(eddy::tile(a), eddy::tile((int8_t*)x, 2, 64));
        eddy::wait_copies();  // copies
    }
}

__global__ void crowded(float* x) {
    float a = x[threadIdx.x];
#pragma unroll 16
    for (int i = 0; i < 64; i++)
        a = fmaf(a, a, a);  // crowded
    x[threadIdx.x] = a;
}

__global__ void special(float* x) {
    float a = x[threadIdx.x];
    asm("fexp2.s %0, %0\n flog2.s %0, %0\n fsinpi.s %0, %0" : "+f"(a));
    x[threadIdx.x] = a;
}

__global__ void wide_division(unsigned* x) {
    unsigned long long a = x[threadIdx.x] + 0x123456789abcull, b = x[16] + 0x3456789abull;
    x[threadIdx.x] = a / b;  // wide_division
}

__global__ void late_split(volatile int* x) {
    for (int i = 0; i < 200; i++) x[0] += 1;
    if (threadIdx.x == 0)
        for (int i = 0; i < 9; i++) x[1] += 1;
}

__global__ void long_run(int* x, int n) {
    int a = threadIdx.x;
    for (int i = 0; i < n; i++)
        if ((a += i) & 4) x[a & 255] += a;
}

// The rest are for warps of several beats.

__global__ void multiplies(float* x) {
    float a = x[threadIdx.x], b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 16
    for (int i = 0; i < 128; i++)
        a = fmaf(a, a, a), b = fmaf(b, b, b), c = fmaf(c, c, c), d = fmaf(d, d, d);  // multiplies
    x[threadIdx.x] = a + b + c + d;
}

__global__ void stores(int* x) {
    __shared__ volatile int tile[64 * 32];
#pragma unroll 64
    for (int i = 0; i < 512; i++)
        tile[i % 64 * 32 + threadIdx.x] = threadIdx.x;  // stores
}

__global__ void whole_beats(int* x) {
    int a = x[threadIdx.x], b = a + 1, c = a + 2, d = a + 3;
    if (threadIdx.x % warpSize < warpSize / 2)
        for (int i = 0; i < 8; i++)
#pragma unroll
            for (int j = 0; j < 16; j++) a ^= b >> 1, b += c, c ^= d >> 3, d += a;  // whole_beats
    x[threadIdx.x] = a + b + c + d;
}

__global__ void bytes(volatile char* x) {
#pragma unroll
    for (int i = 0; i < 16; i++) x[threadIdx.x] = i;
}
