// One warp draws one tile: every primitive of its bin, in order. Memory sees the tile once.
//
// An *opaque* primitive is only tested at first, and marks the pixels that it wins. Those that still
// have a mark at the end, or when a primitive of another kind comes, are then shaded, once each.
#pragma once

#include "blending.h"
#include "stages.h"
#include "tests.h"

namespace eddy::graphics {

enum class Kind {
    unshaded,  // It changes only depth and stencil.
    opaque,
    tested_early,  // It blends, or has another effect that no later primitive undoes.
    tested_late,   // Its shader has a say in the tests.
};

// Gives the numbers of a bin's primitives, lowest first, and leaves it empty for the next pass.
// The numbers are uniform, so whatever follows from them takes one beat.
class Bin {
  public:
    // -1 after the last.
    EDDY_INLINE int next(const Bins& bins) {
        if (!bits) {
            unsigned* words = bins.of(afresh(blockIdx.x), afresh(blockIdx.y));
            for (; !filled; looked += warpSize) {
                if (looked >= bins.words) return -1;
                __syncwarp();
                filled = __eddy::ballot_of_active(words[min(looked + __eddy::lane_now(), bins.words - 1)] != 0);
                filled &= ~0u >> (32 - min(bins.words - looked, 32u));
            }
            word = looked - warpSize + __builtin_ctz(filled), filled &= filled - 1;
            bits = words[word], words[word] = 0;
        }
        int bit = __builtin_ctz(bits);
        bits &= bits - 1;
        return 32 * word + bit;
    }

  private:
    unsigned looked = 0, filled = 0;  // Words so far, and those of the last `warpSize` that have bits.
    unsigned word = 0, bits = 0;
};

template <class Pass> struct TileState {
    TileMemory<Pass> memory;
    // For each slot, 1 + the number of the opaque primitive that is to be shaded there, or 0.
    alignas(4) uint16_t marks[Pass::has_opaque ? tile_pixels : 2];
    // A slot for each primitive that has marks in each quad.
    uint8_t quads[Pass::has_opaque ? tile_pixels : 4];
};

// `Pass` has the attachments' formats, and `with_pipeline(n, action)` calls `action` with pipeline n.
template <class Pass> class Tile {
  public:
    EDDY_INLINE Tile(TileState<Pass>& state, unsigned target) : state(state), target_address(target) {}

    EDDY_INLINE void draw() {
        Bin bin;
        int number = bin.next(place().target.bins);
        if (number < 0) return state.memory.clear_image(place());

        state.memory.load(place());
        for (;; number = bin.next(place().target.bins)) {
            bool must_shade = number < 0;
            Pass::with_pipeline(place().primitive(max(number, 0)).pipeline,
                                [&](auto pipeline) EDDY_INLINED { must_shade |= pipeline.kind > Kind::opaque; });
            if (Pass::has_opaque && must_shade && has_marks) shade_marks();
            if (number < 0) break;
            Place at = place();
            Pass::with_pipeline(at.primitive(number).pipeline,
                                [&](auto pipeline) EDDY_INLINED { rasterise<decltype(pipeline)>(at, number); });
        }
        __syncwarp();
        state.memory.store(place());
    }

  private:
    static constexpr int warp_quads = warpSize / 4;
    TileState<Pass>& state;
    const unsigned target_address;
    bool has_marks = false;

    // Each step finds its own, so that few registers are in use between the steps.
    EDDY_INLINE Place place() const { return Place(*pointer_at<const Target>(afresh(target_address))); }

    template <class Pipeline> EDDY_INLINE void rasterise(Place at, unsigned number) {
        if (Pipeline::kind == Kind::opaque && !has_marks) clear_marks();
        const Primitive& primitive = at.primitive(number);
        Tests<Pass, Pipeline> tests(state.memory, primitive);
        Plane depth = primitive.depth;
        depth.value = depth.at(at.left() - primitive.left(), at.top() - primitive.top());
        int triangle = 0;
        do {
            int lane = __eddy::lane_now() % 4;
            int2 given = triangle ? primitive.operands(triangle, lane) : int2{primitive.x[lane], primitive.y[lane]};
            __syncwarp();
            begin_triangle(given.x, given.y, at.column | at.row << 16);
            for (int quads = quads_left(); quads > 0; quads -= warp_quads) {
                Pixel pixel = next_quads();
                take<Pipeline>(at, number, tests, pixel, depth.at(pixel.x(), pixel.y()));
                __syncwarp();
            }
        } while (++triangle < primitive.triangles);
    }

    // What becomes of one pixel from the rasteriser.
    template <class Pipeline>
    EDDY_INLINE void take(Place at, unsigned number, const Tests<Pass, Pipeline>& tests, Pixel pixel, float depth) {
        unsigned slot = pixel.slot();
        bool is_live = pixel.is_covered();
        for (int n = 0; n < Pipeline::clip_distances; n++) {
            Fragment<Pipeline::varyings> here(at.primitive(number), at.left() + pixel.x(), at.top() + pixel.y(), true);
            is_live &= here.clip_distance(n) >= 0;
        }
        if (Pipeline::kind != Kind::tested_late) is_live = tests.run(is_live, slot, depth);
        else if (Pipeline::may_reject_early) is_live &= tests.is_in_front(slot, depth);

        if (Pipeline::kind == Kind::opaque && is_live) state.marks[slot] = number + 1;
        if constexpr (Pipeline::kind > Kind::opaque) {
            __syncwarp();
            bool quad_is_live = __eddy::ballot_of_active(is_live) >> (threadIdx.x & ~3) & 0xF;
            if (!quad_is_live) return;
            const Primitive& primitive = at.primitive(number);
            auto fragment = shaded<Pipeline>(at, primitive, at.left() + pixel.x(), at.top() + pixel.y(), is_live);
            is_live &= !fragment.discarded;
            if (Pipeline::kind == Kind::tested_late)
                is_live = tests.run(is_live, slot, Pipeline::shader_writes_depth ? fragment.depth : depth);
            if (is_live) write_colours<Pass, Pipeline>(state.memory, slot, fragment.colours, primitive);
        }
    }

    template <class Pipeline>
    EDDY_INLINE auto shaded(Place at, const Primitive& primitive, int x, int y, bool is_live) const {
        Fragment<Pipeline::varyings> fragment(primitive, x, y, !is_live);
        Pipeline::shade(fragment);
        if (const Target& target = at.target; Pass::counts_overdraw && is_live)
            pointer_at<unsigned>(target.overdraw)[(y - target.top) * (target.right - target.left) + x - target.left]++;
        return fragment;
    }

    EDDY_INLINE void clear_marks() {
        unsigned* own = (unsigned*)state.marks + __eddy::lane_now();
        for (int pair = 0; pair < tile_pixels / 2; pair += warpSize) own[pair] = 0;
        has_marks = true;
    }

    // Lists the first slot that each primitive has in each quad. Gives their number.
    EDDY_INLINE unsigned list_marked_quads() {
        unsigned count = 0, lane = __eddy::lane_now(), lower_lanes = ~(~0u << lane);
        auto list = [&](unsigned slot, bool is_first) EDDY_INLINED {
            unsigned firsts = __eddy::ballot_of_active(is_first);
            if (is_first) state.quads[count + __popc(firsts & lower_lanes)] = slot;
            count += __popc(firsts);
            __syncwarp();
        };
        __syncwarp();
#pragma nounroll
        for (unsigned first = 0; first < tile_pixels; first += 4 * warpSize) {  // A quad for each lane.
            unsigned slot = first + 4 * lane, a = state.marks[slot], b = state.marks[slot + 1];
            unsigned c = state.marks[slot + 2], d = state.marks[slot + 3];
            list(slot, a);
            if (!__eddy::ballot_of_active((a ^ b) | (a ^ c) | (a ^ d))) continue;
            list(slot + 1, min(b, b ^ a));  // The least is zero if any is.
            list(slot + 2, min(min(c, c ^ a), c ^ b));
            list(slot + 3, min(min(d, d ^ a), min(d ^ b, d ^ c)));
        }
        return count;
    }

    // Quads of different primitives share a warp, so small triangles leave few lanes idle.
    EDDY_INLINE void shade_marks() {
        unsigned last = list_marked_quads() - 1, lane = __eddy::lane_now(), corner = lane % 4;
        Place at = place();
        int left = at.left() + corner % 2, top = at.top() + corner / 2;
        for (int first = 0; first <= int(last); first += warp_quads) {
            // Lanes past the last quad repeat it, which keeps the warp whole and its constants uniform.
            unsigned listed = first + lane / 4, leader = state.quads[min(listed, last)];
            unsigned mark = state.marks[leader], slot = (leader & ~3) + corner;
            bool is_live = (state.marks[slot] == mark) & (listed <= last);
            const Primitive& primitive = at.primitive(mark - 1);
            Pass::with_pipeline(primitive.pipeline, [&](auto pipeline) EDDY_INLINED {
                using Pipeline = decltype(pipeline);
                if constexpr (Pipeline::kind == Kind::opaque) {
                    auto fragment = shaded<Pipeline>(at, primitive, left + quad_x(leader), top + quad_y(leader), is_live);
                    if (is_live) write_colours<Pass, Pipeline>(state.memory, slot, fragment.colours, primitive);
                }
            });
            __syncwarp();
        }
        has_marks = false;
    }
};

template <class Pass> EDDY_INLINE void draw_tile(unsigned target) {
    __shared__ TileState<Pass> state;
    Tile<Pass>(state, target).draw();
}

}  // namespace eddy::graphics
