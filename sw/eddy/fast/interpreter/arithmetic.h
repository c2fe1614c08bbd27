// The exact arithmetic of the matrix unit. docs/matrix.md has it in words.
#pragma once

#include "rounding.h"

constexpr u32 MAX_DIM = 16;          // The side of the largest array.
constexpr i32 NOTHING = -(1 << 12);  // The exponent of zero, far below that of every product.

INLINE void each_column(auto action) {
#pragma clang loop vectorize(assume_safety) vectorize_width(MAX_DIM) unroll(disable)
    for (u32 n = 0; n < MAX_DIM; n++) [[clang::always_inline]]
        action(n);
}

// Elements side by side. A finite one is `significand * 2**exponent`. `sketch` is its sign as -1, 0
// or 1, or else its infinity or NaN: enough to tell which sums are not finite.
struct alignas(64) Elements {
    i32 significand[MAX_DIM], exponent[MAX_DIM];
    float sketch[MAX_DIM];

    // An integer, for a product with floats.
    INLINE void set(u32 at, i32 integer) {
        u32 magnitude = integer < 0 ? -integer : integer;
        i32 zeros = __builtin_clzg(magnitude, 32) - (32 - SIGNIFICAND_BITS);
        significand[at] = integer << zeros;
        exponent[at] = integer ? -zeros : NOTHING;
        sketch[at] = (integer > 0) - (integer < 0);
    }

    // Decodes a float from its bits, and the E8M0 code of its scale.
    INLINE void set(u32 at, const Encoding& format, u32 code, u32 scale) {
        u32 all_fraction = (1 << format.fraction_bits) - 1,
            all_field = (1 << format.exponent_bits) - 1;
        u32 fraction = code & all_fraction, field = code >> format.fraction_bits & all_field;
        i32 sign = code >> (format.fraction_bits + format.exponent_bits) & 1 ? -1 : 1;
        constexpr u32 POINT = SIGNIFICAND_BITS - 1;
        u32 magnitude =
            (field > 0) << POINT | fraction << (31 - format.fraction_bits) >> (31 - POINT);
        i32 zeros = __builtin_clzg(magnitude, 32) - (32 - SIGNIFICAND_BITS);
        i32 power = max(field, 1u) - all_field / 2 - POINT + scale - SCALE_BIAS;
        significand[at] = sign * (magnitude << zeros);
        exponent[at] = magnitude ? power - zeros : NOTHING;

        bool top = field == all_field, ieee = top && format.specials == Specials::IEEE;
        bool all_ones =
            top && fraction == all_fraction && format.specials == Specials::ALL_ONES_IS_NAN;
        sketch[at] = (ieee && fraction) || all_ones || scale == SCALE_NAN ? __builtin_nanf("")
                     : ieee                                               ? sign * __builtin_inff()
                                                                          : sign * (magnitude != 0);
    }
};

// The term with the smaller exponent is shifted right, which rounds it down.
template <class Int> INLINE void add_aligned(Int& x, i32& x_exponent, Int y, i32 y_exponent) {
    i32 exponent = max(x_exponent, y_exponent), far = 8 * sizeof(Int) - 1;
    x = (x >> min(exponent - x_exponent, far)) + (y >> min(exponent - y_exponent, far));
    x_exponent = exponent;
}

// FP32 `old + sum`, as bits: aligned once more, then rounded to nearest even.
INLINE u32 accumulate(u32 old, i32 sum, i32 sum_exponent, float sketch) {
    u32 field = old >> 23 & 0xFF;
    i64 size = i64((field > 0) << 23 | (old & 0x7F'FFFF)) << ACCUMULATOR_GUARD_BITS;
    i64 total = old >> 31 ? -size : size;
    i32 exponent = max(field, 1u) - 127 - 23 - ACCUMULATOR_GUARD_BITS;
    add_aligned<i64>(total, exponent, i64(sum) << SUM_GUARD_BITS,
                     sum ? sum_exponent - SUM_GUARD_BITS : NOTHING);
    // A double holds the total exactly, so its conversion is the only rounding.
    float finite = total * __builtin_bit_cast(double, u64(1023 + exponent) << 52);
    float special = sketch + (field == 0xFF ? as_float(old) : 0);
    return special != special ? SINGLE.nan() : as_bits(__builtin_isinf(special) ? special : finite);
}

// `sums += a @ b`, for one row of A as it passes through the array that holds `depth` rows of B.
INLINE void multiply_row(const Elements& a, const Elements* b, u32 depth, bool integer, u32* sums) {
    if (integer) {
        for (u32 k = 0; k < depth; k++)
            each_column([&](u32 n) { sums[n] += a.significand[k] * b[k].significand[n]; });
        return;
    }
    // Products are added from the top of a column down, and never normalised.
    Elements column;
    each_column([&](u32 n) {
        column.significand[n] = 0, column.exponent[n] = 4 * NOTHING, column.sketch[n] = 0;
    });
    for (u32 k = 0; k < depth; k++)
        each_column([&](u32 n) {
            i32 product = a.significand[k] * b[k].significand[n] << PRODUCT_GUARD_BITS;
            i32 exponent = a.exponent[k] + b[k].exponent[n] - PRODUCT_GUARD_BITS;
            add_aligned(column.significand[n], column.exponent[n], product, exponent);
            column.sketch[n] += a.sketch[k] * b[k].sketch[n];
        });
    each_column([&](u32 n) {
        sums[n] = accumulate(sums[n], column.significand[n], column.exponent[n], column.sketch[n]);
    });
}
