// Conversions between numbers, with a chosen rounding. Each is defined for every operand.
#pragma once

#include <eddy/math.h>
#include <eddy/overridable.h>

#pragma float_control(push)
#pragma clang fp contract(off)

namespace __eddy {

// CUDA's suffixes: to nearest even, towards zero, down and up. The numbers are RISC-V's.
enum class Round { rn, rz, rd, ru };

template <class T> constexpr T top_bit = T(1) << (8 * sizeof(T) - 1);

// Rounds to a whole number and saturates. On NVIDIA's GPUs a NaN gives just the top bit if either
// type has 64 bits, and else zero.
template <class To, Round mode, class From>
EDDY_ANYWHERE To to_integer(From x, To for_nan = sizeof(From) == 8 || sizeof(To) == 8 ? top_bit<To> : 0) {
    constexpr To least = __is_signed(To) ? top_bit<To> : 0, most = ~least;
#if EDDY_FPU && !defined(EDDY_FOR_HOST)
    if constexpr ((sizeof(From) == 4 || (EDDY_FP64 && sizeof(From) == 8)) && sizeof(To) == 4) {
        To result;
        asm(".insn r 0x53, %2, %4, %0, %1, x%3"  // fcvt.w or fcvt.wu, of a .s or a .d
            : "=r"(result) : "f"(x), "n"(int(mode)), "n"(int(!__is_signed(To))),
              "n"(0x60 + int(sizeof(From) / 8)));
        return x == x ? result : for_nan;
    }
#endif
    x = mode == Round::rn   ? nearest_even(x)
        : mode == Round::rd ? __builtin_elementwise_floor(x)
        : mode == Round::ru ? __builtin_elementwise_ceil(x)
                            : x;
    return x != x ? for_nan : x <= From(least) ? least : x >= From(most) ? most : To(x);
}

// Corrects `nearest`, a number rounded to nearest, given whether it came out above or below.
template <Round mode, class Bits, class T> EDDY_ANYWHERE T redirect(T nearest, bool above, bool below) {
    Bits bits = bits_as<Bits>(nearest);
    bool negative = bits >> (8 * sizeof(T) - 1);
    bool grew = negative ? below : above, shrank = negative ? above : below;
    bool outwards = mode == (negative ? Round::rd : Round::ru);
    return mode == Round::rn ? nearest : bits_as<T>(Bits(outwards ? bits + shrank : bits - grew));
}

template <class To, Round mode, class From> EDDY_ANYWHERE To to_real(From x) {
    using Bits = decltype(__builtin_choose_expr(sizeof(To) == 4, uint32_t(), uint64_t()));
    To nearest = x;
    if constexpr (__is_integral(From)) {
        From back = to_integer<From, Round::rz>(nearest);
        bool saturated = back > 0 && From(uint64_t(back) + 1) <= 0 && sizeof(To) <= sizeof(From);
        return redirect<mode, Bits>(nearest, back > x || saturated, back < x);
    } else {
        return redirect<mode, Bits>(nearest, nearest > x, nearest < x);
    }
}

// Rounds to the neighbouring `float` whose last bit is odd, unless x is exact. That last bit keeps
// the result off the ties of a narrower format, so a second rounding does no harm.
template <class T> EDDY_ANYWHERE float round_to_odd(T x) {
    if constexpr (__is_same(T, float) || sizeof(T) < 4) {
        return x;
    } else if constexpr (__is_integral(T)) {
        using Magnitude = __make_unsigned(T);
        Magnitude magnitude = x < 0 ? -Magnitude(x) : x;
        int dropped = 8 * sizeof(T) - FLT_MANT_DIG - __builtin_clzg(magnitude | 0xffffff);
        unsigned kept = magnitude >> dropped;
        kept |= Magnitude(kept) << dropped != magnitude;
        return float(int(x < 0 ? -kept : kept)) * bits_as<float>(dropped + 127 << 23);
    } else {
        float inwards = to_real<float, Round::rz>(double(x));
        return bits_as<float>(bits_as<unsigned>(inwards) | (inwards != double(x)));
    }
}

}  // namespace __eddy

#define EDDY_EACH_ROUNDING(define, ...) \
    define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(rd, __VA_ARGS__) define(ru, __VA_ARGS__)

#define EDDY_CONVERT(mode, Real, integer, Integer)                         \
    EDDY_INLINE Integer __##Real##2##integer##_##mode(Real x) {            \
        return __eddy::to_integer<Integer, __eddy::Round::mode>(x);        \
    }                                                                      \
    EDDY_OVERRIDABLE Real __##integer##2##Real##_##mode(Integer x) {       \
        return __eddy::to_real<Real, __eddy::Round::mode>(x);              \
    }
#define EDDY_CONVERSIONS(mode, Real)                 \
    EDDY_CONVERT(mode, Real, int, int)               \
    EDDY_CONVERT(mode, Real, uint, unsigned)         \
    EDDY_CONVERT(mode, Real, ll, long long)          \
    EDDY_CONVERT(mode, Real, ull, unsigned long long)
EDDY_EACH_ROUNDING(EDDY_CONVERSIONS, float)
EDDY_EACH_ROUNDING(EDDY_CONVERSIONS, double)
#undef EDDY_CONVERSIONS
#undef EDDY_CONVERT

#define EDDY_NARROW(mode, ...)                                  \
    EDDY_INLINE float __double2float_##mode(double x) {         \
        return __eddy::to_real<float, __eddy::Round::mode>(x);  \
    }
EDDY_EACH_ROUNDING(EDDY_NARROW)
#undef EDDY_NARROW

#define EDDY_WHOLE(Integer, name, nearest)                                       \
    EDDY_MATH_1(name, (to_integer<Integer, Round::rz>(nearest(x))),              \
                (__eddy::to_integer<Integer, __eddy::Round::rz>(nearest(x))))
EDDY_WHOLE(long, lrint, rint)
EDDY_WHOLE(long, lround, round)
EDDY_WHOLE(long long, llrint, rint)
EDDY_WHOLE(long long, llround, round)
#undef EDDY_WHOLE

#pragma float_control(pop)
