// CUDA C++ that the table of OpenCL's built-in functions (opencl/table.py) refers to.
#pragma once

// A multiply fuses only with an add of the same expression, here and in the table, so never with
// one of the caller's.
#pragma clang fp contract(on)

namespace __eddy::cl {

// Types.

template <class T, int n> using Vector = T __attribute__((ext_vector_type(n)));

template <bool first, class A, class B> struct Choice { using type = A; };
template <class A, class B> struct Choice<false, A, B> { using type = B; };
template <bool first, class A, class B> using Either = typename Choice<first, A, B>::type;

template <class T> constexpr int bits_of = 8 * sizeof(T);
template <class T> using Unsigned = __make_unsigned(T);
template <class T> using Real = Either<sizeof(T) == 4, float, double>;
template <class T> using Mask = Either<sizeof(T) == 4, int32_t, int64_t>;
template <int bytes> using Word = Either<bytes <= 2, Either<bytes == 1, uint8_t, uint16_t>,
    Either<bytes == 4, uint32_t, Either<bytes == 8, uint64_t, unsigned _BitInt(128)>>>;
template <class T> using Bits = Word<sizeof(T)>;
template <class T> EDDY_INLINE Bits<T> to_bits(T x) { return bits_as<Bits<T>>(x); }

// An integer of twice the size, signed if T is.
template <class T, class U = Word<2 * sizeof(T)>>
using Wide = Either<__is_signed(T), __make_signed(U), U>;

// A scalar counts as a vector of one.
template <class V> constexpr int width_of = 1;
template <class T, int n> constexpr int width_of<Vector<T, n>> = n;

template <class V> EDDY_INLINE auto component(V v, int i) {
    if constexpr (width_of<V> == 1) return v;
    else return v[i];
}

// The vector of value(0) to value(n - 1).
template <int n, class Value> EDDY_INLINE auto generate(Value value) {
    if constexpr (n == 1) {
        return value(0);
    } else {
        Vector<decltype(value(0)), n> result;
#pragma unroll
        for (int i = 0; i < n; i++) result[i] = value(i);
        return result;
    }
}

// Work-items.

template <class Ids> EDDY_INLINE uint along(uint axis, Ids ids, uint beyond) {
    return axis == 0 ? ids.x : axis == 1 ? ids.y : axis == 2 ? ids.z : beyond;
}

// What the hardware does not know of a launch. The OpenCL driver writes it, and no other host.
struct Range { uint dimensions, offset[3]; };
extern "C" { __device__ Range __eddy_range; }

EDDY_INLINE uint offset(uint axis) { return axis < 3 ? __eddy_range.offset[axis] : 0; }

EDDY_INLINE uint dimensions() {
    if (__eddy_range.dimensions) return __eddy_range.dimensions;
    return (gridDim.z | blockDim.z) > 1 ? 3 : (gridDim.y | blockDim.y) > 1 ? 2 : 1;
}

EDDY_INLINE void fence(uint flags) {
    constexpr uint local_only = 1;  // CLK_LOCAL_MEM_FENCE
    flags == local_only ? __threadfence_block() : __threadfence();
}

// Each thread copies its share at once, so waiting for the copy is a barrier.
template <class T> EDDY_INLINE void copy_together(T* to, uint to_step, T* from, uint from_step, uint n) {
    uint threads = blockDim.x * blockDim.y * blockDim.z;
    for (uint i = thread_rank(); i < n; i += threads) to[i * to_step] = from[i * from_step];
}

// The stride is that of whichever side is in global memory.
template <class T> EDDY_INLINE void copy_strided(T* to, T* from, uint n, uint stride) {
    bool gathers = __isShared(to);
    copy_together(to, gathers ? 1 : stride, from, gathers ? stride : 1, n);
}

// Integers and conversions.

template <class T> EDDY_INLINE Unsigned<T> difference(T a, T b) {
    return Unsigned<T>(max(a, b)) - Unsigned<T>(min(a, b));
}

template <class To, class From> EDDY_INLINE To saturate(From x) {
    constexpr To least = __is_signed(To) ? top_bit<To> : 0, most = ~least;
    if (x < 0) return !__is_signed(To) || x < least ? least : To(x);
    return Unsigned<From>(x) > Unsigned<To>(most) ? most : To(x);
}

template <class To, bool saturates, Round mode, class From> EDDY_INLINE To convert(From x) {
    if constexpr (__is_floating_point(To)) return to_real<To, mode>(x);
    else if constexpr (__is_integral(From)) return saturates ? saturate<To>(x) : To(x);
    else if constexpr (sizeof(To) < 4) return convert<To, saturates, mode>(to_integer<int, mode>(x, 0));
    else return to_integer<To, mode>(x, 0);
}

// Vectors.

template <int n, class T> EDDY_INLINE auto load(T* from) {
    return generate<n>([=](int i) { return Either<__is_same(T, __half), float, T>(from[i]); });
}

template <Round mode = Round::rn, class V, class T> EDDY_INLINE void store(V v, T* to) {
#pragma unroll
    for (int i = 0; i < width_of<V>; i++) {
        if constexpr (__is_same(T, __half)) to[i] = to_small<T, mode>(round_to_odd(component(v, i)));
        else to[i] = v[i];
    }
}

EDDY_INLINE constexpr int half_step(int n, bool aligned) { return aligned && n == 3 ? 4 : n; }

template <class V, class Indices> EDDY_INLINE auto shuffle(V low, V high, Indices indices) {
    return generate<width_of<Indices>>([=](int i) {
        uint index = indices[i], within = index % width_of<V>;
        return (index & width_of<V> ? high : low)[within];
    });
}

template <class V> EDDY_INLINE int count_negative(V v) {
    int count = 0;
#pragma unroll
    for (int i = 0; i < width_of<V>; i++) count += component(v, i) < 0;
    return count;
}

// A variadic call passes a vector as an integer if it fits in two words, and else by address.
template <class V, class Passed> EDDY_INLINE V from_variadic(Passed passed) {
    V v;
    if constexpr (__is_pointer(Passed)) memcpy(&v, passed, sizeof v);
    else memcpy(&v, &passed, min(sizeof v, sizeof passed));
    return v;
}

// Geometry.

template <class V> EDDY_INLINE auto dot(V a, V b) {
    auto sum = component(a, 0) * component(b, 0);
#pragma unroll
    for (int i = 1; i < width_of<V>; i++) sum += component(a, i) * component(b, i);
    return sum;
}

template <class V> EDDY_INLINE V cross(V a, V b) {
#pragma clang fp contract(off)  // So that cross(a, a) is zero.
    V result = 0;
    result.xyz = a.yzx * b.zxy - a.zxy * b.yzx;
    return result;
}

// A power of two that makes a vector safe to square, given the sum of its squares as it is.
template <class T> EDDY_INLINE T safe_scale(T squares) {
    constexpr T large = sizeof(T) == 4 ? 0x1p100 : 0x1p700;
    return squares > large ? 1 / large : squares < 1 / large ? large : 1;
}

template <class V> EDDY_INLINE auto length(V v) {
    auto squares = dot(v, v), scale = safe_scale(squares);
    if (fp32::rare(scale != 1)) return sqrt(dot(v * scale, v * scale)) / scale;
    return sqrt(squares);
}

template <class V> EDDY_INLINE V normalize(V v) {
    auto squares = dot(v, v), scale = safe_scale(squares);
    if (fp32::rare(scale != 1)) {
        v *= scale;
        if (isinf(dot(v, v))) {
            v = generate<width_of<V>>([=](int i) {
                return copysign(decltype(scale)(isinf(component(v, i))), component(v, i));
            });
        }
        squares = dot(v, v);
        if (squares == 0) return v;
    }
    return v * rsqrt(squares);
}

// Math that CUDA lacks.

template <class T> EDDY_INLINE T fract(T x, T* whole) {
    constexpr T below_one = sizeof(T) == 4 ? 1 - FLT_EPSILON / 2 : 1 - DBL_EPSILON / 2;
    *whole = floor(x);
    return isinf(x) || x == 0 ? copysign(T(0), x) : x != x ? x : fmin(x - floor(x), below_one);
}

template <class T> EDDY_INLINE T powr(T x, T y) {
    bool undefined = !(x >= 0) || y != y || (y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y));
    return undefined ? NAN : pow(fabs(x), y);
}

template <class T> EDDY_INLINE T pown(T x, int n) {
    // A float holds 24 bits of n. The rest matter only if x is next to 1.
    int rest = sizeof(T) == 4 && fp32::rare(difference(n, 0) >> 24) ? n % 256 : 0;
    return rest ? pow(x, T(n - rest)) * pow(x, T(rest)) : pow(x, T(n));
}

template <class T> EDDY_INLINE T rootn(T x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    // The exponent 1/n is rounded, and the logarithm magnifies what it lacks.
    T exponent = T(1) / n, root = pow(fabs(x), exponent);
    T lacks = fma(-exponent, T(n), T(1)) * exponent * log(fabs(x));
    if (isfinite(lacks) && isfinite(root)) root = fma(root, lacks, root);
    return n % 2 ? copysign(root, x) : root;
}

template <class T> EDDY_INLINE int sign_of_gamma(T x) {
    return x > 0 ? 1 : x == floor(x) ? 0 : sinpi(x) < 0 ? -1 : 1;
}

}  // namespace __eddy::cl
