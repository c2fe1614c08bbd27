// Sets a primitive's bit in the bin of each tile that it may touch.
#pragma once

#include "records.h"

namespace eddy::graphics {

// The tiles of a primitive's bounding box.
struct TileRange {
    unsigned column, row, columns, rows;

    EDDY_INLINE explicit TileRange(const Primitive& primitive)
        : column(primitive.left() / tile_side), row(primitive.top() / tile_side),
          columns(((primitive.x[3] >> 16) - 1) / tile_side - column + 1),
          rows(((primitive.y[3] >> 16) - 1) / tile_side - row + 1) {}

    // One thread then bins it, with no look at its edges.
    EDDY_INLINE bool is_small() const { return columns <= 2 && rows <= 2; }
};

EDDY_INLINE void add_to_bin(const Bins& bins, unsigned number, unsigned column, unsigned row) {
    atomicOr(bins.of(column - bins.first_column, row - bins.first_row) + number / 32, 1u << number % 32);
}

// Whether the tile's corner that lies furthest inside an edge is inside it.
EDDY_INLINE bool reaches(int2 from, int2 to, int column, int row) {
    int dx = to.x - from.x, dy = to.y - from.y;
    int x = (column + (dy < 0)) * tile_side << subpixel_bits, y = (row + (dx > 0)) * tile_side << subpixel_bits;
    return int64_t(dx) * (y - from.y) >= int64_t(dy) * (x - from.x);
}

EDDY_INLINE void bin_small(const Bins& bins, unsigned number, TileRange range) {
    for (unsigned row = 0; row < range.rows; row++)
        for (unsigned column = 0; column < range.columns; column++)
            add_to_bin(bins, number, range.column + column, range.row + row);
}

// The whole warp shares its tiles, in patches that are 4 wide.
EDDY_INLINE void bin_large(const Bins& bins, unsigned number) {
    const Primitive& primitive = pointer_at<const Primitive>(bins.primitives)[number];
    TileRange range(primitive);
    unsigned lane = threadIdx.x % warpSize;
    for (int triangle = 0; triangle < primitive.triangles; triangle++) {
        int2 a = primitive.operands(triangle, 0), b = primitive.operands(triangle, 1), c = primitive.operands(triangle, 2);
        for (unsigned row = range.row + lane / 4; row < range.row + range.rows; row += warpSize / 4)
            for (unsigned column = range.column + lane % 4; column < range.column + range.columns; column += 4)
                if (reaches(a, b, column, row) & reaches(b, c, column, row) & reaches(c, a, column, row))
                    add_to_bin(bins, number, column, row);
    }
}

}  // namespace eddy::graphics
