// The names for __half that start with no underscore. Every source already has the type.
#pragma once

#ifdef __CUDA__
#include <eddy/small_float_math.h>
#else
#include <eddy/plain_floats.h>
#endif

typedef __half half;
typedef __half2 half2;
typedef __half nv_half, __nv_half;
typedef __half2 nv_half2, __nv_half2;

#ifdef __CUDA__
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

EDDY_OVERRIDABLE_ANYWHERE __half2 make_half2(__half x, __half y) { return {x, y}; }
EDDY_SMALL_FLOAT_MATH(__half, __half2)

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#endif
