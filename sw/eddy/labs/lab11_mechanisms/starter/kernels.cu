// Each kernel runs as one block of 64 threads. x has 1,024 random words, for you to use as you like.
// Store what you compute, or the compiler will delete the work.

__global__ void banks(unsigned* x) {
    x[threadIdx.x] += 1;
}

__global__ void skip(unsigned* x) {
    x[threadIdx.x] += 1;
}

__global__ void uniform(unsigned* x) {
    x[threadIdx.x] += 1;
}

__global__ void bursts(unsigned* x) {
    x[threadIdx.x] += 1;
}
