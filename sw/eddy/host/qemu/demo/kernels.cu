// For demo.c, which includes it as kernels.h.

__global__ void axpy(unsigned a, const unsigned* x, unsigned* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
