// A five-point stencil over an n x n image of floats. `padded` has a border of one pixel.
// With -DDOUBLE_LITERALS its weights lack their `f`, and C++ then computes it all in `double`.
#ifdef DOUBLE_LITERALS
#define WEIGHT(x) x
#else
#define WEIGHT(x) x##f
#endif

__global__ void stencil(const float* padded, float* out, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n) return;

    const float* centre = padded + (row + 1) * (n + 2) + column + 1;
    out[row * n + column] = WEIGHT(0.4) * centre[0]
                          + WEIGHT(0.1) * centre[-1] + WEIGHT(0.2) * centre[1]
                          + WEIGHT(0.13) * centre[-n - 2] + WEIGHT(0.17) * centre[n + 2];
}
