__global__ void spin(volatile unsigned* x) {
    for (;;) *x = 1;
}
