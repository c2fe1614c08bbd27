// A batch of products on the matrix unit, in any of its formats. See pipeline.h for the schedule.
#include "matmul.h"

// One matrix of a batch, as `side` by `depth` whichever way it is stored.
template <bool transposed, class T>
EDDY_INLINE auto matrix(T* data, Pitch pitch, int index, int side, int depth) {
    T* first = (T*)((char*)data + index * pitch.matrix);
    if constexpr (transposed) return eddy::Tile<T, true>{first, depth, side, pitch.row};
    else return eddy::Tile<T>{first, side, depth, pitch.row};
}

// Queues a copy of `source` to `buffer`, with rows of `leading` elements, and gives that tile.
template <class T, bool transposed>
EDDY_INLINE auto stage_tile(eddy::Tile<const T, transposed> source, char* buffer, int leading) {
    auto target = eddy::tile((T*)buffer, source.stored_rows, source.stored_columns, leading);
    if constexpr (transposed) {
        eddy::copy_async(target.t(), source);
        return target.t();
    } else {
        eddy::copy_async(target, source);
        return target;
    }
}

// A, or the transpose of B: so both have K along their rows.
template <class T, bool transposed> struct Operand {
    const T* elements;
    Pitch pitch;
    const eddy::e8m0* scales;
    Pitch scale_pitch;
    int side, k, tile_side, depth;

    // Queues the copies of a tile to `buffer`, and gives what to multiply.
    EDDY_INLINE auto fetch(int batch, int start, int step, char* buffer) const {
        auto source = matrix<transposed>(elements, pitch, batch, side, k);
        auto staged = stage_tile(source.part(start, step * depth, tile_side, depth), buffer,
                                 transposed ? tile_side : depth);
        if constexpr (eddy::Element<T>::scaled) {
            int count = scales_of(depth);
            auto all = matrix<transposed>(scales, scale_pitch, batch, side, scales_of(k));
            buffer += tile_side * depth * eddy::Element<T>::bits / 8;
            return eddy::scaled(staged, stage_tile(all.part(start, step * count, tile_side, count),
                                                   buffer, transposed ? tile_side : count));
        } else {
            return staged;
        }
    }
};

struct Product {
    Operand<A_TYPE, TRANSPOSE_A> a;
    Operand<B_TYPE, !TRANSPOSE_B> b;
    int tiles, steps;

    struct Tile {
        Place place;
    };
    template <class A, class B> struct Operands {
        A a;
        B b;
        int rows, columns;
    };

    EDDY_INLINE Tile tile(int index) const { return {place_of(index)}; }

    EDDY_INLINE auto fetch(Tile tile, int step, Stage& stage) const {
        auto x = a.fetch(tile.place.batch, tile.place.top, step, stage.a);
        auto y = b.fetch(tile.place.batch, tile.place.left, step, stage.b).t();
        return Operands<decltype(x), decltype(y)>{x, y, tile.place.rows, tile.place.columns};
    }

    template <class Both> EDDY_INLINE int multiply(Sums sums, Both both, bool is_first) const {
        accumulate(sums.part(0, 0, both.rows, both.columns), both.a, both.b, is_first);
        return 1;
    }
};

__global__ void matmul(MATMUL_PARAMETERS) {
    Product product{{a, a_pitch, a_scales, as_pitch, tiling.m, k, tiling.rows, depth},
                    {b, b_pitch, b_scales, bs_pitch, tiling.n, k, tiling.columns, depth},
                    tiles, steps};
    run_pipeline(product, {EPILOGUE_ARGUMENTS});
}
