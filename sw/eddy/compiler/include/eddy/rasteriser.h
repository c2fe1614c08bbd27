// The rasteriser's instructions. All lanes of a warp call these together. See docs/graphics.md.
#pragma once

#include <eddy/language.h>

namespace eddy {

constexpr int tile_side = EDDY_RASTER_TILE, tile_pixels = tile_side * tile_side;
constexpr int subpixel_bits = EDDY_RASTER_SUBPIXEL_BITS;

// A lane's pixel of a tile.
struct Pixel {
    unsigned word;

    EDDY_INLINE int x() const { return word % tile_side; }
    EDDY_INLINE int y() const { return word / tile_side % tile_side; }
    EDDY_INLINE bool is_covered() const { return word & EDDY_RASTER_COVERED; }
    // Its place among the tile's pixels, when those lie quad after quad.
    EDDY_INLINE unsigned slot() const { return word >> EDDY_RASTER_SLOT_AT; }
};

// Lanes 0 to 2 give the vertices of a clockwise triangle, in 256ths of a pixel. Lane 3 gives the
// scissor, each side as `first | end << 16`, and the tile as `column | row << 16`.
EDDY_INLINE void begin_triangle(int x, int y, unsigned tile) {
    asm volatile("rast.begin zero, %0, %1, %2" ::"r"(x), "r"(y), "r"(tile));
}

// Those of the triangle that the warp has yet to take.
EDDY_INLINE int quads_left() {
    int quads;
    asm volatile("rast.left %0" : "=r"(quads));
    return quads;
}

// Each four lanes take the next quad. Once none is left, a lane gets a pixel that is not covered.
EDDY_INLINE Pixel next_quads() {
    Pixel pixel;
    asm volatile("rast.next %0" : "=r"(pixel.word));
    return pixel;
}

}  // namespace eddy
