"""Shuffles, votes, barriers and atomics, whichever way the lanes arrive."""

import numpy as np
import pytest

import eddy

LANE = np.arange(8)
VALUE = 10 * LANE + 1

COLLECTIVES = {
    "__shfl_sync(~0u, v, 5)": VALUE[[5] * 8],
    "__shfl_sync(~0u, v, lane + 1)": np.roll(VALUE, -1),
    "__shfl_sync(~0u, v, lane - 1)": np.roll(VALUE, 1),
    "__shfl_sync(~0u, v, 1, 4)": VALUE[[1, 1, 1, 1, 5, 5, 5, 5]],
    "__shfl_up_sync(~0u, v, 2)": VALUE[[0, 1, 0, 1, 2, 3, 4, 5]],
    "__shfl_up_sync(~0u, v, 1, 4)": VALUE[[0, 0, 1, 2, 4, 4, 5, 6]],
    "__shfl_down_sync(~0u, v, 3)": VALUE[[3, 4, 5, 6, 7, 5, 6, 7]],
    "__shfl_down_sync(~0u, v, 1, 2)": VALUE[[1, 1, 3, 3, 5, 5, 7, 7]],
    "__shfl_xor_sync(~0u, v, 5)": VALUE[LANE ^ 5],
    "__shfl_xor_sync(~0u, v, 4, 4)": VALUE[[0, 1, 2, 3, 0, 1, 2, 3]],
    "__shfl_xor_sync(~0u, (long long)v << 32, 1) >> 32": VALUE[LANE ^ 1],
    "__shfl_xor_sync(~0u, v * 0.5f, 1) * 2": VALUE[LANE ^ 1],
    "__ballot_sync(~0u, v > 30)": [0xF8] * 8,
    "__ballot_sync(lane < 4 ? 0x0f : 0xf0, lane & 2)": [0x0C] * 4 + [0xC0] * 4,
    "__any_sync(~0u, v == 71)": [1] * 8,
    "__all_sync(~0u, v < 71)": [0] * 8,
    "__match_any_sync(~0u, lane / 3)": [0x07] * 3 + [0x38] * 3 + [0xC0] * 2,
    "__reduce_add_sync(~0u, v)": [VALUE.sum()] * 8,
}


@pytest.mark.parametrize("apart", [False, True], ids=["together", "at different PCs"])
def test_collectives_give_what_cuda_defines(run, apart):
    stores = "".join(f"out[{8 * i} + lane] = {text};\n" for i, text in enumerate(COLLECTIVES))
    source = f"""
        // Each instance differs at both ends, so that the compiler cannot merge them.
        template <int copy> __device__ __noinline__ void all(int* out, int lane, int v) {{
            asm volatile("addi zero, zero, %0" :: "n"(copy));
            {stores}
        }}
        __global__ void k(int* out, int apart) {{
            int lane = threadIdx.x;
            if (apart && lane % 3 == 0) all<1>(out, lane, 10 * lane + 1);
            else all<2>(out, lane, 10 * lane + 1);
        }}"""
    out = np.zeros((len(COLLECTIVES), 8), np.int32)
    run(source, out, int(apart), block=8)
    assert dict(zip(COLLECTIVES, out.tolist(), strict=True)) == {
        text: list(expected) for text, expected in COLLECTIVES.items()
    }


def test_a_shuffle_waits_for_a_lane_that_has_far_more_to_do(run):
    source = """__global__ void k(int* out, int n) {
        int v = threadIdx.x;
        if (v == 3) for (volatile int i = 0; i < n; i++) v += 2;
        out[threadIdx.x] = __shfl_sync(~0u, v, 3);
    }"""
    out = np.zeros(8, np.int32)
    run(source, out, 500, block=8)
    assert out.tolist() == [1003] * 8


def test_votes_leave_out_threads_that_have_exited(run):
    source = """__global__ void k(int* out) {
        if (threadIdx.x >= 5) return;
        out[threadIdx.x] = __ballot_sync(~0u, 1) + 100 * __all_sync(~0u, threadIdx.x < 5);
    }"""
    out = np.zeros(5, np.int32)
    run(source, out, block=8)
    assert out.tolist() == [131] * 5


@pytest.mark.parametrize(
    "text",
    ["__shfl_down_sync(~0u, 1, n)", "__shfl_xor_sync(~0u, 1, 1, 32)", "__shfl_sync(~0u, 1, 31)"],
)
def test_a_shuffle_written_for_32_lanes_is_a_fault_that_recommends_them(run, text):
    source = f"__global__ void k(int* out, int n) {{\n *out = {text}; }}"
    with pytest.raises(eddy.KernelFault, match="lanes=32") as caught:
        run(source, np.zeros(1, np.int32), 16, block=8)
    assert "<source>:2" in str(caught.value)


@pytest.mark.parametrize("lanes", [1, 32])
def test_a_reduction_over_warp_size_works_at_any_width(run, lanes):
    source = """__global__ void k(int* out) {
        int v = threadIdx.x + 1;
        for (int d = warpSize / 2; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
        if (threadIdx.x == 0) out[0] = v;
        out[1] = __ballot_sync(~0u, 1);
    }"""
    out = np.zeros(2, np.uint32)
    with eddy.Device("model", eddy.Config.preset("tiny", lanes=lanes)) as device:
        run(source, out, block=lanes, device=device)
    assert out.tolist() == [lanes * (lanes + 1) // 2, 2**lanes - 1]


def test_counting_barriers_count_the_live_threads(run):
    source = """__global__ void k(int3* out) {
        int t = threadIdx.x;
        if (t < 2) return;
        out[t] = {__syncthreads_count(t % 3 == 0), __syncthreads_and(t > 1),
                  __syncthreads_or(t > 40)};
    }"""
    out = np.zeros((20, 3), np.int32)
    run(source, out, grid=2, block=20)
    assert out[2:].tolist() == [[6, 1, 0]] * 18


@pytest.mark.parametrize("barrier", ["__syncthreads()", "indirect()"])
def test_a_load_through_restrict_does_not_cross_a_barrier(run, barrier):
    source = f"""
        __device__ __noinline__ void wait() {{ __syncthreads(); }}
        __device__ void (*indirect)() = wait;
        __global__ void k(int* __restrict__ cell, int* __restrict__ out) {{
            int before = *cell;
            {barrier};
            if (threadIdx.x == 0) *cell = 7;
            {barrier};
            out[threadIdx.x] = before + *cell;
        }}"""
    out = np.zeros(20, np.int32)
    run(source, np.int32([100]), out, block=20)
    assert out.tolist() == [107] * 20


def test_a_shared_scalar_is_not_mistaken_for_a_local(run):
    source = """__global__ void k(int* out) {
        __shared__ int found;
        found = 0;
        __syncthreads();
        if (threadIdx.x == 11) found = 5;
        __syncthreads();
        out[threadIdx.x] = found;
    }"""
    out = np.zeros(16, np.int32)
    run(source, out, block=16)
    assert out.tolist() == [5] * 16


def test_atomics_of_every_width_lose_no_update(run):
    source = """__global__ void k(int* i, float* f, uint64_t* wide, double* d, __half* h) {
        __shared__ unsigned long long local;
        int t = blockIdx.x * blockDim.x + threadIdx.x;
        if (threadIdx.x == 0) local = 0;
        __syncthreads();
        atomicAdd(i, t), atomicSub(i + 1, 2), atomicMax(i + 2, t), atomicMin(i + 3, -t);
        atomicOr(i + 4, 1 << t), atomicInc((unsigned*)i + 5, 6), atomicDec((unsigned*)i + 6, 9);
        for (int seen = 0, old; (old = atomicCAS(i + 7, seen, seen + 3)) != seen;) seen = old;
        atomicAdd(f, 0.25f), atomicAdd(d, 0.5), atomicAdd(h + t % 2, __half(1));
        atomicAdd(&local, 0xf0000000ull), atomicMax(wide + 1, (unsigned long long)t << 40);
        __syncthreads();
        if (threadIdx.x == 0) atomicAdd(wide, local);
    }"""
    arrays = [np.zeros(n, t) for n, t in [(8, "i4"), (1, "f4"), (2, "u8"), (1, "f8"), (3, "f2")]]
    run(source, *arrays, grid=2, block=12)
    assert [each.tolist() for each in arrays] == [
        [276, -48, 23, -23, 2**24 - 1, 24 % 7, -24 % 10, 72],
        [6],
        [24 * 0xF0000000, 23 << 40],
        [12],
        [12, 12, 0],
    ]


def test_a_launch_that_faults_leaves_no_64_bit_lock_held(gpu):
    add = gpu.compile("""__global__ void k(unsigned long long* sum, int wrong) {
        atomicAdd(wrong ? (unsigned long long*)((size_t)sum % 512) : sum, 1ull);
    }""").get_function("k")
    total = gpu.zeros(1, np.uint64)
    with pytest.raises(eddy.KernelFault):
        add(1, 8, (total, 1))
    add(1, 8, (total, 0), max_cycles=20_000)
    assert total.get() == 8


def test_cooperative_groups_partition_a_block(run):
    source = """
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        namespace cg = cooperative_groups;
        __device__ int rank_after_sync(cg::thread_group group) {
            group.sync();
            return group.thread_rank();
        }
        __global__ void k(int (*out)[16]) {
            cg::thread_block block = cg::this_thread_block();
            cg::thread_block_tile<4> tile = cg::tiled_partition<4>(block);
            int t = cg::this_grid().thread_rank();
            out[0][t] = rank_after_sync(block) + 100 * rank_after_sync(tile);
            out[1][t] = cg::reduce(tile, t, cg::plus<int>());
            out[2][t] = cg::exclusive_scan(tile, t);
            out[3][t] = tile.ballot(t % 3 == 0) + 100 * tile.meta_group_rank();
            out[4][t] = rank_after_sync(cg::tiled_partition(tile, 2));
            if (t % 2) {
                auto odd = cg::coalesced_threads();
                out[5][t] = odd.shfl(t, 1) + 100 * cg::reduce(odd, t, cg::greater<int>());
            }
        }"""
    out, t = np.zeros((6, 16), np.int32), np.arange(16)
    run(source, out, block=(4, 4))
    tiles = t.reshape(4, 4)
    expected = [
        t + 100 * (t % 4),
        tiles.sum(1).repeat(4),
        (tiles.cumsum(1) - tiles).ravel(),
        ((tiles % 3 == 0) @ [1, 2, 4, 8]).repeat(4) + 100 * (t // 4),
        t % 2,
        t % 2 * (t // 8 * 8 + 3 + 100 * (t | 7)),
    ]
    np.testing.assert_array_equal(out, expected)


def test_parts_of_a_group_know_their_rank_and_size(run):
    source = """#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __device__ int digits(cg::coalesced_group part) {
        return 100 * part.meta_group_rank() + 10 * part.meta_group_size() + part.size();
    }
    __global__ void k(int (*out)[6]) {
        int t = threadIdx.x;
        auto all = cg::coalesced_threads();
        out[0][t] = digits(cg::labeled_partition(all, 9 - t % 4));
        out[1][t] = digits(cg::binary_partition(all, t < 2));
        out[2][t] = digits(cg::binary_partition(all, true));
        out[3][t] = digits(cg::tiled_partition(cg::this_thread_block(), 4));
    }"""
    run(source, out := np.zeros((4, 6), np.int32), block=6)
    assert out.tolist() == [
        [42, 142, 241, 341, 42, 142],
        [122, 122, 24, 24, 24, 24],
        [16] * 6,
        [24, 24, 24, 24, 122, 122],
    ]


def test_a_scan_gives_its_operation_the_later_value_first(run):
    source = """#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __global__ void k(int* x) {
        auto tile = cg::tiled_partition<4>(cg::this_thread_block());
        int& own = x[cg::thread_block::thread_rank()];
        own = cg::inclusive_scan(tile, own, [](int later, int earlier) {
            return later ? later : earlier;
        });
    }"""
    run(source, x := np.int32([1, 0, 3, 0, 0, 6, 7, 0]), block=8)
    assert x.tolist() == [1, 1, 3, 3, 0, 6, 7, 7]


def test_one_thread_acts_for_its_group(run):
    source = """#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __global__ void k(int* count, int* out) {
        auto grid = cg::this_grid();
        auto tile = cg::tiled_partition<4>(cg::this_thread_block());
        cg::invoke_one(cg::this_thread_block(), [](int* p, int n) { atomicAdd(p, n); }, count, 5);
        out[grid.thread_index().x] = cg::invoke_one_broadcast(tile, [&] {
            return grid.thread_rank() + grid.dim_threads().x * grid.is_valid();
        });
    }"""
    run(source, count := np.int32([0]), out := np.zeros(16, np.int32), grid=2, block=8)
    assert (count, out.tolist()) == (10, np.repeat([16, 20, 24, 28], 4).tolist())


def test_a_match_of_all_leaves_out_the_threads_that_have_exited(run):
    source = """__global__ void k(int* out) {
        if (threadIdx.x != 1) out[0] = __match_all_sync(~0u, 7, out + 1);
    }"""
    run(source, out := np.zeros(2, np.int32), block=5)
    assert out.tolist() == [0b11101, 1]


def test_tiles_of_several_warps_reduce_apart(wide, run):
    source = """#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __global__ void k(int* x) {
        __shared__ cg::block_tile_memory<128> scratch;
        cg::thread_block_tile<64> tile = cg::tiled_partition<64>(cg::this_thread_block(scratch));
        int value = x[threadIdx.x];
        for (int i = 0; i <= tile.meta_group_rank(); i++)
            value = cg::reduce(tile, value, cg::plus<int>());
        x[threadIdx.x] = value + tile.any(threadIdx.x == 3) + cg::tiled_partition<4>(tile).size();
    }"""
    x = np.arange(128, dtype=np.int32)
    expected = np.repeat([x[:64].sum() + 5, 64 * x[64:].sum() + 4], 64)
    run(source, x, block=128, device=wide)
    np.testing.assert_array_equal(x, expected)
