// Atomic functions, on global and shared memory alike. Each returns the old value.
#pragma once

#include <eddy/language.h>

// Without `Config.has_long_atomics`, an atomic on 64 bits takes one of these locks, chosen by their address.
// A lock is odd while it is held, and counts upwards, so that a reader can tell if it was taken.
extern "C" {
inline __device__ unsigned __eddy_locks[64];
}

namespace __eddy {

EDDY_INLINE unsigned compare_and_swap(unsigned* address, unsigned expected, unsigned value) {
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

EDDY_INLINE unsigned* lock_of(const volatile void* address) {
    return &__eddy_locks[low_word(address) / 8 % 64];
}

// Replaces the T at `address` by `change(old)`, whatever its size.
template <class T, class Change> EDDY_INLINE T update(T* address, Change change) {
    if constexpr (sizeof(T) == 8) {
        unsigned* lock = lock_of(address);
        T old;
        for (unsigned waiting = 1; waiting;) {
            waiting = __atomic_fetch_or(lock, 1, __ATOMIC_ACQUIRE) & 1;
            if (!waiting) {
                old = *address;
                T value = change(old);
                // A comparison that fails must not undo a plain store, which takes no lock.
                if (bits_as<uint64_t>(value) != bits_as<uint64_t>(old)) *address = value;
                __atomic_fetch_add(lock, 1, __ATOMIC_RELEASE);
            }
            // Keeps the update inside the loop, where its lane runs before those that lost.
            asm volatile("" : "+r"(waiting));
        }
        return old;
    } else {
        unsigned* word = (unsigned*)uintptr_t(low_word(address) & ~3u | low_word(address) % sizeof(T));
        unsigned shift = sizeof(T) < 4 ? low_word(address) % 4 * 8 : 0;
        unsigned field = ~0u >> (32 - 8 * sizeof(T)) << shift;
        unsigned seen = __atomic_load_n(word, __ATOMIC_RELAXED), expected;
        T old;
        do {
            expected = seen;
            unsigned bits = expected >> shift;
            __builtin_memcpy(&old, &bits, sizeof(T));
            T value = change(old);
            __builtin_memcpy(&bits, &value, sizeof(T));
            seen = compare_and_swap(word, expected, expected & ~field | bits << shift & field);
        } while (seen != expected);
        return old;
    }
}

// The lanes' atomics on 64 bits do not reach the stacks. A thread's own needs none.
template <class T, class Change, class Instruction>
EDDY_INLINE T long_atomic(T* address, Change change, Instruction instruction) {
    unsigned top;
    asm("csrr %0, %1" : "=r"(top) : "n"(EDDY_CSR_STACK_TOP));
    if (top - low_word(address) > EDDY_STACK_BYTES) return bits_as<T>(instruction());
    T old = *address;
    *address = change(old);
    return old;
}

// A parameter that is a worse match than any other, for every argument that converts to T.
template <class T> struct LastResort {
    T value;
    template <class From, only_if<__is_convertible(From, T), int> = 0>
    EDDY_INLINE LastResort(From given) : value(given) {}
};

}  // namespace __eddy

// The scope of an atomic makes no difference here.
#define EDDY_ANY_SCOPE(define, name, ...) \
    define(name, __VA_ARGS__) define(name##_block, __VA_ARGS__) define(name##_system, __VA_ARGS__)

// Programs define the atomics that their GPU lacked. These are templates, so that such a definition
// does not clash, and is the one that is called.
#define EDDY_STANDARD_ATOMIC(name, T, ...) \
    template <int = 0> EDDY_INLINE T name(T* address, T value) { return __VA_ARGS__; }
// One that CUDA lacks gives way even to a program's templates.
#define EDDY_EXTRA_ATOMIC(name, T, ...)                                                   \
    EDDY_INLINE T name(__eddy::LastResort<T*> where, __eddy::LastResort<T> operand) {     \
        T *address = where.value, value = operand.value;                                  \
        return __VA_ARGS__;                                                               \
    }

#define EDDY_UPDATE(T, ...) __eddy::update(address, [=](T old) -> T { return __VA_ARGS__; })
#define EDDY_ATOMIC(name, T, ...) EDDY_ANY_SCOPE(EDDY_STANDARD_ATOMIC, name, T, __VA_ARGS__)
#define EDDY_ATOMIC_UPDATE(name, T, ...) EDDY_ATOMIC(name, T, EDDY_UPDATE(T, __VA_ARGS__))

// An atomic on 64 bits: the instruction with its operands, and what that makes of `old`.
#if EDDY_LONG_ATOMICS
#define EDDY_LONG(T, mnemonic, expected, operand, ...)                                    \
    __eddy::long_atomic(address, [=](T old) -> T { return __VA_ARGS__; }, [=] {           \
        double old = __eddy::bits_as<double>((T)(expected));                                \
        asm volatile(mnemonic " %0, %2, %1"                                               \
                     : "+f"(old), "+A"(*address) : "f"(__eddy::bits_as<double>((T)(operand)))); \
        return old;                                                                       \
    })
#else
#define EDDY_LONG(T, mnemonic, expected, operand, ...) EDDY_UPDATE(T, __VA_ARGS__)
#endif
#define EDDY_LONG_ATOMIC(kind, name, T, mnemonic, operand, ...) \
    EDDY_ANY_SCOPE(EDDY_##kind##_ATOMIC, name, T, EDDY_LONG(T, mnemonic, 0, operand, __VA_ARGS__))

// The library of OpenCL's built-in functions is compiled with a `long` of 32 bits, and uses none.
#if __SIZEOF_LONG__ == 8
#define EDDY_PLAIN_LONG_ATOMIC(...) EDDY_LONG_ATOMIC(EXTRA, __VA_ARGS__)
#else
#define EDDY_PLAIN_LONG_ATOMIC(...)
#endif

// `signed64` and `unsigned64` say whether CUDA has the atomic for that type.
#define EDDY_INTEGER_ATOMIC(name, signed64, unsigned64, builtin, amo, amo_unsigned, ...) \
    EDDY_ATOMIC(name, int, builtin(address, value, __ATOMIC_RELAXED))                    \
    EDDY_ATOMIC(name, unsigned, builtin(address, value, __ATOMIC_RELAXED))               \
    EDDY_PLAIN_LONG_ATOMIC(name, long, amo, __VA_ARGS__)                                 \
    EDDY_PLAIN_LONG_ATOMIC(name, unsigned long, amo_unsigned, __VA_ARGS__)               \
    EDDY_LONG_ATOMIC(signed64, name, long long, amo, __VA_ARGS__)                        \
    EDDY_LONG_ATOMIC(unsigned64, name, unsigned long long, amo_unsigned, __VA_ARGS__)
EDDY_INTEGER_ATOMIC(atomicAdd, EXTRA, STANDARD, __atomic_fetch_add, "amoadd.l", "amoadd.l",
                    value, uint64_t(old) + value)
EDDY_INTEGER_ATOMIC(atomicSub, EXTRA, EXTRA, __atomic_fetch_sub, "amoadd.l", "amoadd.l",
                    -uint64_t(value), uint64_t(old) - value)
EDDY_INTEGER_ATOMIC(atomicExch, EXTRA, STANDARD, __atomic_exchange_n, "amoswap.l", "amoswap.l",
                    value, value)
EDDY_INTEGER_ATOMIC(atomicMin, STANDARD, STANDARD, __atomic_fetch_min, "amomin.l", "amominu.l",
                    value, value < old ? value : old)
EDDY_INTEGER_ATOMIC(atomicMax, STANDARD, STANDARD, __atomic_fetch_max, "amomax.l", "amomaxu.l",
                    value, value > old ? value : old)
EDDY_INTEGER_ATOMIC(atomicAnd, STANDARD, STANDARD, __atomic_fetch_and, "amoand.l", "amoand.l",
                    value, old & value)
EDDY_INTEGER_ATOMIC(atomicOr, STANDARD, STANDARD, __atomic_fetch_or, "amoor.l", "amoor.l",
                    value, old | value)
EDDY_INTEGER_ATOMIC(atomicXor, STANDARD, STANDARD, __atomic_fetch_xor, "amoxor.l", "amoxor.l",
                    value, old ^ value)
#undef EDDY_INTEGER_ATOMIC

EDDY_ATOMIC_UPDATE(atomicInc, unsigned, old >= value ? 0 : old + 1)
EDDY_ATOMIC_UPDATE(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
EDDY_LONG_ATOMIC(STANDARD, atomicAdd, double, "amofadd.d", value, old + value)
EDDY_ATOMIC(atomicExch, float,
            __eddy::bits_as<float>(atomicExch((int*)address, __eddy::bits_as<int>(value))))

#if EDDY_FPU
EDDY_ATOMIC(atomicAdd, float, ({
    float old;
    asm volatile("amoadd.s %0, %2, %1" : "=f"(old), "+A"(*address) : "f"(value));
    old;
}))
#else
EDDY_ATOMIC_UPDATE(atomicAdd, float, old + value)
#endif

#define EDDY_CAS(name, T, ...) \
    template <int = 0> EDDY_INLINE T name(T* address, T expected, T value) { return __VA_ARGS__; }
#define EDDY_WORD_CAS(T) \
    EDDY_ANY_SCOPE(EDDY_CAS, atomicCAS, T, __eddy::compare_and_swap((unsigned*)address, expected, value))
EDDY_WORD_CAS(int)
EDDY_WORD_CAS(unsigned)
EDDY_ANY_SCOPE(EDDY_CAS, atomicCAS, unsigned short,
               EDDY_UPDATE(unsigned short, old == expected ? value : old))
EDDY_ANY_SCOPE(EDDY_CAS, atomicCAS, unsigned long long,
               EDDY_LONG(unsigned long long, "amocas.l", expected, value, old == expected ? value : old))
#undef EDDY_WORD_CAS
#undef EDDY_CAS
