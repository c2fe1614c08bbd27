// Cuts primitives down to what the rasteriser can take.
//
// The scissor hides what lies beside the viewport, so x and y are clipped only at a *guard band*
// far outside it. Few primitives reach that.
#pragma once

#include "records.h"

namespace eddy::graphics {

constexpr float guard_band = 16384;  // Pixels.
constexpr int clip_planes = 6;

// A point of a primitive before the division by w, with the weights of corners 1 and 2 there.
struct Point {
    float position[4], weights[2];
};

// The way from `inside` is always taken, so that two triangles cut an edge of theirs alike.
EDDY_INLINE Point between(const Point& inside, float near, const Point& outside, float far) {
    Point point;
    float share = near / (near - far);
    for (int n = 0; n < 4; n++)
        point.position[n] = fmaf(outside.position[n] - inside.position[n], share, inside.position[n]);
    for (int n = 0; n < 2; n++)
        point.weights[n] = fmaf(outside.weights[n] - inside.weights[n], share, inside.weights[n]);
    return point;
}

// How far a point is inside a plane: left, right, top, bottom, near or far.
EDDY_INLINE float distance(const Geometry& geometry, const Point& point, int plane) {
    auto [x, y, z, w] = point.position;
    if (plane >= 4) return !geometry.clips_depth ? 0 : plane == 4 ? z : w - z;
    int axis = plane / 2;
    float on_screen = fmaf(axis ? y : x, geometry.scale[axis], geometry.offset[axis] * w);
    return fmaf(guard_band, w, plane % 2 ? -on_screen : on_screen);
}

// The set of planes that a point is outside.
EDDY_INLINE unsigned outcode(const Geometry& geometry, const Point& point) {
    unsigned planes = 0;
#pragma unroll
    for (int plane = 0; plane < clip_planes; plane++) planes |= (distance(geometry, point, plane) < 0) << plane;
    return planes;
}

// Sutherland and Hodgman's method, a plane at a time. Gives the number of points that are left.
EDDY_INLINE int clip_polygon(const Geometry& geometry, Point (&points)[max_polygon], int count) {
#pragma nounroll
    for (int plane = 0; plane < clip_planes; plane++) {
        Point kept[max_polygon];
        int left = 0;
        for (int n = 0; n < count; n++) {
            const Point &a = points[n], &b = points[n + 1 == count ? 0 : n + 1];
            float from = distance(geometry, a, plane), to = distance(geometry, b, plane);
            // Rounding could make a polygon cross a plane more than twice.
            if (from >= 0 && left < max_polygon) kept[left++] = a;
            if ((from >= 0) != (to >= 0) && left < max_polygon)
                kept[left++] = from >= 0 ? between(a, from, b, to) : between(b, to, a, from);
        }
        for (int n = 0; n < left; n++) points[n] = kept[n];
        count = left;
    }
    return count;
}

// Says whether any of the line is left.
EDDY_INLINE bool clip_line(const Geometry& geometry, Point& a, Point& b) {
#pragma nounroll
    for (int plane = 0; plane < clip_planes; plane++) {
        float from = distance(geometry, a, plane), to = distance(geometry, b, plane);
        if (from < 0 && to < 0) return false;
        if (from < 0) a = between(b, to, a, from);
        if (to < 0) b = between(a, from, b, to);
    }
    return true;
}

}  // namespace eddy::graphics
