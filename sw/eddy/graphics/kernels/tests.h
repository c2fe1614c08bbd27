// The stencil test and the depth test, on a tile.
#pragma once

#include "tile_memory.h"

namespace eddy::graphics {

// `compare` has a bit each for less, equal and greater.
EDDY_INLINE bool passes(unsigned compare, unsigned incoming, unsigned stored) {
    return (compare & 1 && incoming < stored) | (compare & 2 && incoming == stored) | (compare & 4 && incoming > stored);
}

enum StencilOp { keep, zero, replace, increment_and_clamp, decrement_and_clamp, invert, increment, decrement };

struct Stencil {
    unsigned compare, fail, depth_fail, success;
};

EDDY_INLINE unsigned stencil_after(unsigned op, unsigned stored, unsigned reference) {
    switch (op) {
    case zero: return 0;
    case replace: return reference;
    case increment_and_clamp: return min(stored + 1, 255u);
    case decrement_and_clamp: return max(stored, 1u) - 1;
    case invert: return ~stored;
    case increment: return stored + 1;
    case decrement: return stored - 1;
    default: return stored;
    }
}

// `Pipeline` has the state. Both formats of depth compare as their bits do, since none is negative.
template <class Pass, class Pipeline> class Tests {
  public:
    EDDY_INLINE Tests(TileMemory<Pass>& memory, const Primitive& primitive)
        : memory(memory), draw(*pointer_at<const Draw>(primitive.draw)), is_back(!primitive.is_front) {}

    // Changes nothing.
    EDDY_INLINE bool is_in_front(unsigned slot, float depth) const {
        if (!has_depth) return true;
        return passes(Pipeline::depth_test, bits_of(depth), memory.template read<depth_attachment>(slot).words[0]);
    }

    // Tests a fragment, if there `is_one`, and leaves its marks. Says whether it passed.
    EDDY_INLINE bool run(bool is_one, unsigned slot, float depth) const {
        bool passed = is_one & is_in_front(slot, depth);
        if (Pipeline::has_stencil && is_one)
            passed = is_back ? run_stencil(Pipeline::back(), slot, passed) : run_stencil(Pipeline::front(), slot, passed);
        if (has_depth && Pipeline::writes_depth && passed) memory.template write<depth_attachment>(slot, {bits_of(depth)});
        if (Pass::has_queries && draw.query && passed) atomicAdd(pointer_at<unsigned>(draw.query), 1);
        return passed;
    }

  private:
    static constexpr bool has_depth = TileMemory<Pass>::bytes(depth_attachment);
    TileMemory<Pass>& memory;
    const Draw& draw;
    const bool is_back;

    EDDY_INLINE unsigned bits_of(float depth) const {
        depth = Pipeline::clamps_depth ? clamped(depth, draw.least_depth, draw.most_depth) : clamped(depth, 0, 1);
        return TileMemory<Pass>::bytes(depth_attachment) == 2 ? nearest_integer(depth * 65535) : __float_as_uint(depth);
    }

    EDDY_INLINE bool run_stencil(Stencil face, unsigned slot, bool is_in_front) const {
        auto [reference, compare_mask, write_mask] = draw.stencil[is_back];
        unsigned stored = memory.template read<stencil_attachment>(slot).words[0];
        bool passed = passes(face.compare, reference & compare_mask, stored & compare_mask);
        unsigned after = !passed       ? stencil_after(face.fail, stored, reference)
                         : is_in_front ? stencil_after(face.success, stored, reference)
                                       : stencil_after(face.depth_fail, stored, reference);
        memory.template write<stencil_attachment>(slot, {(after & write_mask) | (stored & ~write_mask)});
        return passed & is_in_front;
    }
};

}  // namespace eddy::graphics
