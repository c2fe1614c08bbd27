// eddy cc hello.cu -o hello && ./hello
#include <cstdio>

__global__ void hello() {
    printf("Hello from block %d, thread %d\n", blockIdx.x, threadIdx.x);
}

int main() {
    hello<<<2, 2>>>();
    return cudaDeviceSynchronize();
}
