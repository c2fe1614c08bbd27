// Lookups for the sanitizer and the profiler. A line that ends in its kernel's name is to be blamed.
#include <eddy/images.h>
#include <eddy/matrix.h>

using eddy::Image;

__global__ void one_row(unsigned handle, unsigned* out) {
    out[threadIdx.x] = Image{handle}.fetch<1>(threadIdx.x).bits[0];  // one_row
}

__global__ void copied(unsigned handle, unsigned*) {
    __shared__ int8_t row[8];
    eddy::copy_texels_async<1>(eddy::tile(row, 1, 8), handle, 0, 0);  // copied
    eddy::wait_copies();
}

// Its texels are `own`, so each thread changes what only it has looked up.
__global__ void in_place(unsigned handle, unsigned char* own) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    own[i] = Image{handle}.fetch<1>(i).bits[0] + 1;
}

__global__ void from_neighbour(unsigned handle, unsigned char* own) {
    unsigned texel = Image{handle}.fetch<1>(threadIdx.x ^ 1).bits[0];
    own[threadIdx.x] = texel;  // from_neighbour
}

// Thread 0 is both the first and the last to look its texel up.
__global__ void from_first(unsigned handle, unsigned char* own) {
    unsigned texel = __shfl_xor_sync(~0u, Image{handle}.fetch<1>(0).bits[0], 1);
    if (threadIdx.x == 0) own[0] = Image{handle}.fetch<1>(texel >> 8).bits[0];  // from_first
}

__global__ void after_store(unsigned handle, unsigned char* own) {
    unsigned old = atomicAdd((unsigned*)own, 1);
    own[32 + threadIdx.x] = Image{handle}.fetch<1>(old >> 31).bits[0];  // after_store
}

// Each lookup needs the one before.
__global__ void chase(unsigned handle, float* out, float step) {
    float s = threadIdx.x * step;
    for (int n = 0; n < 32; n++)
        s += step + Image{handle}.sample<1>(s, s)[0];  // chase
    out[threadIdx.x] = s;
}

__global__ void many(unsigned handle, float* out, float step) {
    float sum = 0;
#pragma unroll
    for (int n = 0; n < 32; n++)
        sum += Image{handle}.sample<1>(n * step, threadIdx.x * step)[0];  // many
    out[threadIdx.x] = sum;
}
