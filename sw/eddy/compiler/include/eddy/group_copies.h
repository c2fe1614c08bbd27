// Copies that the threads of a group share out among themselves.
#pragma once

#include <cooperative_groups.h>

namespace cuda {

// A size, and the promise that it and both pointers are multiples of `alignment`.
template <size_t alignment> struct aligned_size_t {
    static constexpr size_t align = alignment;
    size_t value;
    EDDY_ANYWHERE explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    EDDY_ANYWHERE constexpr operator size_t() const { return value; }
};

}  // namespace cuda

namespace __eddy {

// This thread's part, which is over when this returns.
EDDY_INLINE void copy_share(unsigned rank, unsigned threads, void* to, const void* from, unsigned bytes) {
    typedef unsigned __attribute__((may_alias)) Word;
    unsigned words = (low_word(to) | low_word(from)) % 4 ? 0 : bytes / 4;
    for (unsigned at = rank; at < words; at += threads) ((Word*)to)[at] = ((const Word*)from)[at];
#pragma nounroll
    for (unsigned at = 4 * words + rank; at < bytes; at += threads) ((char*)to)[at] = ((const char*)from)[at];
}

}  // namespace __eddy
