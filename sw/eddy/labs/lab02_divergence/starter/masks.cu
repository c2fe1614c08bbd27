// One warp runs this, with in = {3, 0, 6, 1}. __activemask() gives the lanes that are executing.
__global__ void masks(const int* in, unsigned* seen, unsigned* trips) {
    int x = in[threadIdx.x];
    if (x > 0) {
        if (x % 2 == 1) seen[0] = __activemask();  // odd
    } else {
        seen[1] = __activemask();  // otherwise
    }
#pragma nounroll
    for (int i = 0; i < x; i++) trips[i] = __activemask();
    seen[2] = __activemask();  // after
}
