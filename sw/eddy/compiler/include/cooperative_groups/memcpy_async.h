// A group's asynchronous copies. A whole block's go to the copy engine, and run beside its threads.
#pragma once

#include <eddy/group_copies.h>

#if EDDY_MATRIX_DIM
#include <eddy/matrix.h>
#endif

namespace cooperative_groups {

template <class Group>
EDDY_INLINE void memcpy_async(const Group& group, void* to, const void* from, size_t bytes) {
    __eddy::copy_share(group.thread_rank(), group.size(), to, from, bytes);
}

// Waits until all but the youngest `allowed` of the group's copies have finished.
template <unsigned allowed, class Group> EDDY_INLINE void wait_prior(const Group& group) {
#if EDDY_MATRIX_DIM
    if constexpr (__is_same(Group, thread_block)) eddy::wait_copies(2 * allowed);
#endif
    group.sync();
}

template <class Group> EDDY_INLINE void wait(const Group& group) { wait_prior<0>(group); }

#if EDDY_MATRIX_DIM
// Always two commands of the block's first warp: whole rows of a tile, and then the rest.
EDDY_INLINE void memcpy_async(const thread_block& block, void* to, const void* from, size_t bytes) {
    if (block.thread_rank() != 0) return;
    constexpr int row = 1 << (EDDY_MATRIX_SIDE_BITS - 1);
    int rows = bytes / row, rest = bytes % row;
    auto target = (uint8_t*)to, source = (uint8_t*)from;
    eddy::copy_async(eddy::tile(target, rows, row), eddy::tile(source, rows, row));
    eddy::copy_async(eddy::tile(target + rows * row, 1, rest), eddy::tile(source + rows * row, 1, rest));
}
#endif

// The counts are of elements, and the smaller one holds.
template <class Group, class T>
EDDY_INLINE void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
    memcpy_async(group, (void*)to, (const void*)from, sizeof(T) * (room < count ? room : count));
}

}  // namespace cooperative_groups
