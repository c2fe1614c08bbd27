// CUDA's complex numbers: cuCaddf and its kin for `float`, cuCadd and its kin for `double`.
// A program's C files may include it too.
#pragma once

#include <eddy/vectors.h>
#include <math.h>

#define EDDY_SHARED static __host__ __device__ __forceinline__
#define EDDY_COMPLEX(Complex, T, f, make)                                                      \
    typedef T##2 Complex;                                                                      \
    EDDY_SHARED Complex make_##Complex(T real, T imaginary) { return make(real, imaginary); }  \
    EDDY_SHARED T cuCreal##f(Complex a) { return a.x; }                                        \
    EDDY_SHARED T cuCimag##f(Complex a) { return a.y; }                                        \
    EDDY_SHARED T cuCabs##f(Complex a) { return hypot##f(a.x, a.y); }                          \
    EDDY_SHARED Complex cuConj##f(Complex a) { return make(a.x, -a.y); }                       \
    EDDY_SHARED Complex cuCadd##f(Complex a, Complex b) { return make(a.x + b.x, a.y + b.y); } \
    EDDY_SHARED Complex cuCsub##f(Complex a, Complex b) { return make(a.x - b.x, a.y - b.y); } \
    EDDY_SHARED Complex cuCmul##f(Complex a, Complex b) {                                      \
        return make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                             \
    }                                                                                          \
    EDDY_SHARED Complex cuCfma##f(Complex a, Complex b, Complex c) {                           \
        return cuCadd##f(cuCmul##f(a, b), c);                                                  \
    }                                                                                          \
    EDDY_SHARED Complex cuCdiv##f(Complex a, Complex b) {                                      \
        T size = fabs##f(b.x) + fabs##f(b.y); /* Keeps the squares in range. */                \
        Complex unit = {b.x / size, -b.y / size}, product = cuCmul##f(a, unit);                \
        T divisor = b.x * unit.x - b.y * unit.y;                                               \
        return make(product.x / divisor, product.y / divisor);                                 \
    }
EDDY_COMPLEX(cuFloatComplex, float, f, make_float2)
EDDY_COMPLEX(cuDoubleComplex, double, , make_double2)
#undef EDDY_COMPLEX

typedef cuFloatComplex cuComplex;
EDDY_SHARED cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
EDDY_SHARED cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
EDDY_SHARED cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2(a.x, a.y); }
#undef EDDY_SHARED
