// __half and __nv_bfloat16 for the host's own compiler, which reads a program's C++ files. They have
// the names and the members of those in `small_float_types.h`, so the two pass as each other.
#pragma once

#include <eddy/vectors.h>
#include <stdint.h>
#include <string.h>

namespace __eddy {

// A neighbouring `float` whose last bit is odd, unless x is exact. Rounding it again does no harm.
inline uint32_t bits_rounded_to_odd(long double x) {
    float nearest = x;
    uint32_t bits;
    memcpy(&bits, &nearest, 4);
    return nearest == x || x != x ? bits : (bits - (x < 0 ? nearest < x : nearest > x)) | 1;
}

inline float from_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, 4);
    return x;
}

}  // namespace __eddy

struct __half {
    _Float16 stored;
    __half() = default;
    __half(long double x) : stored(__eddy::from_bits(__eddy::bits_rounded_to_odd(x))) {}
    operator float() const { return stored; }
};

struct __nv_bfloat16 {
    unsigned short stored;
    __nv_bfloat16() = default;
    __nv_bfloat16(long double x) {
        uint32_t bits = __eddy::bits_rounded_to_odd(x);
        stored = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
    operator float() const { return __eddy::from_bits(uint32_t(stored) << 16); }
};

#define EDDY_PLAIN(T, name)                                                           \
    struct __align__(4) T##2 { T x, y; };                                             \
    inline T __float2##name(float x) { return x; }                                    \
    inline T __float2##name##_rn(float x) { return x; }                               \
    inline T __double2##name(double x) { return x; }                                  \
    inline float __##name##2float(T x) { return x; }                                  \
    inline T##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }            \
    inline float2 __##name##22float2(T##2 a) { return {a.x, a.y}; }
EDDY_PLAIN(__half, half)
EDDY_PLAIN(__nv_bfloat16, bfloat16)
#undef EDDY_PLAIN
