// Each block mirrors its part of x through shared memory. The results leave as words, as bytes
// and by an atomic. NUMBER is float on a GPU with an FPU, and int on any other.
__global__ void mirror(int n, unsigned a, const unsigned* x, unsigned* y, unsigned char* z,
                       unsigned* sum) {
    extern __shared__ unsigned tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = x[i];
    __syncthreads();
    if (i < n) {
        unsigned value = tile[blockDim.x - 1 - threadIdx.x];
        y[i] = a * value;
        z[i] = (int)((NUMBER)(value & 255) * 3 / 4);
        atomicAdd(sum, value);
    }
}
