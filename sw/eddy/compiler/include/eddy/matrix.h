// The matrix unit: tiles, copies, multiplies, waits and accumulators. See docs/matrix.md.
//
// Every call here acts once for the warp that makes it, so all its lanes pass the same arguments.
#pragma once

#include <eddy/tiles.h>

#if !EDDY_MATRIX_DIM
#error "this device has no matrix unit: set matrix_dim to 4, 8 or 16 in its configuration"
#endif

// Declares an array of float or int in the block's own accumulators, as __shared__ does in shared
// memory. Reach it through eddy::accumulators().
#define __accumulator__ __shared__ __attribute__((annotate("accumulator"), aligned(128)))

namespace eddy {

// The side of the systolic array.
constexpr int matrix_dim = EDDY_MATRIX_DIM;

// The largest M of one multiply.
constexpr int max_rows = EDDY_MATRIX_MAX_ROWS;

// A tile of accumulators. Lanes reach warpSize neighbours in a row at once.
template <class T> struct Accumulators {
    T* data;
    int rows, columns, stride;  // The stride counts elements.

    // Clipped at the edges. For a multiply, `column` must be a multiple of matrix_dim.
    EDDY_INLINE Accumulators part(int row, int column, int height, int width) const {
        return {data + row * stride + column, detail::clip(height, rows - row),
                detail::clip(width, columns - column), stride};
    }

    // Lane l gets the element in `column + l`. `column` must be a multiple of warpSize.
    EDDY_INLINE T load(int row, int column) const {
        T value;
        if constexpr (EDDY_FPU && __is_same(T, float))
            asm volatile("mflw %0, %1" : "=f"(value) : "m"(data[row * stride + column]));
        else
            asm volatile("mlw %0, %1" : "=r"(value) : "m"(data[row * stride + column]));
        return value;
    }

    // Each active lane l sets the element in `column + l` to its own `value`.
    EDDY_INLINE void store(int row, int column, T value) const {
        if constexpr (EDDY_FPU && __is_same(T, float))
            asm volatile("mfsw %1, %0" : "=m"(data[row * stride + column]) : "f"(value));
        else
            asm volatile("msw %1, %0" : "=m"(data[row * stride + column]) : "r"(value));
    }
};

template <class T, int rows, int columns>
EDDY_INLINE Accumulators<T> accumulators(T (&array)[rows][columns]) {
    static_assert(__is_same(T, float) || __is_same(T, int), "accumulators are float or int");
    static_assert(columns % matrix_dim == 0 && columns % warpSize == 0,
                  "a row of accumulators must be a multiple of both matrix_dim and warpSize");
    return {array[0], rows, columns, columns};
}

namespace detail {

// A command makes all its descriptors before it sets any: other lanes of the warp could get a turn
// at the branch in here, and set theirs in between.
struct Descriptor {
    const void* pointer;
    int stride;
    unsigned shape;
};

EDDY_INLINE Descriptor descriptor(const void* pointer, int stride, int rows, int columns,
                                  int format = 0, bool transposed = false) {
    constexpr int bits = EDDY_MATRIX_SIDE_BITS;
    if (unsigned(rows | columns) >> bits) __eddy::trap<EDDY_TRAP_TILE_TOO_LARGE>();
    int kind = format << EDDY_MATRIX_FORMAT_BIT | transposed << EDDY_MATRIX_TRANSPOSED_BIT;
    return {pointer, stride, unsigned(rows | columns << bits | kind)};
}

template <class T, bool transposed> EDDY_INLINE Descriptor descriptor(Tile<T, transposed> tile) {
    return descriptor(tile.data, tile.stride, tile.stored_rows, tile.stored_columns,
                      Element<T>::format, transposed);
}

#define EDDY_DESCRIBE(instruction, it)                                                           \
    asm volatile(instruction " %0, %1, %2" ::"r"((it).pointer), "r"((it).stride), "r"((it).shape) \
                 : "memory")

template <class T> struct Operand {
    static_assert(EDDY_MATRIX_FORMATS >> Element<T>::format & 1,
                  "this device's matrix unit is built without this format: see matrix_formats");
    static_assert(!__is_same(typename Element<T>::Sum, void),
                  "this type cannot be multiplied; to multiply FP32 on the array, cast it to "
                  "eddy::tf32");
    static constexpr bool integer = __is_same(typename Element<T>::Sum, int);
    static constexpr bool scaled = Element<T>::scaled;
    Descriptor elements, scales;
};

template <class T, bool transposed> EDDY_INLINE Operand<T> operand(Tile<T, transposed> tile) {
    static_assert(!Element<T>::scaled,
                  "an MX tile needs its scales: pass eddy::scaled(tile, scales)");
    return {descriptor(tile), {}};
}

template <class T, bool transposed> EDDY_INLINE Operand<T> operand(Scaled<T, transposed> tile) {
    return {descriptor(tile.elements), descriptor(tile.scales)};
}

template <bool adds, class Sum, class A, class B>
EDDY_INLINE void multiply(Accumulators<Sum> c, A a, B b) {
    auto left = operand(a);
    auto right = operand(b);
    static_assert(EDDY_MIXED_PRODUCTS || left.integer == right.integer,
                  "this device multiplies integers only by integers: see mixed_products");
    static_assert(__is_same(Sum, int) == (left.integer && right.integer),
                  "two 8-bit integers multiply into int accumulators, and all else into float");
    auto target = descriptor(c.data, c.stride * sizeof(Sum), c.rows, c.columns);
    EDDY_DESCRIBE("mset.a", left.elements);
    EDDY_DESCRIBE("mset.b", right.elements);
    if constexpr (decltype(left)::scaled) EDDY_DESCRIBE("mset.as", left.scales);
    if constexpr (decltype(right)::scaled) EDDY_DESCRIBE("mset.bs", right.scales);
    if constexpr (adds) EDDY_DESCRIBE("mmadd", target);
    else EDDY_DESCRIBE("mmul", target);
}

}  // namespace detail

// Queues a copy that writes all of `target`: from `source` as far as that reaches, and zeros
// beyond. Each may lie in shared memory or device memory.
template <class T, class U, bool transposed, bool source_transposed>
EDDY_INLINE void copy_async(Tile<T, transposed> target, Tile<U, source_transposed> source) {
    static_assert(transposed == source_transposed, "a copy cannot transpose; a multiply can");
    static_assert(!__is_const(T), "the target of a copy is const");
    static_assert(Element<T>::bits == Element<U>::bits, "a copy cannot convert its elements");
    auto from = detail::descriptor(source.part(0, 0, target.rows(), target.columns()));
    auto to = detail::descriptor(target);
    EDDY_DESCRIBE("mset.a", from);
    EDDY_DESCRIBE("mcopy", to);
}

// Queues writing zeros to all of `target`.
template <class T, bool transposed> EDDY_INLINE void zero_async(Tile<T, transposed> target) {
    copy_async(target, target.part(0, 0, 0, 0));
}

// Queues a copy through the texture unit. Row r of `target`, in shared memory, gets the texels of
// row y + r from column x on, and of each the first so many `components`. Beyond the edges is the
// border. `texture` is a cudaTextureObject_t, or the handle of an eddy::Image.
template <int components = 4, class T>
EDDY_INLINE void copy_texels_async(Tile<T> target, unsigned texture, int x, int y, int layer = 0,
                                   int level = 0) {
    static_assert(EDDY_MATRIX_TEXEL_COPIES || !sizeof(T),
                  "this device has no texture unit: set texture_width in its configuration");
    static_assert(components == 1 || components == 2 || components == 4,
                  "a copy takes 1, 2 or 4 components of each texel");
    static_assert(!__is_const(T), "the target of a copy is const");
    static_assert(EDDY_MATRIX_TEXEL_FORMATS >> Element<T>::format & 1 &&
                      (sizeof(T) == 4 || !__is_same(typename Element<T>::Sum, void)),
                  "texels convert only to half, bfloat16, int8_t, uint8_t and types of 4 bytes");
    constexpr unsigned bits = EDDY_MATRIX_ORIGIN_BITS, half = 1 << (bits - 1);
    if (((x + half) | (y + half)) >> bits | unsigned(layer) >> EDDY_MATRIX_SIDE_BITS |
        unsigned(level) >> (EDDY_MATRIX_TRANSPOSED_BIT - EDDY_MATRIX_FORMAT_BIT))
        __eddy::trap<EDDY_TRAP_TEXELS_TOO_FAR>();
    unsigned origin = unsigned(x) % (2 * half) | unsigned(y) << bits;
    auto from = detail::descriptor((void*)(uintptr_t)texture, origin, layer, components, level);
    auto to = detail::descriptor(target);
    EDDY_DESCRIBE("mset.a", from);
    EDDY_DESCRIBE("mcopy.tex", to);
}

// Queues c = a b. The operands are tiles in shared memory, which must stay as they are until then.
template <class Sum, class A, class B> EDDY_INLINE void multiply(Accumulators<Sum> c, A a, B b) {
    detail::multiply<false>(c, a, b);
}

// Queues c += a b.
template <class Sum, class A, class B>
EDDY_INLINE void multiply_add(Accumulators<Sum> c, A a, B b) {
    detail::multiply<true>(c, a, b);
}

#undef EDDY_DESCRIBE

// Waits until all of this warp's copies have finished, but for the youngest `allowed`.
EDDY_INLINE void wait_copies(int allowed = 0) {
    asm volatile("mwait.copy %z0" ::"rJ"(allowed) : "memory");
}

// Waits until all of this warp's multiplies have finished, but for the youngest `allowed`.
EDDY_INLINE void wait_multiplies(int allowed = 0) {
    asm volatile("mwait.mul %z0" ::"rJ"(allowed) : "memory");
}

}  // namespace eddy
