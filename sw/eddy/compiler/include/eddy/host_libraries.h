// What host code may use without an #include, since nvcc's own headers bring it in.
#pragma once

#include <cmath>
#include <cstdlib>
#include <ctype.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utility>

namespace __eddy::host {

inline constexpr long double pi = 3.141592653589793238462643383279502884L;

// The x from `low` to `high` at which a falling function is `y`.
template <class Function> long double inverse(Function of, long double y, long double low, long double high) {
    for (int step = 0; step < 1200 && low < high; step++) {
        long double middle = (low + high) / 2, value = of(middle);
        if (value >= y) low = middle;
        if (value <= y) high = middle;
    }
    return low;
}

inline long double erfcinv(long double y) {
    if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
    return inverse([](long double x) { return erfcl(x); }, y, -30, 30);
}

inline long double erfinv(long double y) {
    if (!(fabsl(y) < 0.5)) return erfcinv(1 - y);
    return inverse([](long double x) { return -erfl(x); }, -y, -1, 1);
}

inline long double erfcx(long double x) {
    if (!(x > 100)) return expl(x * x) * erfcl(x);
    long double t = 1 / (2 * x * x);  // The series for large x.
    return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / (x * sqrtl(pi));
}

inline long double sinpi(long double x) {
    x = remainderl(x, 2);
    return sinl(pi * (fabsl(x) > 0.5 ? copysignl(1, x) - x : x));
}

}  // namespace __eddy::host

// CUDA's additions to <math.h>, for host code. They are templates, so a program may define its own.
#define EDDY_HOST_MATH(name, ...)                                                          \
    template <int = 0> double name(double given) { long double x = given; return __VA_ARGS__; } \
    template <int = 0> float name(float x) { return name<0>(double(x)); }                  \
    template <int = 0> float name##f(float x) { return name<0>(double(x)); }
EDDY_HOST_MATH(rsqrt, 1 / sqrtl(x))
EDDY_HOST_MATH(rcbrt, 1 / cbrtl(x))
EDDY_HOST_MATH(sinpi, __eddy::host::sinpi(x))
EDDY_HOST_MATH(cospi, __eddy::host::sinpi(0.5L - fabsl(remainderl(x, 2))))
EDDY_HOST_MATH(erfinv, __eddy::host::erfinv(x))
EDDY_HOST_MATH(erfcinv, __eddy::host::erfcinv(x))
EDDY_HOST_MATH(erfcx, __eddy::host::erfcx(x))
EDDY_HOST_MATH(normcdf, erfcl(-x / sqrtl(2)) / 2)
EDDY_HOST_MATH(normcdfinv, -sqrtl(2) * __eddy::host::erfcinv(2 * x))
#undef EDDY_HOST_MATH
