// The rasteriser. Pixel (x, y) has its centre at (x + 1/2, y + 1/2), and y runs down.
#pragma once

#include "state.h"

namespace raster {

constexpr u32 ROW_QUADS = TILE / 2;

INLINE u32 column_of(u32 quad, u32 corner) { return quad % ROW_QUADS * 2 + corner % 2; }
INLINE u32 row_of(u32 quad, u32 corner) { return quad / ROW_QUADS * 2 + corner / 2; }

// `xs` and `ys` have the three vertices, and then the scissor.
INLINE bool covers(const u32* xs, const u32* ys, u32 x, u32 y) {
    if (x < u16(xs[3]) || x >= xs[3] >> 16 || y < u16(ys[3]) || y >= ys[3] >> 16) return false;
    auto vertex = [](u32 bits) { return i64(i32(sign_extend(bits, VERTEX_BITS))); };
    auto centre = [](u32 pixel) { return i64(2 * pixel + 1) << (SUBPIXEL_BITS - 1); };
    for (u32 start = 0; start < 3; start++) {
        i64 x0 = vertex(xs[start]), dx = vertex(xs[(start + 1) % 3]) - x0;
        i64 y0 = vertex(ys[start]), dy = vertex(ys[(start + 1) % 3]) - y0;
        bool is_top_or_left = dy < 0 || (dy == 0 && dx > 0);
        if (dx * (centre(y) - y0) - dy * (centre(x) - x0) + is_top_or_left <= 0) return false;
    }
    return true;
}

inline void begin(Warp& warp, const Decoded& decoded) {
    u32 given[3][QUAD_LANES] = {};
    each_of(warp.mask % (1 << QUAD_LANES), [&](u32 lane) {
        for (u32 n = 0; n < 3; n++) given[n][lane] = warp.registers[decoded.sources[n]][lane];
    });
    auto origin = [&](u32 low) { return (given[2][3] >> low) % (1 << TILE_NUMBER_BITS) * TILE; };
    warp.next_quad = warp.last_quad = 0;
    for (u32 quad = 0; quad < TILE_QUADS; quad++) {
        u32 corners = 0;
        for (u32 corner = 0; corner < QUAD_LANES; corner++) {
            u32 x = origin(0) + column_of(quad, corner), y = origin(16) + row_of(quad, corner);
            corners |= covers(given[0], given[1], x, y) << corner;
        }
        if (corners) warp.quads[warp.last_quad++] = {u8(quad), u8(corners)};
    }
}

inline Words next(Core& core, Warp& warp) {
    Words pixels{};
    for (u32 first = 0; first + QUAD_LANES <= LANES; first += QUAD_LANES) {
        if (!(warp.mask >> first & 0xF) || warp.next_quad == warp.last_quad) continue;
        auto [quad, corners] = warp.quads[warp.next_quad++];
        for (u32 corner = 0; corner < QUAD_LANES; corner++)
            pixels[first + corner] = TILE * row_of(quad, corner) + column_of(quad, corner) +
                                     COVERED * has(corners, corner) +
                                     ((QUAD_LANES * quad + corner) << SLOT_AT);
        core[Counter::raster_quads]++;
    }
    return pixels;
}

}  // namespace raster

template <RasterOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    Core& core = machine.cores[warp.core];
    Words result{};
    switch (op) {
        using enum RasterOp;
    case BEGIN: raster::begin(warp, decoded), core[Counter::raster_triangles]++; break;
    case LEFT: result = broadcast(warp.last_quad - warp.next_quad); break;
    case NEXT: result = raster::next(core, warp); break;
    }
    warp.write(decoded.rd, result);
}
