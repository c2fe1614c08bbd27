// The warps take turns at the tiles of one triangle, and add up the words that their lanes get.
#include <eddy/rasteriser.h>

__global__ void rasterise(const int* xs, const int* ys, const unsigned* tiles, int count, unsigned* sums) {
    int x = xs[threadIdx.x % 4], y = ys[threadIdx.x % 4];
    unsigned words = 0;
    for (int n = blockIdx.x; n < count; n += gridDim.x) {
        eddy::begin_triangle(x, y, tiles[n]);
        for (int quads = eddy::quads_left(); quads > 0; quads -= warpSize / 4) words += eddy::next_quads().word;
    }
    sums[blockIdx.x * warpSize + threadIdx.x] = words;
}
