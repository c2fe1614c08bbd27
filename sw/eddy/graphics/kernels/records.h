// What the host gives the kernels, as `records.py` packs it, and what they pass to each other.
#pragma once

#include <eddy/images.h>
#include <eddy/rasteriser.h>

// For a lambda. One that is called keeps all that it captures on the stack.
#define EDDY_INLINED __attribute__((always_inline))

namespace eddy::graphics {

enum Topology { points, lines, line_strip, triangles, triangle_strip, triangle_fan };
enum Fill { solid, edges, only_corners };

struct Buffer {
    unsigned address, size;
};

// Which vertices some primitives of a draw have. They start at `primitive` of `instance`.
struct Assembly {
    unsigned primitives, primitive, instance, per_instance;
    unsigned first, added;  // The draw's first vertex or index, and what is added to an index.
    unsigned first_instance;
    unsigned index_bytes;   // 0 for none.
    Buffer indices;
    unsigned strips;  // What `strips.cu` found, or 0.
    unsigned resources, corners;
    Buffer buffers[16];
};

// The tiles of a pass. Each has a bin of `words`, with a bit for each primitive, and so in order.
struct Bins {
    unsigned address, words;
    unsigned first_column, first_row, columns;
    unsigned primitives;  // The address of the `Primitive` of bit 0.

    // These count from the first tile.
    EDDY_INLINE unsigned* of(unsigned across, unsigned down) const {
        return pointer_at<unsigned>(address) + (down * columns + across) * words;
    }
};

// How the same primitives reach the screen. The first of them has the bit `number`.
struct Geometry {
    unsigned primitives, number, corners, corner_count, varyings;
    unsigned draw, pipeline;
    unsigned culls_clockwise, culls_anticlockwise, front_is_clockwise, clips_depth;
    unsigned fill, first_piece;  // Unless it is solid, a triangle comes once for each edge or corner.
    float scale[3], offset[3];  // The viewport.
    int left, top, right, bottom;
    float line_width, most_width;
    float bias, bias_slope, bias_limit, bias_unit;  // The unit is 0 where depth is a float.
};

// What the tiles need of a draw.
struct Draw {
    unsigned resources, query;
    float least_depth, most_depth, blend_constant[4];
    struct {
        unsigned reference, compare_mask, write_mask;
    } stencil[2];  // Front and back.
};

struct Attachment {
    unsigned address, pitch, clears, stores, clear[4];
};

constexpr int max_colours = 4, depth_attachment = max_colours, stencil_attachment = max_colours + 1;

struct Target {
    Attachment attachments[max_colours + 2];
    int left, top, right, bottom;
    unsigned overdraw;
    Bins bins;
};

// The same value, but the compiler cannot tell. It would otherwise work out all that follows from it
// at the kernel's start, and spill that. A value that has been on the stack is uniform no more.
EDDY_INLINE unsigned afresh(unsigned value) {
    asm volatile("" : "+r"(value));
    return value;
}

// What the vertex shader made of a primitive's corners: a word of all three, and then the next.
// `set_up.cu` leaves the varyings of corners 1 and 2 as their differences from corner 0.
struct Corners {
    static constexpr int point_size = 4, first_varying = 5;  // The position comes first.
    unsigned address;

    EDDY_INLINE static Corners of(unsigned first, unsigned primitive, unsigned varyings) {
        return {first + primitive * (first_varying + varyings) * 12};
    }
    EDDY_INLINE float& operator()(int word, int corner) const {
        return pointer_at<float>(address)[3 * word + corner];
    }
};

// A value that is linear on the screen, from the centre of its primitive's first pixel.
struct Plane {
    float value, along_x, along_y;

    EDDY_INLINE float at(float x, float y) const { return fmaf(along_y, y, fmaf(along_x, x, value)); }
};

constexpr int max_polygon = 9;  // Each of six planes may add a vertex to a triangle.

// A convex polygon on the screen, clockwise. The rasteriser gets it as a fan of triangles.
struct alignas(32) Primitive {
    int x[4], y[4];  // As `begin_triangle` takes them: the first triangle, and the bounding box.
    Plane depth;
    Plane inverse_w, weights[2];  // Those of corners 1 and 2, over w.
    unsigned draw;
    Corners corners;
    uint16_t pipeline;
    uint8_t triangles, is_front;
    int more_x[max_polygon - 3], more_y[max_polygon - 3];

    // What lane 0, 1, 2 or 3 gives the rasteriser for a triangle of the fan.
    EDDY_INLINE int2 operands(int triangle, int lane) const {
        int vertex = lane + (lane == 1 || lane == 2 ? triangle : 0);
        bool is_more = lane != 3 && vertex >= 3;
        return {*(is_more ? &more_x[vertex - 3] : &x[vertex]), *(is_more ? &more_y[vertex - 3] : &y[vertex])};
    }
    EDDY_INLINE int left() const { return uint16_t(x[3]); }
    EDDY_INLINE int top() const { return uint16_t(y[3]); }
};
static_assert(sizeof(Primitive) == PRIMITIVE_BYTES);

}  // namespace eddy::graphics
