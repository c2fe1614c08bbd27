// A barrier for all blocks of a grid. The runtime refuses a launch that reaches it, unless the
// device holds all the blocks at once.
#pragma once

#include <eddy/atomics.h>
#include <eddy/thread.h>

// Counts the blocks that have arrived. The last one carries into the top bit, which flips, and
// leaves the rest zero for the next use.
extern "C" {
inline __device__ unsigned __eddy_grid_barrier;
}

namespace __eddy {

EDDY_INLINE void sync_grid() {
    __syncthreads();
    if (thread_rank() == 0) {
        constexpr unsigned phase = 1u << 31;
        bool is_first = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
        unsigned others = gridDim.x * gridDim.y * gridDim.z - 1;
        unsigned before = atomicAdd(&__eddy_grid_barrier, is_first ? phase - others : 1);
        while (!((__atomic_load_n(&__eddy_grid_barrier, __ATOMIC_ACQUIRE) ^ before) & phase)) {}
    }
    __syncthreads();
}

}  // namespace __eddy
