// Divisions of 64 bits, which the compiler turns into calls of these.
//
// Most are of a `size_t` that would fit in 32 bits. The lanes divide those with one instruction.
#pragma once

#include <eddy/language.h>

#define EDDY_DIVISION(name, T, by)                                                \
    extern "C" __attribute__((used)) EDDY_INLINE T __eddy_long_##name(T a, T b) { \
        return __builtin_expect(uint64_t(a | b) >> 32, 0) ? a by b : uint32_t(a) by uint32_t(b); \
    }
EDDY_DIVISION(sdiv, int64_t, /)
EDDY_DIVISION(srem, int64_t, %)
EDDY_DIVISION(udiv, uint64_t, /)
EDDY_DIVISION(urem, uint64_t, %)
#undef EDDY_DIVISION
