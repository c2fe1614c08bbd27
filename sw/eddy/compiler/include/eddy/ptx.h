// What the compiler's `ptx` package writes in place of inline PTX. A register is 64 bits here.
#pragma once

#include <eddy/small_float_types.h>
#include <eddy/warp.h>

// A lane addresses every space with a pointer's low word, so these have nothing to convert.
#define EDDY_SPACE(name)                                                                  \
    EDDY_OVERRIDABLE size_t __cvta_generic_to_##name(const void* p) { return size_t(p); } \
    EDDY_OVERRIDABLE void* __cvta_##name##_to_generic(size_t address) { return (void*)address; }
EDDY_SPACE(global) EDDY_SPACE(shared) EDDY_SPACE(constant) EDDY_SPACE(local)
#undef EDDY_SPACE

namespace __eddy {

// To ten bits of fraction, with ties away from zero.
EDDY_INLINE float to_tf32(float x) {
    return x != x ? x : bits_as<float>((bits_as<unsigned>(x) + 0x1000) & ~0x1fffu);
}

}  // namespace __eddy

namespace __eddy::ptx {

template <class T> EDDY_INLINE uint64_t bits(T value) {
    if constexpr (__is_integral(T) || __is_enum(T) || __is_pointer(T)) {
        return (uint64_t)value;
    } else {
        uint64_t result = 0;
        __builtin_memcpy(&result, &value, sizeof value);
        return result;
    }
}

template <class T> EDDY_INLINE T as(uint64_t bits) {
    if constexpr (__is_integral(T) || __is_enum(T) || __is_pointer(T)) {
        return (T)bits;
    } else {
        T result;
        __builtin_memcpy(&result, &bits, sizeof result);
        return result;
    }
}

template <class To, class T> EDDY_INLINE void put(To& to, T value) {
    to = as<__remove_cv(To)>(bits(value));
}

// CUDA's 64-bit atomics take `long long`.
template <class T> EDDY_INLINE auto atomic(uint64_t address) {
    if constexpr (__is_same(T, uint64_t)) return (unsigned long long*)address;
    else if constexpr (__is_same(T, int64_t)) return (long long*)address;
    else return (T*)address;
}

// Keeps a product from being fused with a sum.
template <class T> EDDY_INLINE T unfused(T value) {
    if constexpr (EDDY_FPU && sizeof(T) == 4) asm("" : "+f"(value));
    return value;
}

template <class To, Round mode, class T> EDDY_INLINE To whole(T x) { return to_integer<To, mode>(x); }

template <class T> EDDY_INLINE T high(T a, T b) {
    if constexpr (sizeof(T) < 8) return int64_t(a) * b >> 8 * sizeof(T);
    else return __is_signed(T) ? __mul64hi(a, b) : __umul64hi(a, b);
}

// The highest bit that is no sign bit, or all ones.
template <class T> EDDY_INLINE int highest_bit(T a) {
    return 63 - __builtin_clzg(uint64_t(a < 0 ? T(~a) : a), 64);
}

template <class T> EDDY_INLINE T extract(T a, uint8_t first, uint8_t length) {
    constexpr unsigned width = 8 * sizeof(T);
    if (!length) return 0;
    unsigned end = min(unsigned(first + length), width), kept = end - min(unsigned(first), end);
    return T(a << (width - end)) >> (width - kept);
}

template <class T> EDDY_INLINE T insert(T field, T into, uint8_t first, uint8_t length) {
    T mask = T(~(~T(0) << length)) << first;
    return (into & ~mask) | (field << first & mask);
}

// The top bit of a selector asks for the sign of its byte.
EDDY_INLINE unsigned permute(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = __byte_perm(low, high, selectors & 0x7777);
#pragma unroll
    for (int byte = 0; byte < 4; byte++)
        if (selectors >> 4 * byte & 8)
            result = insert(result >> 8 * byte & 0x80 ? ~0u : 0, result, 8 * byte, 8);
    return result;
}

EDDY_INLINE unsigned look_up(unsigned a, unsigned b, unsigned c, unsigned table) {
    unsigned result = 0;
#pragma unroll
    for (int row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

enum class Shuffle { up, down, bfly, idx };

// `limits` has the clamp in its low bits, and the mask of a segment from bit 8.
template <Shuffle mode>
EDDY_INLINE unsigned shuffle(unsigned value, unsigned operand, unsigned limits, unsigned members) {
    int lane = __eddy_read_LANE_ID(), offset = operand & 31, segment = limits >> 8 & 31;
    int first = lane & segment, bound = first | (limits & 31 & ~segment);
    int source = mode == Shuffle::up     ? lane - offset
                 : mode == Shuffle::down ? lane + offset
                 : mode == Shuffle::bfly ? lane ^ offset
                                         : first | (offset & ~segment);
    if (mode != Shuffle::idx && offset >= warpSize) trap<EDDY_TRAP_SHUFFLE_TOO_WIDE>();
    bool valid = mode == Shuffle::up ? source >= bound : source <= bound && source < warpSize;
    return __shfl_sync(members, value, valid ? source : lane);
}

// A thread's own asynchronous copy, which is over when this returns. Zeros follow the source.
EDDY_INLINE void copy(uint64_t to, uint64_t from, unsigned size, unsigned present = ~0u) {
    if (__builtin_expect(present >= size, true)) {
        __builtin_memcpy(__builtin_assume_aligned((void*)to, 4),
                         __builtin_assume_aligned((void*)from, 4), size);
    } else {
#pragma nounroll
        for (unsigned at = 0; at < size; at++) ((char*)to)[at] = at < present ? ((char*)from)[at] : 0;
    }
}

[[noreturn]] EDDY_INLINE void exit() {
    asm volatile("tmc zero" ::: "memory");
    __builtin_unreachable();
}

}  // namespace __eddy::ptx
