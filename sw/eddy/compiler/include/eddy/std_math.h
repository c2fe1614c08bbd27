// Puts the device's math functions into `std`, before the C++ library defines its own there.
// Clang would otherwise take those for device functions too, since they are `constexpr`.
#pragma once

#include <eddy/math.h>

namespace std {
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign,
    ::cos, ::cosh, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::fdim, ::floor, ::fma, ::fmax,
    ::fmin, ::fmod, ::frexp, ::hypot, ::ilogb, ::isfinite, ::isinf, ::isnan, ::labs, ::ldexp,
    ::lgamma, ::llabs, ::llrint, ::llround, ::log, ::log10, ::log1p, ::log2, ::logb, ::lrint,
    ::lround, ::modf, ::nearbyint, ::nextafter, ::pow, ::remainder, ::remquo, ::rint, ::round,
    ::scalbln, ::scalbn, ::signbit, ::sin, ::sinh, ::sqrt, ::tan, ::tanh, ::tgamma, ::trunc;
}

// glibc defines these again, as enumerators with the same values.
#undef FP_NAN
#undef FP_INFINITE
#undef FP_ZERO
#undef FP_SUBNORMAL
#undef FP_NORMAL
