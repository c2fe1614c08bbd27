// The types __half and __nv_bfloat16, alone and in pairs, and their conversions.
#pragma once

#include <eddy/conversions.h>
#include <eddy/vectors.h>

namespace __eddy {

template <class T, Round mode> EDDY_ANYWHERE T to_small(float x) {
    return redirect<mode, uint16_t>(T(x), float(T(x)) > x, float(T(x)) < x);
}

struct HalfFormat {
    using Stored = _Float16;
    EDDY_ANYWHERE static Stored narrow(float x) { return x; }
    EDDY_ANYWHERE static float widen(Stored x) { return x; }
};

struct BrainFormat {
    using Stored = unsigned short;
    EDDY_ANYWHERE static float widen(Stored x) { return bits_as<float>(unsigned(x) << 16); }
    EDDY_ANYWHERE static Stored narrow(float x) {
        unsigned bits = bits_as<unsigned>(x);
        return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};

template <class T> constexpr bool is_narrow_integer = false;
template <> inline constexpr bool is_narrow_integer<char> = true;
template <> inline constexpr bool is_narrow_integer<signed char> = true;
template <> inline constexpr bool is_narrow_integer<unsigned char> = true;
template <> inline constexpr bool is_narrow_integer<short> = true;
template <> inline constexpr bool is_narrow_integer<unsigned short> = true;

}  // namespace __eddy

// What copies to or from a volatile is a template, so that the type stays trivially copyable.
#define EDDY_VOLATILE_COPIES(T, ...)                                                             \
    EDDY_OVERRIDABLE_ANYWHERE T(const volatile T& from) { T& to = *this; __VA_ARGS__; }          \
    EDDY_OVERRIDABLE_ANYWHERE T& operator=(const volatile T& from) { return *this = T(from); }   \
    EDDY_OVERRIDABLE_ANYWHERE volatile T& operator=(T from) volatile {                           \
        volatile T& to = *this;                                                                  \
        __VA_ARGS__;                                                                             \
        return to;                                                                               \
    }

// A cast to `char` or `short` saturates. Any other goes through `float`, which holds every value.
#define EDDY_CASTS(T, Format, qualifiers)                                                        \
    EDDY_ANYWHERE operator T##_raw() qualifiers {                                                \
        return __eddy::bits_as<T##_raw>(__eddy::Format::Stored(stored));                         \
    }                                                                                            \
    EDDY_ANYWHERE operator float() qualifiers { return __eddy::Format::widen(stored); }          \
    template <class To, __eddy::only_if<__eddy::is_narrow_integer<To>, int> = 0>                 \
    EDDY_ANYWHERE operator To() qualifiers {                                                     \
        return __eddy::to_integer<To, __eddy::Round::rz>(__eddy::Format::widen(stored));         \
    }

#define EDDY_TYPES(T, T2, Format)                                                                \
    struct T##_raw { unsigned short x; };                                                        \
    struct __align__(4) T2##_raw { unsigned short x, y; };                                       \
    struct T {                                                                                   \
        __eddy::Format::Stored stored;                                                           \
        T() = default;                                                                           \
        EDDY_ANYWHERE T(float x) : stored(__eddy::Format::narrow(x)) {}                          \
        template <class From, __eddy::only_if<__is_arithmetic(From) || __is_enum(From), int> = 0> \
        EDDY_ANYWHERE T(From x) : T(__eddy::round_to_odd(+x)) {}                                 \
        EDDY_ANYWHERE constexpr T(const T##_raw& raw) : stored(__eddy::bits_as<decltype(stored)>(raw)) {} \
        EDDY_ANYWHERE T(const volatile T##_raw& raw) : T(T##_raw{raw.x}) {}                      \
        EDDY_VOLATILE_COPIES(T, to.stored = from.stored)                                         \
        EDDY_CASTS(T, Format, const)                                                             \
        EDDY_CASTS(T, Format, const volatile)                                                    \
    };                                                                                           \
    struct __align__(4) T2 {                                                                     \
        T x, y;                                                                                  \
        T2() = default;                                                                          \
        EDDY_ANYWHERE constexpr T2(T x, T y) : x(x), y(y) {}                                     \
        EDDY_ANYWHERE constexpr T2(const T2##_raw& raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {} \
        EDDY_VOLATILE_COPIES(T2, to.x = from.x, to.y = from.y)                                   \
        EDDY_ANYWHERE operator T2##_raw() const { return __eddy::bits_as<T2##_raw>(*this); }     \
    };

#define EDDY_WHOLE(mode, T, name, integer, Integer)                              \
    EDDY_OVERRIDABLE_ANYWHERE Integer __##name##2##integer##_##mode(T x) {       \
        return __eddy::to_integer<Integer, __eddy::Round::mode>(float(x));       \
    }                                                                            \
    EDDY_OVERRIDABLE_ANYWHERE T __##integer##2##name##_##mode(Integer x) {       \
        return __eddy::to_small<T, __eddy::Round::mode>(__eddy::round_to_odd(x)); \
    }

#define EDDY_ROUNDING(mode, T, name)                                             \
    EDDY_OVERRIDABLE_ANYWHERE T __float2##name##_##mode(float x) {               \
        return __eddy::to_small<T, __eddy::Round::mode>(x);                      \
    }                                                                            \
    EDDY_WHOLE(mode, T, name, int, int)                                          \
    EDDY_WHOLE(mode, T, name, uint, unsigned)                                    \
    EDDY_WHOLE(mode, T, name, short, short)                                      \
    EDDY_WHOLE(mode, T, name, ushort, unsigned short)                            \
    EDDY_WHOLE(mode, T, name, ll, long long)                                     \
    EDDY_WHOLE(mode, T, name, ull, unsigned long long)

#define EDDY_CONVERT EDDY_OVERRIDABLE_ANYWHERE
#define EDDY_CONVERSIONS(T, T2, name)                                                            \
    EDDY_EACH_ROUNDING(EDDY_ROUNDING, T, name)                                                   \
    EDDY_CONVERT float __##name##2float(T x) { return x; }                                       \
    EDDY_CONVERT T __float2##name(float x) { return x; }                                         \
    EDDY_CONVERT T __double2##name(double x) { return x; }                                       \
    EDDY_CONVERT signed char __##name##2char_rz(T x) { return x; }                               \
    EDDY_CONVERT unsigned char __##name##2uchar_rz(T x) { return x; }                            \
    EDDY_CONVERT short __##name##_as_short(T x) { return __eddy::bits_as<short>(x); }            \
    EDDY_CONVERT unsigned short __##name##_as_ushort(T x) { return T##_raw(x).x; }               \
    EDDY_CONVERT T __short_as_##name(short x) { return __eddy::bits_as<T>(x); }                  \
    EDDY_CONVERT T __ushort_as_##name(unsigned short x) { return __eddy::bits_as<T>(x); }        \
                                                                                                 \
    EDDY_CONVERT T2 __halves2##name##2(T x, T y) { return {x, y}; }                              \
    EDDY_CONVERT T2 __##name##2##name##2(T x) { return {x, x}; }                                 \
    EDDY_CONVERT T2 __float2##name##2_rn(float x) { return {x, x}; }                             \
    EDDY_CONVERT T2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                   \
    EDDY_CONVERT T2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                       \
    EDDY_CONVERT float2 __##name##22float2(T2 a) { return {a.x, a.y}; }                          \
    EDDY_CONVERT float __low2float(T2 a) { return a.x; }                                         \
    EDDY_CONVERT float __high2float(T2 a) { return a.y; }                                        \
    EDDY_CONVERT T __low2##name(T2 a) { return a.x; }                                            \
    EDDY_CONVERT T __high2##name(T2 a) { return a.y; }                                           \
    EDDY_CONVERT T2 __low2##name##2(T2 a) { return {a.x, a.x}; }                                 \
    EDDY_CONVERT T2 __high2##name##2(T2 a) { return {a.y, a.y}; }                                \
    EDDY_CONVERT T2 __lows2##name##2(T2 a, T2 b) { return {a.x, b.x}; }                          \
    EDDY_CONVERT T2 __highs2##name##2(T2 a, T2 b) { return {a.y, b.y}; }                         \
    EDDY_CONVERT T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }

EDDY_TYPES(__half, __half2, HalfFormat)
EDDY_TYPES(__nv_bfloat16, __nv_bfloat162, BrainFormat)
EDDY_CONVERSIONS(__half, __half2, half)
EDDY_CONVERSIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)

#undef EDDY_CONVERSIONS
#undef EDDY_CONVERT
#undef EDDY_ROUNDING
#undef EDDY_WHOLE
#undef EDDY_TYPES
#undef EDDY_CASTS
#undef EDDY_VOLATILE_COPIES
