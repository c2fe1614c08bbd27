// __half and __nv_bfloat16 for the host's own compiler, which reads a program's C++ files. They have
// the names and the members of those in `small_float_types.h`, so the two pass as each other.
#pragma once

#include <eddy/vectors.h>
#include <math.h>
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

// As on the device, it saturates, and gives 0 for a NaN.
inline int to_int(float whole) {
    return whole != whole ? 0 : whole < INT32_MIN ? INT32_MIN : -whole <= INT32_MIN ? INT32_MAX : int(whole);
}

template <class U, class T> struct Exactly {};
template <class T> struct Exactly<T, T> { typedef T type; };

}  // namespace __eddy

struct __half_raw { unsigned short x; };
struct __nv_bfloat16_raw { unsigned short x; };

struct __half {
    _Float16 stored;
    __half() = default;
    __half(long double x) : stored(__eddy::from_bits(__eddy::bits_rounded_to_odd(x))) {}
    __half(__half_raw raw) { memcpy(&stored, &raw, 2); }
    operator float() const { return stored; }
    operator __half_raw() const {
        __half_raw raw;
        memcpy(&raw, &stored, 2);
        return raw;
    }
};

struct __nv_bfloat16 {
    unsigned short stored;
    __nv_bfloat16() = default;
    __nv_bfloat16(long double x) {
        uint32_t bits = __eddy::bits_rounded_to_odd(x);
        stored = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
    __nv_bfloat16(__nv_bfloat16_raw raw) : stored(raw.x) {}
    operator float() const { return __eddy::from_bits(uint32_t(stored) << 16); }
    operator __nv_bfloat16_raw() const { return {stored}; }
};

// Both operands must be small floats, so that one with another type is computed in `float`.
// The arithmetic is templates, so that it gives way to a program's own: see `overridable.h`.
#define EDDY_OPERATOR(T, op, name)                                                              \
    template <class U> typename __eddy::Exactly<U, T>::type operator op(U a, U b) {             \
        return float(a) op float(b);                                                            \
    }                                                                                           \
    template <int = 0> T& operator op##=(T& a, T b) { return a = a op b; }                      \
    template <int = 0> T name(T a, T b) { return a op b; }

#define EDDY_PLAIN(T, name)                                                                     \
    struct __align__(4) T##2 { T x, y; };                                                       \
    EDDY_OPERATOR(T, +, __hadd)                                                                 \
    EDDY_OPERATOR(T, -, __hsub)                                                                 \
    EDDY_OPERATOR(T, *, __hmul)                                                                 \
    EDDY_OPERATOR(T, /, __hdiv)                                                                 \
    template <int = 0> T operator-(T a) { return -float(a); }                                   \
    template <int = 0> T& operator++(T& a) { return a += 1; }                                   \
    template <int = 0> T& operator--(T& a) { return a -= 1; }                                   \
    template <int = 0> T operator++(T& a, int) { T old = a; ++a; return old; }                  \
    template <int = 0> T operator--(T& a, int) { T old = a; --a; return old; }                  \
    inline T __float2##name(float x) { return x; }                                              \
    inline T __float2##name##_rn(float x) { return x; }                                         \
    inline T __double2##name(double x) { return x; }                                            \
    inline T __int2##name##_rn(int x) { return x; }                                             \
    inline float __##name##2float(T x) { return x; }                                            \
    inline int __##name##2int_rn(T x) { return __eddy::to_int(nearbyintf(x)); }                 \
    inline int __##name##2int_rz(T x) { return __eddy::to_int(x); }                             \
    inline T __ushort_as_##name(unsigned short x) { return T##_raw{x}; }                        \
    inline unsigned short __##name##_as_ushort(T x) { return T##_raw(x).x; }                    \
    template <int = 0> T##2 make_##name##2(T x, T y) { return {x, y}; }                         \
    inline T##2 __float2##name##2_rn(float x) { return {x, x}; }                                \
    inline T##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                      \
    inline float2 __##name##22float2(T##2 a) { return {a.x, a.y}; }                             \
    inline float __low2float(T##2 a) { return a.x; }                                            \
    inline float __high2float(T##2 a) { return a.y; }
EDDY_PLAIN(__half, half)
EDDY_PLAIN(__nv_bfloat16, bfloat16)
#undef EDDY_PLAIN
#undef EDDY_OPERATOR
