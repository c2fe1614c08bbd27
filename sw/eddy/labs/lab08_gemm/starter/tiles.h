// The dull parts of steps 5 and 6.
#pragma once
#include <eddy/matrix.h>

// The 32 x 32 part of a matrix whose corner is (top, left), as the array reads floats: as TF32.
__device__ inline auto part(const float* matrix, int columns, int top, int left) {
    return eddy::tile((const eddy::tf32*)matrix + top * columns + left, 32, 32, columns);
}

// Writes 32 x 32 accumulators to that part of a matrix. All 8 x 8 threads of the block call it.
__device__ inline void store(eddy::Accumulators<float> sums, float* matrix, int columns, int top,
                             int left) {
#pragma nounroll
    for (int row = threadIdx.y; row < 32; row += 8) {
        float* out = matrix + (top + row) * columns + left + threadIdx.x;
        for (int column = 0; column < 32; column += 8) out[column] = sums.load(row, column);
    }
}
