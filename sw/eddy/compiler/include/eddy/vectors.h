// The vector types, from char1 to double4, and dim3. A program's C and C++ files have them too.
#pragma once

#ifdef __CUDA__
#include <eddy/language.h>
#define EDDY_MAKER EDDY_ANYWHERE constexpr
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#if defined(__cplusplus) && __cplusplus >= 201402
#define EDDY_MAKER constexpr
#else
#define EDDY_MAKER __inline__ __attribute__((always_inline))
#endif
#endif

#ifdef __cplusplus
#define EDDY_MAKE(type, parameters, ...) \
    EDDY_MAKER type make_##type parameters { type made = {__VA_ARGS__}; return made; }
#else
#define EDDY_MAKE(type, parameters, ...) \
    static EDDY_MAKER type make_##type parameters { type made = {__VA_ARGS__}; return made; }
#endif

// No access is wider than a word, so these have CUDA's alignment only to keep its struct layouts.
#define EDDY_VECTORS(name, T)                                                                   \
    typedef struct name##1 { T x; } name##1;                                                    \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                        \
    typedef struct name##3 { T x, y, z; } name##3;                                              \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
    EDDY_MAKE(name##1, (T x), x)                                                                \
    EDDY_MAKE(name##2, (T x, T y), x, y)                                                        \
    EDDY_MAKE(name##3, (T x, T y, T z), x, y, z)                                                \
    EDDY_MAKE(name##4, (T x, T y, T z, T w), x, y, z, w)

EDDY_VECTORS(char, signed char)
EDDY_VECTORS(uchar, unsigned char)
EDDY_VECTORS(short, short)
EDDY_VECTORS(ushort, unsigned short)
EDDY_VECTORS(int, int)
EDDY_VECTORS(uint, unsigned)
EDDY_VECTORS(long, long)
EDDY_VECTORS(ulong, unsigned long)
EDDY_VECTORS(longlong, long long)
EDDY_VECTORS(ulonglong, unsigned long long)
EDDY_VECTORS(float, float)
EDDY_VECTORS(double, double)
#undef EDDY_VECTORS
#undef EDDY_MAKE

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    EDDY_MAKER dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
    EDDY_MAKER dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    EDDY_MAKER operator uint3() const { return make_uint3(x, y, z); }
#endif
} dim3;
#undef EDDY_MAKER
