// The online softmax of attention. In attention.cu a thread has one query, whose scores are a column of
// accumulators, so it needs no other thread.
#pragma once

#include <eddy/matrix.h>

#include "attention.h"
#include "drain.h"

constexpr int GRANULE = warpSize > eddy::matrix_dim ? warpSize : eddy::matrix_dim;
constexpr int COLUMNS = (QUERIES + GRANULE - 1) / GRANULE * GRANULE;
constexpr int VALUE_COLUMNS = (VALUES + GRANULE - 1) / GRANULE * GRANULE;
constexpr int GROUP = KEYS < 8 ? KEYS : 8;  // Scores that a thread works on side by side.

// A weight may reach 2^HEADROOM before the reference moves. FP16 holds that, and the outputs then
// seldom need rescaling.
constexpr float HEADROOM = 14;

// A block of one warp starts a softmax while the array still adds the step before to its outputs. In
// a larger one, only the first warp could wait for that before a rescaling.
constexpr bool OVERLAPS = QUERIES <= warpSize;

__shared__ float factors[COLUMNS];  // For the rows of the outputs.

// Of the block's queries, the first that this thread's warp has.
EDDY_INLINE int first_of_warp() { return QUERIES > warpSize ? warp_index() * warpSize : 0; }

// `keeps ? x : otherwise`, with no branch.
EDDY_INLINE float kept(float x, bool keeps, float otherwise) {
    int bits = -keeps;
    hide(bits);
    return __int_as_float(__float_as_int(x) & bits | __float_as_int(otherwise) & ~bits);
}

// Those of a warp's outputs whose bits are set in `rows`.
template <class Change> EDDY_INLINE void change_rows(Sums outputs, unsigned rows, Change change) {
    for (__syncwarp(); rows; rows &= rows - 1) {
        int row = __ffs(rows) - 1;
#pragma unroll
        for (int x = 0; x < VALUE_COLUMNS; x += warpSize)
            outputs.store(row, x, change(row, outputs.load(row, x)));
    }
}

// 2^x to 1 part in 10^4 or better, which is finer than FP16.
EDDY_INLINE float power_of_two(float x) {
#if EDDY_SFU
    return exp2f(x);
#else
    // One conversion gives the exponent field and the fraction. It saturates: to 0 below, and to
    // -inf for a NaN.
    constexpr float OCTAVE = 0x1p23f;
    unsigned bits;
    asm("fcvt.wu.s %0, %1, rtz" : "=r"(bits) : "f"(fmaf(x, OCTAVE, 127 * OCTAVE)));
    float f = int(bits & 0x007fffff), power = __uint_as_float(bits & 0xff800000);
    constexpr float c1 = 0.69511678f / OCTAVE, c2 = 0.22764499f / (OCTAVE * OCTAVE);
    constexpr float c3 = 0.07706704f / (OCTAVE * OCTAVE * OCTAVE);
    return power * fmaf(fmaf(fmaf(c3, f, c2), f, c1), f, 1);
#endif
}

// The scores of a query for `count` keys, of which it sees the first `visible`.
struct Step {
    Sums scores;
    const MASK_TYPE* mask;
    int count, visible;
};

// As far as the keys have been seen.
struct Softmax {
    float scale;
    float reference = -FLT_MAX;  // The score whose weight is 1.
    float total = 0;

    // The octaves of weight for each unit of score. With a mask, scores are scaled already.
    EDDY_INLINE float rate() const { return (MASKED ? 1 : scale) * 1.442695f; }

    EDDY_INLINE float weight(float score) const { return power_of_two((score - reference) * rate()); }

    // Takes in `count` more keys. Most often the reference can stay, and one pass is enough.
    // `outputs` has a row for each query of the warp that has any yet.
    template <bool clipped>
    EDDY_INLINE void add(Step step, half* weights, Sums outputs, bool is_query) {
        if (!outputs.rows) reference = fmaxf(reference, weigh<clipped, false>(step, weights).top);
        while (true) {
            auto [top, sum] = weigh<clipped, true>(step, weights);
            bool overflows = is_query & ((top - reference) * rate() > HEADROOM);
            unsigned moving = __ballot(overflows);
            if (!moving) return void(total += sum);
            float old = reference;
            reference = fmaxf(old, kept(top, overflows, -INFINITY));
            total *= factors[threadIdx.x] = weight(old);
            if (OVERLAPS) eddy::wait_multiplies();
            const float* own = factors + first_of_warp();
            change_rows(outputs, moving, [&](int row, float sum) { return sum * own[row]; });
        }
    }

    struct Weighed {
        float top, sum;
    };

    // With `clipped`, the scores from `visible` on, which may hold anything, count as -inf.
    template <bool clipped, bool stores> EDDY_INLINE Weighed weigh(Step step, half* weights) const {
        float top = -INFINITY, sum = 0;
#pragma nounroll
        for (int first = 0; first < step.count; first += GROUP) {
            float scores[GROUP], group[GROUP];
#pragma unroll
            for (int i = 0; i < GROUP; i++) scores[i] = step.scores.load(first + i, 0);
#pragma unroll
            for (int i = 0; i < GROUP; i++) {
                if (MASKED) scores[i] = fmaf(scores[i], scale, bias(step.mask[first + i]));
                if (clipped) scores[i] = kept(scores[i], first + i < step.visible, -INFINITY);
                half rounded = weight(scores[i]);
                if (stores) weights[(first + i) * COLUMNS] = rounded;
                group[i] = rounded;  // So that the weights which the array takes add up to the total.
            }
            top = fmaxf(top, combined(scores, [](float a, float b) { return fmaxf(a, b); }));
            sum += combined(group, [](float a, float b) { return a + b; });
        }
        return {top, sum};
    }

    // As a tree, so that few steps wait for the one before.
    template <class Both> static EDDY_INLINE float combined(float (&group)[GROUP], Both both) {
#pragma unroll
        for (int gap = GROUP / 2; gap > 0; gap /= 2)
#pragma unroll
            for (int i = 0; i < gap; i++) group[i] = both(group[i], group[i + gap]);
        return group[0];
    }
};
