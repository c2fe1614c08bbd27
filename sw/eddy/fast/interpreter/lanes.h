// A value in every lane, and sets of lanes as the bits of a word.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using i32 = int;
using i64 = long long;

#include "constants.h"  // Written by tables.py.

// The function that executes an instruction inlines all of these, so that its `switch` goes and
// its loops over the lanes become the host's vector instructions.
#define INLINE [[gnu::always_inline]] inline

constexpr u32 ALL_LANES = u32((1ull << LANES) - 1);

template <class T> INLINE T min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T max(T a, T b) { return a < b ? b : a; }
INLINE u32 sign_extend(u32 value, u32 bits) { return i32(value << (32 - bits)) >> (32 - bits); }
INLINE float as_float(u32 bits) { return __builtin_bit_cast(float, bits); }
INLINE u32 as_bits(float value) { return __builtin_bit_cast(u32, value); }

INLINE bool has(u32 mask, u32 lane) { return mask & 1u << lane; }
INLINE u32 lowest(u32 mask) { return __builtin_ctz(mask); }
INLINE u32 highest(u32 mask) { return 31 - __builtin_clz(mask); }

// Every lane at once, active or not. No lane may depend on what another one writes.
INLINE void each_lane(auto action) {
#pragma clang loop vectorize(assume_safety) vectorize_width(LANES) unroll(disable)
    for (u32 lane = 0; lane < LANES; lane++) [[clang::always_inline]]
        action(lane);
}

// The lanes of a mask, one after the other, lowest first.
INLINE void each_of(u32 mask, auto action) {
    for (; mask; mask &= mask - 1) action(lowest(mask));
}

struct alignas(4 * LANES < 64 ? 4 * LANES : 64) Words {
    u32 lanes[LANES];

    INLINE u32& operator[](u32 lane) { return lanes[lane]; }
    INLINE u32 operator[](u32 lane) const { return lanes[lane]; }

    INLINE void merge(u32 mask, const Words& other) {
        each_lane([&](u32 lane) {
            u32 chosen = has(mask, lane) ? ~0u : 0;
            lanes[lane] = (other[lane] & chosen) | (lanes[lane] & ~chosen);
        });
    }
};

struct Longs {
    u64 lanes[LANES];

    INLINE u64& operator[](u32 lane) { return lanes[lane]; }
    INLINE u64 operator[](u32 lane) const { return lanes[lane]; }
};

INLINE Words words_of(auto value) {
    Words words;
    each_lane([&](u32 lane) { [[clang::always_inline]] words[lane] = value(lane); });
    return words;
}

INLINE Words broadcast(u32 value) {
    return words_of([&](u32) { return value; });
}

INLINE u32 mask_of(auto condition) {
    u32 mask = 0;
    each_lane([&](u32 lane) { [[clang::always_inline]] mask |= condition(lane) ? 1u << lane : 0; });
    return mask;
}
