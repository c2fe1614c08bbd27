// CUDA's texture functions, for objects and for references. Each is a lookup in an `Image`.
#pragma once

#include <eddy/handles.h>
#include <eddy/intrinsics.h>
#include <eddy/math.h>
#include <eddy/small_floats.h>

#include <eddy/lookups.h>

template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<__half>() { return cudaCreateChannelDescHalf(); }
template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<__half2>() { return cudaCreateChannelDescHalf2(); }

namespace __eddy {

// A result is a number, or a vector of them.
template <class T, class = void> struct Components { using Scalar = T; };
template <class T> struct Components<T, decltype(void(T::x))> { using Scalar = decltype(T::x); };
template <class T> using ScalarOf = typename Components<T>::Scalar;
template <class T> EDDY_ANYWHERE constexpr int components_of() { return sizeof(T) / sizeof(ScalarOf<T>); }

template <class T> EDDY_INLINE T from_texel(images::Texel texel) {
    using Scalar = ScalarOf<T>;
    static_assert(sizeof(Scalar) <= 4, "a texel's channels have 8, 16 or 32 bits; read a double as an int2");
    struct { Scalar each[components_of<T>()]; } made;
    _Pragma("unroll") for (int n = 0; n < components_of<T>(); n++) {
        if constexpr (__is_integral(Scalar)) made.each[n] = texel.bits[n];
        else made.each[n] = texel[n];
    }
    return bits_as<T>(made);
}

// What a reference to texels of type T gives, from a lookup and from `tex2Dgather`.
template <class T, cudaTextureReadMode mode> __device__ auto read_as() {
    if constexpr (mode == cudaReadModeElementType) return T();
    else if constexpr (__is_same(T, ScalarOf<T>)) return float();
    else if constexpr (components_of<T>() == 1) return float1();
    else if constexpr (components_of<T>() == 2) return float2();
    else return float4();
}
template <class Scalar, cudaTextureReadMode mode> __device__ auto gathered_as() {
    if constexpr (mode != cudaReadModeElementType || !__is_integral(Scalar)) return float4();
    else if constexpr (__is_signed(Scalar) || __is_same(Scalar, char)) {
        if constexpr (sizeof(Scalar) == 1) return char4();
        else if constexpr (sizeof(Scalar) == 2) return short4();
        else return int4();
    } else if constexpr (sizeof(Scalar) == 1) return uchar4();
    else if constexpr (sizeof(Scalar) == 2) return ushort4();
    else return uint4();
}

// These are templates so that a source without textures does not pay for compiling them.
template <int = 0>
EDDY_INLINE images::Image image_of(cudaTextureObject_t object) {
    return {checked_handle(object, EDDY_STAMP_TEXTURE)};
}

// The level of detail at which the longer of two steps, in coordinates from 0 to 1, is one texel.
template <int = 0>
EDDY_INLINE float detail_of(float3 sides, float4 across, float4 down) {
    auto squared = [&](float4 step) {
        float x = step.x * sides.x, y = step.y * sides.y, z = step.z * sides.z;
        return x * x + y * y + z * z;
    };
    return 0.5f * __log2f(__builtin_fmaxf(squared(across), squared(down)));
}
template <int = 0>
EDDY_INLINE float detail_of(images::Image image, float4 across, float4 down) {
    return detail_of({float(image.width()), float(image.height()), float(image.depth())}, across, down);
}
template <int = 0>
EDDY_INLINE float detail_of(images::Image image, float2 across, float2 down) {
    return detail_of(image, float4{across.x, across.y}, float4{down.x, down.y});
}
template <int = 0>
EDDY_INLINE float detail_of(images::Image image, float across, float down) {
    return detail_of(image, float4{across}, float4{down});
}

// A step of a direction moves its place on the face as the quotient rule says.
template <int = 0>
EDDY_INLINE float cube_detail(images::Image image, float x, float y, float z, float4 across, float4 down) {
    float major;
    int axis = images::cube_place(x, y, z, major).face / 2;
    auto on_face = [&](float4 step) {
        float outwards = axis == 0 ? step.x / x : axis == 1 ? step.y / y : step.z / z;
        return float4{step.x - x * outwards, step.y - y * outwards, step.z - z * outwards};
    };
    float side = 0.5f * image.width() / major;
    return detail_of({side, side, side}, on_face(across), on_face(down));
}

// One component of the four texels that a bilinear filter would blend, each sampled at its centre.
template <int = 0>
EDDY_INLINE images::Texel gather(images::Image image, float x, float y, int component) {
    float width = image.is_normalised() ? image.width() : 1;
    float height = image.is_normalised() ? image.height() : 1;
    // The filter rounds a place to the nearest 1/256 of a texel.
    auto first_centre = [](float place) { return floorf(place - (0.5f - 1 / 512.f)) + 0.5f; };
    float left = first_centre(x * width), top = first_centre(y * height);
    auto at = [&](int right, int down) {
        float s = (left + right) / width, t = (top + down) / height;
        return component ? image.sample<4>(s, t).bits[component & 3] : image.sample<1>(s, t).bits[0];
    };
    return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

}  // namespace __eddy

// A function has three forms: an object's that returns its result, an object's that stores it, and
// that of a reference of its `kind`. The lookup may use `image`, and `n`: how many components are wanted.
#define EDDY_LIST(...) __VA_ARGS__
#define EDDY_FORMS(name, kind, Result, parameters, arguments, ...)                                  \
    template <class T_> EDDY_INLINE T_ name(cudaTextureObject_t object, EDDY_LIST parameters) {     \
        [[maybe_unused]] constexpr int n = __eddy::components_of<T_>();                             \
        auto image = __eddy::image_of(object);                                                      \
        return __eddy::from_texel<T_>(__VA_ARGS__);                                                 \
    }                                                                                               \
    template <class T_>                                                                             \
    EDDY_INLINE void name(T_* result, cudaTextureObject_t object, EDDY_LIST parameters) {           \
        *result = name<T_>(object, EDDY_LIST arguments);                                            \
    }                                                                                               \
    template <class T_, cudaTextureReadMode mode_>                                                  \
    EDDY_INLINE auto name(const __eddy::texture<T_, cudaTextureType##kind, mode_>& reference,       \
                          EDDY_LIST parameters) {                                                   \
        return name<decltype(EDDY_LIST Result)>(reference.__handle, EDDY_LIST arguments);           \
    }
#define EDDY_LOOK_UP(name, kind, ...) EDDY_FORMS(name, kind, (__eddy::read_as<T_, mode_>()), __VA_ARGS__)

// A function at level 0, its `Lod` form, and its `Grad` form, whose level is the `detail` of two `Step`s.
#define EDDY_TEXTURE(kind, Step, parameters, arguments, detail, at_level_0, at_level)               \
    EDDY_LOOK_UP(tex##kind, kind, parameters, arguments, at_level_0)                                \
    EDDY_LOOK_UP(tex##kind##Lod, kind, (EDDY_LIST parameters, float level),                         \
                 (EDDY_LIST arguments, level), at_level)                                            \
    EDDY_LOOK_UP(tex##kind##Grad, kind, (EDDY_LIST parameters, Step across, Step down),             \
                 (EDDY_LIST arguments, across, down), [&](float level) { return at_level; }(detail))
#define EDDY_FLAT __eddy::detail_of(image, across, down)
#define EDDY_CUBIC __eddy::cube_detail(image, x, y, z, across, down)

EDDY_LOOK_UP(tex1Dfetch, 1D, (int x), (x), image.fetch<n>(x))
EDDY_FORMS(tex2Dgather, 2D, (__eddy::gathered_as<__eddy::ScalarOf<T_>, mode_>()),
           (float x, float y, int component = 0), (x, y, component), __eddy::gather(image, x, y, component))

// A row may have been made as a plane of height 1, whose centre is at 0.5.
EDDY_TEXTURE(1D, float, (float x), (x), EDDY_FLAT,
             image.sample<n>(x, 0.5f), image.sample_layer<n>(x, 0.5f, 0, level))
EDDY_TEXTURE(2D, float2, (float x, float y), (x, y), EDDY_FLAT,
             image.sample<n>(x, y), image.sample_layer<n>(x, y, 0, level))
EDDY_TEXTURE(3D, float4, (float x, float y, float z), (x, y, z), EDDY_FLAT,
             image.sample_volume<n>(x, y, z), image.sample_volume<n>(x, y, z, level))
EDDY_TEXTURE(1DLayered, float, (float x, int layer), (x, layer), EDDY_FLAT,
             image.sample_layer<n>(x, 0.5f, layer), image.sample_layer<n>(x, 0.5f, layer, level))
EDDY_TEXTURE(2DLayered, float2, (float x, float y, int layer), (x, y, layer), EDDY_FLAT,
             image.sample_layer<n>(x, y, layer), image.sample_layer<n>(x, y, layer, level))
EDDY_TEXTURE(Cubemap, float4, (float x, float y, float z), (x, y, z), EDDY_CUBIC,
             image.sample_cube<n>(x, y, z), image.sample_cube<n>(x, y, z, 0, level))
EDDY_TEXTURE(CubemapLayered, float4, (float x, float y, float z, int layer), (x, y, z, layer), EDDY_CUBIC,
             image.sample_cube<n>(x, y, z, layer), image.sample_cube<n>(x, y, z, layer, level))

#undef EDDY_CUBIC
#undef EDDY_FLAT
#undef EDDY_TEXTURE
#undef EDDY_LOOK_UP
#undef EDDY_FORMS
#undef EDDY_LIST
