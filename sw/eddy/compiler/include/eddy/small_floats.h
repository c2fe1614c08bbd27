// Arithmetic on __half and __nv_bfloat16, alone and in pairs. Each operation is done in FP32 and
// rounded again, which gives the correctly rounded result: FP32 has over twice their bits.
#pragma once

#include <eddy/atomics.h>
#include <eddy/rounded.h>
#include <eddy/small_float_types.h>

#pragma float_control(push)
#pragma clang fp contract(off)

namespace __eddy {

// The exception is a * b + c, which may need any number of bits. See `round_to_odd`.
EDDY_INLINE float fma_rounded_to_odd(float a, float b, float c) {
    float below = __fmaf_rd(a, b, c);
    return bits_as<unsigned>(below) & 1 ? below : __fmaf_ru(a, b, c);
}

}  // namespace __eddy

#define EDDY_FUNCTION EDDY_OVERRIDABLE_ANYWHERE

#define EDDY_BOTH(T, T2, name, suffix, expression)                    \
    EDDY_FUNCTION T name##suffix(T a, T b) { return expression; }     \
    EDDY_FUNCTION T2 name##2##suffix(T2 a, T2 b) { return {name##suffix(a.x, b.x), name##suffix(a.y, b.y)}; }

// Both operands must be small floats, so that one with another type is computed in `float`.
#define EDDY_OPERATOR(T, T2, op, name)                                                           \
    template <class U> EDDY_ANYWHERE __eddy::only_if<__is_same(U, T), T> operator op(U a, U b) { \
        return float(a) op float(b);                                                             \
    }                                                                                            \
    EDDY_FUNCTION T2 operator op(T2 a, T2 b) { return {a.x op b.x, a.y op b.y}; }                \
    EDDY_FUNCTION T& operator op##=(T& a, T b) { return a = a op b; }                            \
    EDDY_FUNCTION T2& operator op##=(T2& a, T2 b) { return a = a op b; }                         \
    EDDY_BOTH(T, T2, name, , a op b)                                                             \
    EDDY_BOTH(T, T2, name, _rn, a op b)                                                          \
    EDDY_BOTH(T, T2, name, _sat, __saturatef(a op b))

#define EDDY_UNARY_OPERATORS(T, one)                                        \
    EDDY_FUNCTION T operator+(T a) { return a; }                            \
    EDDY_FUNCTION T& operator++(T& a) { return a += one; }                  \
    EDDY_FUNCTION T& operator--(T& a) { return a -= one; }                  \
    EDDY_FUNCTION T operator++(T& a, int) { T old = a; ++a; return old; }   \
    EDDY_FUNCTION T operator--(T& a, int) { T old = a; --a; return old; }

#define EDDY_FUSED(T, T2, suffix, expression)                                     \
    EDDY_FUNCTION T __hfma##suffix(T a, T b, T c) { return expression; }          \
    EDDY_FUNCTION T2 __hfma2##suffix(T2 a, T2 b, T2 c) {                          \
        return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};    \
    }

#define EDDY_COMPARISON(T, T2, name, expression)                                                     \
    EDDY_FUNCTION bool __h##name(T a, T b) { return expression; }                                    \
    EDDY_FUNCTION T2 __h##name##2(T2 a, T2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
    EDDY_FUNCTION unsigned __h##name##2_mask(T2 a, T2 b) {                                           \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                    \
    }                                                                                                \
    EDDY_FUNCTION bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

#define EDDY_ARITHMETIC(T, T2)                                                               \
    EDDY_OPERATOR(T, T2, +, __hadd)                                                          \
    EDDY_OPERATOR(T, T2, -, __hsub)                                                          \
    EDDY_OPERATOR(T, T2, *, __hmul)                                                          \
    EDDY_OPERATOR(T, T2, /, __hdiv)                                                          \
    EDDY_UNARY_OPERATORS(T, T(1.f))                                                          \
    EDDY_UNARY_OPERATORS(T2, T2(1.f, 1.f))                                                   \
    EDDY_FUNCTION T2 __h2div(T2 a, T2 b) { return a / b; }                                   \
    EDDY_FUNCTION T operator-(T a) { return -float(a); }                                     \
    EDDY_FUNCTION T2 operator-(T2 a) { return {-a.x, -a.y}; }                                \
    EDDY_FUNCTION T __hneg(T a) { return -a; }                                               \
    EDDY_FUNCTION T2 __hneg2(T2 a) { return -a; }                                            \
    EDDY_FUNCTION T __habs(T a) { return __builtin_fabsf(a); }                               \
    EDDY_FUNCTION T2 __habs2(T2 a) { return {__habs(a.x), __habs(a.y)}; }                    \
    EDDY_BOTH(T, T2, __hmin, , __builtin_fminf(a, b))                                        \
    EDDY_BOTH(T, T2, __hmax, , __builtin_fmaxf(a, b))                                        \
    EDDY_BOTH(T, T2, __hmin, _nan, a != a || b != b ? NAN : __builtin_fminf(a, b))           \
    EDDY_BOTH(T, T2, __hmax, _nan, a != a || b != b ? NAN : __builtin_fmaxf(a, b))           \
    EDDY_FUSED(T, T2, , __eddy::fma_rounded_to_odd(a, b, c))                                 \
    EDDY_FUSED(T, T2, _sat, __saturatef(__hfma(a, b, c)))                                    \
    EDDY_FUSED(T, T2, _relu, __hmax_nan(__hfma(a, b, c), T(0.f)))                            \
    EDDY_FUNCTION T2 __hcmadd(T2 a, T2 b, T2 c) {                                            \
        return {__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))}; \
    }                                                                                        \
                                                                                             \
    EDDY_COMPARISON(T, T2, eq, a == b)                                                       \
    EDDY_COMPARISON(T, T2, ne, a < b || a > b)                                               \
    EDDY_COMPARISON(T, T2, lt, a < b)                                                        \
    EDDY_COMPARISON(T, T2, le, a <= b)                                                       \
    EDDY_COMPARISON(T, T2, gt, a > b)                                                        \
    EDDY_COMPARISON(T, T2, ge, a >= b)                                                       \
    EDDY_COMPARISON(T, T2, equ, !__hne(a, b))                                                \
    EDDY_COMPARISON(T, T2, neu, a != b)                                                      \
    EDDY_COMPARISON(T, T2, ltu, !(a >= b))                                                   \
    EDDY_COMPARISON(T, T2, leu, !(a > b))                                                    \
    EDDY_COMPARISON(T, T2, gtu, !(a <= b))                                                   \
    EDDY_COMPARISON(T, T2, geu, !(a < b))                                                    \
    EDDY_FUNCTION bool operator==(T2 a, T2 b) { return __hbeq2(a, b); }                      \
    EDDY_FUNCTION bool operator!=(T2 a, T2 b) { return __hbneu2(a, b); }                     \
    EDDY_FUNCTION bool operator<(T2 a, T2 b) { return __hblt2(a, b); }                       \
    EDDY_FUNCTION bool operator<=(T2 a, T2 b) { return __hble2(a, b); }                      \
    EDDY_FUNCTION bool operator>(T2 a, T2 b) { return __hbgt2(a, b); }                       \
    EDDY_FUNCTION bool operator>=(T2 a, T2 b) { return __hbge2(a, b); }                      \
    EDDY_FUNCTION T2 __hisnan2(T2 a) { return __hneu2(a, a); }                               \
    EDDY_FUNCTION bool __hisnan(T a) { return a != a; }                                      \
    EDDY_FUNCTION int __hisinf(T a) { return (a == INFINITY) - (a == -INFINITY); }           \
                                                                                             \
    EDDY_ATOMIC_UPDATE(atomicAdd, T, old + value)                                            \
    EDDY_ATOMIC_UPDATE(atomicAdd, T2, old + value)

EDDY_ARITHMETIC(__half, __half2)
EDDY_ARITHMETIC(__nv_bfloat16, __nv_bfloat162)

#undef EDDY_ARITHMETIC
#undef EDDY_COMPARISON
#undef EDDY_FUSED
#undef EDDY_UNARY_OPERATORS
#undef EDDY_OPERATOR
#undef EDDY_BOTH
#undef EDDY_FUNCTION
#pragma float_control(pop)
