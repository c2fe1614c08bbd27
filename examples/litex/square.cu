__global__ void in_place(int* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] *= x[i];
}
