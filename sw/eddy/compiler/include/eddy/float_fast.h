// The fast forms: `__sinf` and its kin, OpenCL's `native_` functions, and `--use_fast_math`.
//
// With a special-function unit, most are one of its instructions and a multiplication. Without
// one there is little to save, and most are the ordinary function.
#pragma once

#include <eddy/float_special.h>

#pragma float_control(push)
#pragma clang fp contract(off)

namespace __eddy::fast {

using fp32::exp2, fp32::log2;

EDDY_INLINE float exp(float x) { return exp2(x * fp32::log2e); }
EDDY_INLINE float exp10(float x) { return exp2(x * 3.321928f); }

// For an `x` that is not negative.
EDDY_INLINE float powr(float x, float y) { return exp2(y * log2(x)); }

EDDY_INLINE float pow(float x, float y) {
    if (fp32::is_small_power(y)) return fp32::pow(x, y);
    float exponent = y * log2(fp32::abs(x));
    return fp32::settle_power(x, y, exponent, exp2(exponent));
}

// The unit reduces an angle exactly, so all the error of a large one comes from this product.
EDDY_INLINE float sin(float x) { return sfu::present ? sfu::sinpi(x * fp32::one_by_pi) : fp32::sin(x); }
EDDY_INLINE float cos(float x) { return sfu::present ? sfu::cospi(x * fp32::one_by_pi) : fp32::cos(x); }
EDDY_INLINE float tan(float x) { return sfu::present ? sin(x) * sfu::rcp(cos(x)) : fp32::tan(x); }

EDDY_INLINE void sincos(float x, float* sine, float* cosine) {
    if constexpr (sfu::present) *sine = sin(x), *cosine = cos(x);
    else fp32::sincos(x, sine, cosine);
}

// CUDA documents that a divisor above 2^126 acts as an infinite one.
EDDY_INLINE float divide(float x, float y) {
    if constexpr (!sfu::present) return x / (fp32::abs(y) > 0x1p126f ? 4 * y : y);
    // Just those divisors overflow in the first product. For any other the sum is `y` again.
    return x * sfu::rcp(fp32::fma(y * 0x1.fffffep1f, 0x1p-100f, y));
}

// Within three units in the last place.
EDDY_INLINE float rough_sqrt(float x) { return sfu::present ? sfu::rcp(sfu::rsqrt(x)) : fp32::sqrt(x); }

// A step of Newton's method makes the roots of squares exact. For zero and infinity it gives NaN.
EDDY_INLINE float sqrt(float x) {
    float root = rough_sqrt(x);
    return __builtin_fmaxf(fp32::fma(fp32::fma(-root, root, x), 0.5f * sfu::rsqrt(x), root), 0.5f * root);
}

}  // namespace __eddy::fast

namespace __eddy {

// Which of the two forms `sinf` and its kin are. `EDDY_FAST_MATH` is set only if there is a unit.
#if EDDY_FAST_MATH
namespace chosen = fast;
#else
namespace chosen = fp32;
#endif

}  // namespace __eddy

#pragma float_control(pop)
