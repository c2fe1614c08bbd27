// OpenCL's functions on images. opencl/images.py says what an image and a sampler are at run time.
#pragma once

#include <eddy/images.h>
#include <eddy/opencl/builtins.h>

namespace __eddy::cl {

// These are never defined: only the value of a pointer to one matters.
template <int dimensions, bool is_array = false> struct Image;
struct Sampler;

EDDY_INLINE eddy::Image descriptor(void* image, uint sampler = 0) { return {uint(uintptr_t(image)) + sampler}; }
EDDY_INLINE int channel_order(void* image) { return descriptor(image).spare(0); }
EDDY_INLINE int channel_type(void* image) { return descriptor(image).spare(1); }

template <int dimensions, bool is_array> EDDY_INLINE auto sides(Image<dimensions, is_array>* image) {
    eddy::Image self = descriptor(image);
    if constexpr (dimensions == 2) return Vector<int, 2>{self.width(), self.height()};
    else return Vector<int, 4>{self.width(), self.height(), self.depth(), 0};
}

// Coordinates as the texture unit has them: a layer is always the third.
template <int dimensions, bool is_array, class V> EDDY_INLINE auto place(V at) {
    Vector<decltype(component(at, 0)), 3> xyz = {component(at, 0), 0, 0};
    if constexpr (dimensions > 1) xyz.y = at[1];
    if constexpr (dimensions == 3 || is_array) xyz.z = at[dimensions == 1 ? 1 : 2];
    return xyz;
}

template <class T> EDDY_INLINE auto as_vector(eddy::Texel texel) {
    return generate<4>([=](int i) { return bits_as<T>(texel.bits[i]); });
}

template <class T, int dimensions, bool is_array, class V>
EDDY_INLINE auto read_image(Image<dimensions, is_array>* image, V coordinates) {
    auto at = place<dimensions, is_array>(coordinates);
    eddy::Image self = descriptor(image);
    return as_vector<T>(dimensions == 3 || is_array ? self.fetch(at.x, at.y, at.z) : self.fetch(at.x, at.y));
}

template <class T, int dimensions, bool is_array, class V>
EDDY_INLINE auto read_image(Image<dimensions, is_array>* image, Sampler* sampler, V coordinates) {
    auto at = place<dimensions, is_array>(coordinates);
    // Integers always name one texel. A float holds each that is inside, or near an edge.
    constexpr bool are_integers = __is_integral(decltype(component(coordinates, 0)));
    eddy::Image self = descriptor(image, uintptr_t(sampler) & (are_integers ? EDDY_SAMPLER_ADDRESSING : ~0u));
    if constexpr (!are_integers) {
        // The unit mirrors the texel's number, and OpenCL the coordinate. They differ between two texels.
        if (uintptr_t(sampler) == EDDY_SAMPLER_MIRRORED_NEAREST)
            _Pragma("unroll") for (int n = 0; n < dimensions; n++) at[n] = fabsf(at[n] - 2 * rintf(at[n] / 2));
    }
    if constexpr (is_array)
        return as_vector<T>(self.sample_layer(at.x, at.y, are_integers ? int(at.z) : eddy::nearest_integer(at.z)));
    else if constexpr (dimensions == 3) return as_vector<T>(self.sample_volume(at.x, at.y, at.z));
    else return as_vector<T>(self.sample(at.x, at.y));
}

// A colour's components, in the order of the channels in memory.
template <class T> EDDY_INLINE Vector<T, 4> in_memory_order(eddy::Format format, Vector<T, 4> colour) {
    if (format.sources[3] == EDDY_SOURCE_SECOND) return colour.xwww;  // CL_RA
    if (format.sources[0] == EDDY_SOURCE_FIRST) return colour;
    return format.sources[0] == EDDY_SOURCE_THIRD ? colour.zyxw : colour.wxyz;  // CL_BGRA; CL_ARGB and CL_A
}

// `eddy::pack` is short only for a constant encoding. So this chooses once, among those that suit T.
template <class T> EDDY_INLINE eddy::PackedTexel pack_channels(eddy::Format format, Vector<T, 4> channels) {
    eddy::Texel texel = {to_bits(channels.x), to_bits(channels.y), to_bits(channels.z), to_bits(channels.w)};
    auto as = [=](uint encoding) __attribute__((always_inline)) {
        return eddy::pack({encoding, 4, {0, 1, 2, 3}}, texel);
    };
    if (format.channel_bytes() == 4) return as(EDDY_ENCODING_UINT32);
    if constexpr (__is_integral(T)) {
        if (format.channel_bytes() == 1) return as(__is_signed(T) ? EDDY_ENCODING_SINT8 : EDDY_ENCODING_UINT8);
        return as(__is_signed(T) ? EDDY_ENCODING_SINT16 : EDDY_ENCODING_UINT16);
    } else {
        if (format.encoding == EDDY_ENCODING_UNORM8) return as(EDDY_ENCODING_UNORM8);
        if (format.encoding == EDDY_ENCODING_SNORM8) return as(EDDY_ENCODING_SNORM8);
        if (format.encoding == EDDY_ENCODING_UNORM16) return as(EDDY_ENCODING_UNORM16);
        if (format.encoding == EDDY_ENCODING_SNORM16) return as(EDDY_ENCODING_SNORM16);
        return as(EDDY_ENCODING_FLOAT16);
    }
}

template <class T, int dimensions, bool is_array, class V>
EDDY_INLINE void write_image(Image<dimensions, is_array>* image, V coordinates, Vector<T, 4> colour) {
    auto at = place<dimensions, is_array>(coordinates);
    eddy::Image self = descriptor(image);
    if (!self.contains(at.x, at.y, at.z)) return;
    eddy::Format format = self.format();
    char* texel = self.row(at.y, at.z) + at.x * format.bytes();
    pack_channels<T>(format, in_memory_order<T>(format, colour)).store(texel, format.bytes());
}

}  // namespace __eddy::cl
