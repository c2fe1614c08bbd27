// Cooperative groups: the grid, a block, groups of lanes within a warp, and tiles of warps.
#pragma once

#include <eddy/cuda.h>
#include <eddy/grid_barrier.h>

namespace cooperative_groups {

// A block, or some lanes of a warp.
class thread_group {
  public:
    EDDY_INLINE explicit thread_group(unsigned lanes = 0) : lanes(lanes) {}

    EDDY_INLINE unsigned num_threads() const {
        return lanes ? __popc(lanes) : blockDim.x * blockDim.y * blockDim.z;
    }
    EDDY_INLINE unsigned size() const { return num_threads(); }
    EDDY_INLINE unsigned thread_rank() const {
        return lanes ? __popc(lanes & (1u << __eddy_read_LANE_ID()) - 1) : __eddy::thread_rank();
    }
    EDDY_INLINE void sync() const { lanes ? __syncwarp(lanes) : __syncthreads(); }

    unsigned lanes;  // None for a block.
};

struct thread_block : thread_group {
    EDDY_INLINE static void sync() { __syncthreads(); }
    EDDY_INLINE static unsigned num_threads() { return thread_group().num_threads(); }
    EDDY_INLINE static unsigned size() { return num_threads(); }
    EDDY_INLINE static unsigned thread_rank() { return __eddy::thread_rank(); }
    EDDY_INLINE static dim3 group_index() { return blockIdx; }
    EDDY_INLINE static dim3 thread_index() { return threadIdx; }
    EDDY_INLINE static dim3 dim_threads() { return blockDim; }
    EDDY_INLINE static dim3 group_dim() { return blockDim; }
};

struct grid_group {
    EDDY_INLINE static dim3 dim_blocks() { return gridDim; }
    EDDY_INLINE static dim3 group_dim() { return gridDim; }
    EDDY_INLINE static dim3 block_index() { return blockIdx; }
    EDDY_INLINE static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    EDDY_INLINE static unsigned long long block_rank() {
        return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    EDDY_INLINE static unsigned long long num_threads() { return num_blocks() * thread_block().size(); }
    EDDY_INLINE static unsigned long long size() { return num_threads(); }
    EDDY_INLINE static unsigned long long thread_rank() {
        return block_rank() * thread_block().size() + __eddy::thread_rank();
    }
    EDDY_INLINE static dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    EDDY_INLINE static dim3 thread_index() { return __eddy::globalIdx; }
    EDDY_INLINE static bool is_valid() { return true; }  // Any launch may be cooperative.
    EDDY_INLINE static void sync() { __eddy::sync_grid(); }
};

// Any set of lanes. Ranks count its members from the lowest lane up.
class coalesced_group : public thread_group {
  public:
    EDDY_INLINE explicit coalesced_group(unsigned lanes, unsigned rank = 0, unsigned count = 1)
        : thread_group(lanes), rank(rank), count(count) {
        __builtin_assume(lanes != 0);
    }

    EDDY_INLINE unsigned meta_group_rank() const { return rank; }
    EDDY_INLINE unsigned meta_group_size() const { return count; }

    template <class T> EDDY_INLINE T shfl(T value, unsigned source) const {
        unsigned rest = lanes;
#pragma nounroll
        for (source %= size(); source; source--) rest &= rest - 1;
        return __shfl_sync(lanes, value, __ffs(rest) - 1);
    }
    template <class T> EDDY_INLINE T shfl_up(T value, unsigned delta) const {
        return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
    }
    template <class T> EDDY_INLINE T shfl_down(T value, unsigned delta) const {
        return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
    }

    EDDY_INLINE int any(int predicate) const { return __any_sync(lanes, predicate); }
    EDDY_INLINE int all(int predicate) const { return __all_sync(lanes, predicate); }
    EDDY_INLINE unsigned ballot(int predicate) const { return by_rank(__ballot_sync(lanes, predicate)); }
    template <class T> EDDY_INLINE unsigned match_any(T value) const {
        return by_rank(__match_any_sync(lanes, value));
    }
    template <class T> EDDY_INLINE unsigned match_all(T value, int& all_equal) const {
        return by_rank(__match_all_sync(lanes, value, &all_equal));
    }

  private:
    EDDY_INLINE unsigned by_rank(unsigned by_lane) const {
        unsigned result = 0, bit = 1;
#pragma nounroll
        for (unsigned rest = lanes; rest; rest &= rest - 1, bit <<= 1)
            result |= by_lane & rest & -rest ? bit : 0;
        return result;
    }

    unsigned rank, count;
};

namespace details {

template <class Parent> EDDY_INLINE coalesced_group tile_of(const Parent& parent, unsigned size) {
    if (size > warpSize) __eddy::trap<EDDY_TRAP_SHUFFLE_TOO_WIDE>();
    return coalesced_group(__eddy::own_segment(size), parent.thread_rank() / size,
                           (parent.size() + size - 1) / size);
}

}  // namespace details

template <unsigned Size, class Parent = void, bool spans_warps = (Size > 32)>
class thread_block_tile : public coalesced_group {
    static_assert(Size && !(Size & (Size - 1)), "the size of a tile must be a power of two");

  public:
    EDDY_INLINE explicit thread_block_tile(coalesced_group group) : coalesced_group(group) {}
    template <class Other>
    EDDY_INLINE thread_block_tile(thread_block_tile<Size, Other> tile) : coalesced_group(tile) {}

    EDDY_INLINE static constexpr unsigned num_threads() { return Size; }
    EDDY_INLINE static constexpr unsigned size() { return Size; }
    EDDY_INLINE static unsigned thread_rank() { return __eddy_read_LANE_ID() % Size; }

    template <class T> EDDY_INLINE T shfl(T value, unsigned source) const {
        return __shfl_sync(lanes, value, source % Size, Size);
    }
    template <class T> EDDY_INLINE T shfl_up(T value, unsigned delta) const {
        return __shfl_up_sync(lanes, value, delta, Size);
    }
    template <class T> EDDY_INLINE T shfl_down(T value, unsigned delta) const {
        return __shfl_down_sync(lanes, value, delta, Size);
    }
    template <class T> EDDY_INLINE T shfl_xor(T value, unsigned flipped) const {
        return __shfl_xor_sync(lanes, value, flipped, Size);
    }
    EDDY_INLINE unsigned ballot(int predicate) const {
        return __ballot_sync(lanes, predicate) >> (__eddy_read_LANE_ID() & -Size);
    }
};

EDDY_INLINE grid_group this_grid() { return {}; }
EDDY_INLINE thread_block this_thread_block() { return thread_block(); }
EDDY_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent>
EDDY_INLINE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    if constexpr (Size > 32) return thread_block_tile<Size, Parent>(parent);
    else return thread_block_tile<Size, Parent>(details::tile_of(parent, Size));
}
EDDY_INLINE thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

// Members of a group of lanes need not be neighbours, so they find each other by a match.
// The parts are ranked by their lowest lanes.
template <class Label>
EDDY_INLINE coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
    unsigned part = __match_any_sync(parent.lanes, label), lowest = part & -part;
    unsigned leaders = __ballot_sync(parent.lanes, lowest >> __eddy_read_LANE_ID() & 1);
    return coalesced_group(part, __popc(leaders & lowest - 1), __popc(leaders));
}
// Here the part with `false` comes first.
EDDY_INLINE coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
    unsigned yes = __ballot_sync(parent.lanes, predicate), no = __ballot_sync(parent.lanes, !predicate);
    return coalesced_group(predicate ? yes : no, predicate && no, 1 + (yes && no));
}
EDDY_INLINE coalesced_group labeled_partition(const coalesced_group& parent, bool label) {
    return binary_partition(parent, label);
}

// Where the size is an argument, the last tile has only the threads that are left.
EDDY_INLINE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
    if (!parent.lanes) {
        coalesced_group tile = details::tile_of(parent, size);
        unsigned from_this_warp_on = parent.size() - (parent.thread_rank() & -warpSize);
        tile.lanes &= ~0u >> (32 - min(from_this_warp_on, 32u));
        return tile;
    }
    unsigned rank = parent.thread_rank() / size;
    return coalesced_group(__match_any_sync(parent.lanes, rank), rank, (parent.size() + size - 1) / size);
}

template <class Group> EDDY_INLINE void sync(const Group& group) { group.sync(); }
template <class Group> EDDY_INLINE void synchronize(const Group& group) { group.sync(); }
template <class Group> EDDY_INLINE auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> EDDY_INLINE auto group_size(const Group& group) { return group.size(); }

template <class Group, class Function, class... Arguments>
EDDY_INLINE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
EDDY_INLINE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
    __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) result{};
    invoke_one(group, [&] { result = function(static_cast<Arguments&&>(arguments)...); });
    return group.shfl(result, 0);
}

#define EDDY_FUNCTOR(name, expression) \
    template <class T> struct name { EDDY_INLINE T operator()(T a, T b) const { return expression; } };
EDDY_FUNCTOR(plus, a + b)
EDDY_FUNCTOR(less, b < a ? b : a)
EDDY_FUNCTOR(greater, a < b ? b : a)
EDDY_FUNCTOR(bit_and, a & b)
EDDY_FUNCTOR(bit_or, a | b)
EDDY_FUNCTOR(bit_xor, a ^ b)
#undef EDDY_FUNCTOR

template <class Group, class T, class Op = plus<T>>
EDDY_INLINE T inclusive_scan(const Group& group, T value, Op op = {}) {
    for (unsigned delta = 1; delta < group.size(); delta *= 2) {
        T earlier = group.shfl_up(value, delta);
        if (delta <= group.thread_rank()) value = op(value, earlier);  // In NVIDIA's order.
    }
    return value;
}

template <class Group, class T, class Op = plus<T>>
EDDY_INLINE T exclusive_scan(const Group& group, T value, Op op = {}) {
    T earlier = group.shfl_up(inclusive_scan(group, value, op), 1);
    return group.thread_rank() ? earlier : T{};
}

template <class T, class Op> EDDY_INLINE T reduce(const coalesced_group& group, T value, Op op) {
    return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

template <unsigned Size, class Parent, class T, class Op>
EDDY_INLINE T reduce(const thread_block_tile<Size, Parent, false>& tile, T value, Op op) {
    // Threads that have exited would count as zeros, which suits only a sum.
    unsigned live = __ballot_sync(tile.lanes, true);
    if (__builtin_expect(live != tile.lanes, false)) return reduce(coalesced_group(live), value, op);
#pragma unroll
    for (unsigned flipped = Size / 2; flipped; flipped /= 2)
        value = op(value, tile.shfl_xor(value, flipped));
    return value;
}

}  // namespace cooperative_groups

#include <eddy/wide_tiles.h>
