// The operations of IEEE 754 that round, for one lane, in any format of up to 64 bits.
//
// Each finds its result exactly, in integers, and rounds that once. Where bits must be dropped
// before then, the last bit that is kept is set if any of them was: it is *sticky*.
#pragma once

#include "lanes.h"

constexpr u32 INEXACT = 1, UNDERFLOW = 2, OVERFLOW = 4, DIVIDE_BY_ZERO = 8, INVALID = 16;

struct Rounded {
    u64 bits;
    u32 flags;
};

// A finite one is `significand * 2**exponent`.
struct Number {
    bool negative;
    u128 significand;
    i32 exponent;
    bool infinite, nan, signals;

    INLINE bool zero() const { return !significand && !infinite && !nan; }
    INLINE i32 length() const { return 128 - __builtin_clzg(significand, 128); }
    INLINE void widen_to(i32 bits) {
        i32 shift = bits - length();
        significand <<= shift, exponent -= shift;
    }
};

struct FloatFormat {
    i32 exponent_bits, fraction_bits;

    constexpr u64 sign(bool negative) const {
        return u64(negative) << (exponent_bits + fraction_bits);
    }
    constexpr u64 infinity() const { return ((1ull << exponent_bits) - 1) << fraction_bits; }
    constexpr u64 quiet() const { return 1ull << (fraction_bits - 1); }
    constexpr u64 nan() const { return infinity() | quiet(); }
    // The weight of the last bit of a subnormal number.
    constexpr i32 least_exponent() const { return 2 - (1 << (exponent_bits - 1)) - fraction_bits; }

    INLINE Number operator()(u64 bits) const {
        u64 size = bits & (sign(true) - 1), field = size >> fraction_bits;
        u64 below = field ? field - 1 : 0;
        return {
            .negative = size != bits,
            .significand = size - (below << fraction_bits),
            .exponent = least_exponent() + i32(below),
            .infinite = size == infinity(),
            .nan = size > infinity(),
            .signals = size > infinity() && !(size & quiet()),
        };
    }
};

constexpr FloatFormat HALF{5, 10}, SINGLE{8, 23}, DOUBLE{11, 52};

INLINE Number whole(i64 value) { return {value < 0, value < 0 ? -u64(value) : u64(value)}; }

INLINE u128 shift_sticky(u128 value, i32 shift) {
    return shift > 127 ? value != 0 : value >> shift | ((value >> shift << shift) != value);
}

// Whether the mode takes a number of this sign towards zero.
INLINE bool truncates(Rounding mode, bool negative) {
    return mode == Rounding::RTZ || mode == (negative ? Rounding::RUP : Rounding::RDN);
}

// How many times `2**exponent` a number is, rounded. That must fit in 62 bits.
INLINE Rounded to_multiple(Rounding mode, const Number& x, i32 exponent) {
    i32 shift = exponent - x.exponent - 2;
    u64 quarters = shift < 0 ? x.significand << -shift : shift_sticky(x.significand, shift);
    u64 steps = quarters / 4, rest = quarters % 4;
    bool up = mode == Rounding::RNE   ? rest + steps % 2 > 2
              : mode == Rounding::RMM ? rest >= 2
                                      : rest && !truncates(mode, x.negative);
    return {steps + up, rest ? INEXACT : 0};
}

INLINE Rounded to_format(Rounding mode, const Number& x, FloatFormat format) {
    u64 sign = format.sign(x.negative);
    if (x.nan) return {format.nan(), x.signals ? INVALID : 0};
    if (x.infinite || x.zero()) return {sign | (x.infinite ? format.infinity() : 0)};

    i32 least = format.least_exponent(), last = x.exponent + x.length() - 1 - format.fraction_bits;
    auto [steps, flags] = to_multiple(mode, x, max(last, least));
    // The leading bit of `steps` adds one to the exponent's field.
    u64 size =
        (u64(min(max(last - least, 0), 1 << format.exponent_bits)) << format.fraction_bits) + steps;
    if (size >= format.infinity())
        return {sign | (format.infinity() - truncates(mode, x.negative)), OVERFLOW | INEXACT};
    // RISC-V calls a result tiny if, rounded with no limit on its exponent, it would be subnormal.
    if (flags && last < least) {
        bool carries = to_multiple(mode, x, last).bits >> (format.fraction_bits + 1);
        flags |= last + carries < least ? UNDERFLOW : 0;
    }
    return {sign | size, flags};
}

// A value out of range gives the nearer end, and a NaN the upper one.
INLINE Rounded to_integer(Rounding mode, const Number& x, i64 least, i64 most) {
    if (!x.nan && !x.infinite && x.exponent + x.length() <= 33) {
        auto [steps, flags] = to_multiple(mode, x, 0);
        i64 value = x.negative ? -steps : steps;
        if (least <= value && value <= most) return {u32(value), flags};
    }
    return {u32(x.negative && !x.nan ? least : most), INVALID};
}

INLINE Number not_a_number(bool invalid) { return {.nan = true, .signals = invalid}; }

INLINE Number product(const Number& x, const Number& y) {
    if (x.nan || y.nan) return not_a_number(x.signals || y.signals);
    if ((x.infinite && y.zero()) || (x.zero() && y.infinite)) return not_a_number(true);
    return {x.negative != y.negative, x.significand * y.significand, x.exponent + y.exponent,
            x.infinite || y.infinite};
}

inline Number sum(Rounding mode, Number x, Number y) {
    if (x.nan || y.nan) return not_a_number(x.signals || y.signals);
    if (x.infinite && y.infinite && x.negative != y.negative) return not_a_number(true);
    if (x.infinite || y.infinite) return x.infinite ? x : y;
    if (x.zero() != y.zero()) return x.zero() ? y : x;
    x.widen_to(126), y.widen_to(126);
    i32 exponent = max(x.exponent, y.exponent);
    u128 a = shift_sticky(x.significand, exponent - x.exponent);
    u128 b = shift_sticky(y.significand, exponent - y.exponent);
    if (x.negative == y.negative) return {x.negative, a + b, exponent};
    if (a == b) return {mode == Rounding::RDN};  // Terms that cancel give -0 in this mode alone.
    return {a > b ? x.negative : y.negative, a > b ? a - b : b - a, exponent};
}

inline Rounded divide(Rounding mode, Number x, Number y, FloatFormat format) {
    if (x.nan || y.nan) return to_format(mode, not_a_number(x.signals || y.signals), format);
    if ((x.infinite && y.infinite) || (x.zero() && y.zero())) return {format.nan(), INVALID};
    Number result{x.negative != y.negative};
    u64 sign = format.sign(result.negative);
    if (x.infinite || y.zero()) return {sign | format.infinity(), x.infinite ? 0 : DIVIDE_BY_ZERO};
    if (x.zero() || y.infinite) return {sign};
    x.widen_to(64), y.widen_to(64);
    i32 steps = format.fraction_bits + 5;
    for (i32 step = 0; step < steps; step++) {
        bool fits = x.significand >= y.significand;
        result.significand = result.significand << 1 | fits;
        x.significand = (x.significand - (fits ? y.significand : 0)) << 1;
    }
    result.significand |= x.significand != 0;
    result.exponent = x.exponent - y.exponent - steps + 1;
    return to_format(mode, result, format);
}

inline Number square_root(Number x) {
    if (x.nan || x.zero()) return x;
    if (x.negative) return not_a_number(true);
    if (x.infinite) return x;
    x.widen_to(120);
    if (x.exponent % 2) x.widen_to(121);
    u128 root = 0;
    for (u128 bit = u128(1) << 60; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= x.significand) root |= bit;
    return {false, root | (root * root != x.significand), x.exponent / 2};
}
