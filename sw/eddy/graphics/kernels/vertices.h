// A thread for each corner of each primitive finds its vertex, and shades it.
#pragma once

#include "indices.h"
#include "stages.h"

namespace eddy::graphics {

// Which of the draw's vertices a corner is. Corner 0 gives the flat varyings, and every triangle of
// a strip turns the same way. `start` is where the strip or the fan begins.
EDDY_INLINE unsigned position_of(Topology topology, unsigned primitive, unsigned corner, unsigned start) {
    switch (topology) {
    case lines: return 2 * primitive + corner;
    case triangles: return 3 * primitive + corner;
    case triangle_strip: return primitive + ((primitive - start) % 2 && corner ? 3 - corner : corner);
    case triangle_fan: return corner == 2 ? start : primitive + 1 + corner;
    default: return primitive + corner;
    }
}

// `Input` has a pipeline's `topology`, `corners`, `pieces`, `varyings`, `attribute` and `shade`.
template <class Input> EDDY_INLINE void shade_corner(const Assembly& assembly) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned number = thread / Input::corners, corner = thread % Input::corners;
    if (number >= assembly.primitives) return;
    Corners corners = Corners::of(assembly.corners, number, Input::varyings);

    unsigned primitive = assembly.primitive + number, instance = assembly.instance;
    if (primitive >= assembly.per_instance) {
        instance += primitive / assembly.per_instance;
        primitive %= assembly.per_instance;
    }
    primitive /= Input::pieces;
    unsigned start = assembly.strips ? pointer_at<unsigned>(assembly.strips)[primitive + Input::corners - 1] : 0;
    if (start > primitive) {  // It has a restart among its corners, so `set_up` must drop it.
        corners(3, corner) = __builtin_nanf("");
        return;
    }
    unsigned position = position_of(Input::topology, primitive, corner, start);
    unsigned index = assembly.index_bytes ? index_at(assembly, position) + assembly.added : assembly.first + position;

    Vertex<Input> vertex{assembly, corners, int(corner), index, instance};
    Input::shade(vertex);
    for (int n = 0; n < 4; n++) corners(n, corner) = vertex.position[n];
    if (Input::topology == points) corners(Corners::point_size, corner) = vertex.point_size;
}

}  // namespace eddy::graphics
