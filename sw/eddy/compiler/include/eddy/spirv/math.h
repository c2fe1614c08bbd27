// The arithmetic of SPIR-V and GLSL.std.450 that CUDA's library has no name for.
#pragma once

#include <eddy/images.h>

namespace eddy::spirv {

EDDY_ANYWHERE constexpr float as_float(unsigned bits) { return __eddy::bits_as<float>(bits); }
EDDY_ANYWHERE constexpr unsigned as_bits(float x) { return __eddy::bits_as<unsigned>(x); }

// It has the sign of `b`.
EDDY_INLINE int signed_modulo(int a, int b) {
    int rest = a % b;
    return rest + ((rest != 0) & ((rest ^ b) < 0) ? b : 0);
}

EDDY_INLINE unsigned with_field(unsigned base, unsigned field, unsigned offset, unsigned count) {
    unsigned mask = ~(~0u << count) << offset;  // On Eddy, a shift by 32 gives 0.
    return (base & ~mask) | (field << offset & mask);
}

template <class T> EDDY_INLINE T field_of(unsigned base, unsigned offset, unsigned count) {
    return count ? T(base << (32 - offset - count) % 32) >> (32 - count) % 32 : 0;
}

// A quotient that should be whole may come out just below, which would leave all of `b`.
EDDY_INLINE float rest_of(float a, float b, float quotient) {
    float rest = fmaf(-quotient, b, a);
    return rest * (fabsf(rest) != fabsf(b));
}
EDDY_INLINE float floored_remainder(float a, float b) { return rest_of(a, b, floorf(a / b)); }
EDDY_INLINE float truncated_remainder(float a, float b) { return rest_of(a, b, truncf(a / b)); }

EDDY_INLINE float sign_of(float x) { return (x > 0) - (x < 0); }

// GLSL leaves a negative `x` open, but shaders count on its square.
EDDY_INLINE float power_of(float x, float y) {
    return __eddy::fp32::is_small_power(y) ? __eddy::fp32::pow(x, y) : __eddy::fast::powr(x, y);
}

EDDY_INLINE float smooth_step(float low, float high, float x) {
    float t = clamped((x - low) / (high - low), 0, 1);
    return t * t * (3 - 2 * t);
}

EDDY_INLINE float fraction_of(float x) {
    int exponent;
    return frexpf(x, &exponent);
}
EDDY_INLINE int exponent_of(float x) {
    int exponent;
    return frexpf(x, &exponent), exponent;
}

// What would be subnormal in 16 bits is zero.
EDDY_INLINE float as_if_half(float x) {
    float rounded = _Float16(x);
    return fabsf(rounded) < 0x1p-14f ? copysignf(0, x) : rounded;
}

}  // namespace eddy::spirv
