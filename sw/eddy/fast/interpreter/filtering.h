// The arithmetic of a filter. One kind of number serves every encoding.
#pragma once

#include "floating.h"

namespace textures {

// `significand * 2^(exponent - 127 - 27)`, unless a flag is set. Both infinities are a NaN.
struct Number {
    i32 significand, exponent;
    bool plus_infinity, minus_infinity, minus_zero;
};

INLINE Number decode_float(u32 code, u32 exponent_bits, u32 fraction_bits) {
    u32 fraction = code & ((1 << fraction_bits) - 1), all_ones = (1 << exponent_bits) - 1;
    u32 exponent = code >> fraction_bits & all_ones;
    bool negative = code >> (fraction_bits + exponent_bits), special = exponent == all_ones;
    i32 size = (fraction | (exponent != 0) << fraction_bits)
               << (SIGNIFICAND_BITS - 1 - fraction_bits);
    return {negative ? -size : size, i32(max(exponent, 1u) + 127 - all_ones / 2),
            special && (fraction || !negative), special && (fraction || negative),
            negative && !size};
}

INLINE Number decode(Encoding encoding, u32 code, u32 channel) {
    if (encoding == Encoding::FLOAT16) return decode_float(code, 5, 10);
    if (encoding == Encoding::FLOAT32) return decode_float(code, 8, 23);
    const Traits& traits = TRAITS[u32(encoding)];
    i32 number = code;
    if (encoding == Encoding::SRGB8) number = channel < 3 ? LINEAR_OF_SRGB[code] : code * 0x101;
    if (traits.is_signed)
        number = max<i32>(sign_extend(code, traits.bits), 1 - (1 << traits.divisor_bits));
    return {number << (SIGNIFICAND_BITS - traits.divisor_bits), 126};
}

INLINE Number blend(Number a, Number b, i64 weight) {
    if (!weight) return a;
    i32 exponent = max(a.exponent, b.exponent);
    i32 start = a.significand >> min(exponent - a.exponent, 31);
    i32 end = b.significand >> min(exponent - b.exponent, 31);
    return {start + i32((end - start) * weight >> WEIGHT_BITS), exponent,
            a.plus_infinity || b.plus_infinity, a.minus_infinity || b.minus_infinity,
            a.minus_zero && b.minus_zero};
}

INLINE u32 encode(Encoding encoding, Number number) {
    if (number.plus_infinity && number.minus_infinity) return SINGLE.nan();
    if (number.plus_infinity || number.minus_infinity)
        return SINGLE.infinity() | SIGN * number.minus_infinity;
    if (!number.significand) return SIGN * number.minus_zero;
    u64 size = number.significand < 0 ? -number.significand : number.significand;
    i32 zeros = min<i32>(__builtin_clzll(size) - (64 - SIGNIFICAND_BITS), number.exponent - 1);
    u32 exponent = number.exponent - zeros, bits = SIGNIFICAND_BITS + SCALING_BITS;
    size <<= zeros + SCALING_BITS;
    if (u32 n = TRAITS[u32(encoding)].divisor_bits)
        for (u32 distance = n; distance <= min(4 * n, 63u); distance *= 2) size += size >> distance;
    if (size >> bits) size >>= 1, exponent++;
    u32 rounded = ((size >> (bits - 25)) + 1) >> 1;
    return (((exponent - 1) << 23) + rounded) | SIGN * (number.significand < 0);
}

}  // namespace textures
