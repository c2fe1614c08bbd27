// Keeps the array busy from a block's first tile of the result to its last.
//
// One block runs on each core. Its first warp gives the commands: while the array multiplies the
// operands in one stage of shared memory, the copy engine fills the other. The other warps drain
// one bank of the accumulators while the array fills the other.
//
// The host defines TILE_ROWS and TILE_COLUMNS, the shape of a bank; the A_BYTES and B_BYTES of a
// stage; and BANDS, the number of warps that share the rows of a column as they drain it.
#pragma once

#include "drain.h"

// Shared memory for the operands of one step.
struct __align__(128) Stage {
    char a[A_BYTES], b[B_BYTES];
};

// Where a tile lies in the result, which is a batch of matrices.
struct Place {
    int batch, top, left, rows, columns;
};

// Takes the lowest digit off a number whose digits have different bases.
EDDY_INLINE int take(int& number, int base) {
    if (base == 1) return 0;  // Division is slow.
    int digit = number % base;
    number /= base;
    return digit;
}

// A lane goes down a band of rows, so it looks its column's bias up and tests the edge only once.
EDDY_INLINE void drain(Sums sums, Place place, Epilogue epilogue, unsigned warp, unsigned warps) {
    int height = (place.rows + BANDS * MOVES - 1u) / (BANDS * MOVES) * MOVES;
    int top = warp % BANDS * height, rows = min(height, place.rows - top);
    for (int x = warp / BANDS * warpSize; x < place.columns; x += warps / BANDS * warpSize) {
        int column = x + threadIdx.x % warpSize;
        unsigned lanes = lanes_with(column < place.columns);
        if (column >= place.columns) continue;
        Element element = epilogue.at(place.batch, place.top + top, place.left + column);
        Offsets<CURSORS> down = epilogue.strides.row;
        Sums band = sums.part(top, x, rows, warpSize);
        store_column(band, element, down.of, lanes);
    }
}

// A Job has:
//   tiles, steps                       how many tiles there are, and how many steps each takes
//   tile(index)                        something with a `place`, for which there is a `drain`
//   fetch(tile, step, stage)           queues a step's copies, and gives its operands
//   multiply(sums, operands, is_first) queues its multiplies, and gives their number
template <class Job> EDDY_INLINE void run_pipeline(Job job, Epilogue epilogue) {
    __shared__ Stage stages[2];
    __accumulator__ Sum banks[2][TILE_ROWS][TILE_COLUMNS];
    constexpr bool alone = EDDY_WARPS == 1;  // Then the first warp must drain too.
    constexpr int stride = EDDY_CORES;       // There are fewer blocks only if each has one tile.
    int first = blockIdx.x, bank = 0;

    // Between two tiles the warps meet twice: when the bank that is next to be filled has been
    // drained, and when the bank that is next to be drained is full.
    if (threadIdx.x >= warpSize) {
        for (int index = first; index < job.tiles; index += stride, bank ^= 1) {
            auto place = job.tile(index).place;
            __syncthreads();
            __syncthreads();
            drain(eddy::accumulators(banks[bank]), place, epilogue, warp_index() - 1,
                  blockDim.x / warpSize - 1);
        }
        return;
    }

    decltype(job.tile(0).place) previous;
    auto hand_over = [&] {
        __syncthreads();
        if (alone) drain(eddy::accumulators(banks[bank ^ 1]), previous, epilogue, 0, 1);
    };
    for (int index = first, stage = 0; index < job.tiles; index += stride, bank ^= 1) {
        auto tile = job.tile(index);
#pragma nounroll
        for (int step = 0; step < job.steps; step++, stage ^= 1) {
            auto operands = job.fetch(tile, step, stages[stage]);
            eddy::wait_copies();
            bool between_tiles = step == 0 && index != first;
            if (between_tiles) __syncthreads();
            int queued = job.multiply(eddy::accumulators(banks[bank]), operands, step == 0);
            eddy::wait_multiplies(queued);  // The step before is over, so its stage is free.
            if (between_tiles) hand_over();
        }
        previous = tile.place;
    }
    __syncthreads();
    eddy::wait_multiplies();
    hand_over();
}
