// An instruction for each of the three pipes in every trip.
__global__ void banks(unsigned* x) {
    __shared__ volatile unsigned kept[64];
    unsigned product = x[threadIdx.x], factor = x[64 + threadIdx.x], sum = 0;
#pragma unroll 8
    for (int trip = 0; trip < 50; trip++) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            kept[threadIdx.x] = sum;
            sum ^= product;
            product *= factor;
        }
    }
    x[threadIdx.x] = sum;
}

// Lanes 0 and 1 are the first beat, and the other three are empty.
__global__ void skip(unsigned* x) {
    unsigned value = x[threadIdx.x];
    if (threadIdx.x % warpSize < 2) {
#pragma unroll 32
        for (int trip = 0; trip < 512; trip++) value += value >> 3;
    }
    x[threadIdx.x] = value;
}

__global__ void uniform(unsigned* x) {
    unsigned value = x[64];
#pragma unroll 32
    for (int trip = 0; trip < 512; trip++) value += value >> 3;
    x[threadIdx.x] = value;
}

// Each instruction has one source, which it overwrites.
__global__ void bursts(unsigned* x) {
    unsigned value = x[threadIdx.x];
#pragma unroll 32
    for (int trip = 0; trip < 256; trip++) value = (value + 77) ^ 1234;
    x[threadIdx.x] = value;
}
