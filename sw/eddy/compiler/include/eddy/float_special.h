// The error function's relatives, inverse hyperbolic functions and norms, in FP32 arithmetic alone.
#pragma once

#include <eddy/float_math.h>

#pragma float_control(push)
#pragma clang fp contract(off)

namespace __eddy::fp32 {

EDDY_INLINE float sqrt(float x) { return __builtin_sqrtf(x); }
EDDY_INLINE float rsqrt(float x) { return sfu::present ? sfu::rsqrt(x) : 1 / sqrt(x); }

// Inverse hyperbolic functions. Above this, x * x + 1 is x * x.
constexpr float swamps_one = 0x1p20f;

EDDY_INLINE float asinh(float x) {
    float a = abs(x);
    if (rare(a > swamps_one)) return with_sign(log(a) + ln2, x);
    return with_sign(log1p(fma(a, a / (1 + sqrt(fma(a, a, 1))), a)), x);
}

EDDY_INLINE float acosh(float x) {
    if (rare(!(x >= 1 && x < swamps_one))) return x >= 1 ? log(x) + ln2 : not_a_number;
    float excess = x - 1;
    return log1p(excess + sqrt(fma(excess, x, excess)));
}

EDDY_INLINE float atanh(float x) {
    float a = abs(x), ratio = 2 * a / (1 - a);
    return with_sign(0.5f * log1p(a < 0.5f ? fma(ratio, a, 2 * a) : ratio), x);
}

// The error function's relatives.

// e^(x^2) erfc(x), for x from 0 to 2^100. (1 + 2x) times that is smooth in q = (x - 2) / (x + 2).
EDDY_INLINE float scaled_erfc(float x) {
    float inverse = reciprocal(x + 2), above = 2 * x * inverse;  // q + 1
    above = fma(fma(-above, x, 2 * (x - above)), inverse, above);
    float excess = above * polynomial(above - 1, 2.7697837e-1f, -3.697422e-1f, 2.0371206e-1f,
                                      -3.966131e-2f, -1.4560549e-2f, 6.5351897e-3f, 2.1939178e-3f,
                                      -9.6319854e-4f, -5.06827e-4f, 1.3655407e-4f, 8.8619876e-5f,
                                      -2.1029027e-5f);
    float factor = reciprocal(fma(2, x, 1)), result = fma(excess, factor, factor);
    return fma(fma(-2 * x, result, 1) + (excess - result), factor, result);
}

// e^(factor x^2) * 2^shift, without the rounding of the square. `factor` is a power of two.
EDDY_INLINE float exp_of_square(float factor, float x, int shift = 0) {
    float square = x * x;
    return exp<true>(factor * square, factor * fma(x, x, -square), shift);
}

EDDY_INLINE float erfcx(float x) {
    if (rare(x > 0x1p100f)) return 0.5641896f / x;
    float positive = scaled_erfc(__builtin_fminf(abs(x), 0x1p100f));
    return x >= 0 ? positive : exp_of_square(1, x, 1) - positive;
}

EDDY_INLINE float erfc(float x) {
    float tail = scaled_erfc(__builtin_fminf(abs(x), 11)) * exp_of_square(-1, x);
    return x < 0 ? 2 - tail : tail;
}

EDDY_INLINE float normcdf(float x) {
    float tail = scaled_erfc(__builtin_fminf(abs(x), 15) * 0.70710677f) * exp_of_square(-0.5f, x, -1);
    return x < 0 ? tail : 1 - tail;
}

// erfinv(x), given w = -log(1 - x^2) as well. That has the digits which x lacks next to 1.
EDDY_INLINE float erfinv(float x, float w) {
    if (rare(w > 5)) {
        float root = sqrt(w);
        float rest = polynomial(1 / root - 0.25f, -1.6021638e-1f, -1.5191741e-1f, 9.2851657e-1f,
                                -1.5004613f, 2.5273514f, -6.4132047f, 9.883876f, -5.8745064e+1f,
                                3.2007483e+2f, -5.397798e+2f);
        return with_sign(root + rest, x);
    }
    float rest = polynomial(w, -2.66232e-8f, 2.3201376e-1f, 1.1548839e-2f, -2.3345763e-3f,
                            -1.2724863e-4f, 4.4450248e-5f, 4.0177783e-6f, -1.9826634e-6f,
                            2.216422e-7f, -8.816501e-9f);
    return with_sign(fma(x, 0.88622695f, x * rest), x);
}

EDDY_INLINE float erfinv(float x) { return erfinv(x, -log(fma(-x, x, 1))); }
EDDY_INLINE float erfcinv(float q) { return erfinv(1 - q, -log(2 * fma(-0.5f * q, q, q))); }

EDDY_INLINE float normcdfinv(float p) {
    float y = erfinv(fma(2, p, -1), -log(4 * fma(-p, p, p)));
    return fma(y, 1.4142135f, abs(y) < infinity ? y * 2.4203235e-8f : 0);
}

// Roots.

EDDY_INLINE float rcbrt(float x) {
    if (rare(x == 0 || abs(x) == infinity)) return 1 / x;
    float guess = with_sign(exp2(log2(abs(x)) * (-1.f / 3)), x);
    return fma(fma(-(guess * x) * guess, guess, 1), guess * (1.f / 3), guess);
}

// The root of the sum of squares, or its reciprocal. An infinite side outweighs a NaN.
EDDY_INLINE float norm(bool reciprocal, int count, const float* sides) {
    float large = 0, sum = 0;
    for (int i = 0; i < count; i++) large = __builtin_fmaxf(large, abs(sides[i]));
    if (rare(large == infinity)) return reciprocal ? 0 : large;
    int shift = large > 0x1p50f ? -80 : large < 0x1p-50f ? 100 : 0;
    for (int i = 0; i < count; i++) {
        float side = sides[i] * power_of_two(shift);
        sum = fma(side, side, sum);
    }
    if (!reciprocal) return sqrt(sum) * power_of_two(-shift);
    return sfu::present ? power_of_two(shift) * rsqrt(sum) : power_of_two(shift) / sqrt(sum);
}

}  // namespace __eddy::fp32

#pragma float_control(pop)
