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
    EDDY_INLINE Bin(unsigned* words, unsigned count) : words(words), count(count) {}

    // -1 after the last.
    EDDY_INLINE int next() {
        while (!bits) {
            while (!filled) {
                if (looked >= count) return -1;
                __syncwarp();
                filled = __eddy::ballot_of_active(words[min(looked + threadIdx.x, count - 1)] != 0);
                filled &= ~0u >> (32 - min(count - looked, 32u));
                looked += warpSize;
            }
            word = looked - warpSize + __ffs(filled) - 1, filled &= filled - 1;
            bits = words[word], words[word] = 0;
        }
        int bit = __ffs(bits) - 1;
        bits &= bits - 1;
        return 32 * word + bit;
    }

  private:
    unsigned *words, count;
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
    EDDY_INLINE Tile(TileState<Pass>& state, const Target& target, const Bins& bins)
        : state(state), target(target), bins(bins), column(bins.first_column + blockIdx.x),
          row(bins.first_row + blockIdx.y), left(column * tile_side), top(row * tile_side) {}

    EDDY_INLINE void draw() {
        Bin bin(bins.of(column, row), bins.words);
        int number = bin.next();
        if (number < 0) return state.memory.clear_image(target, left, top);

        state.memory.load(target, left, top);
        for (;; number = bin.next()) {
            const Primitive& primitive = primitive_of(max(number, 0));
            bool must_shade = number < 0;
            Pass::with_pipeline(primitive.pipeline, [&](auto pipeline) { must_shade |= pipeline.kind > Kind::opaque; });
            if (Pass::has_opaque && must_shade && has_marks) shade_marks();
            if (number < 0) break;
            Pass::with_pipeline(primitive.pipeline, [&](auto pipeline) { rasterise<decltype(pipeline)>(primitive, number); });
        }
        __syncwarp();
        state.memory.store(target, left, top);
    }

  private:
    static constexpr int warp_quads = warpSize / 4;
    TileState<Pass>& state;
    const Target& target;
    const Bins& bins;
    const int column, row, left, top;
    bool has_marks = false;

    EDDY_INLINE const Primitive& primitive_of(unsigned number) const {
        return pointer_at<const Primitive>(bins.primitives)[number];
    }

    template <class Pipeline> EDDY_INLINE void rasterise(const Primitive& primitive, unsigned number) {
        if (Pipeline::kind == Kind::opaque && !has_marks) clear_marks();
        Tests<Pass, Pipeline> tests(state.memory, primitive);
        Plane depth = primitive.depth;
        int across = left - primitive.left(), down = top - primitive.top(), lane = threadIdx.x % 4;
        int triangles = primitive.triangles;
        for (int triangle = 0; triangle < triangles; triangle++) {
            int2 given = triangle ? primitive.operands(triangle, lane) : int2{primitive.x[lane], primitive.y[lane]};
            __syncwarp();
            begin_triangle(given.x, given.y, column | row << 16);
            for (int quads = quads_left(); quads > 0; quads -= warp_quads) {
                Pixel pixel = next_quads();
                take<Pipeline>(primitive, number, tests, pixel, depth.at(across + pixel.x(), down + pixel.y()));
                __syncwarp();
            }
        }
    }

    // What becomes of one pixel from the rasteriser.
    template <class Pipeline>
    EDDY_INLINE void take(const Primitive& primitive, unsigned number, const Tests<Pass, Pipeline>& tests,
                          Pixel pixel, float depth) {
        unsigned slot = pixel.slot();
        bool is_live = pixel.is_covered();
        if (Pipeline::kind != Kind::tested_late) is_live = tests.run(is_live, slot, depth);
        else if (Pipeline::may_reject_early) is_live &= tests.is_in_front(slot, depth);

        if (Pipeline::kind == Kind::opaque && is_live) state.marks[slot] = number + 1;
        if constexpr (Pipeline::kind > Kind::opaque) {
            __syncwarp();
            bool quad_is_live = __eddy::ballot_of_active(is_live) >> (threadIdx.x & ~3) & 0xF;
            if (!quad_is_live) return;
            auto fragment = shaded<Pipeline>(primitive, pixel.x(), pixel.y(), is_live);
            is_live &= !fragment.discarded;
            if (Pipeline::kind == Kind::tested_late)
                is_live = tests.run(is_live, slot, Pipeline::shader_writes_depth ? fragment.depth : depth);
            if (is_live) write_colours<Pass, Pipeline>(state.memory, slot, fragment.colours, primitive);
        }
    }

    template <class Pipeline> EDDY_INLINE auto shaded(const Primitive& primitive, int x, int y, bool is_live) const {
        Fragment<Pipeline::varyings> fragment(primitive, left + x, top + y, !is_live);
        Pipeline::shade(fragment);
        if (Pass::counts_overdraw && is_live) {
            unsigned pixel = (fragment.y - target.top) * (target.right - target.left) + fragment.x - target.left;
            pointer_at<unsigned>(target.overdraw)[pixel]++;
        }
        return fragment;
    }

    EDDY_INLINE void clear_marks() {
        for (int pair = 0; pair < tile_pixels / 2; pair += warpSize) ((unsigned*)state.marks)[pair + threadIdx.x] = 0;
        has_marks = true;
    }

    // Lists the first slot that each primitive has in each quad. Gives their number.
    EDDY_INLINE unsigned list_marked_quads() {
        unsigned count = 0, lane = threadIdx.x, corner = lane % 4;
        // The corners before its own. Corner 0 has none, and looks at itself.
        unsigned before[] = {lane - corner, lane - corner + (corner > 1), lane - corner + 2 * (corner > 2)};
        __syncwarp();
#pragma unroll 8
        for (unsigned first = 0; first < tile_pixels; first += warpSize) {
            const uint16_t* marks = state.marks + first;
            unsigned own = marks[lane];
            bool is_new = (own != marks[before[0]]) & (own != marks[before[1]]) & (own != marks[before[2]]);
            bool is_first = (own != 0) & (is_new | (corner == 0));
            unsigned firsts = __eddy::ballot_of_active(is_first);
            if (is_first) state.quads[count + __popc(firsts & ~(~0u << lane))] = first + lane;
            count += __popc(firsts);
            __syncwarp();
        }
        return count;
    }

    // Quads of different primitives share a warp, so small triangles leave few lanes idle.
    EDDY_INLINE void shade_marks() {
        unsigned count = list_marked_quads();
        for (unsigned first = 0; first < count; first += warp_quads) {
            // Lanes past the last quad repeat it, which keeps the warp whole and its constants uniform.
            unsigned place = first + threadIdx.x / 4, leader = state.quads[min(place, count - 1)];
            unsigned mark = state.marks[leader], slot = (leader & ~3) + threadIdx.x % 4;
            bool is_live = (state.marks[slot] == mark) & (place < count);
            const Primitive& primitive = primitive_of(mark - 1);
            Pass::with_pipeline(primitive.pipeline, [&](auto pipeline) {
                using Pipeline = decltype(pipeline);
                if constexpr (Pipeline::kind == Kind::opaque) {
                    auto fragment = shaded<Pipeline>(primitive, x_of(slot), y_of(slot), is_live);
                    if (is_live) write_colours<Pass, Pipeline>(state.memory, slot, fragment.colours, primitive);
                }
            });
            __syncwarp();
        }
        has_marks = false;
    }
};

template <class Pass> EDDY_INLINE void draw_tile(const Target& target, const Bins& bins) {
    __shared__ TileState<Pass> state;
    Tile<Pass>(state, target, bins).draw();
}

}  // namespace eddy::graphics
