// What the two kernels for a batch of products on the matrix unit share.
//
// The host defines A_TYPE and B_TYPE, and TRANSPOSE_A and TRANSPOSE_B as 0 or 1.
#pragma once

#include "pipeline.h"

EDDY_INLINE int scales_of(int depth) {
    return unsigned(depth + eddy::scale_block - 1) / eddy::scale_block;
}

// The bytes from one matrix of a batch to the next, and from one stored row to the next.
struct Pitch {
    int matrix, row;
};

// The result is `m` by `n`, and a tile of it `rows` by `columns`.
struct Tiling {
    int m, n, rows, columns, tiles_down, tiles_across;
};

// The kernels' parameters. A step takes `depth` of K.
#define MATMUL_PARAMETERS                                                       \
    Tiling tiling,                                                              \
    const A_TYPE* a, Pitch a_pitch, const eddy::e8m0* a_scales, Pitch as_pitch, \
    const B_TYPE* b, Pitch b_pitch, const eddy::e8m0* b_scales, Pitch bs_pitch, \
    int k, int depth, int tiles, int steps, EPILOGUE_PARAMETERS

// The first of those, as they lie in memory. There a pointer takes one word.
struct Batch {
    unsigned address;
    Pitch pitch;
};
struct Arguments {
    Tiling tiling;
    Batch a, a_scales, b, b_scales;
};

// For loading them again, from where the launch put them. Kept for long, they would be spilled to
// the stack, where each lane has its own copy and no value is uniform.
EDDY_INLINE const Arguments& arguments() {
    const Arguments* found;
    asm volatile("csrr %0, mscratch" : "=r"(found));
    return *found;
}

// The tile of this number.
EDDY_INLINE Place place_of(int index) {
    auto [m, n, rows, columns, tiles_down, tiles_across] = arguments().tiling;
    int left = take(index, tiles_across) * columns;
    int top = take(index, tiles_down) * rows, batch = index;
    return {batch, top, left, min(rows, m - top), min(columns, n - left)};
}
