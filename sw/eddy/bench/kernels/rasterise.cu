// Each warp takes the quads of one triangle in a row of tiles, and counts the covered pixels.
#include <eddy/rasteriser.h>

__global__ void rasterise(const int* xs, const int* ys, int columns, int* covered) {
    int x = xs[threadIdx.x % 4], y = ys[threadIdx.x % 4], pixels = 0;
    for (int column = 0; column < columns; column++) {
        eddy::begin_triangle(x, y, column | blockIdx.x << 16);
        for (int quads = eddy::quads_left(); quads > 0; quads -= warpSize / 4)
            pixels += eddy::next_quads().is_covered();
    }
    atomicAdd(covered, pixels);
}
