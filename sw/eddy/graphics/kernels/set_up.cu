// A thread for each primitive makes a polygon of it on the screen, and bins that.
//
// Every pipeline shares this kernel, so equal corners give equal depths in all of them.
#include "binning.h"
#include "clipping.h"

using namespace eddy;
using namespace eddy::graphics;

// A vertex of the polygon, in 256ths of a pixel, with the values that are linear on the screen.
struct Placed {
    int x, y;
    float depth, inverse_w, weights[2];
};

EDDY_INLINE int subpixels(float pixels) { return nearest_integer(pixels * (1 << subpixel_bits)); }

EDDY_INLINE Placed project(const Geometry& geometry, const Point& point) {
    // Clipping leaves a w of 0 only at the eye itself.
    float inverse_w = 1 / fmaxf(point.position[3], 0x1p-100f);
    auto axis = [&](int n) { return fmaf(point.position[n] * inverse_w, geometry.scale[n], geometry.offset[n]); };
    auto snapped = [&](int n) { return subpixels(clamped(axis(n), -guard_band, guard_band)); };
    return {snapped(0), snapped(1), axis(2), inverse_w, {point.weights[0] * inverse_w, point.weights[1] * inverse_w}};
}

// Twice the area. It is above zero if the triangle is clockwise.
EDDY_INLINE float area_of(const Placed& a, const Placed& b, const Placed& c) {
    int64_t exact = int64_t(b.x - a.x) * (c.y - a.y) - int64_t(b.y - a.y) * (c.x - a.x);
    return fmaf(int(exact >> 20), 1 << 20, int(exact & 0xFFFFF));
}

// The pixels whose centres are in the polygon's bounding box and the scissor. Says if there are any.
EDDY_INLINE bool find_box(const Geometry& geometry, const Placed* vertices, int count, Primitive& primitive) {
    int2 low{INT_MAX, INT_MAX}, high{INT_MIN, INT_MIN};
    for (int n = 0; n < count; n++) {
        low = {min(low.x, vertices[n].x), min(low.y, vertices[n].y)};
        high = {max(high.x, vertices[n].x), max(high.y, vertices[n].y)};
    }
    constexpr int half = 1 << (subpixel_bits - 1);
    int left = max((low.x + half - 1) >> subpixel_bits, geometry.left);
    int top = max((low.y + half - 1) >> subpixel_bits, geometry.top);
    int right = min((high.x + half) >> subpixel_bits, geometry.right);
    int bottom = min((high.y + half) >> subpixel_bits, geometry.bottom);
    if (left >= right || top >= bottom) return false;
    primitive.x[3] = left | right << 16, primitive.y[3] = top | bottom << 16;
    return true;
}

EDDY_INLINE float depth_bias(const Geometry& geometry, const Plane& depth, float deepest) {
    float last_place = __uint_as_float(__float_as_uint(deepest) & 0x7F800000) * 0x1p-23f;
    float bias = geometry.bias * (geometry.bias_unit ? geometry.bias_unit : last_place) +
                 geometry.bias_slope * fmaxf(fabsf(depth.along_x), fabsf(depth.along_y));
    float limit = geometry.bias_limit;
    return limit > 0 ? fminf(bias, limit) : limit < 0 ? fmaxf(bias, limit) : bias;
}

// The planes through three vertices.
EDDY_INLINE void find_planes(const Geometry& geometry, const Placed& a, const Placed& b, const Placed& c,
                             Primitive& primitive) {
    constexpr int pixel = 1 << subpixel_bits;
    float scale = pixel / area_of(a, b, c);
    float across = (primitive.left() * pixel + pixel / 2 - a.x) * (1.f / pixel);
    float down = (primitive.top() * pixel + pixel / 2 - a.y) * (1.f / pixel);
    auto plane = [&](float at_a, float at_b, float at_c) {
        float along_x = ((at_b - at_a) * (c.y - a.y) - (at_c - at_a) * (b.y - a.y)) * scale;
        float along_y = ((at_c - at_a) * (b.x - a.x) - (at_b - at_a) * (c.x - a.x)) * scale;
        return Plane{Plane{at_a, along_x, along_y}.at(across, down), along_x, along_y};
    };
    Plane depth = plane(a.depth, b.depth, c.depth);
    if (geometry.bias || geometry.bias_slope)
        depth.value += depth_bias(geometry, depth, fmaxf(a.depth, fmaxf(b.depth, c.depth)));
    primitive.depth = depth;
    primitive.inverse_w = plane(a.inverse_w, b.inverse_w, c.inverse_w);
    for (int n = 0; n < 2; n++) primitive.weights[n] = plane(a.weights[n], b.weights[n], c.weights[n]);
}

EDDY_INLINE bool is_culled(const Geometry& geometry, bool is_clockwise) {
    return is_clockwise ? geometry.culls_clockwise : geometry.culls_anticlockwise;
}

// Culls the polygon, or else describes it. Says whether it is to be drawn.
EDDY_INLINE bool describe(const Geometry& geometry, const Placed* vertices, int count, Primitive& primitive) {
    // The largest triangle of the fan tells best which way the polygon faces, and how it slopes.
    int largest = 1;
    float area = area_of(vertices[0], vertices[1], vertices[2]);
    for (int n = 2; n + 1 < count; n++)
        if (float other = area_of(vertices[0], vertices[n], vertices[n + 1]); fabsf(other) > fabsf(area))
            largest = n, area = other;
    bool is_clockwise = area > 0;
    if (area == 0 || (geometry.fill == solid && is_culled(geometry, is_clockwise))) return false;
    if (!find_box(geometry, vertices, count, primitive)) return false;

    find_planes(geometry, vertices[0], vertices[largest], vertices[largest + 1], primitive);
    for (int n = 0; n < count; n++) {
        int place = is_clockwise || n == 0 ? n : count - n;
        (place < 3 ? primitive.x[place] : primitive.more_x[place - 3]) = vertices[n].x;
        (place < 3 ? primitive.y[place] : primitive.more_y[place - 3]) = vertices[n].y;
    }
    primitive.triangles = count - 2;
    if (geometry.fill == solid)
        primitive.is_front = geometry.corner_count < 3 || is_clockwise == bool(geometry.front_is_clockwise);
    return true;
}

EDDY_INLINE Point corner_point(Corners corners, int corner) {
    return {{corners(0, corner), corners(1, corner), corners(2, corner), corners(3, corner)},
            {float(corner == 1), float(corner == 2)}};
}

EDDY_INLINE bool is_finite(const Point& point) {
    auto [x, y, z, w] = point.position;
    return fabsf(x) + fabsf(y) + fabsf(z) + fabsf(w) < INFINITY;
}

// A square, whose weights run from 0 to 1 across and down. A triangle's corner is one pixel, and
// keeps the weights that give its varyings.
EDDY_INLINE int place_point(const Geometry& geometry, Corners corners, int corner, Placed* vertices) {
    Point centre = corner_point(corners, corner);
    if (!is_finite(centre) || centre.position[3] <= 0 || outcode(geometry, centre)) return 0;
    bool is_corner = geometry.fill == only_corners;
    int half = subpixels(clamped(is_corner ? 1 : corners(Corners::point_size, 0), 1, geometry.most_width) / 2);
    Placed at = project(geometry, centre);
    for (int n = 0; n < 4; n++) {
        bool right = n == 1 || n == 2, bottom = n >= 2;
        vertices[n] = {at.x + (right ? half : -half), at.y + (bottom ? half : -half), at.depth, at.inverse_w,
                       {is_corner ? at.weights[0] : right * at.inverse_w,
                        is_corner ? at.weights[1] : bottom * at.inverse_w}};
    }
    return 4;
}

// A rectangle, whose ends are square to the line.
EDDY_INLINE int place_line(const Geometry& geometry, Corners corners, int first, Placed* vertices) {
    Point a = corner_point(corners, first), b = corner_point(corners, first == 2 ? 0 : first + 1);
    if (!is_finite(a) || !is_finite(b) || !clip_line(geometry, a, b)) return 0;
    Placed from = project(geometry, a), to = project(geometry, b);
    float dx = to.x - from.x, dy = to.y - from.y;
    if (dx == 0 && dy == 0) return 0;
    float scale = clamped(geometry.line_width, 1, geometry.most_width) / 2 * rsqrtf(dx * dx + dy * dy);
    int2 aside{subpixels(-dy * scale), subpixels(dx * scale)};
    for (int n = 0; n < 4; n++) {
        vertices[n] = n == 1 || n == 2 ? to : from;
        vertices[n].x += n < 2 ? -aside.x : aside.x, vertices[n].y += n < 2 ? -aside.y : aside.y;
    }
    return 4;
}

EDDY_INLINE int place_clipped(const Geometry& geometry, Corners corners, Placed* vertices) {
    Point points[max_polygon];
    for (int n = 0; n < 3; n++) points[n] = corner_point(corners, n);
    int count = clip_polygon(geometry, points, 3);
    for (int n = 0; n < count; n++) vertices[n] = project(geometry, points[n]);
    return count;
}

// Which way a triangle turns on the screen. This needs no clipping, since it does not divide by w.
EDDY_INLINE bool turns_clockwise(const Geometry& geometry, Corners corners) {
    float determinant = 0;
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        determinant += corners(3, a) * (corners(0, b) * corners(1, c) - corners(0, c) * corners(1, b));
    }
    return determinant * geometry.scale[0] * geometry.scale[1] > 0;
}

EDDY_INLINE bool set_up_primitive(const Geometry& geometry, Corners corners, unsigned thread, Primitive& primitive) {
    int piece = 0;
    if (geometry.fill != solid) {
        bool is_clockwise = turns_clockwise(geometry, corners);
        if (is_culled(geometry, is_clockwise)) return false;
        primitive.is_front = is_clockwise == bool(geometry.front_is_clockwise);
        piece = (geometry.first_piece + thread) % 3;
    } else if (geometry.corner_count == 3) {  // The usual triangle needs no clipping, and stays in registers.
        Point a = corner_point(corners, 0), b = corner_point(corners, 1), c = corner_point(corners, 2);
        unsigned first = outcode(geometry, a), second = outcode(geometry, b), third = outcode(geometry, c);
        if (!(is_finite(a) & is_finite(b) & is_finite(c)) || (first & second & third)) return false;
        if (!(first | second | third)) {
            Placed vertices[] = {project(geometry, a), project(geometry, b), project(geometry, c)};
            return describe(geometry, vertices, 3, primitive);
        }
    }
    Placed vertices[max_polygon];
    int ends = geometry.fill == only_corners ? 1 : geometry.fill == edges ? 2 : geometry.corner_count;
    int count = ends == 1   ? place_point(geometry, corners, piece, vertices)
                : ends == 2 ? place_line(geometry, corners, piece, vertices)
                            : place_clipped(geometry, corners, vertices);
    return count >= 3 && describe(geometry, vertices, count, primitive);
}

// A fragment then needs two multiply-adds for a varying, and one that is constant stays exact.
EDDY_INLINE void subtract_first_corner(const Geometry& geometry, Corners corners) {
    // Nothing has written a corner that a point or a line lacks.
    int one = geometry.corner_count > 1, two = 2 * (geometry.corner_count > 2);
    for (unsigned word = Corners::first_varying; word < Corners::first_varying + geometry.varyings; word++) {
        float first = corners(word, 0), second = corners(word, one), third = corners(word, two);
        corners(word, 1) = geometry.corner_count > 1 ? second - first : 0;
        corners(word, 2) = geometry.corner_count > 2 ? third - first : 0;
    }
    for (unsigned corner = geometry.corner_count; corner < 3; corner++) corners(3, corner) = 0;
}

__global__ void set_up(Geometry geometry, Bins bins) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, number = geometry.number + thread;
    Primitive& primitive = pointer_at<Primitive>(bins.primitives)[number];
    Corners corners = Corners::of(geometry.corners, thread, geometry.varyings);

    bool is_large = false;
    if (thread < geometry.primitives && set_up_primitive(geometry, corners, thread, primitive)) {
        primitive.draw = geometry.draw, primitive.pipeline = geometry.pipeline, primitive.corners = corners;
        subtract_first_corner(geometry, corners);
        if (TileRange range(primitive); range.is_small()) bin_small(bins, number, range);
        else is_large = true;
    }
    __syncwarp();
    for (unsigned large = __ballot_sync(~0u, is_large); large; large &= large - 1)
        bin_large(bins, number - threadIdx.x % warpSize + __ffs(large) - 1);
}
