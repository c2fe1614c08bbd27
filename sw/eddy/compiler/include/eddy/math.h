// The math library under CUDA's names. `float` runs on the lanes, and `double` in software.
#pragma once

#include <eddy/classify.h>
#include <eddy/double_math.h>
#include <eddy/float_fast.h>
#include <eddy/numbers.h>
#include <eddy/overridable.h>

// A function takes a rounded argument and gives a rounded result. Once it is inlined, the compiler
// would be free to fuse a multiply on one side of that border with an add on the other.
#pragma float_control(push)
#pragma clang fp contract(off)

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define MAXFLOAT 3.40282346638528859812e+38F
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)

// Each defines namef(float), and name for `float`, for `double` and for other numbers.
#define EDDY_MATH_1(name, of_float, of_double)                                     \
    EDDY_INLINE auto name##f(float x) { using namespace __eddy; return of_float; } \
    EDDY_INLINE auto name(float x) { return name##f(x); }                          \
    EDDY_INLINE auto name(double x) { return of_double; }                          \
    template <class X, __eddy::if_numbers<X> = 0>                                  \
    EDDY_INLINE auto name(X x) { return name(double(x)); }

#define EDDY_MATH_2(name, of_float, of_double)                                               \
    EDDY_INLINE float name##f(float x, float y) { using namespace __eddy; return of_float; } \
    EDDY_INLINE float name(float x, float y) { return name##f(x, y); }                       \
    EDDY_INLINE double name(double x, double y) { return of_double; }                        \
    template <class X, class Y, __eddy::if_numbers<X, Y> = 0>                                \
    EDDY_INLINE double name(X x, Y y) { return name(double(x), double(y)); }

// Instructions, or short sequences that clang knows.
#define EDDY_BUILTIN(arity, name, ...) \
    EDDY_MATH_##arity(name, __builtin_##name##f(__VA_ARGS__), __builtin_##name(__VA_ARGS__))
EDDY_BUILTIN(1, fabs, x)
EDDY_BUILTIN(1, floor, x)
EDDY_BUILTIN(1, ceil, x)
EDDY_BUILTIN(1, trunc, x)
EDDY_BUILTIN(1, round, x)
EDDY_BUILTIN(2, fmin, x, y)
EDDY_BUILTIN(2, fmax, x, y)
EDDY_BUILTIN(2, fmod, x, y)
EDDY_BUILTIN(2, copysign, x, y)
#undef EDDY_BUILTIN

namespace __eddy {

template <class T> EDDY_ANYWHERE T nearest_even(T x) {
    constexpr T no_fraction = sizeof(T) == 4 ? 0x1p23 : 0x1p52;
    T size = __builtin_elementwise_abs(x);
    return size < no_fraction ? __builtin_elementwise_copysign(size + no_fraction - no_fraction, x) : x;
}

EDDY_INLINE int clamped(long n) { return n < INT_MIN ? INT_MIN : n > INT_MAX ? INT_MAX : n; }

}  // namespace __eddy

EDDY_MATH_1(rint, nearest_even(x), __eddy::nearest_even(x))
EDDY_MATH_1(nearbyint, rint(x), rint(x))
EDDY_MATH_1(sqrt, EDDY_FAST_SQRT ? fast::sqrt(x) : fp32::sqrt(x), __builtin_sqrt(x))
EDDY_MATH_1(rsqrt, fp32::rsqrt(x), 1 / sqrt(x))
EDDY_MATH_2(fdim, x <= y ? 0 : x - y, x <= y ? 0 : x - y)

#define EDDY_ELEMENTARY(name) EDDY_MATH_1(name, fp32::name(x), __builtin_##name(x))
EDDY_ELEMENTARY(exp2)
EDDY_ELEMENTARY(expm1)
EDDY_ELEMENTARY(log)
EDDY_ELEMENTARY(log1p)
EDDY_ELEMENTARY(asin)
EDDY_ELEMENTARY(acos)
EDDY_ELEMENTARY(sinh)
EDDY_ELEMENTARY(cosh)
EDDY_ELEMENTARY(asinh)
EDDY_ELEMENTARY(atanh)
EDDY_ELEMENTARY(erf)
EDDY_ELEMENTARY(erfc)
EDDY_ELEMENTARY(cbrt)
#undef EDDY_ELEMENTARY
// Zig's lose the low word of a subnormal, so they are given 2^64 times that.
#define EDDY_LOGARITHM(name, of_two)                                                    \
    EDDY_MATH_1(name, fp32::name(x),                                                    \
                __eddy::bits_as<uint64_t>(x) >> 52 ? __builtin_##name(x)                \
                                                   : __builtin_##name(x * 0x1p64) - 64 * of_two)
EDDY_LOGARITHM(log2, 1)
EDDY_LOGARITHM(log10, 0.30102999566398119521)
#undef EDDY_LOGARITHM
EDDY_MATH_1(acosh, fp32::acosh(x), x < 1 ? NAN : __builtin_acosh(x))  // musl's misses some x < 1.
EDDY_MATH_1(exp, chosen::exp(x), __builtin_exp(x))
EDDY_MATH_1(sin, chosen::sin(x), __builtin_sin(x))
EDDY_MATH_1(cos, chosen::cos(x), __builtin_cos(x))
EDDY_MATH_1(tan, chosen::tan(x), __builtin_tan(x))
EDDY_MATH_1(atan, fp32::atan2(x, 1), __builtin_atan(x))
EDDY_MATH_2(atan2, fp32::atan2(x, y), __builtin_atan2(x, y))
EDDY_MATH_2(pow, chosen::pow(x, y), __builtin_pow(x, y))
EDDY_MATH_1(exp10, chosen::exp10(x), __builtin_pow(10, x))

#define EDDY_OWN(name) EDDY_MATH_1(name, fp32::name(x), __eddy::fp64::name(x))
EDDY_OWN(tanh)
EDDY_OWN(rcbrt)
EDDY_OWN(erfcx)
EDDY_OWN(erfinv)
EDDY_OWN(erfcinv)
EDDY_OWN(normcdf)
EDDY_OWN(normcdfinv)
#undef EDDY_OWN
EDDY_MATH_1(sinpi, fp32::sinpi(x, 0), __eddy::fp64::sinpi(x, 0))
EDDY_MATH_1(cospi, fp32::sinpi(x, 1), __eddy::fp64::sinpi(x, 1))

// These work in software for `float` too.
EDDY_MATH_1(tgamma, float(__builtin_tgamma(x)), __eddy::fp64::tgamma(x))
EDDY_MATH_1(lgamma, float(__builtin_lgamma(x)), __eddy::fp64::lgamma(x))
#define EDDY_BESSEL(order)                                                                    \
    EDDY_MATH_1(j##order, float(fp64::bessel_j(order, x, true)),                    \
                __eddy::fp64::bessel_j(order, x, false))                                      \
    EDDY_MATH_1(y##order, float(fp64::library_y##order(x)), __eddy::fp64::bessel_y(order, x)) \
    EDDY_MATH_1(cyl_bessel_i##order, float(fp64::bessel_i(order, x, true)),                   \
                __eddy::fp64::bessel_i(order, x, false))
EDDY_BESSEL(0)
EDDY_BESSEL(1)
#undef EDDY_BESSEL
EDDY_INLINE double jn(int n, double x) { return n < 0 ? NAN : __eddy::fp64::library_jn(n, x); }
EDDY_INLINE double yn(int n, double x) { return n < 0 ? NAN : __eddy::fp64::library_yn(n, x); }
EDDY_INLINE float jnf(int n, float x) { return jn(n, double(x)); }
EDDY_INLINE float ynf(int n, float x) { return yn(n, double(x)); }
EDDY_INLINE float jn(int n, float x) { return jnf(n, x); }
EDDY_INLINE float yn(int n, float x) { return ynf(n, x); }

#define EDDY_NORMS(r, reciprocal, T, f, space)                                       \
    EDDY_INLINE T r##norm##f(int count, const T* sides) {                            \
        return __eddy::space::norm(reciprocal, count, sides);                        \
    }                                                                                \
    EDDY_INLINE T r##norm3d##f(T a, T b, T c) { T all[] = {a, b, c}; return r##norm##f(3, all); } \
    EDDY_INLINE T r##norm4d##f(T a, T b, T c, T d) { T all[] = {a, b, c, d}; return r##norm##f(4, all); }
EDDY_NORMS(, false, float, f, fp32)
EDDY_NORMS(r, true, float, f, fp32)
EDDY_NORMS(, false, double, , fp64)
EDDY_NORMS(r, true, double, , fp64)
#undef EDDY_NORMS
EDDY_MATH_2(hypot, ({ float both[] = {x, y}; normf(2, both); }), __builtin_hypot(x, y))
EDDY_OVERRIDABLE float hypot(float x, float y, float z) { return norm3df(x, y, z); }
EDDY_INLINE float rhypotf(float x, float y) { float both[] = {x, y}; return rnormf(2, both); }
EDDY_INLINE double rhypot(double x, double y) { return rnorm3d(x, y, 0); }

EDDY_INLINE void sincos(double x, double* s, double* c) { *s = sin(x), *c = cos(x); }
EDDY_INLINE void sincosf(float x, float* s, float* c) { __eddy::chosen::sincos(x, s, c); }
EDDY_INLINE void sincos(float x, float* s, float* c) { sincosf(x, s, c); }

EDDY_INLINE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
EDDY_INLINE float fma(float a, float b, float c) { return fmaf(a, b, c); }
EDDY_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
EDDY_INLINE float fdividef(float x, float y) { return EDDY_FAST_MATH ? __eddy::fast::divide(x, y) : x / y; }

EDDY_INLINE float ldexpf(float x, int n) { return __eddy::fp32::ldexp(x, n); }
EDDY_INLINE float ldexp(float x, int n) { return ldexpf(x, n); }
EDDY_INLINE double ldexp(double x, int n) { return __builtin_ldexp(x, n); }
EDDY_INLINE float scalbnf(float x, int n) { return ldexpf(x, n); }
EDDY_INLINE float frexpf(float x, int* n) { return __eddy::fp32::frexp(x, n); }
EDDY_INLINE float frexp(float x, int* n) { return frexpf(x, n); }
EDDY_INLINE double frexp(double x, int* n) { return __builtin_frexp(x, n); }

namespace __eddy {

// Stores the quotient's sign and its low `bits` bits.
template <int bits, class T> EDDY_INLINE T remainder_and_quotient(T x, T y, int* quotient) {
    T rest;
    if constexpr (sizeof(T) == 4) rest = __builtin_remquof(x, y, quotient);
    else rest = __builtin_remquo(x, y, quotient);
    *quotient %= 1 << bits;
    return rest;
}

}  // namespace __eddy

EDDY_INLINE float remquof(float x, float y, int* n) { return __eddy::remainder_and_quotient<3>(x, y, n); }
EDDY_INLINE float remquo(float x, float y, int* n) { return remquof(x, y, n); }
EDDY_INLINE double remquo(double x, double y, int* n) { return __eddy::remainder_and_quotient<3>(x, y, n); }
EDDY_MATH_2(remainder, ({ int n; remquo(x, y, &n); }), ({ int n; remquo(x, y, &n); }))
EDDY_INLINE float nanf(const char*) { return NAN; }
EDDY_INLINE double nan(const char*) { return NAN; }

#define EDDY_FOR_FLOATS(T)                                                       \
    EDDY_INLINE T abs(T x) { return fabs(x); }                                   \
    EDDY_INLINE T scalbn(T x, int n) { return ldexp(x, n); }                     \
    EDDY_INLINE T scalbln(T x, long n) { return ldexp(x, __eddy::clamped(n)); }  \
    EDDY_INLINE void sincospi(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); } \
    EDDY_INLINE T modf(T x, T* whole) {                                          \
        *whole = trunc(x);                                                       \
        return copysign(isinf(x) ? 0 : x - *whole, x);                           \
    }                                                                            \
    EDDY_ANYWHERE T min(T a, T b) { return __builtin_elementwise_minnum(a, b); } \
    EDDY_ANYWHERE T max(T a, T b) { return __builtin_elementwise_maxnum(a, b); }
EDDY_FOR_FLOATS(float)
EDDY_FOR_FLOATS(double)
#undef EDDY_FOR_FLOATS
EDDY_INLINE float modff(float x, float* whole) { return modf(x, whole); }
EDDY_INLINE float scalblnf(float x, long n) { return scalbln(x, n); }
EDDY_INLINE void sincospif(float x, float* s, float* c) { sincospi(x, s, c); }

#define EDDY_PROMOTING \
    template <class X, class Y = X, class Z = X, __eddy::if_numbers<X, Y, Z> = 0> EDDY_INLINE double
EDDY_PROMOTING fma(X x, Y y, Z z) { return fma(double(x), double(y), double(z)); }
EDDY_PROMOTING hypot(X x, Y y, Z z) { return norm3d(x, y, z); }
EDDY_PROMOTING remquo(X x, Y y, int* n) { return remquo(double(x), double(y), n); }
EDDY_PROMOTING frexp(X x, int* n) { return frexp(double(x), n); }
EDDY_PROMOTING ldexp(X x, int n) { return ldexp(double(x), n); }
EDDY_PROMOTING scalbn(X x, int n) { return ldexp(double(x), n); }
EDDY_PROMOTING scalbln(X x, long n) { return scalbln(double(x), n); }
#undef EDDY_PROMOTING

namespace __eddy {

template <class T> EDDY_INLINE int exponent_of(T x) {
    int exponent;
    frexp(x, &exponent);
    return isinf(x) ? INT_MAX : x == 0 || isnan(x) ? INT_MIN : exponent - 1;
}

template <class T> EDDY_INLINE T exponent_as_real(T x) {
    return x == 0 ? -INFINITY : isfinite(x) ? exponent_of(x) : fabs(x);
}

template <class Bits, class T> EDDY_INLINE T next_after(T x, T towards) {
    if (!(x < towards || x > towards)) return isnan(x) ? x : towards;
    if (x == 0) return copysign(bits_as<T>(Bits(1)), towards);
    return bits_as<T>(bits_as<Bits>(x) + ((x < towards) == (x > 0) ? 1 : -1));
}

}  // namespace __eddy

EDDY_MATH_1(ilogb, exponent_of(x), __eddy::exponent_of(x))
EDDY_MATH_1(logb, exponent_as_real(x), __eddy::exponent_as_real(x))
EDDY_MATH_2(nextafter, next_after<uint32_t>(x, y), __eddy::next_after<uint64_t>(x, y))

#define EDDY_FOR_INTEGERS(T)                                                               \
    EDDY_INLINE T abs(T x) { return x < 0 ? -(unsigned T)x : x; }                          \
    EDDY_ANYWHERE T min(T a, T b) { return a < b ? a : b; }                                \
    EDDY_ANYWHERE T max(T a, T b) { return a > b ? a : b; }                                \
    EDDY_ANYWHERE unsigned T min(unsigned T a, unsigned T b) { return a < b ? a : b; }     \
    EDDY_ANYWHERE unsigned T max(unsigned T a, unsigned T b) { return a > b ? a : b; }
EDDY_FOR_INTEGERS(int)
EDDY_FOR_INTEGERS(long)
EDDY_FOR_INTEGERS(long long)
#undef EDDY_FOR_INTEGERS
EDDY_INLINE long labs(long x) { return abs(x); }
EDDY_INLINE long long llabs(long long x) { return abs(x); }

#define EDDY_NAMED(prefix, T)                                     \
    EDDY_ANYWHERE T prefix##min(T a, T b) { return min(a, b); }   \
    EDDY_ANYWHERE T prefix##max(T a, T b) { return max(a, b); }
EDDY_NAMED(u, unsigned)
EDDY_NAMED(ll, long long)
EDDY_NAMED(ull, unsigned long long)
#undef EDDY_NAMED

#define EDDY_MIXED(name)                                                                     \
    template <class A, class B, __eddy::if_numbers<A, B> = 0, EDDY_NONE>                 \
    EDDY_ANYWHERE __eddy::only_if<!__is_same(A, B), decltype(A() + B())> name(A a, B b, None...) { \
        return name(decltype(a + b)(a), decltype(a + b)(b));                                 \
    }
EDDY_MIXED(min)
EDDY_MIXED(max)
#undef EDDY_MIXED

EDDY_INLINE float __expf(float x) { return __eddy::fast::exp(x); }
EDDY_INLINE float __exp10f(float x) { return __eddy::fast::exp10(x); }
EDDY_INLINE float __logf(float x) { return logf(x); }
EDDY_INLINE float __log2f(float x) { return log2f(x); }
EDDY_INLINE float __log10f(float x) { return log10f(x); }
EDDY_INLINE float __powf(float x, float y) { return __eddy::fast::powr(x, y); }
EDDY_INLINE float __sinf(float x) { return __eddy::fast::sin(x); }
EDDY_INLINE float __cosf(float x) { return __eddy::fast::cos(x); }
EDDY_INLINE float __tanf(float x) { return __eddy::fast::tan(x); }
EDDY_INLINE void __sincosf(float x, float* s, float* c) { __eddy::fast::sincos(x, s, c); }
EDDY_OVERRIDABLE float __tanhf(float x) { return tanhf(x); }
EDDY_INLINE float __fdividef(float x, float y) { return __eddy::fast::divide(x, y); }
EDDY_INLINE double fdivide(double x, double y) { return x / y; }
EDDY_INLINE float __saturatef(float x) { return __eddy::fp32::clamp(x, 0, 1); }

#pragma float_control(pop)
