// Volatile accesses of 64 bits, which the compiler turns into calls of these.
//
// Without `Config.has_long_atomics` they share the locks of the 64-bit atomics. A lock is odd while a thread writes, and counts the
// writes. So a reader need not take it, and cannot starve a writer: it reads again if the lock was
// odd or has changed. The lanes of a warp leave together, as they would after one instruction.
#pragma once

#include <eddy/atomics.h>
#include <eddy/warp.h>

extern "C" {

#if EDDY_LONG_ATOMICS

__attribute__((used)) EDDY_INLINE uint64_t __eddy_load_whole(volatile double* address) {
    return __eddy::bits_as<uint64_t>(double(*address));
}

__attribute__((used)) EDDY_INLINE void __eddy_store_whole(volatile double* address, uint64_t bits) {
    *address = __eddy::bits_as<double>(bits);
}

#else

__attribute__((used)) EDDY_INLINE uint64_t __eddy_load_whole(volatile unsigned* halves) {
    volatile unsigned* lock = __eddy::lock_of(halves);
    unsigned before, low, high;
    do {
        before = *lock;
        low = halves[0];
        high = halves[1];
    } while (__eddy::ballot_of_active((before & ~1u) != *lock));
    return uint64_t(high) << 32 | low;
}

__attribute__((used)) EDDY_INLINE void __eddy_store_whole(volatile unsigned* halves, uint64_t bits) {
    unsigned* lock = __eddy::lock_of(halves);
    bool waiting = true;
    do {
        if (waiting && !(__atomic_fetch_or(lock, 1, __ATOMIC_ACQUIRE) & 1)) {
            halves[0] = bits;
            halves[1] = bits >> 32;
            __atomic_fetch_add(lock, 1, __ATOMIC_RELEASE);
            waiting = false;
        }
    } while (__eddy::ballot_of_active(waiting));
}

#endif

}
