// How lanes wait for each other before a derivative. `quads.py` places the calls.
//
// `join` sets a lane's level, and holds it until no lane is deeper. No forced turn overrides that.
// Each construct that has derivatives inside takes two levels, deeper than those around it: its lanes
// run at the second, and wait at the first. So they wait for all that are still on their way in that
// construct, and never for one that has left it. The deepest lanes can always go on, so nothing hangs.
#pragma once

#include <eddy/language.h>

namespace eddy::spirv {

class Quad {
  public:
    EDDY_INLINE void begin() { asm volatile("split %0, zero\n\tsplit zero, zero" : "=r"(outside)); }

    // The whole shader has the depth 0.
    EDDY_INLINE void meet(int depth) const { asm volatile("join %0\n\tsplit zero, zero" ::"r"(waiting(depth))); }
    EDDY_INLINE void enter(int depth) const {
        asm volatile("join %0\n\tjoin %1" ::"r"(waiting(depth - 1)), "r"(running(depth)));
    }
    EDDY_INLINE void leave(int depth) const { asm volatile("join %0" ::"r"(running(depth - 1))); }

  private:
    unsigned outside;  // The level before the shader.

    EDDY_INLINE unsigned waiting(int depth) const { return outside + 2 * depth + 1; }
    EDDY_INLINE unsigned running(int depth) const { return waiting(depth) + 1; }
};

// The value of lane 0, 1 or 2 of the quad. `volatile` keeps the shuffle behind `meet`.
EDDY_INLINE float of_corner(unsigned corner, float value) {
    unsigned bits = __eddy::bits_as<unsigned>(value), lane = threadIdx.x % warpSize / 4 * 4 + corner, other;
    asm volatile("shfl.idx %0, %1, %2" : "=r"(other) : "r"(bits), "r"(lane | (EDDY_LANES - 1) << 6));
    return __eddy::bits_as<float>(other);
}

EDDY_INLINE bool all_active(bool holds) { return !__eddy::ballot_of_active(!holds); }

}  // namespace eddy::spirv
