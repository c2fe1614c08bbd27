// A word that stays the same for the whole launch. Its loads can be hoisted and merged across stores.
#pragma once

#include <eddy/language.h>

// `passes/constant_loads.py` turns each call into such a load.
extern "C" __device__ unsigned __eddy_constant_word(const void*);
extern "C" __device__ float __eddy_constant_float(const void*);

namespace __eddy::images {

template <class T> EDDY_INLINE T constant(const void* words, unsigned n = 0) {
    if constexpr (__is_same(T, float)) return __eddy_constant_float((const unsigned*)words + n);
    else return __eddy_constant_word((const unsigned*)words + n);
}

}  // namespace __eddy::images
