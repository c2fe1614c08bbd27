// A thread's own copies to shared memory. The lane makes each at once, so there is nothing to wait for.
#pragma once

#include <eddy/ptx.h>

EDDY_INLINE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
    __eddy::ptx::copy(size_t(to), size_t(from), size, size - zeros);
}
EDDY_INLINE void __pipeline_commit() {}
EDDY_INLINE void __pipeline_wait_prior(size_t) {}
