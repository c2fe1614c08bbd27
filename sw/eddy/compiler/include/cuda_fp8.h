// The 8-bit floats E4M3 and E5M2, alone and in twos and fours. They convert, and have no arithmetic.
#pragma once

#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned int __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace __eddy::fp8 {

// Rounds the bits of a float or a double to nearest even. E4M3 has no infinity, and one NaN.
template <class Bits>
EDDY_ANYWHERE unsigned char narrow(Bits bits, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    constexpr int width = 8 * sizeof(Bits), point = width == 32 ? 23 : 52, bias = width == 32 ? 127 : 1023;
    int fraction_bits = kind == __NV_E4M3 ? 3 : 2, least = bias - (kind == __NV_E4M3 ? 6 : 14);
    unsigned sign = bits >> (width - 8) & 0x80, largest = kind == __NV_E4M3 ? 0x7e : 0x7b;
    Bits one = Bits(1) << point, size = bits << 1 >> 1;
    if (size > (2 * bias + 1) * one) return 0x7f;

    int field = size >> point, dropped = point - fraction_bits + (field < least ? least - field : 0);
    if (dropped > point + 1) return sign;
    Bits scaled = field < least ? one | size % one : size - (least - 1) * one;
    Bits code = (scaled + (Bits(1) << (dropped - 1)) - 1 + (scaled >> dropped & 1)) >> dropped;
    return sign | (code <= largest ? code : largest + (saturation == __NV_NOSAT));
}

// Gives the bits of a half, which holds every value of both.
EDDY_ANYWHERE unsigned short widen(unsigned char code, __nv_fp8_interpretation_t kind) {
    unsigned sign = (code & 0x80) << 8, size = code & 0x7f;
    if (size > (kind == __NV_E4M3 ? 0x7e : 0x7c)) return 0x7fff;
    if (kind == __NV_E5M2) return code << 8;
    if (size >= 8) return sign | (size + (8 << 3)) << 7;
    return sign | __half_raw(__half(size * 0x1p-9f)).x;
}

}  // namespace __eddy::fp8

#define EDDY_NARROW(name, T, T2, value, second)                                                   \
    EDDY_ANYWHERE __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(                                    \
        T x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {                      \
        return __eddy::fp8::narrow(value, saturation, kind);                                      \
    }                                                                                             \
    EDDY_ANYWHERE __nv_fp8x2_storage_t __nv_cvt_##second##_to_fp8x2(                              \
        T2 a, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {                     \
        return __nv_cvt_##name##_to_fp8(T{a.x}, saturation, kind) |                               \
               __nv_cvt_##name##_to_fp8(T{a.y}, saturation, kind) << 8;                           \
    }
EDDY_NARROW(double, double, double2, __eddy::bits_as<uint64_t>(x), double2)
EDDY_NARROW(float, float, float2, __eddy::bits_as<unsigned>(x), float2)
EDDY_NARROW(halfraw, __half_raw, __half2_raw, __eddy::bits_as<unsigned>(float(__half(x))), halfraw2)
EDDY_NARROW(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, unsigned(x.x) << 16, bfloat16raw2)
#undef EDDY_NARROW

EDDY_ANYWHERE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind) {
    return {__eddy::fp8::widen(x, kind)};
}
EDDY_ANYWHERE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t kind) {
    return {__eddy::fp8::widen(x, kind), __eddy::fp8::widen(x >> 8, kind)};
}

// A constructor saturates. So does a cast to an integer, where a NaN gives what `float`'s would.
#define EDDY_FP8(name, kind)                                                                      \
    struct __nv_fp8_##name {                                                                      \
        __nv_fp8_storage_t __x;                                                                   \
        __nv_fp8_##name() = default;                                                              \
        EDDY_ANYWHERE explicit __nv_fp8_##name(double x)                                          \
            : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, kind)) {}                             \
        template <class T, __eddy::only_if<__is_convertible(T, float), int> = 0>                  \
        EDDY_ANYWHERE explicit __nv_fp8_##name(T x)                                               \
            : __x(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, kind)) {}                              \
        EDDY_ANYWHERE explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, kind); } \
        EDDY_ANYWHERE explicit operator __nv_bfloat16() const { return float(*this); }            \
        template <class T, __eddy::only_if<__is_arithmetic(T), int> = 0>                          \
        EDDY_ANYWHERE explicit operator T() const { return T(operator __half()); }                \
    };                                                                                            \
    struct __nv_fp8x2_##name {                                                                    \
        __nv_fp8x2_storage_t __x;                                                                 \
        __nv_fp8x2_##name() = default;                                                            \
        template <class Pair, class = decltype(Pair::y)>                                          \
        EDDY_ANYWHERE explicit __nv_fp8x2_##name(Pair a)                                          \
            : __x(__nv_fp8_##name(a.x).__x | __nv_fp8_##name(a.y).__x << 8) {}                    \
        EDDY_ANYWHERE explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, kind); } \
        EDDY_ANYWHERE explicit operator float2() const { return __half22float2(operator __half2()); } \
    };                                                                                            \
    struct __nv_fp8x4_##name {                                                                    \
        __nv_fp8x4_storage_t __x;                                                                 \
        __nv_fp8x4_##name() = default;                                                            \
        template <class Pair> EDDY_ANYWHERE explicit __nv_fp8x4_##name(Pair low, Pair high)       \
            : __x(__nv_fp8x2_##name(low).__x | unsigned(__nv_fp8x2_##name(high).__x) << 16) {}    \
        EDDY_ANYWHERE explicit __nv_fp8x4_##name(float4 a)                                        \
            : __nv_fp8x4_##name(float2{a.x, a.y}, float2{a.z, a.w}) {}                            \
        EDDY_ANYWHERE explicit __nv_fp8x4_##name(double4 a)                                       \
            : __nv_fp8x4_##name(double2{a.x, a.y}, double2{a.z, a.w}) {}                          \
        EDDY_ANYWHERE explicit operator float4() const {                                          \
            __half2 low = __nv_cvt_fp8x2_to_halfraw2(__x, kind);                                  \
            __half2 high = __nv_cvt_fp8x2_to_halfraw2(__x >> 16, kind);                           \
            return {low.x, low.y, high.x, high.y};                                                \
        }                                                                                         \
    };
EDDY_FP8(e4m3, __NV_E4M3)
EDDY_FP8(e5m2, __NV_E5M2)
#undef EDDY_FP8
