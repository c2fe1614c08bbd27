// Leave this file as it is. Both kernels run as one block of 64 threads, so 8 warps of 8 lanes.

// Each trip is one multiply, and a shift and an xor. The compiler writes all the trips out.
__global__ void hash(unsigned* x) {
    unsigned value = x[threadIdx.x], factor = x[64 + threadIdx.x];
    if (threadIdx.x % warpSize < 4) {
#pragma unroll
        for (int trip = 0; trip < 100; trip++) {
            value *= factor;
            value ^= value >> 15;
        }
    }
    x[threadIdx.x] = value;
}

// Some of everything, as most kernels have.
__global__ void stir(unsigned* x) {
    unsigned value = x[threadIdx.x], key = x[64];
#pragma unroll 2
    for (int row = 2; row < 16; row++) {
        for (int round = 0; round < 3; round++) key = (key ^ key >> 13) + row;
        value = (value ^ key) * x[row * 64 + threadIdx.x];
        value += value >> 7;
        if (threadIdx.x % warpSize == row % warpSize)
            for (int round = 0; round < 3; round++) value = (value ^ value >> 15) * 0x2c1b3c6d;
    }
    x[threadIdx.x] = value;
}
