// Lab 1. Every thread of a launch runs the same function, and finds its share of the work from:
//
//   threadIdx.x  its place in its block        blockDim.x  the threads in a block
//   blockIdx.x   its block's place in the grid gridDim.x   the blocks in the grid

// y[i] = a * x[i] + y[i], for i from 0 to n - 1. There are at least n threads.
__global__ void saxpy(float a, const float* x, float* y, int n) {
    // TODO: one element for each thread.
}

// The same, but there may be far fewer threads than elements.
__global__ void saxpy_any(float a, const float* x, float* y, int n) {
    // TODO: a loop.
}
