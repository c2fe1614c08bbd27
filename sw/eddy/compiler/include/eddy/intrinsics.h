// Bit manipulation, integer arithmetic and cache hints.
#pragma once

#include <eddy/math.h>
#include <eddy/overridable.h>
#include <eddy/vectors.h>

EDDY_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
EDDY_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
EDDY_INLINE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
EDDY_INLINE int __clzll(long long x) { return __builtin_clzg(uint64_t(x), 64); }
EDDY_INLINE int __ffs(int x) { return __builtin_ffs(x); }
EDDY_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
EDDY_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
EDDY_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
EDDY_OVERRIDABLE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
EDDY_OVERRIDABLE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
EDDY_OVERRIDABLE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

// The place of the set bit number `offset` of `mask`, counting up or down from `base`.
EDDY_INLINE unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    for (int step = offset < 0 ? -1 : 1; base < 32; base += step)
        if (mask >> base & 1 && (offset -= step) == 0) return base;
    return ~0u;
}

EDDY_INLINE int __mul24(int a, int b) { return unsigned(a << 8 >> 8) * unsigned(b << 8 >> 8); }
EDDY_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
EDDY_INLINE int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
EDDY_INLINE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
EDDY_INLINE long long __mul64hi(long long a, long long b) { return (_BitInt(128))a * b >> 64; }
EDDY_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned _BitInt(128))a * b >> 64;
}
EDDY_INLINE int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
EDDY_INLINE int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
EDDY_INLINE unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
EDDY_INLINE unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
EDDY_INLINE unsigned __sad(int a, int b, unsigned c) { return c + max(a, b) - min(a, b); }
EDDY_INLINE unsigned __usad(unsigned a, unsigned b, unsigned c) { return c + max(a, b) - min(a, b); }

EDDY_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return (uint64_t(high) << 32 | low) << min(shift, 32u) >> 32;
}
EDDY_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return (uint64_t(high) << 32 | low) >> min(shift, 32u);
}
EDDY_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __builtin_elementwise_fshl(high, low, shift);
}
EDDY_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __builtin_elementwise_fshr(high, low, shift);
}

EDDY_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 4; i++, selector >>= 4)
        result |= ((selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff) << 8 * i;
    return result;
}

#define EDDY_DOT(T, Bytes, Halves)                                                     \
    EDDY_INLINE T __dp4a(Bytes a, Bytes b, T c) {                                 \
        return unsigned(c) + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;       \
    }                                                                             \
    EDDY_INLINE T __dp4a(T a, T b, T c) {                                         \
        return __dp4a(__eddy::bits_as<Bytes>(a), __eddy::bits_as<Bytes>(b), c);   \
    }                                                                             \
    EDDY_INLINE T __dp2a_lo(Halves a, Bytes b, T c) { return unsigned(c) + a.x * b.x + a.y * b.y; } \
    EDDY_INLINE T __dp2a_hi(Halves a, Bytes b, T c) { return unsigned(c) + a.x * b.z + a.y * b.w; } \
    EDDY_INLINE T __dp2a_lo(T a, T b, T c) {                                      \
        return __dp2a_lo(__eddy::bits_as<Halves>(a), __eddy::bits_as<Bytes>(b), c); \
    }                                                                             \
    EDDY_INLINE T __dp2a_hi(T a, T b, T c) { return __dp2a_lo(a, b >> 16, c); }
EDDY_DOT(int, char4, short2)
EDDY_DOT(unsigned, uchar4, ushort2)
#undef EDDY_DOT

#define EDDY_REINTERPRET(name, From, To) \
    EDDY_INLINE To name(From x) { return __eddy::bits_as<To>(x); }
EDDY_REINTERPRET(__float_as_int, float, int)
EDDY_REINTERPRET(__float_as_uint, float, unsigned)
EDDY_REINTERPRET(__int_as_float, int, float)
EDDY_REINTERPRET(__uint_as_float, unsigned, float)
EDDY_REINTERPRET(__double_as_longlong, double, long long)
EDDY_REINTERPRET(__longlong_as_double, long long, double)
#undef EDDY_REINTERPRET
EDDY_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
EDDY_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
EDDY_INLINE double __hiloint2double(int high, int low) {
    return __longlong_as_double(uint64_t(high) << 32 | unsigned(low));
}

// There is one cache, and it is coherent. Forms that bypass L1 in CUDA are used to poll.
// CUDA's own types have overloads, which a program's generic form can build on.
#define EDDY_LOAD_OF(T, name, barrier) \
    EDDY_OVERRIDABLE T name(const T* address) { barrier; return *address; }
#define EDDY_STORE_OF(T, name) EDDY_OVERRIDABLE void name(T* address, T value) { *address = value; }
#define EDDY_EITHER_SIGN(define, T, vector, ...)                                \
    define(signed T, __VA_ARGS__) define(unsigned T, __VA_ARGS__)               \
    define(vector##2, __VA_ARGS__) define(u##vector##2, __VA_ARGS__)            \
    define(vector##4, __VA_ARGS__) define(u##vector##4, __VA_ARGS__)
#define EDDY_EACH_TYPE(define, ...)                                                     \
    EDDY_EITHER_SIGN(define, char, char, __VA_ARGS__) define(char, __VA_ARGS__)         \
    EDDY_EITHER_SIGN(define, short, short, __VA_ARGS__)                                 \
    EDDY_EITHER_SIGN(define, int, int, __VA_ARGS__)                                     \
    EDDY_EITHER_SIGN(define, long, long, __VA_ARGS__)                                   \
    EDDY_EITHER_SIGN(define, long long, longlong, __VA_ARGS__)                          \
    define(float, __VA_ARGS__) define(float2, __VA_ARGS__) define(float4, __VA_ARGS__)  \
    define(double, __VA_ARGS__) define(double2, __VA_ARGS__)

#define EDDY_LOAD(name, barrier)                \
    EDDY_EACH_TYPE(EDDY_LOAD_OF, name, barrier) \
    template <class T, EDDY_NONE> EDDY_INLINE T name(const T* address, None...) { barrier; return *address; }
EDDY_LOAD(__ldg, )
EDDY_LOAD(__ldca, )
EDDY_LOAD(__ldcs, )
EDDY_LOAD(__ldlu, )
EDDY_LOAD(__ldcg, asm volatile("" ::: "memory"))
EDDY_LOAD(__ldcv, asm volatile("" ::: "memory"))

#define EDDY_STORE(name)                \
    EDDY_EACH_TYPE(EDDY_STORE_OF, name) \
    template <class T, EDDY_NONE>   \
    EDDY_INLINE void name(T* address, __eddy::only_if<true, T> value, None...) { *address = value; }
EDDY_STORE(__stwb)
EDDY_STORE(__stcg)
EDDY_STORE(__stcs)
EDDY_STORE(__stwt)

#undef EDDY_STORE
#undef EDDY_LOAD
#undef EDDY_EACH_TYPE
#undef EDDY_EITHER_SIGN
#undef EDDY_STORE_OF
#undef EDDY_LOAD_OF

// One kind of pointer reaches every memory. A stack and constants count as global.
EDDY_INLINE unsigned __isShared(const void* address) {
    return __eddy::low_word(address) >= EDDY_SHARED_BASE;
}
EDDY_INLINE unsigned __isGlobal(const void* address) { return !__isShared(address); }
