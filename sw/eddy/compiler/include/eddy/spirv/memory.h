// Buffers, whose accesses stay inside them. Places and sizes are in words.
#pragma once

#include <eddy/images.h>

namespace eddy::spirv {

template <class T> EDDY_INLINE T& at(const void* words, unsigned n) { return ((T*)words)[n]; }

using eddy::constant;

struct Buffer {
    unsigned address, words;

    EDDY_INLINE static Buffer at(const unsigned* first, unsigned words) { return {__eddy::low_word(first), words}; }
    EDDY_INLINE static Buffer bound(const unsigned* table, unsigned word) {
        return {constant<unsigned>(table, word), constant<unsigned>(table, word + 1) / 4};
    }

    EDDY_INLINE unsigned words_from(unsigned first) const { return max(words, first) - first; }
    EDDY_INLINE bool has(unsigned first, unsigned count) const { return first < words_from(count - 1); }
    EDDY_INLINE unsigned* word(unsigned n) const { return pointer_at<unsigned>(address + 4 * n); }

    // These words, or zeros if any is missing. Choosing the address needs no branch.
    EDDY_INLINE const unsigned* to_read(unsigned first, unsigned count) const {
        static constexpr unsigned zeros[64] = {};
        unsigned inside = address + 4 * first, outside = __eddy::low_word(zeros);
        return pointer_at<unsigned>(has(first, count) ? inside : outside);
    }
};

}  // namespace eddy::spirv
