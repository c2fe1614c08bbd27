// The check compiles its own copy of this into kernels.h, as `eddy compile -o kernels.h` does.

__global__ void axpy(unsigned a, const unsigned* x, unsigned* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
