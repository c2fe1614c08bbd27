// Arithmetic with a chosen rounding, such as __fadd_rd. It is never fused into a multiply-add.
#pragma once

#include <eddy/conversions.h>

#pragma float_control(push)
#pragma clang fp contract(off)
#define EDDY_TO_NEAREST(prefix, T, fused)                                  \
    EDDY_INLINE T __##prefix##add_rn(T a, T b) { return a + b; }           \
    EDDY_INLINE T __##prefix##sub_rn(T a, T b) { return a - b; }           \
    EDDY_INLINE T __##prefix##mul_rn(T a, T b) { return a * b; }           \
    EDDY_INLINE T __##prefix##div_rn(T a, T b) { return a / b; }           \
    EDDY_INLINE T __##prefix##rcp_rn(T a) { return 1 / a; }                \
    EDDY_INLINE T __##prefix##sqrt_rn(T a) { return __builtin_elementwise_sqrt(a); } \
    EDDY_INLINE T __##fused##_rn(T a, T b, T c) { return fma(a, b, c); }
EDDY_TO_NEAREST(f, float, fmaf)
EDDY_TO_NEAREST(d, double, fma)
#undef EDDY_TO_NEAREST
EDDY_INLINE float __frsqrt_rn(float x) { return rsqrt(double(x)); }

namespace __eddy {

// A `float` is rounded twice, which in one direction does no harm.
template <Round mode, class T> struct Directed {
    EDDY_INLINE static T corrected(double nearest, int error) {
        return to_real<T, mode>(redirect<mode, uint64_t>(nearest, error > 0, error < 0));
    }
    EDDY_INLINE static T multiply_add(double a, double b, double c) {
        // Rounded down, x - x is -0.
        double nearest = mode == Round::rd ? -fma(-a, b, -c) : fma(a, b, c);
        return corrected(nearest, fp64::error_of_fma(nearest, a, b, c));
    }
    EDDY_INLINE static T multiply(double a, double b) {
        return corrected(a * b, fp64::error_of_fma(a * b, a, b, 0));
    }
    EDDY_INLINE static T divide(double a, double b) {
        return corrected(a / b, fp64::error_of_quotient(a / b, a, b));
    }
    EDDY_INLINE static T root(double a) {
        return corrected(sqrt(a), -fp64::error_of_fma(a, sqrt(a), sqrt(a), 0));
    }
};

}  // namespace __eddy

#define EDDY_IN_SOFTWARE(mode, prefix, T, fused)                                                  \
    EDDY_INLINE T __##fused##_##mode(T a, T b, T c) {                                             \
        return __eddy::Directed<__eddy::Round::mode, T>::multiply_add(a, b, c);                   \
    }                                                                                             \
    EDDY_INLINE T __##prefix##mul_##mode(T a, T b) {                                              \
        return __eddy::Directed<__eddy::Round::mode, T>::multiply(a, b);                          \
    }                                                                                             \
    EDDY_INLINE T __##prefix##div_##mode(T a, T b) {                                              \
        return __eddy::Directed<__eddy::Round::mode, T>::divide(a, b);                            \
    }                                                                                             \
    EDDY_INLINE T __##prefix##sqrt_##mode(T a) {                                                  \
        return __eddy::Directed<__eddy::Round::mode, T>::root(a);                                 \
    }                                                                                             \
    EDDY_INLINE T __##prefix##add_##mode(T a, T b) { return __##fused##_##mode(a, 1, b); }        \
    EDDY_INLINE T __##prefix##sub_##mode(T a, T b) { return __##fused##_##mode(a, 1, -b); }       \
    EDDY_INLINE T __##prefix##rcp_##mode(T a) { return __##prefix##div_##mode(1, a); }
#define EDDY_DIRECTED_IN_SOFTWARE(...) \
    EDDY_IN_SOFTWARE(rz, __VA_ARGS__) EDDY_IN_SOFTWARE(rd, __VA_ARGS__) EDDY_IN_SOFTWARE(ru, __VA_ARGS__)

// `text` is an instruction but for its last operand, the rounding mode `rm`.
#define EDDY_ROUNDED(T, text, rm, ...) ({ T result; asm(text ", " rm : "=f"(result) : __VA_ARGS__); result; })
#define EDDY_BINARY(name, mode, rm, prefix, T, suffix)                               \
    EDDY_INLINE T __##prefix##name##_##mode(T a, T b) {                              \
        return EDDY_ROUNDED(T, "f" #name suffix " %0, %1, %2", rm, "f"(a), "f"(b));  \
    }
#define EDDY_IN_HARDWARE(mode, rm, prefix, T, fused, suffix)                                   \
    EDDY_BINARY(add, mode, rm, prefix, T, suffix)                                              \
    EDDY_BINARY(sub, mode, rm, prefix, T, suffix)                                              \
    EDDY_BINARY(mul, mode, rm, prefix, T, suffix)                                              \
    EDDY_BINARY(div, mode, rm, prefix, T, suffix)                                              \
    EDDY_INLINE T __##prefix##rcp_##mode(T a) { return __##prefix##div_##mode(1, a); }         \
    EDDY_INLINE T __##prefix##sqrt_##mode(T a) {                                               \
        return EDDY_ROUNDED(T, "fsqrt" suffix " %0, %1", rm, "f"(a));                          \
    }                                                                                          \
    EDDY_INLINE T __##fused##_##mode(T a, T b, T c) {                                          \
        return EDDY_ROUNDED(T, "fmadd" suffix " %0, %1, %2, %3", rm, "f"(a), "f"(b), "f"(c));  \
    }
#define EDDY_DIRECTED_IN_HARDWARE(...)       \
    EDDY_IN_HARDWARE(rz, "rtz", __VA_ARGS__) \
    EDDY_IN_HARDWARE(rd, "rdn", __VA_ARGS__) \
    EDDY_IN_HARDWARE(ru, "rup", __VA_ARGS__)

#if EDDY_FPU
EDDY_DIRECTED_IN_HARDWARE(f, float, fmaf, ".s")
#else
EDDY_DIRECTED_IN_SOFTWARE(f, float, fmaf)
#endif
#if EDDY_FPU && EDDY_FP64
EDDY_DIRECTED_IN_HARDWARE(d, double, fma, ".d")
#else
EDDY_DIRECTED_IN_SOFTWARE(d, double, fma)
#endif
#undef EDDY_DIRECTED_IN_HARDWARE
#undef EDDY_IN_HARDWARE
#undef EDDY_BINARY
#undef EDDY_ROUNDED
#undef EDDY_DIRECTED_IN_SOFTWARE
#undef EDDY_IN_SOFTWARE

// The forms that keep subnormals under `--ftz`, as all do here.
#define EDDY_IEEE(mode, ...) \
    EDDY_OVERRIDABLE float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }
EDDY_EACH_ROUNDING(EDDY_IEEE)
#undef EDDY_IEEE

#pragma float_control(pop)
