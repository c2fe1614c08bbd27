// What the operations along an axis share.
//
// An array is seen as [outer][length][inner], and a *line* is the `length` elements that have the
// same first and last index. A long line may be cut into segments. A *team* of TEAM threads works
// on each segment: one thread, one warp or a whole block. The host defines TEAM.
#pragma once

#include "butterfly.h"
#include "elements.h"

struct Lines {
    int length, inner;
    int segments, segment_length;  // Of each line. The last segment may be shorter.
    int teams;                     // outer * segments * inner
};

struct Segment {
    __device__ Segment(Lines lines) : stride(lines.inner) {
        unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
        team = thread / TEAM;
        rank = thread % TEAM;
        exists = team < lines.teams;

        unsigned row = team / lines.inner, outer = row / lines.segments;
        start = (row - outer * lines.segments) * lines.segment_length;
        length = min(lines.segment_length, lines.length - start);
        first = (outer * lines.length + start) * lines.inner + (team - row * lines.inner);
    }

    // Where element i of the segment lies in the array.
    __device__ int operator[](int i) const { return first + i * stride; }

    unsigned team;  // Also this segment's index in an array [outer][segments][inner].
    int rank;       // Of this thread in its team.
    int start;      // Of this segment in its line.
    int length, first, stride;
    bool exists;  // The last block may have spare teams.
};

struct Sum {
    template <class V> __device__ V operator()(V a, V b) const { return a + b; }
};

// As NumPy's: a NaN wins.
struct Maximum {
    template <class V> __device__ V operator()(V a, V b) const {
        return a != a || b != b ? a + b : max(a, b);
    }
};

// Combines one value from each thread of a team, and gives them all the result.
template <class V, class Combine> __device__ V across_team(V value, Combine combine) {
    constexpr int LANES = TEAM < warpSize ? TEAM : warpSize, WARPS = TEAM / LANES;
    value = butterfly<LANES>(value, combine);

    if constexpr (WARPS > 1) {
        __shared__ V of_warp[WARPS];
        of_warp[threadIdx.x / warpSize] = value;
        __syncthreads();
        value = of_warp[0];
        for (int warp = 1; warp < WARPS; warp++) value = combine(value, of_warp[warp]);
        __syncthreads();
    }
    return value;
}

// The sum of term(i) over a whole line, for each thread of its team. The terms are finite floats.
//
// In a long line a term is small beside the sum so far, and most of it would be rounded away. So
// terms are added in short runs, and Kahan's method adds what one run lost to the next.
template <class Term> __device__ Wide sum_along(Segment line, Term term) {
    constexpr int RUN = 16;
    Wide sum = 0, lost = 0;
    for (int i = line.rank; i < line.length;) {
        Wide run = 0;
        for (int end = min(i + RUN * TEAM, line.length); i < end; i += TEAM) run += term(i);
        run += lost;
        Wide next = sum + run;
        lost = run - (next - sum);
        sum = next;
    }
    return across_team(sum, Sum());
}
