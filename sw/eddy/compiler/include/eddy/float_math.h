// Elementary functions in FP32 arithmetic alone, for any front end.
//
// Lanes run together only while they take the same branches, and a branch stalls its warp. So
// each function is one straight path, with at most a side exit for rare arguments.
// The polynomials are minimax fits, lowest power first. Where the special-function unit is
// accurate enough, and is there, it takes their place.
#pragma once

#include <eddy/language.h>
#include <eddy/sfu.h>

#pragma float_control(push)
#pragma clang fp contract(off)  // Several steps rely on exactly where rounding happens.

namespace __eddy::fp32 {

constexpr float infinity = __builtin_inff(), not_a_number = __builtin_nanf("");
constexpr float pi = 3.1415927f, pi_low = -8.742278e-8f;
constexpr float one_by_pi = 0.31830987f, one_by_pi_low = 1.28412765e-8f;
constexpr float ln2 = 0.6931472f, ln2_low = -1.9046542e-9f;
constexpr float ln10 = 2.3025851f, ln10_low = -3.1975436e-8f;
constexpr float log2e = 1.442695f, log10e = 0.4342945f, log10_of_2 = 0.30103f;

// Adding this rounds a small number to an integer, which is then the sum's low bits.
constexpr float rounder = 0x1.8p23f;

EDDY_INLINE unsigned bits(float x) { return bits_as<unsigned>(x); }
EDDY_INLINE float from_bits(unsigned x) { return bits_as<float>(x); }
EDDY_INLINE float abs(float x) { return __builtin_fabsf(x); }
EDDY_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
EDDY_INLINE float with_sign(float x, float sign) { return __builtin_copysignf(x, sign); }
EDDY_INLINE float power_of_two(int n) { return from_bits((n + 127u) << 23); }
EDDY_INLINE bool rare(bool condition) { return __builtin_expect(condition, false); }

EDDY_INLINE float clamp(float x, float low, float high) {
    return __builtin_fminf(__builtin_fmaxf(x, low), high);
}

// These two are not rounded correctly. A divisor must lie between 2^-126 and 2^126, or be special.
EDDY_INLINE float reciprocal(float x) { return sfu::present ? sfu::rcp(x) : 1 / x; }
EDDY_INLINE float quotient(float x, float y) { return sfu::present ? x * sfu::rcp(y) : x / y; }

EDDY_INLINE float polynomial(float, float constant) { return constant; }
template <class... Higher> EDDY_INLINE float polynomial(float x, float constant, Higher... higher) {
    return fma(polynomial(x, higher...), x, constant);
}

// A number with twice the precision.
struct Pair { float high, low; };

// `value * 2^n` in two steps, so that it can overflow or be subnormal. NaN if `argument` is.
EDDY_INLINE float scale(float value, int n, float argument) {
    float first = from_bits(bits(power_of_two(n >> 1)) | -unsigned(argument != argument));
    return value * first * power_of_two(n - (n >> 1));
}

// Exponentials.

// e^(x + low) * 2^shift
template <bool has_low = false> EDDY_INLINE float exp(float x, float low, int shift = 0) {
    float bounded = clamp(x, -105, 90), sum = fma(bounded, log2e, rounder), n = sum - rounder;
    float r = fma(n, -ln2_low, fma(n, -ln2, bounded));
    if (has_low) r += bounded == x ? low : 0;
    float value = polynomial(r, 1.f, 1.f, 4.9999994e-1f, 1.6666521e-1f, 4.1668292e-2f,
                             8.368716e-3f, 1.3818698e-3f);
    if constexpr (sfu::present) value = sfu::exp2(r * log2e);
    return scale(value, bits(sum) - bits(rounder) + shift, x);
}

EDDY_INLINE float exp(float x) {
    if constexpr (!sfu::present) return exp(x, 0);
    float exponent = x * log2e, power = sfu::exp2(exponent);
    float rest = fma(exponent, -ln2_low, fma(exponent, -ln2, x));  // What the rounding lost.
    // A power of zero or infinity may make the sum NaN, which loses to any number.
    return __builtin_fmaxf(fma(power, rest, power), 0.5f * power);
}

EDDY_INLINE float exp2(float x) {
    if constexpr (sfu::present) return sfu::exp2(x);
    float bounded = clamp(x, -152, 129), sum = bounded + rounder;
    float value = polynomial(bounded - (sum - rounder), 1.f, 6.931472e-1f, 2.4022648e-1f,
                             5.55036e-2f, 9.618506e-3f, 1.3390806e-3f, 1.5326461e-4f);
    return scale(value, bits(sum) - bits(rounder), x);
}

EDDY_INLINE float exp10(float x) {
    float high = x * ln10;
    return exp<true>(high, fma(x, ln10_low, fma(x, ln10, -high)));
}

EDDY_INLINE float expm1(float x) {
    if (rare(!(abs(x) < 17) || x == 0)) return x == 0 ? x : exp(x) - 1;
    float sum = abs(x) < 0.41f ? rounder : fma(x, log2e, rounder), n = sum - rounder;
    float r = fma(n, -ln2_low, fma(n, -ln2, x)), power = power_of_two(bits(sum) - bits(rounder));
    float rest = polynomial(r, 0.5f, 1.6666669e-1f, 4.166643e-2f, 8.332606e-3f, 1.3938667e-3f,
                            2.0379556e-4f);
    return fma(fma(rest * r, r, r), power, power - 1);
}

// Logarithms.

// x = 2^exponent * fraction, with `fraction` from `least` up to twice that.
struct Split { float exponent, fraction; };

EDDY_INLINE Split split(float x, float least) {
    int exponent = int(bits(x) - bits(least)) >> 23;
    return {float(exponent), from_bits(bits(x) - (unsigned(exponent) << 23))};
}

// The same for any x. If its logarithm is not finite, then that is the exponent.
EDDY_INLINE Split split_any(float x, float least) {
    Split parts = split(x, least);
    if (rare(bits(x) - bits(FLT_MIN) >= bits(infinity) - bits(FLT_MIN))) {
        parts = split(x * 0x1p23f, least);
        parts.exponent -= 23;
        if (bits(x) - 1 >= bits(infinity) - 1)
            parts = {x == 0 ? -infinity : x > 0 ? x : not_a_number, 1};
    }
    return parts;
}

// log(1 + f) / f - 1, for f from -1/3 to 1/3.
EDDY_INLINE float log_excess(float f) {
    return f * polynomial(f, -0.5f, 3.3333215e-1f, -2.4999802e-1f, 2.0010445e-1f, -1.6680317e-1f,
                          1.400534e-1f, -1.2186467e-1f, 1.3986708e-1f, -1.288261e-1f);
}

EDDY_INLINE float log(float x) {
    if constexpr (sfu::present) return sfu::log2(x) * ln2;
    Split parts = split_any(x, 2.f / 3);
    float f = parts.fraction - 1;
    return fma(parts.exponent, ln2, fma(log_excess(f), f, f));
}

EDDY_INLINE float log2(float x) {
    if constexpr (sfu::present) return sfu::log2(x);
    Split parts = split_any(x, 0.70710677f);
    float f = parts.fraction - 1;
    float rest = polynomial(f, 1.9200778e-8f, -7.2134733e-1f, 4.8089823e-1f, -3.6069867e-1f,
                            2.8856954e-1f, -2.3956595e-1f, 2.045236e-1f, -1.9144084e-1f,
                            1.8686111e-1f, -1.0984346e-1f);
    return fma(f, log2e, rest * f) + parts.exponent;
}

EDDY_INLINE float log10(float x) { return sfu::present ? sfu::log2(x) * log10_of_2 : log(x) * log10e; }

EDDY_INLINE float log1p(float x) {
    if (rare(!(x > -1 && x < 0x1p100f) || x == 0)) return x == 0 ? x : log(x + 1);
    // f = (1 + x) / 2^exponent - 1, without the rounding of 1 + x.
    float exponent = split(x + 1, 2.f / 3).exponent, inverse = power_of_two(-int(exponent));
    float f = fma(x, inverse, inverse - 1), lost = fma(x, inverse, inverse - 1 - f);
    return fma(exponent, ln2, fma(log_excess(f), f, lost) + f);
}

// log(x) to about 32 bits, as 2 atanh(s) with s = (fraction - 1) / (fraction + 1).
EDDY_INLINE Pair precise_log(float x) {
    Split parts = split_any(x, 0.70710677f);
    float f = parts.fraction - 1, inverse = reciprocal(parts.fraction + 1);
    float s = f * inverse, s_low = fma(-s, f, fma(-2, s, f)) * inverse;
    float z = s * s, z_low = fma(s, s, -z), cube = z * s;
    float cube_low = fma(z_low, s, fma(z, s, -cube));
    constexpr float third = 0.33333334f, third_low = -9.934108e-9f;
    float series_low = polynomial(z, third_low, 2.0000076e-1f, 1.4273538e-1f, 1.17101274e-1f);
    float term = cube * third, half = s + term;
    float low = fma(cube_low, third, fma(cube, series_low, fma(cube, third, -term)));
    low += (s - half + term) + fma(z, s_low, s_low);
    float high = fma(parts.exponent, ln2, 2 * half);
    low = fma(parts.exponent, ln2_low, fma(2, low, fma(parts.exponent, ln2, -high) + 2 * half));
    return {high, low};
}

// x^y, given `result`: that of x's size, as the exponential of `exponent`.
EDDY_INLINE float settle_power(float x, float y, float exponent, float result) {
    if (rare(int(bits(x)) < 0 || exponent != exponent)) {
        bool whole = __builtin_truncf(y) == y, odd = whole && abs(y) < 0x1p24f && int(y) & 1;
        if (y == 0 || x == 1 || (x == -1 && abs(y) == infinity)) return 1;
        if (!whole && x < 0 && x != -infinity) return not_a_number;
        return odd ? with_sign(result, x) : result;
    }
    return result;
}

EDDY_INLINE bool is_small_power(float y) {
    return __builtin_constant_p(y) && (y == 1 || y == 2 || y == 3);
}

EDDY_INLINE float pow(float x, float y) {
    if (is_small_power(y)) return y == 1 ? x : y == 2 ? x * x : x * x * x;
    Pair log = precise_log(abs(x));
    float high = y * log.high, low = fma(y, log.low, fma(y, log.high, -high));
    return settle_power(x, y, high, exp<true>(high, low));
}

// Trigonometry.

// An angle as `quadrant * pi/2 + rest`.
struct Angle { unsigned quadrant; float rest; };

// Multiplies by just those 96 bits of 2/pi that can matter (Payne and Hanek).
EDDY_INLINE Angle reduce_large(float x) {
    static constexpr unsigned two_over_pi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                               0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
    unsigned first = (bits(x) >> 23 & 0xff) - 120, significand = bits(x) & 0x7fffff | 0x800000;
    auto window = [=](int i) -> unsigned {
        const unsigned* words = two_over_pi + first / 32 + i;
        return (uint64_t(words[0]) << 32 | words[1]) << first % 32 >> 32;
    };
    uint64_t turns = (uint64_t(significand * window(0)) << 32) + uint64_t(significand) * window(1) +
                     (uint64_t(significand) * window(2) >> 32);
    unsigned quadrant = (turns + (1ull << 61)) >> 62;
    int64_t fraction = turns << 2;
    float high = float(int(fraction >> 40)) * 0x1p-24f;
    float middle = float(int(fraction >> 16) & 0xffffff) * 0x1p-48f;
    float sum = high + middle, low = fma(float(int(fraction) & 0xffff), 0x1p-64f, high - sum + middle);
    float rest = fma(sum, pi / 2, fma(sum, pi_low / 2, fma(low, pi / 2, x - x)));
    return x < 0 ? Angle{-quadrant, -rest} : Angle{quadrant, rest};
}

// Exact enough up to about 100,000.
EDDY_INLINE Angle reduce_small(float x) {
    float sum = fma(x, 2 / pi, rounder), n = rounder - sum;
    float rest = fma(n, -1.7151245e-15f, fma(n, pi_low / 2, fma(n, pi / 2, x)));
    return {bits(sum), rest};
}

EDDY_INLINE Angle reduce(float x) {
    Angle angle = reduce_small(x);
    // One test finds both large arguments and zero, whose sign the sum above loses.
    if (rare(bits(abs(x)) - 1 >= bits(100000.f))) angle = x == 0 ? Angle{0, x} : reduce_large(x);
    return angle;
}

EDDY_INLINE float sin_near_zero(float r) {
    float z = r * r;
    return with_sign(fma(polynomial(z, -1.6666654e-1f, 8.332098e-3f, -1.9506023e-4f) * z, r, r), r);
}

EDDY_INLINE float cos_near_zero(float r) {
    return polynomial(r * r, 1.f, -0.5f, 4.166664e-2f, -1.388713e-3f, 2.441208e-5f);
}

EDDY_INLINE float sin(Angle angle) {
    unsigned sine = bits(sin_near_zero(angle.rest)), cosine = bits(cos_near_zero(angle.rest));
    unsigned chosen = sine ^ (sine ^ cosine) & -(angle.quadrant & 1);
    return from_bits(chosen ^ angle.quadrant >> 1 << 31);
}

EDDY_INLINE float cos(Angle angle) { return sin({angle.quadrant + 1, angle.rest}); }

// The unit's sine of x, or its cosine. The angle goes to the nearest zero of the wave, so that a
// small result keeps its digits.
EDDY_INLINE float wave(float x, bool cosine) {
    float sum = cosine ? fma(x, one_by_pi, 0.5f) + rounder : fma(x, one_by_pi, rounder);
    float zero = cosine ? sum - rounder - 0.5f : sum - rounder;
    float rest = fma(x, 1.4685477e-16f, fma(x, one_by_pi_low, fma(x, one_by_pi, -zero)));
    return from_bits(bits(sfu::sinpi(rest)) ^ bits(sum) << 31);
}

// Outside this range those products are too short, or underflow.
EDDY_INLINE bool suits_unit(float x) {
    return sfu::present && !rare(bits(abs(x)) - bits(0x1p-64f) >= bits(100000.f) - bits(0x1p-64f));
}

EDDY_INLINE float sin(float x) { return suits_unit(x) ? wave(x, false) : sin(reduce(x)); }
EDDY_INLINE float cos(float x) { return suits_unit(x) ? wave(x, true) : cos(reduce(x)); }

EDDY_INLINE void sincos(float x, float* sine, float* cosine) {
    if (suits_unit(x)) return void((*sine = wave(x, false), *cosine = wave(x, true)));
    Angle angle = reduce(x);
    *sine = sin(angle), *cosine = cos(angle);
}

EDDY_INLINE float tan(float x) {
    Angle angle = reduce(x);
    return quotient(sin(angle), cos(angle));
}

// sin(pi * x + quarters * pi/2)
EDDY_INLINE float sinpi(float x, unsigned quarters) {
    if constexpr (sfu::present) return quarters ? sfu::cospi(x) : sfu::sinpi(x);
    float turns = rare(!(abs(x) < 0x1p21f)) ? fma(__builtin_truncf(x / 2), -2, x) : x;
    float sum = fma(turns, 2, rounder), r = fma(sum - rounder, -0.5f, turns), z = r * r;
    float sine = fma(r, pi, r * polynomial(z, pi_low, -5.1677094f, 2.5498197f, -5.895761e-1f));
    float cosine = polynomial(z, 1.f, -4.934802f, 4.0586963f, -1.3347331f, 2.2869106e-1f);
    unsigned quadrant = bits(sum) + quarters;
    float value = from_bits(bits(quadrant & 1 ? cosine : sine) ^ quadrant >> 1 << 31);
    return value == 0 ? with_sign(0, quarters ? 1 : x) : value;
}

// For a ratio from 0 to 1.
EDDY_INLINE float atan_of_ratio(float t) {
    float z = t * t;
    float rest = polynomial(z, -3.3333153e-1f, 1.9993769e-1f, -1.4211024e-1f, 1.0665893e-1f,
                            -7.5519934e-2f, 4.3209426e-2f, -1.636652e-2f, 2.9203598e-3f);
    return fma(rest * z, t, t);
}

EDDY_INLINE float atan2(float y, float x) {
    float small = __builtin_fminf(abs(x), abs(y)), large = __builtin_fmaxf(abs(x), abs(y));
    float ratio = small / large;
    if (rare(!(ratio < 1))) ratio = x != x || y != y ? x + y : large != 0;
    float angle = atan_of_ratio(ratio);
    if (abs(y) > abs(x)) angle = pi / 2 - (angle - pi_low / 2);
    if (int(bits(x)) < 0) angle = pi - (angle - pi_low);
    return with_sign(angle, y);
}

// For x up to 0.57.
EDDY_INLINE float asin_near_zero(float x) {
    float z = x * x;
    float rest = polynomial(z, 1.6667084e-1f, 7.482698e-2f, 4.6939958e-2f, 1.7476307e-2f,
                            5.2653756e-2f);
    return fma(rest * z, x, x);
}

EDDY_INLINE float acos_near_one(float x) {
    return 2 * asin_near_zero(__builtin_sqrtf(fma(x, -0.5f, 0.5f)));
}

EDDY_INLINE float asin(float x) {
    if (abs(x) < 0.57f) return asin_near_zero(x);
    return with_sign(pi / 2 - (acos_near_one(abs(x)) - pi_low / 2), x);
}

EDDY_INLINE float acos(float x) {
    if (abs(x) < 0.57f) return pi / 2 - (asin_near_zero(x) - pi_low / 2);
    float angle = acos_near_one(abs(x));
    return x > 0 ? angle : pi - (angle - pi_low);
}

// Hyperbolic functions, and the rest.

EDDY_INLINE float cosh(float x) {
    float half = exp(abs(x), 0, -1);
    return half + quotient(0.25f, half);
}

EDDY_INLINE float sinh(float x) {
    if (rare(abs(x) >= 17)) return with_sign(exp(abs(x), 0, -1), x);
    float grown = expm1(abs(x));
    return with_sign(0.5f * (grown + grown / (grown + 1)), x);
}

EDDY_INLINE float tanh(float x) {
    if (!(abs(x) < 0.6f)) return with_sign(1 - quotient(2, exp2(2 * log2e * abs(x)) + 1), x);
    float z = x * x;
    float rest = polynomial(z, -3.33333e-1f, 1.3331936e-1f, -5.3784598e-2f, 2.0797668e-2f,
                            -5.896135e-3f);
    return with_sign(fma(rest * z, x, x), x);
}

EDDY_INLINE float erf(float x) {
    if (abs(x) >= 1) {
        float log_of_rest = polynomial(__builtin_fminf(abs(x), 4) - 1, -1.8496056f, -2.6389627f,
                                       -8.431736e-1f, -4.125197e-2f, 9.426983e-3f, -1.4565231e-3f,
                                       8.235605e-5f);
        return with_sign(1 - exp(log_of_rest), x);
    }
    float rest = polynomial(x * x, 1.2837917e-1f, -3.7612626e-1f, 1.1283579e-1f, -2.6853347e-2f,
                            5.187162e-3f, -7.997853e-4f, 7.806903e-5f);
    return fma(rest, x, x);
}

EDDY_INLINE float cbrt(float x) {
    if (rare(x == 0 || abs(x) == infinity)) return x;
    float guess = with_sign(exp2(log2(abs(x)) * (1.f / 3)), x);
    return fma(x / (guess * guess) - guess, 1.f / 3, guess);
}

EDDY_INLINE float frexp(float x, int* exponent) {
    Split parts = split_any(abs(x), 0.5f);
    bool is_ordinary = abs(parts.exponent) < infinity;
    *exponent = is_ordinary ? int(parts.exponent) : 0;
    return is_ordinary ? with_sign(parts.fraction, x) : x;
}

EDDY_INLINE float ldexp(float x, int n) {
    int exponent;
    float fraction = frexp(x, &exponent);
    long long total = (long long)n + exponent;
    return scale(fraction, total < -200 ? -200 : total > 200 ? 200 : total, 0);
}

}  // namespace __eddy::fp32

#pragma float_control(pop)
