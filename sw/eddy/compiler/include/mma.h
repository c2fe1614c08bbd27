// WMMA, on the systolic array.
//
// A fragment lives in a warp's registers. `mma_sync` stores A and B in the warp's own part of a
// shared array, 16 bytes of K at a time, has the array multiply them, and adds the sums to C.
#pragma once

#include <cuda_bf16.h>

#if EDDY_MATRIX_DIM
#include <eddy/matrix.h>
#endif

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision { struct tf32; }

EDDY_INLINE float __float_to_tf32(float x) { return __eddy::to_tf32(x); }

namespace details {

template <class T> struct Stored { using type = T; };
template <> struct Stored<precision::tf32> { using type = float; };

template <class T, class... Some> constexpr bool is_among = (__is_same(T, Some) || ...);
struct Position { int row, column; };

constexpr int slice_bytes = 16;  // Of each row of A, and of each column of B, in one multiply.

}  // namespace details

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    using element_type = T;
    using storage_element_type = typename details::Stored<T>::type;

    static_assert(EDDY_LANES + 0 * M == 32, "WMMA needs warps of 32 threads: set lanes=32");
    static_assert(EDDY_MATRIX_DIM + 0 * M, "WMMA needs a matrix unit: set matrix_dim to 4, 8 or 16");
    static_assert(M * N == 256 && M >= 8 && N >= 8 && (K == 16 || K == 8),
                  "Eddy's WMMA has the shapes 16x16x16, 32x8x16, 8x32x16 and 16x16x8; "
                  "the array does not multiply double, or integers of under 8 bits");
    static_assert(__is_same(Use, accumulator)
                      ? details::is_among<T, half, float, int>
                      : details::is_among<T, half, __nv_bfloat16, precision::tf32, signed char, unsigned char>,
                  "WMMA multiplies half, __nv_bfloat16, precision::tf32, signed char or unsigned char, "
                  "into half, float or int");

    static constexpr int rows = __is_same(Use, matrix_b) ? K : M;
    static constexpr int columns = __is_same(Use, matrix_a) ? K : N;
    static constexpr int num_elements = rows * columns / 32, num_storage_elements = num_elements;
    alignas(4) storage_element_type x[num_elements];

    // Where this lane's x[i] lies in the matrix.
    EDDY_INLINE static details::Position position(int i) {
        int lane = __eddy_read_LANE_ID();
        if constexpr (__is_same(Use, accumulator)) {
            // The array's rows must be at least 16 wide, so it makes a tall C transposed.
            constexpr int wide = M > N ? M : N;
            int down = i * (32 / wide) + lane / wide, across = lane % wide;
            return M > N ? details::Position{across, down} : details::Position{down, across};
        } else {
            // Four lanes hold a word each of one row's slice, so a warp's store covers eight rows.
            constexpr int per_word = 4 / sizeof(storage_element_type), words = rows * columns / K / 8;
            int word = i / per_word, line = word % words * 8 + lane / 4;
            int k = (word / words * 4 + lane % 4) * per_word + i % per_word;
            return __is_same(Use, matrix_a) ? details::Position{line, k} : details::Position{k, line};
        }
    }

    EDDY_INLINE static unsigned index(int i, unsigned leading, bool by_rows) {
        auto [row, column] = position(i);
        return by_rows ? row * leading + column : column * leading + row;
    }
};

#define EDDY_FRAGMENT template <class Use, int M, int N, int K, class T, class Layout>
#define EDDY_ELEMENTS(f) _Pragma("unroll") for (int i = 0; i < f.num_elements; i++)

EDDY_FRAGMENT EDDY_INLINE void fill_fragment(fragment<Use, M, N, K, T, Layout>& f,
                                             const typename details::Stored<T>::type& value) {
    EDDY_ELEMENTS(f) f.x[i] = value;
}

// Each of these waits for the warp, whose other lanes may have just written or read the memory.
EDDY_FRAGMENT EDDY_INLINE void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& f,
                                                const typename details::Stored<T>::type* from,
                                                unsigned leading) {
    static_assert(details::is_among<Layout, row_major, col_major>,
                  "an accumulator's load needs mem_row_major or mem_col_major");
    __syncwarp();
    EDDY_ELEMENTS(f) f.x[i] = from[f.index(i, leading, __is_same(Layout, row_major))];
}

template <int M, int N, int K, class T>
EDDY_INLINE void load_matrix_sync(fragment<accumulator, M, N, K, T>& f, const T* from, unsigned leading,
                                  layout_t layout) {
    __syncwarp();
    EDDY_ELEMENTS(f) f.x[i] = from[f.index(i, leading, layout == mem_row_major)];
}

template <int M, int N, int K, class T>
EDDY_INLINE void store_matrix_sync(T* to, const fragment<accumulator, M, N, K, T>& f, unsigned leading,
                                   layout_t layout) {
    __syncwarp();
    EDDY_ELEMENTS(f) to[f.index(i, leading, layout == mem_row_major)] = f.x[i];
    __syncwarp();
}

#if EDDY_MATRIX_DIM
namespace details {

template <class T> struct OnArray { using type = T; };
template <> struct OnArray<precision::tf32> { using type = eddy::tf32; };

// Room for the slices of `lines` rows and columns, for each warp. A kernel has one for each shape.
template <int lines> EDDY_INLINE unsigned* slices(int warp) {
    __shared__ unsigned words[EDDY_WARPS][lines * slice_bytes / 4];
    return words[warp];
}

EDDY_INLINE void* sums(int warp) {
    __accumulator__ int words[EDDY_WARPS][256];
    return words[warp];
}

// Stores one slice of A or B, and gives it as a tile with K along its rows.
template <class Fragment> EDDY_INLINE auto stage(unsigned* to, const Fragment& f, int lines, int slice) {
    using T = typename OnArray<typename Fragment::element_type>::type;
#pragma unroll
    for (int word = 0; word < lines / 8; word++)
        __builtin_memcpy(to + 32 * word + __eddy_read_LANE_ID(), (unsigned*)f.x + slice * lines / 8 + word, 4);
    return eddy::tile((T*)to, lines, slice_bytes / sizeof(T));
}

template <class T, class Sum> EDDY_INLINE T add(Sum product, Sum c, bool saturates) {
    if constexpr (__is_same(Sum, int)) {
        return saturates ? __builtin_elementwise_add_sat(product, c) : product + c;
    } else {
        float sum = product + c, most = __is_same(T, half) ? 65504 : FLT_MAX;
        return !saturates ? sum : sum != sum ? 0 : fminf(fmaxf(sum, -most), most);
    }
}

}  // namespace details

template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
EDDY_INLINE void mma_sync(fragment<accumulator, M, N, K, D>& d,
                          const fragment<matrix_a, M, N, K, T, LayoutA>& a,
                          const fragment<matrix_b, M, N, K, T, LayoutB>& b,
                          const fragment<accumulator, M, N, K, C>& c, bool saturates = false) {
    using Sum = typename eddy::Element<typename details::OnArray<T>::type>::Sum;
    static_assert(__is_same(Sum, int) == __is_same(D, int) && __is_same(Sum, int) == __is_same(C, int),
                  "integers multiply into int accumulators, and the other types into half or float");
    constexpr int wide = M > N ? M : N, slices = K * sizeof a.x[0] / details::slice_bytes;
    int warp = __eddy::thread_rank() / 32;
    unsigned* room = details::slices<M + N>(warp);
    eddy::Accumulators<Sum> sums{(Sum*)details::sums(warp), 256 / wide, wide, wide};
#pragma unroll
    for (int slice = 0; slice < slices; slice++) {
        auto rows = details::stage(room, a, M, slice);
        auto columns = details::stage(room + M * details::slice_bytes / 4, b, N, slice);
        __syncwarp();
        auto left = M > N ? columns : rows, right = M > N ? rows : columns;
        if (slice == 0) eddy::multiply(sums, left, right.t());
        else eddy::multiply_add(sums, left, right.t());
        eddy::wait_multiplies();
    }
    EDDY_ELEMENTS(d) d.x[i] = details::add<D, Sum>(sums.load(0, 32 * i), c.x[i], saturates);
}
#else
template <class... Fragments> __device__ void mma_sync(Fragments&&...);  // `fragment` has the message.
#endif

#undef EDDY_ELEMENTS
#undef EDDY_FRAGMENT

}  // namespace nvcuda::wmma
