// The special functions, bit for bit. `eddy_arch.special` has the method and the table.
#pragma once

#include "floating.h"

namespace special {

constexpr i64 ONE = 1ll << POINT;
constexpr i32 FRACTION_BITS = 23, HIDDEN = 1 << FRACTION_BITS;
constexpr u32 INFINITE = SINGLE.infinity(), NOT_A_NUMBER = SINGLE.nan();

// Its size is `significand * 2^(exponent - 23)`. Subnormals are normalised too.
struct Argument {
    i64 significand;
    i32 exponent;
    u32 sign;
    bool zero, infinite, nan;

    INLINE Argument(u32 a) : sign(a & SIGN), nan(is_nan(a)) {
        u32 size = a & ~SIGN;
        zero = !size, infinite = size == INFINITE;
        // Every float is a normal double.
        u64 bits = __builtin_bit_cast(u64, wide(min(size, INFINITE - 1)));
        significand = zero ? 0 : (bits >> 29 & (HIDDEN - 1)) | HIDDEN;
        exponent = zero ? -1 : i32(bits >> 52) - 1023;
    }

    INLINE i64 position() const { return (significand & (HIDDEN - 1)) << (POINT - FRACTION_BITS); }

    // The low `bits` bits of its size times `2^point`, without the fraction.
    INLINE i64 fixed(i32 point, i32 bits) const {
        i32 left = min(exponent + point - FRACTION_BITS, bits);
        return significand << bits >> min(bits - left, 63) & ((1ll << bits) - 1);
    }
};

INLINE i64 interpolate(Curve curve, i64 position) {
    const Parabola& row = PARABOLAS[u32(curve) << SEGMENT_BITS | u32(position >> OFFSET_BITS)];
    i64 offset = position & ((1 << OFFSET_BITS) - 1);
    return row.start + ((row.slope + (row.bend * offset >> OFFSET_BITS)) * offset >> OFFSET_BITS);
}

// The float that is nearest to `total * 2^exponent`, or the even one of two.
INLINE u32 round(i64 total, i32 exponent) {
    i64 size = total < 0 ? -total : total;
    if (size >> 53) size = (size | ((size & 0xFF) + 0xFF)) & ~0xFFll;
    double power = __builtin_bit_cast(double, u64(exponent + 1023) << 52);
    return as_bits(float(double(total < 0 ? -size : size) * power));
}

INLINE u32 inverse(const Argument& x, Curve curve, i32 exponent) {
    u32 size = round(interpolate(curve, x.position()), -exponent - 1 - i32(POINT));
    return (x.zero ? INFINITE : x.infinite ? 0 : size) | x.sign;
}

INLINE u32 exp2(const Argument& x) {
    i32 bits = EXP2_BITS + POINT;
    i64 size = x.exponent < i32(EXP2_BITS) ? x.fixed(POINT, bits) : (1ll << bits) - 1;
    i64 fixed = x.sign ? -size : size, whole = fixed >> POINT;
    i64 height = interpolate(Curve::POWER, fixed & (ONE - 1));
    return whole < EXP2_LEAST ? 0 : round(height, whole - POINT);
}

INLINE u32 log2(const Argument& x) {
    bool halved = x.significand >= 3 * HIDDEN / 2;
    i64 factor = (halved ? x.significand : 2 * x.significand) - (1 << LOG_POINT);
    i64 position = ((factor << (POINT - LOG_POINT)) + ONE / 2) & (ONE - 1);
    i64 whole = i64(x.exponent + halved) << (LOG_POINT + POINT);
    u32 result = round(whole + factor * interpolate(Curve::LOGARITHM, position),
                       -i32(LOG_POINT + POINT));
    return x.zero ? SIGN | INFINITE : x.infinite ? INFINITE : result;
}

// Of the argument's size. An exact zero is positive.
INLINE u32 wave(const Argument& x, bool cosine) {
    i64 angle = x.fixed(POINT + 1, POINT + 2) + cosine * ONE;
    i64 quadrant = angle >> POINT, within = angle & (ONE - 1);
    bool small = x.exponent < -1 && !cosine;
    i64 factor = small ? x.significand : quadrant & 1 ? ONE - within : within;
    i64 height = interpolate(Curve::SINE, quadrant & 1 ? ONE - 1 - within : within);
    i32 exponent = small ? x.exponent + 1 - FRACTION_BITS : -i32(POINT);
    return round((quadrant & 2 ? -factor : factor) * height, exponent - i32(POINT));
}

INLINE u32 compute(SfuOp op, const Argument& x) {
    bool below_zero = x.sign && !x.zero;
    Curve root = x.exponent & 1 ? Curve::ROOT_ABOVE_TWO : Curve::ROOT_BELOW_TWO;
    if (x.nan) return NOT_A_NUMBER;
    switch (op) {
        using enum SfuOp;
    case RCP: return inverse(x, Curve::RECIPROCAL, x.exponent);
    case RSQRT: return below_zero ? NOT_A_NUMBER : inverse(x, root, x.exponent >> 1);
    case EXP2: return exp2(x);
    case LOG2: return below_zero ? NOT_A_NUMBER : log2(x);
    case SINPI: return x.infinite ? NOT_A_NUMBER : wave(x, false) ^ x.sign;
    case COSPI: return x.infinite ? NOT_A_NUMBER : wave(x, true);
    }
}

}  // namespace special

template <SfuOp op, u32> void execute(Machine&, Warp& warp, const Decoded& decoded) {
    const Words& a = warp.registers[decoded.sources[0]];
    warp.write(decoded.rd, words_of([&](u32 lane) { return special::compute(op, a[lane]); }));
}
