// Products of a few rows by a large B, at the speed of the bus.
//
// As in pipeline.h, the first warp gives the commands and the others drain. But here a step lasts
// only as long as its copy. So the next copy must be in the queue already, which takes a third
// stage, and the first warp must spend few instructions on each step.
#include "matmul.h"

constexpr int STAGES = 3;

// One array of an operand, with K along its rows. A step moves on by `advance` bytes.
template <class T, bool transposed> struct Cursor {
    const char* next;
    int stride, advance, staged_stride;

    static EDDY_INLINE int bytes(unsigned count) { return (count * eddy::Element<T>::bits + 7) / 8; }

    EDDY_INLINE Cursor(Pitch pitch, int side, int depth)
        : stride(pitch.row), advance(transposed ? depth * stride : bytes(depth)),
          staged_stride(bytes(transposed ? side : depth)) {}

    EDDY_INLINE void begin(Batch all, int matrix, int first) {
        next = (const char*)size_t(all.address) + matrix * all.pitch.matrix;
        next += transposed ? bytes(first) : first * stride;
    }

    static EDDY_INLINE auto view(const char* data, int side, int depth, int stride) {
        __builtin_assume(unsigned(side) < 1 << EDDY_MATRIX_SIDE_BITS);
        __builtin_assume(unsigned(depth) < 1 << EDDY_MATRIX_SIDE_BITS);
        using Tile = eddy::Tile<T, transposed>;
        return Tile{(T*)data, transposed ? depth : side, transposed ? side : depth, stride};
    }

    EDDY_INLINE auto staged(char* buffer, int side, int depth) const {
        return view(buffer, side, depth, staged_stride);
    }

    EDDY_INLINE void fetch(char* buffer, int side, int depth) {
        eddy::copy_async(staged(buffer, side, depth), view(next, side, depth, stride));
        next += advance;
    }
};

// A, or the transpose of B. In a stage, any scales follow the elements.
template <class T, bool transposed> struct Operand {
    static constexpr bool scaled = eddy::Element<T>::scaled;
    Cursor<T, transposed> elements;
    Cursor<eddy::e8m0, transposed> scales;
    int element_bytes;

    EDDY_INLINE Operand(Pitch pitch, Pitch scale_pitch, int side, int depth)
        : elements(pitch, side, depth), scales(scale_pitch, side, scales_of(depth)),
          element_bytes((transposed ? depth : side) * elements.staged_stride) {}

    EDDY_INLINE void fetch(char* buffer, int side, int depth) {
        elements.fetch(buffer, side, depth);
        if (scaled) scales.fetch(buffer + element_bytes, side, scales_of(depth));
    }

    EDDY_INLINE auto staged(char* buffer, int side, int depth) const {
        auto tile = elements.staged(buffer, side, depth);
        auto its_scales = scales.staged(buffer + element_bytes, side, scales_of(depth));
        if constexpr (scaled) return eddy::scaled(tile, its_scales);
        else return tile;
    }
};

// The threads after the first warp go along each row together, once the sums are complete.
EDDY_INLINE void drain_rows(Sums sums, Place place, Epilogue epilogue) {
    int first = (warp_index() - 1) * warpSize, lane = threadIdx.x % warpSize;
    int threads = blockDim.x - warpSize, onwards[CURSORS];
#pragma unroll
    for (int i = 0; i < CURSORS; i++) onwards[i] = threads * epilogue.strides.column.of[i];
#pragma nounroll
    for (int row = 0; row < place.rows; row++) {
        Element element = epilogue.at(place.batch, row, place.left + first + lane);
        if (row == 0) __syncthreads(), __syncthreads();
#pragma nounroll
        for (int x = first; x < place.columns; x += threads, element.step(onwards)) {
            Sum sum = sums.load(row, x);
            if (x + lane < place.columns) element.store(element.value(sum));
            __syncwarp();
        }
    }
}

// A step whose copies have been queued. `left` is what it and the later ones have of K.
struct Step {
    Stage* stage;
    int columns, left;
};

__global__ void matmul_streamed(MATMUL_PARAMETERS) {
    __shared__ Stage stages[STAGES];
    __accumulator__ Sum banks[2][TILE_ROWS][TILE_COLUMNS];
    int index = blockIdx.x, bank = 0;

    // The first warp starts alone. Later the warps meet twice between tiles, as in pipeline.h.
    if (threadIdx.x >= warpSize) {
        __syncthreads();
        for (; index < tiles; index += EDDY_CORES, bank ^= 1)
            drain_rows(eddy::accumulators(banks[bank]), place_of(index), {EPILOGUE_ARGUMENTS});
        return;
    }

    int rows = tiling.m;
    Operand<A_TYPE, TRANSPOSE_A> x(a_pitch, as_pitch, tiling.rows, depth);
    Operand<B_TYPE, !TRANSPOSE_B> w(b_pitch, bs_pitch, tiling.columns, depth);
    auto begin = [&](Step& step) {
        Place place = place_of(index);
        const Arguments& given = arguments();
        x.elements.begin(given.a, place.batch, 0);
        x.scales.begin(given.a_scales, place.batch, 0);
        w.elements.begin(given.b, place.batch, place.left);
        w.scales.begin(given.b_scales, place.batch, place.left);
        step.columns = place.columns, step.left = k;
    };
    auto fetch = [&](Step step) {
        w.fetch(step.stage->b, step.columns, min(depth, step.left));
        x.fetch(step.stage->a, rows, min(depth, step.left));
    };

    Step next{stages};
    begin(next);
    fetch(next);
    __syncthreads();
#pragma nounroll
    for (bool is_first_step = true; index < tiles;) {
        Step step = next;
        next.stage = step.stage == stages + STAGES - 1 ? stages : step.stage + 1;
        next.left -= depth;
        if (next.left <= 0 && (index += EDDY_CORES) < tiles) begin(next);
        if (next.left > 0) fetch(next);
        eddy::wait_copies(next.left > 0 ? 2 + x.scaled + w.scaled : 0);

        bool between_tiles = step.left == k && !is_first_step;
        if (between_tiles) __syncthreads(), bank ^= 1;
        is_first_step = false;
        int deep = min(depth, step.left);
        accumulate({banks[bank][0], rows, step.columns, TILE_COLUMNS},
                   x.staged(step.stage->a, rows, deep),
                   w.staged(step.stage->b, step.columns, deep).t(), step.left == k);
        eddy::wait_multiplies(1);  // The step before is over, so its stage is free.
        if (between_tiles) __syncthreads();
    }
    __syncthreads();
    eddy::wait_multiplies();
    __syncthreads();
}
