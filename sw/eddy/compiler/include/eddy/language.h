// CUDA's keywords, and what the other headers build on.
#pragma once

#define __EDDY__ 1

// What nvcc defines on Linux, whatever machine Eddy runs on. `linux` and `unix` stay free as names.
#define __NVCC__ 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_ARCH_LIST__ 700  // The first with independent thread scheduling.
#define __linux 1
#define __linux__ 1
#define __gnu_linux__ 1
#define __unix 1
#define __unix__ 1

#ifdef EDDY_FOR_HOST  // `eddy cc` compiles a file for both sides.
#define __global__ __attribute__((global))
#else
#define __CUDA_ARCH__ 700
#define __global__ __attribute__((global, section(".kernel")))
#endif
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device, annotate("managed")))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__ __inline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __grid_constant__
#define __launch_bounds__(...) __attribute__((annotate("launch_bounds", __VA_ARGS__)))
// Every thread has all the registers, whatever the size of its block.
#define __maxnreg__(...)

#define EDDY_INLINE __device__ __forceinline__
#define EDDY_ANYWHERE __host__ __device__ __forceinline__

// How the C++ library is configured. Zig passes the same on its command line.
#define _GNU_SOURCE 1
#define _LIBCPP_ABI_VERSION 1
#define _LIBCPP_ABI_NAMESPACE __1
#define _LIBCPP_HAS_THREADS 1
#define _LIBCPP_HAS_THREAD_API_PTHREAD 1
#define _LIBCPP_HAS_MONOTONIC_CLOCK 1
#define _LIBCPP_HAS_TERMINAL 1
#define _LIBCPP_HAS_MUSL_LIBC 1
#define _LIBCPP_HAS_FILESYSTEM 1
#define _LIBCPP_HAS_RANDOM_DEVICE 1
#define _LIBCPP_HAS_LOCALIZATION 1
#define _LIBCPP_HAS_UNICODE 1
#define _LIBCPP_HAS_WIDE_CHARACTERS 1
#define _LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS 0
#define _LIBCPP_PSTL_BACKEND_SERIAL
#define _LIBCPP_HARDENING_MODE _LIBCPP_HARDENING_MODE_NONE
#define _LIBCPP_ASSERTION_SEMANTIC_DEFAULT _LIBCPP_ASSERTION_SEMANTIC_IGNORE
// GCC's library, which host code is written for, still has what C++17 removed.
#define _LIBCPP_ENABLE_CXX17_REMOVED_AUTO_PTR
#define _LIBCPP_ENABLE_CXX17_REMOVED_BINDERS
#define _LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE
#define _LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION
#define _LIBCPP_DISABLE_DEPRECATION_WARNINGS

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace __eddy {

template <bool condition, class T> struct Only {};
template <class T> struct Only<true, T> { using type = T; };
// The type T, for an overload that exists only if `condition` holds.
template <bool condition, class T> using only_if = typename Only<condition, T>::type;

template <class To, class From> EDDY_ANYWHERE constexpr To bits_as(From value) {
    return __builtin_bit_cast(To, value);
}

// The part of a pointer that the lanes address with.
EDDY_INLINE unsigned low_word(const volatile void* pointer) { return uintptr_t(pointer); }

// Stops the kernel. The host reads the reason from the word after the `ebreak`.
template <int reason> [[noreturn]] EDDY_INLINE void trap() {
    asm volatile("ebreak\n\taddi zero, zero, %0" ::"n"(reason));
    __builtin_unreachable();
}

// For a register that changes while the thread runs. See thread.h for those that do not.
template <int number> EDDY_INLINE unsigned read_csr() {
    unsigned value;
    asm volatile("csrr %0, %1" : "=r"(value) : "n"(number));
    return value;
}

}  // namespace __eddy
